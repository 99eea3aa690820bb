#include "grow/sampling.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace hornbeam {

void Sampler::Urn::add(uint32_t unit) {
  units_.push_back(unit);
  ++size_;
}

template <class ChanceOf>
void Sampler::Urn::close(ChanceOf chance_of) {
  double least = kInfinity, largest = 0;
  for (const uint32_t unit : units_) {
    least = std::min(least, chance_of(unit));
    largest = std::max(largest, chance_of(unit));
  }
  if (least == largest) {
    if (units_.back() == size_ - 1) units_ = BlockVector<uint32_t>();
    return;
  }
  slots_.reserve(size_);
  for (const uint32_t unit : units_) slots_.push_back({chance_of(unit), unit, unit});
  double total = 0;
  for (Slot& slot : slots_) total += slot.keep /= largest;
  std::vector<uint32_t> short_slots, tall_slots;
  for (uint32_t s = 0; s < slots_.size(); ++s) {
    slots_[s].keep *= static_cast<double>(slots_.size()) / total;
    (slots_[s].keep < 1 - kTieTolerance ? short_slots : tall_slots).push_back(s);
  }
  while (!short_slots.empty() && !tall_slots.empty()) {
    Slot &taker = slots_[short_slots.back()], &giver = slots_[tall_slots.back()];
    short_slots.pop_back();
    taker.alias = giver.unit;
    giver.keep -= 1 - taker.keep;
    if (giver.keep < 1 - kTieTolerance) {
      short_slots.push_back(tall_slots.back());
      tall_slots.pop_back();
    }
  }
}

void Sampler::Urn::draw(uint64_t n_draws, Random& random, uint32_t* counts) const {
  const uint32_t size = size_;
  Random own = random;
  for (; n_draws > 0; --n_draws) {
    const uint32_t index = own.below(size);
    if (slots_.empty()) {
      ++counts[units_.empty() ? index : units_[index]];
    } else {
      const Slot& slot = slots_[index];
      const uint32_t choices[] = {slot.alias, slot.unit};
      ++counts[choices[own.fraction() < slot.keep]];
    }
  }
  random = own;
}

Sampler::Sampler(SamplingOptions options, const Target& target, uint32_t n_rows)
    : options_(std::move(options)), target_(target), n_rows_(n_rows) {
  if (options_.n_draws == 0) return;
  urns_.resize(options_.balanced ? target.n_classes : 1);
  if (options_.groups.empty()) {
    for (uint32_t row = 0; row < n_rows; ++row) {
      if (weight(row) > 0) urns_[options_.balanced ? label(row) : 0].add(row);
    }
  } else {
    fill_urns_with_groups();
  }
  urns_.erase(
      std::remove_if(urns_.begin(), urns_.end(), [](const Urn& urn) { return urn.is_empty(); }),
      urns_.end());
  if (urns_.empty()) throw std::invalid_argument("No row has a positive weight.");
  for (Urn& urn : urns_) urn.close([&](uint32_t unit) { return n_groups_ ? 1 : weight(unit); });
}

// With balanced classes, a group goes into the urn of the rarest class that it holds.
void Sampler::fill_urns_with_groups() {
  n_groups_ = 1 + *std::max_element(options_.groups.begin(), options_.groups.end());
  const auto urn_of_row = [&](uint32_t row) { return options_.balanced ? label(row) : 0; };
  std::vector<uint32_t> urn_sizes(urns_.size());
  for (uint32_t row = 0; row < n_rows_; ++row) urn_sizes[urn_of_row(row)] += weight(row) > 0;
  constexpr int32_t kAbsent = -1;
  std::vector<int32_t> urn_of_group(n_groups_, kAbsent);
  for (uint32_t row = 0; row < n_rows_; ++row) {
    if (weight(row) == 0) continue;
    int32_t& urn = urn_of_group[options_.groups[row]];
    const int32_t own = urn_of_row(row);
    if (urn == kAbsent || std::pair(urn_sizes[own], own) < std::pair(urn_sizes[urn], urn)) {
      urn = own;
    }
  }
  for (uint32_t group = 0; group < n_groups_; ++group) {
    if (urn_of_group[group] != kAbsent) urns_[urn_of_group[group]].add(group);
  }
}

void Sampler::draw(uint64_t tree, uint32_t* counts) const {
  std::fill_n(counts, n_rows_, 0);
  if (options_.n_draws == 0) {
    for (uint32_t row = 0; row < n_rows_; ++row) counts[row] = weight(row) > 0;
    return;
  }
  std::vector<uint32_t> group_counts(n_groups_);
  uint32_t* const unit_counts = n_groups_ ? group_counts.data() : counts;
  Random random(~seed_of(tree));
  const uint64_t draws_each = std::max<uint64_t>(options_.n_draws / urns_.size(), 1);
  for (const Urn& urn : urns_) urn.draw(draws_each, random, unit_counts);
  if (n_groups_ == 0) return;
  for (uint32_t row = 0; row < n_rows_; ++row) {
    counts[row] = weight(row) > 0 ? group_counts[options_.groups[row]] : 0;
  }
}

void Sampler::fill(uint64_t tree, TreeRows& rows) const {
  uint32_t* const counts = rows.spare_words(n_rows_);
  draw(tree, counts);
  uint32_t n_drawn = 0;
  for (uint32_t row = 0; row < n_rows_; ++row) n_drawn += counts[row] > 0;
  const bool weights_were_chances = options_.n_draws > 0 && n_groups_ == 0;
  const auto drawn_weight = [&](uint32_t row) {
    return counts[row] * (weights_were_chances ? 1 : weight(row));
  };
  if (!options_.balance_weights) return rows.fill(n_rows_, n_drawn, target_, drawn_weight);

  std::vector<std::vector<double>> factors(target_.n_outputs,
                                           std::vector<double>(target_.n_classes));
  for (uint32_t o = 0; o < target_.n_outputs; ++o) {
    double total = 0, n_present = 0;
    for (uint32_t row = 0; row < n_rows_; ++row) factors[o][label(row, o)] += drawn_weight(row);
    for (const double class_weight : factors[o]) {
      total += class_weight;
      n_present += class_weight > 0;
    }
    for (double& factor : factors[o]) factor = factor > 0 ? total / (n_present * factor) : 0;
  }
  rows.fill(n_rows_, n_drawn, target_, [&](uint32_t row) {
    double balanced = drawn_weight(row);
    for (uint32_t o = 0; o < target_.n_outputs; ++o) balanced *= factors[o][label(row, o)];
    return balanced;
  });
}

}  // namespace hornbeam
