// Runs of words, stored end to end, in which a repeated run is kept once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "simd/scratch.hpp"

namespace hornbeam {

// The index has a fixed size so that it stays in cache. Once it is full, new records are still
// stored but no longer shared; the frequent ones have been met long before that.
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
    const bool is_full = filled_.size() == kSlots / 2;
    if (is_full && n_found_ < kSlots / 8) return append(record, length);  // repeats are rare here
    uint64_t hash = length;
    for (std::size_t i = 0; i < length; ++i) {
      hash = (hash ^ hash >> 32 ^ record[i] ^ uint64_t{record[i]} >> 32) * 0x9E3779B97F4A7C15;
    }
    auto slot = static_cast<uint32_t>(hash >> (64 - kSlotBits));
    for (; slots_[slot] != kEmpty; slot = (slot + 1) % kSlots) {
      if (!matches(slots_[slot], record, length)) continue;
      ++n_found_;
      return slots_[slot];
    }
    if (!is_full) {
      slots_[slot] = size();
      filled_.push_back(slot);
    }
    return append(record, length);
  }

  void clear() {
    for (const uint32_t slot : filled_) slots_[slot] = kEmpty;
    filled_.clear();
    words_.clear();
    starts_.resize(1);
    n_found_ = 0;
  }

 private:
  static constexpr uint32_t kSlotBits = 13, kSlots = 1 << kSlotBits, kEmpty = ~0u;

  bool matches(uint32_t known, const Word* record, std::size_t length) const {
    if (starts_[known + 1] - starts_[known] != length) return false;
    Word difference = 0;
    for (std::size_t i = 0; i < length; ++i) difference |= begin(known)[i] ^ record[i];
    return difference == 0;
  }

  BlockVector<Word> words_;
  BlockVector<std::size_t> starts_{0};
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(kSlots, kEmpty), filled_;
  std::size_t n_found_ = 0;
};

}  // namespace hornbeam
