#include "split/key_reader.hpp"

#include <algorithm>

namespace hornbeam {

uint32_t KeyReader::read_cells(uint32_t column, Entry* entries) {
  const SparseCell* const cells = table_.cells_begin(column);
  const auto n_cells = static_cast<std::size_t>(table_.cells_end(column) - cells);
  uint32_t n_found = 0;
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
  const Place* const places = places_.data();
  const uint32_t stamp = stamp_;
  for (std::size_t i = 0; i < n_cells; ++i) {
    const Place place = places[cells[i].row];
    entries[n_found] = make_entry(cells[i].key, place.position);
    n_found += place.stamp == stamp;
  }
  return n_found;
}

const uint32_t* KeyReader::spread_cells(uint32_t column) {
  uint32_t* const keys = keys_.room(rows_.count);
  Entry* const entries = entries_.room(rows_.count + 1);
  std::fill_n(keys, rows_.count, table_.column(column).zero_key);
  const uint32_t n_cells = read_cells(column, entries);
  for (uint32_t i = 0; i < n_cells; ++i) keys[position_of(entries[i])] = key_of(entries[i]);
  return keys;
}

void KeyReader::note_places() {
  if (stamp_ == 0 || stamp_ == UINT32_MAX) {
    places_.assign(table_.n_rows(), Place{0, 0});
    stamp_ = 0;
  }
  const uint32_t stamp = ++stamp_;
  for (uint32_t i = 0; i < rows_.count; ++i) places_[rows_.samples[i].row] = {stamp, i};
  places_are_current_ = true;
}

}  // namespace hornbeam
