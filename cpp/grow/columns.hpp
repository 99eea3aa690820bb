// Which columns a node tries.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "data/numbers.hpp"
#include "data/random.hpp"
#include "data/ranked_table.hpp"

namespace hornbeam {

// The columns that may still vary in a node. Children share their parent's until it changes.
class LiveColumns {
 public:
  LiveColumns() = default;
  explicit LiveColumns(const RankedTable& table) {
    auto words = std::make_shared<std::vector<uint64_t>>(divide_up(table.n_columns(), 64));
    for (uint32_t c = 0; c < table.n_columns(); ++c) {
      (*words)[c / 64] |= uint64_t{!table.column(c).is_constant} << c % 64;
    }
    first_word_ = words->front();
    if (words->size() > 1) words_ = std::move(words);
  }

  bool contains(uint32_t column) const {
    return (words_ ? (*words_)[column / 64] : first_word_) >> column % 64 & 1;
  }

  void list(std::vector<uint32_t>& columns) const {
    columns.clear();
    for (uint32_t w = 0; w < (words_ ? words_->size() : 1); ++w) {
      for (uint64_t word = words_ ? (*words_)[w] : first_word_; word; word &= word - 1) {
        columns.push_back(w * 64 + lowest_bit(word));
      }
    }
  }

  void remove(const std::vector<uint32_t>& constants) {
    if (!words_) {
      for (const uint32_t column : constants) first_word_ &= ~(uint64_t{1} << column);
    } else if (!constants.empty()) {
      auto words = std::make_shared<std::vector<uint64_t>>(*words_);
      for (const uint32_t column : constants) {
        (*words)[column / 64] &= ~(uint64_t{1} << column % 64);
      }
      words_ = std::move(words);
    }
  }

 private:
  uint64_t first_word_ = 0;  // enough for most tables, and free to copy
  std::shared_ptr<const std::vector<uint64_t>> words_;
};

// Draws columns without replacement. A node's draws depend only on its seed, so a tree is the same
// in whatever order, and on whatever threads, its nodes are split.
class ColumnDeck {
 public:
  explicit ColumnDeck(const RankedTable& table) {
    for (uint32_t c = 0; c < table.n_columns(); ++c) {
      if (table.column(c).info.kind != ColumnKind::ignored) deck_.push_back(c);
    }
    columns_ = deck_;
    swaps_.resize(deck_.size());
  }

  uint32_t size() const { return static_cast<uint32_t>(deck_.size()); }
  bool is_empty() const { return n_drawn_ == size(); }

  void shuffle(uint64_t seed) {
    // Only the first cards, and those that they were swapped with, are out of place.
    uint32_t* const deck = deck_.data();
    for (uint32_t i = 0, count = n_drawn_; i < count; ++i) {
      deck[i] = columns_[i];
      deck[swaps_[i]] = columns_[swaps_[i]];
    }
    n_drawn_ = 0;
    random_ = Random(seed);
  }

  const uint32_t* draw(uint32_t count) {
    uint32_t* const deck = deck_.data();
    const uint32_t first = n_drawn_, n_cards = size();
    Random random = random_;
    for (uint32_t at = first; at < first + count; ++at) {
      const uint32_t from = swaps_[at] = at + random.below(n_cards - at);
      std::swap(deck[at], deck[from]);
    }
    random_ = random;
    n_drawn_ += count;
    return deck + first;
  }

 private:
  std::vector<uint32_t> columns_, deck_, swaps_;
  uint32_t n_drawn_ = 0;
  Random random_{0};
};

}  // namespace hornbeam
