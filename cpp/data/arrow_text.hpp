// Text as pandas, polars and pyarrow lend it, through Arrow's C stream interface. Its specification
// fixes the layout of the three structures.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "data/text_coder.hpp"

namespace hornbeam {

struct ArrowType {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowType **children, *dictionary;
  void (*release)(ArrowType*);
  void* owner;
};

struct ArrowChunk {
  int64_t length, n_nulls, offset, n_buffers, n_children;
  const void** buffers;
  ArrowChunk **children, *dictionary;
  void (*release)(ArrowChunk*);
  void* owner;
};

struct ArrowStream {
  int (*get_type)(ArrowStream*, ArrowType*);
  int (*get_chunk)(ArrowStream*, ArrowChunk*);
  const char* (*get_error)(ArrowStream*);
  void (*release)(ArrowStream*);
  void* owner;
};

// Holds every chunk of a column of strings, large strings or string views.
class ArrowText {
 public:
  explicit ArrowText(ArrowStream& stream);

  // The code of each row, or -1 for a null. `coder` borrows its strings from this object.
  std::vector<int32_t> codes(TextCoder& coder) const;

 private:
  template <class Borrowed>
  struct Held : Borrowed {
    Held() : Borrowed{} {}
    Held(const Held&) = delete;
    ~Held() {
      if (this->release) this->release(this);
    }
  };

  Held<ArrowType> type_;
  std::deque<Held<ArrowChunk>> chunks_;
  std::size_t n_rows_ = 0;
};

}  // namespace hornbeam
