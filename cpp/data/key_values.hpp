// The value of every key. Only random cuts need this, and it can be larger than the keys
// themselves.
#pragma once

#include <cstdint>
#include <vector>

#include "data/ranked_table.hpp"

namespace hornbeam {

class KeyValues {
 public:
  void list(const RankedTable& table, uint32_t column);

  double operator[](uint32_t key) const {
    if (!narrow_.empty()) return narrow_[key];
    return wide_.empty() ? first_value_ + (key - 1) : wide_[key];
  }

  HORNBEAM_INLINE void prefetch_value(std::size_t key) const {
    prefetch(narrow_.data(), key * sizeof(float));
    prefetch(wide_.data(), key * sizeof(double));
  }

 private:
  // Small whole numbers need no list, and float32 columns half of one.
  double first_value_ = 0;
  BlockVector<float> narrow_;
  BlockVector<double> wide_;
};

std::vector<KeyValues> list_key_values(const RankedTable& table, Job& job);

}  // namespace hornbeam
