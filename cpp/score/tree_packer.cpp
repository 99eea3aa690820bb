#include "score/tree_packer.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace hornbeam {

namespace {

constexpr std::size_t kLeafHeadWords = 2;
constexpr uint32_t kAlwaysDenseWidth = 4;

template <class T>
void store(uint8_t* at, T value) {
  std::memcpy(at, &value, sizeof value);
}

void store_narrow(uint8_t* array, std::size_t i, uint8_t bytes, uint64_t value) {
  if (bytes == 1) store(array + i, static_cast<uint8_t>(value));
  if (bytes == 2) store(array + 2 * i, static_cast<uint16_t>(value));
  if (bytes == 4) store(array + 4 * i, static_cast<uint32_t>(value));
}

}  // namespace

TreePacker::TreePacker(const std::vector<ColumnInfo>& columns, uint32_t n_outputs,
                       uint32_t n_classes)
    : columns_(columns),
      links_(columns.size()),
      width_(n_outputs * std::max(n_classes, 1u)),
      has_classes_(n_classes != 0),
      leaf_(kLeafHeadWords + 2 * std::size_t{width_}) {
  begin_tree();
}

void TreePacker::begin_tree() {
  nodes_.resize(1);
  splits_.clear();
  next_ = {0, 0};
  pending_.assign(1, {0, 0});  // taken by the last leaf
  link_bits_ = low_bits_ = 0;
  tests_ = Tests::thresholds;
  total_weight_ = total_depth_ = 0;
  sets_.clear();
  leaves_.clear();
}

void TreePacker::add_ordinal_cut(uint32_t column, uint32_t last_left_code, bool missing_right,
                                 bool unseen_right) {
  const uint32_t code = std::min(last_left_code, columns_[column].n_levels - 1);
  add_split(cut_key(code, unseen_right), column, missing_right);
}

void TreePacker::add_level_set(uint32_t column, const int32_t* listed, std::size_t n_listed,
                               bool listed_right, bool missing_right) {
  const bool lists_missing = missing_right == listed_right;
  if (columns_[column].n_levels <= kMostMaskLevels) {
    uint32_t bits = lists_missing ? mask_bit(kMissingKey) : 0;
    for (std::size_t i = 0; i < n_listed; ++i) bits |= mask_bit(listed[i] + 1);
    tests_ = std::max(tests_, Tests::masks);
    return add_split(listed_right ? kFullMask ^ bits : bits + 1, column, links_.set_flag);
  }
  const uint32_t n_words = bitset_words(columns_[column].n_levels);
  const bool as_list = n_words > kMaxSharedSetWords && n_listed + 2 < n_words;
  if (as_list) {
    set_.assign(1, static_cast<uint32_t>(2 * (n_listed + lists_missing) + listed_right));
    if (lists_missing) set_.push_back(kMissingKey);
    for (std::size_t i = 0; i < n_listed; ++i) set_.push_back(listed[i] + 1);
  } else {
    set_.assign(n_words, listed_right ? 0 : ~0u);
    set_[0] ^= lists_missing;
    for (std::size_t i = 0; i < n_listed; ++i) {
      const uint32_t key = listed[i] + 1;
      set_[key / 32] ^= 1u << key % 32;
    }
  }
  const uint32_t set = set_.size() <= kMaxSharedSetWords ? sets_.intern(set_.data(), set_.size())
                                                         : sets_.append(set_.data(), set_.size());
  tests_ = std::max(tests_, as_list ? Tests::lists : Tests::bitsets);
  add_split(2 * set, column, links_.set_flag | as_list);
}

void TreePacker::add_leaf(double weight, uint32_t n_rows, const double* values) {
  uint64_t* word = leaf_.data();
  *word++ = bit_cast<uint64_t>(weight);
  *word++ = n_rows;
  for (uint32_t place = 0; place < width_; ++place) {
    word[0] = place;
    word[1] = bit_cast<uint64_t>(values[place]);
    word += values[place] != 0 ? 2 : 0;
  }
  close_leaf(leaves_.intern(leaf_.data(), word - leaf_.data()), weight);
}

void TreePacker::add_pure_leaf(double weight, uint32_t n_rows, uint32_t label) {
  const uint64_t leaf[] = {bit_cast<uint64_t>(weight), n_rows, label, bit_cast<uint64_t>(1.0)};
  close_leaf(leaves_.intern(leaf, std::size(leaf)), weight);
}

void TreePacker::close_leaf(uint32_t entry, double weight) {
  nodes_[next_.position] = {entry + 1, 0};
  total_weight_ += weight;
  total_depth_ += weight * next_.depth;
  next_ = pending_.back();
  pending_.pop_back();
}

