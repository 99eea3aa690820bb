// Shares the rows of a large table among threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "data/numbers.hpp"
#include "hornbeam/scorer.hpp"
#include "parallel/job.hpp"

namespace hornbeam {

// Calls score(scorer, begin, end) on runs of rows that together cover the table.
template <class Score>
void score_in_batches(Job& job, const Forest& forest, const TableView& table, Score score) {
  // A batch is worth handing out, and brief enough for Ctrl-C to be answered soon.
  constexpr double kLeastNs = 5e4, kMostNs = 2.5e8;
  const double row_ns = forest.rough_ns(1);
  const double block_ns = forest.rough_ns(block_rows(forest, table));
  const auto most_rows =
      static_cast<std::size_t>(std::max(std::clamp(block_ns, kLeastNs, kMostNs) / row_ns, 1.0));
  const auto n_threads = static_cast<std::size_t>(job.n_threads());
  const std::size_t n_rounds = divide_up(table.n_rows, most_rows * n_threads);
  const std::size_t n_batches = std::min(n_rounds * n_threads, table.n_rows);

  std::vector<std::unique_ptr<Scorer>> scorers(n_threads);
  job.for_each(n_batches, [&](std::size_t batch, int thread) {
    if (!scorers[thread]) scorers[thread] = std::make_unique<Scorer>(forest, table);
    score(*scorers[thread], table.n_rows * batch / n_batches,
          table.n_rows * (batch + 1) / n_batches);
  });
}

}  // namespace hornbeam
