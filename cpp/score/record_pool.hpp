// Runs of words, stored end to end, in which a repeated run is kept once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "simd/scratch.hpp"

namespace hornbeam {

// Only the first records are indexed, so that the index stays in cache. Later ones are still stored
// but no longer shared; the frequent ones have been met long before that.
template <class Word>
class RecordPool {
 public:
  uint32_t size() const { return static_cast<uint32_t>(starts_.size() - 1); }
  const BlockVector<Word>& words() const { return words_; }
  std::size_t start(uint32_t record) const { return starts_[record]; }
  const Word* begin(uint32_t record) const { return words_.data() + starts_[record]; }
  const Word* end(uint32_t record) const { return words_.data() + starts_[record + 1]; }

  // Stores a record without looking for its like, and returns its number.
  uint32_t append(const Word* record, std::size_t length) {
    for (std::size_t i = 0; i < length; ++i) words_.push_back(record[i]);
    starts_.push_back(words_.size());
    return size() - 1;
  }

  // The number of an equal record, which is stored if it is new.
  uint32_t intern(const Word* record, std::size_t length) {
    const bool is_full = size() >= kMostIndexed;
    const bool repeats_are_rare = n_found_ < kMostIndexed / 4;
    if (is_full && repeats_are_rare) return append(record, length);
    if (!is_full && kSlotsARecord * size() >= slots_.size()) widen_index();
    uint16_t& slot = find(record, length);
    if (slot != kEmpty) {
      ++n_found_;
      return slot;
    }
    if (!is_full) slot = static_cast<uint16_t>(size());
    return append(record, length);
  }

  void clear() {
    std::fill(slots_.begin(), slots_.end(), kEmpty);
    words_.clear();
    starts_.resize(1);
    n_found_ = 0;
  }

 private:
  static constexpr uint32_t kMostIndexed = 1 << 12, kSlotsARecord = 8, kLeastSlots = 1 << 10;
  static constexpr uint16_t kEmpty = UINT16_MAX;

  // The slot of an equal record, or else the empty one where this would go.
  uint16_t& find(const Word* record, std::size_t length) {
    uint64_t hash = length;
    for (std::size_t i = 0; i < length; ++i) {
      hash = (hash ^ hash >> 32 ^ record[i] ^ uint64_t{record[i]} >> 32) * 0x9E3779B97F4A7C15;
    }
    const std::size_t last = slots_.size() - 1;
    std::size_t at = hash >> 48 & last;
    while (slots_[at] != kEmpty && !matches(slots_[at], record, length)) at = (at + 1) & last;
    return slots_[at];
  }

  bool matches(uint32_t known, const Word* record, std::size_t length) const {
    if (starts_[known + 1] - starts_[known] != length) return false;
    Word difference = 0;
    for (std::size_t i = 0; i < length; ++i) difference |= begin(known)[i] ^ record[i];
    return difference == 0;
  }

  void widen_index() {
    std::size_t n_slots = kLeastSlots;
    while (n_slots <= kSlotsARecord * size()) n_slots *= 2;
    slots_.assign(n_slots, kEmpty);
    for (uint16_t i = 0; i < size(); ++i) find(begin(i), end(i) - begin(i)) = i;
  }

  BlockVector<Word> words_;
  BlockVector<std::size_t> starts_{0};
  std::vector<uint16_t> slots_;
  std::size_t n_found_ = 0;
};

}  // namespace hornbeam