std::vector<uint8_t> TreePacker::finish() {
  if (!pending_.empty()) throw std::logic_error("A split is still waiting for a child.");
  TreeHeader header{};
  header.n_columns = static_cast<uint32_t>(columns_.size());
  header.width = width_;
  header.n_nodes = static_cast<uint32_t>(nodes_.size());
  header.set_words = static_cast<uint32_t>(sets_.words().size());
  header.link_bytes = link_bits_ >> 32 ? 8 : 4;
  header.low_bytes = low_bits_ == 0 ? 0 : low_bits_ << 8 == 0 ? 1 : low_bits_ << 16 == 0 ? 2 : 4;
  header.tests = tests_;
  const double mean_depth = total_depth_ / total_weight_;
  header.mean_depth = mean_depth >= 0 ? static_cast<uint8_t>(std::min(mean_depth + 0.5, 255.0)) : 0;
  describe_leaves(header);

  const Sections sections(header);
  if (tests_ > Tests::masks && sections.sets + 4 * sets_.words().size() > UINT32_MAX) {
    throw std::length_error("A tree's nodes and level sets take more than 4 GB.");
  }
  std::vector<uint8_t> blob(sections.end);
  store(blob.data(), header);
  write_nodes(header, sections, blob.data());
  write_leaves(header, sections, blob.data());
  begin_tree();
  return blob;
}

void TreePacker::describe_leaves(TreeHeader& header) const {
  bool is_one_hot = has_classes_, has_whole_weights = true;
  double largest_weight = 0;
  uint64_t most_rows = 0;
  for (uint32_t entry = 0; entry < leaves_.size(); ++entry) {
    const uint64_t* leaf = leaves_.begin(entry);
    const auto weight = bit_cast<double>(leaf[0]);
    is_one_hot &= leaves_.end(entry) == leaf + kLeafHeadWords + 2 && bit_cast<double>(leaf[3]) == 1;
    has_whole_weights &=
        weight >= 0 && weight <= UINT32_MAX && weight == static_cast<uint32_t>(weight);
    largest_weight = std::max(largest_weight, weight);
    most_rows = std::max(most_rows, leaf[1]);
  }
  header.n_entries = leaves_.size();
  header.weight_bytes = has_whole_weights ? bytes_for(static_cast<uint32_t>(largest_weight)) : 8;
  header.count_bytes = bytes_for(most_rows);

  // Dense rows are the quicker to add, so they give way only to a large saving.
  const uint64_t n_shares = (leaves_.words().size() - kLeafHeadWords * leaves_.size()) / 2;
  const bool is_sparse = has_classes_ && width_ > kAlwaysDenseWidth && n_shares <= UINT32_MAX &&
                         3 * n_shares < uint64_t{width_} * leaves_.size();
  header.leaf_format = is_one_hot  ? LeafFormat::one_hot
                       : is_sparse ? LeafFormat::sparse
                                   : LeafFormat::dense;
  if (header.leaf_format == LeafFormat::sparse) header.n_shares = static_cast<uint32_t>(n_shares);
}

void TreePacker::write_nodes(const TreeHeader& header, const Sections& sections,
                             uint8_t* blob) const {
  const uint8_t link_bytes = header.link_bytes, low_bytes = header.low_bytes;
  const auto place_of = [start = sections.nodes, link_bytes](std::size_t position) {
    return start + position * (4 + link_bytes);
  };
  const Node* nodes = nodes_.data();
  for (std::size_t i = 0, count = nodes_.size(); i < count; ++i) {
    store(blob + place_of(i), nodes[i]);
  }
  const LinkFormat links = links_;
  std::size_t index = 0;
  for (const SplitNode split : splits_) {
    const Node node = nodes[split.position];
    const std::size_t at = place_of(split.position);
    const uint64_t link =
        uint64_t{2 * index + 1 - split.position} << links.offset_shift | node.link;
    link_bytes == 8 ? store(blob + at + 4, link)
                    : store(blob + at + 4, static_cast<uint32_t>(link));
    if (tests_ > Tests::masks && (link & links.set_flag) && node.key % 2 == 0) {
      store(blob + at, static_cast<uint32_t>(sections.sets + 4 * sets_.start(node.key / 2) - at));
    }
    store_narrow(blob + sections.lows, index++, low_bytes,
                 uint64_t{split.low} >> (32 - 8 * low_bytes));
  }
  if (header.set_words != 0) {
    std::memcpy(blob + sections.sets, sets_.words().data(), 4 * sets_.words().size());
  }
}

void TreePacker::write_leaves(const TreeHeader& header, const Sections& sections,
                              uint8_t* blob) const {
  const LeafFormat format = header.leaf_format;
  std::size_t n_shares = 0;
  for (std::size_t entry = 0; entry < header.n_entries; ++entry) {
    const uint64_t* leaf = leaves_.begin(static_cast<uint32_t>(entry));
    const uint64_t* end = leaves_.end(static_cast<uint32_t>(entry));
    if (header.weight_bytes == 8) {
      store(blob + sections.weights + 8 * entry, leaf[0]);
    } else {
      const auto weight = static_cast<uint32_t>(bit_cast<double>(leaf[0]));
      store_narrow(blob + sections.weights, entry, header.weight_bytes, weight);
    }
    store_narrow(blob + sections.counts, entry, header.count_bytes, leaf[1]);
    for (const uint64_t* share = leaf + kLeafHeadWords; share != end; share += 2, ++n_shares) {
      if (format == LeafFormat::dense) {
        store(blob + sections.values + 8 * (entry * width_ + share[0]), share[1]);
        continue;
      }
      store_narrow(blob + sections.labels, n_shares, sections.label_bytes, share[0]);
      if (format == LeafFormat::sparse) store(blob + sections.values + 8 * n_shares, share[1]);
    }
    if (format == LeafFormat::sparse) {
      store_narrow(blob + sections.starts, entry + 1, sections.start_bytes, n_shares);
    }
  }
}

}  // namespace hornbeam
