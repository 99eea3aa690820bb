// Tells other rows, or the same in another order, from the training rows.
#pragma once

#include <cstdint>
#include <vector>

#include "hornbeam/table_view.hpp"
#include "parallel/job.hpp"

namespace hornbeam {

// Each cell's bits are multiplied by a key for its row and one for its column, and summed modulo
// 2^64. So the result does not depend on the dtype or the layout, and a zero need not be stored.
// Pickled forests hold it, so it must never change. `by_row` says how a sparse table is compressed.
uint64_t table_checksum(const TableView& table, const std::vector<ColumnInfo>& infos, bool by_row,
                        Job& job);

}  // namespace hornbeam
