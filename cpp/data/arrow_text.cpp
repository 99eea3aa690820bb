#include "data/arrow_text.hpp"

#include <stdexcept>
#include <string_view>

namespace hornbeam {

namespace {

constexpr std::string_view kStrings = "u", kLargeStrings = "U", kStringViews = "vu";

// Writes code_at(i) for each of the chunk's rows that is not null.
template <class CodeAt>
void code_rows(const ArrowChunk& chunk, int32_t* codes, CodeAt code_at) {
  const auto* is_valid = chunk.n_nulls ? static_cast<const uint8_t*>(chunk.buffers[0]) : nullptr;
  for (std::size_t i = chunk.offset, end = i + chunk.length; i < end; ++i) {
    *codes++ = !is_valid || is_valid[i / 8] >> i % 8 & 1 ? code_at(i) : -1;
  }
}

template <class Offset>
void code_strings(const ArrowChunk& chunk, TextCoder& coder, int32_t* codes) {
  const auto start = [offsets = static_cast<const uint8_t*>(chunk.buffers[1])](std::size_t i) {
    return static_cast<std::size_t>(load<Offset>(offsets + i * sizeof(Offset)));
  };
  const auto* bytes = static_cast<const char*>(chunk.buffers[2]);
  const char* end = bytes + start(chunk.offset + chunk.length);
  code_rows(chunk, codes, [&](std::size_t i) {
    return coder.code({bytes + start(i), start(i + 1) - start(i)}, end);
  });
}

// A view is a length, and then either the string itself or a prefix, a buffer and an offset in it.
void code_views(const ArrowChunk& chunk, TextCoder& coder, int32_t* codes) {
  constexpr std::size_t kViewBytes = 16, kMostInlineBytes = 12;
  const auto* views = static_cast<const char*>(chunk.buffers[1]);
  const char* end = views + kViewBytes * (chunk.offset + chunk.length);
  code_rows(chunk, codes, [&](std::size_t i) {
    const char* view = views + kViewBytes * i;
    const auto field = [=](int n) {
      return load<uint32_t>(reinterpret_cast<const uint8_t*>(view) + 4 * n);
    };
    const std::size_t size = field(0);
    if (size <= kMostInlineBytes) return coder.code({view + 4, size}, end);
    const char* text = static_cast<const char*>(chunk.buffers[2 + field(2)]) + field(3);
    return coder.code({text, size}, text + size);
  });
}

}  // namespace

ArrowText::ArrowText(ArrowStream& stream) {
  const auto check = [](int error) {
    if (error) throw std::runtime_error("A data frame could not hand over a column of text.");
  };
  check(stream.get_type(&stream, &type_));
  if (type_.format != kStrings && type_.format != kLargeStrings && type_.format != kStringViews) {
    throw std::invalid_argument("The column does not hold text.");
  }
  do {
    check(stream.get_chunk(&stream, &chunks_.emplace_back()));
    if (chunks_.back().release) n_rows_ += chunks_.back().length;
  } while (chunks_.back().release);
  chunks_.pop_back();
}

std::vector<int32_t> ArrowText::codes(TextCoder& coder) const {
  const auto code_chunk = type_.format == kStrings        ? code_strings<int32_t>
                          : type_.format == kLargeStrings ? code_strings<int64_t>
                                                          : code_views;
  std::vector<int32_t> codes(n_rows_);
  int32_t* next = codes.data();
  for (const ArrowChunk& chunk : chunks_) {
    if (chunk.length != 0) code_chunk(chunk, coder, next);
    next += chunk.length;
  }
  return codes;
}

}  // namespace hornbeam
