#include "split/key_reader.hpp"

#include <algorithm>

namespace hornbeam {

uint32_t KeyReader::read_cells(uint32_t column, Entry* entries) {
  const SparseCell* const cells = table_.cells_begin(column);
  const auto n_cells = static_cast<std::size_t>(table_.cells_end(column) - cells);
  uint32_t n_found = 0;
  // Look up each row among the cells if that is clearly less work than the other way round.
  if (std::size_t{2} * rows_.count * bit_width(n_cells) < n_cells) {
    for (uint32_t position = 0; position < rows_.count; ++position) {
      const uint32_t row = rows_.samples[position].row;
      const SparseCell* at = cells;
      // Bisection without branches, which would be mispredicted half of the time.
      for (std::size_t size = n_cells; size > 1; size -= size / 2) {
        at += at[size / 2].row <= row ? size / 2 : 0;
      }
      entries[n_found] = make_entry(at->key, position);
      n_found += at->row == row;
    }
    return n_found;
  }
  if (!places_are_current_) note_places();
  const uint32_t* const places = places_.data();
  const uint32_t first_place = first_place_;
  for (std::size_t i = 0; i < n_cells; ++i) {
    const uint32_t place = places[cells[i].row];
    entries[n_found] = make_entry(cells[i].key, place - first_place);
    n_found += place >= first_place;
  }
  return n_found;
}

// The key of every row in the node.
const uint32_t* KeyReader::spread_cells(uint32_t column) {
  uint32_t* const keys = keys_.room(rows_.count);
  Entry* const entries = entries_.room(rows_.count + 1);
  std::fill_n(keys, rows_.count, table_.column(column).zero_key);
  const uint32_t n_cells = read_cells(column, entries);
  for (uint32_t i = 0; i < n_cells; ++i) keys[position_of(entries[i])] = key_of(entries[i]);
  return keys;
}

void KeyReader::note_places() {
  if (end_place_ > UINT32_MAX - rows_.count) {
    places_.assign(table_.n_rows(), 0);
    end_place_ = 1;
  }
  const uint32_t first = first_place_ = end_place_;
  end_place_ += rows_.count;
  for (uint32_t i = 0, count = rows_.count; i < count; ++i) {
    places_[rows_.samples[i].row] = first + i;
  }
  places_are_current_ = true;
}

}  // namespace hornbeam
