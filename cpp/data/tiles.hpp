// Columns are read a few rows at a time, so that a row-major table is pulled through the cache once
// and not once a column.
#pragma once

#include <algorithm>
#include <cstddef>

#include "data/numbers.hpp"
#include "parallel/job.hpp"

namespace hornbeam {

constexpr std::size_t kRowsPerTile = 256;

// Runs visit(first row, count, thread) over all tiles.
template <class Visit>
void for_each_tile(std::size_t n_rows, Job& job, Visit&& visit) {
  job.for_each(divide_up(n_rows, kRowsPerTile), [&](std::size_t tile, int thread) {
    visit(tile * kRowsPerTile, std::min(kRowsPerTile, n_rows - tile * kRowsPerTile), thread);
  });
}

}  // namespace hornbeam
