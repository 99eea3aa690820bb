// Numbers the distinct strings of a column, in the order in which they first come.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "hornbeam/packed_tree.hpp"

namespace hornbeam {

// The strings are borrowed.
class TextCoder {
 public:
  std::size_t size() const { return known_.size(); }
  std::string_view text(std::size_t code) const { return known_[code].text; }

  // Memory may be read from the start of `text` up to `readable_end`.
  int32_t code(std::string_view text, const char* readable_end) {
    const Known sought{head_of(text, readable_end), text};
    const std::size_t slot = find(sought);
    return slots_[slot] == kEmpty ? add(sought, slot) : slots_[slot];
  }

 private:
  // Most levels are short, and their first bytes, padded with zeros, compare without a branch.
  using Head = std::array<uint64_t, 2>;
  static constexpr int32_t kEmpty = -1;

  struct Known {
    Head head;
    std::string_view text;

    bool is_long() const { return text.size() > sizeof head; }
    uint64_t hash() const {
      const uint64_t rest = is_long() ? std::hash<std::string_view>()(text) : text.size();
      const uint64_t sum = head[0] + head[1] * 0xd1342543de82ef95 + rest;
      return (sum ^ sum >> 29) * 0x9e3779b97f4a7c15 >> 32;
    }
    bool operator==(const Known& other) const {
      const uint64_t difference =
          (head[0] ^ other.head[0]) | (head[1] ^ other.head[1]) | (text.size() ^ other.text.size());
      return difference == 0 && (!is_long() || text == other.text);
    }
  };

  static Head head_of(std::string_view text, const char* readable_end) {
    static constexpr uint64_t kOnesThenZeros[4] = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
    const std::size_t n_bytes = std::min(text.size(), sizeof(Head));
    Head head{};
    if (readable_end - text.data() < std::ptrdiff_t{sizeof head}) {
      std::copy_n(text.data(), n_bytes, reinterpret_cast<char*>(head.data()));
      return head;
    }
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    const auto* mask = reinterpret_cast<const uint8_t*>(kOnesThenZeros) + sizeof head - n_bytes;
    return {load<uint64_t>(bytes) & load<uint64_t>(mask),
            load<uint64_t>(bytes + 8) & load<uint64_t>(mask + 8)};
  }

  std::size_t find(const Known& sought) const {
    const std::size_t last = slots_.size() - 1;
    std::size_t slot = sought.hash() & last;
    while (slots_[slot] != kEmpty && !(known_[slots_[slot]] == sought)) slot = (slot + 1) & last;
    return slot;
  }

  int32_t add(Known fresh, std::size_t slot) {
    if (size() == INT32_MAX) throw std::length_error("A column has too many distinct values.");
    const int32_t code = slots_[slot] = static_cast<int32_t>(size());
    known_.push_back(fresh);
    // Each clash is a mispredicted branch, so the index stays nearly empty while that is cheap.
    constexpr std::size_t kMostSparseSlots = 1 << 14;
    if (size() * (slots_.size() < kMostSparseSlots ? 32 : 2) > slots_.size()) {
      slots_.assign(4 * slots_.size(), kEmpty);
      for (int32_t each = 0; each <= code; ++each) slots_[find(known_[each])] = each;
    }
    return code;
  }

  std::vector<Known> known_;
  std::vector<int32_t> slots_ = std::vector<int32_t>(256, kEmpty);
};

}  // namespace hornbeam
