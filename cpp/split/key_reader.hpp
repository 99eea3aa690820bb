// Reads one column's keys for the rows of a node, from a dense or a sparse table.
#pragma once

#include <vector>

#include "data/entries.hpp"
#include "data/ranked_table.hpp"
#include "simd/scratch.hpp"
#include "split/split.hpp"

namespace hornbeam {

class KeyReader {
 public:
  explicit KeyReader(const RankedTable& table) : table_(table) {}

  const RankedTable& table() const { return table_; }
  const NodeRows& rows() const { return rows_; }

  void open(NodeRows rows) {
    rows_ = rows;
    places_are_current_ = false;
    forget_keys();
  }

  // A search leaves the keys that it has read, `stride` apart, to save reading the table again.
  // They are borrowed: it must call forget_keys() before it reuses their memory.
  void remember_keys(uint32_t column, const uint32_t* keys, std::size_t stride) {
    remembered_.push_back({column, keys, stride});
  }
  void forget_keys() { remembered_.clear(); }

  // Where each key of a nominal column stands in the tree's order of its levels, or null if it has
  // none. An ordered column is searched like a numeric one, on these places.
  const uint32_t* level_places(uint32_t column) const {
    return level_places_.empty() ? nullptr : level_places_[column].data();
  }
  bool has_level_places() const { return !level_places_.empty(); }
  // Room for the caller to write a column's order in.
  uint32_t* new_level_places(uint32_t column) {
    level_places_.resize(table_.n_columns());
    return level_places_[column].room(table_.column(column).last_key + 1);
  }

  // Calls use(key_at), where key_at(position) is specialised for the kind of table.
  template <class Use>
  void with_key_at(uint32_t column, Use&& use) {
    StridedKeys found{column, nullptr, 1};
    for (const StridedKeys& each : remembered_) {
      if (each.column == column) found = each;
    }
    if (!found.keys && table_.is_sparse()) found.keys = spread_cells(column);
    if (found.keys) {
      use([keys = found.keys, stride = found.stride](std::size_t position) {
        return keys[position * stride];
      });
      return;
    }
    use([key_of_row = table_.dense_keys(column), samples = rows_.samples](std::size_t position) {
      return key_of_row(samples[position].row);
    });
  }

  // Writes an entry for each of the node's cells in a sparse column, and returns how many.
  // `entries` needs room for one more than the node's rows.
  uint32_t read_cells(uint32_t column, Entry* entries);

 private:
  struct StridedKeys {
    uint32_t column;
    const uint32_t* keys;
    std::size_t stride;
  };

  const uint32_t* spread_cells(uint32_t column);
  void note_places();

  const RankedTable& table_;
  NodeRows rows_{};
  std::vector<Scratch<uint32_t>> level_places_;
  std::vector<StridedKeys> remembered_;
  // A row's position plus `first_place_`. Each node counts on from the last, so the places of
  // other nodes' rows need no erasing: they lie below `first_place_`.
  BlockVector<uint32_t> places_;
  uint32_t first_place_ = 0, end_place_ = UINT32_MAX;
  bool places_are_current_ = false;
  Scratch<Entry> entries_;
  Scratch<uint32_t> keys_;
};

}  // namespace hornbeam
