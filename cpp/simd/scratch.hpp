// Working memory for the kernels, and hints to the compiler.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#ifdef __GNUC__
#define HORNBEAM_INLINE inline __attribute__((always_inline))
#define HORNBEAM_INLINE_LAMBDA __attribute__((always_inline))
#else
#define HORNBEAM_INLINE __forceinline
#define HORNBEAM_INLINE_LAMBDA
#endif

namespace hornbeam {

constexpr std::size_t kCacheLineBytes = 64;

// The address need not be valid.
HORNBEAM_INLINE void prefetch([[maybe_unused]] const void* base,
                              [[maybe_unused]] std::size_t offset) {
#ifdef __GNUC__
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + offset));
#endif
}

// Uninitialised memory that starts on a cache line. On Linux a large block comes straight from the
// system, so that it goes back when freed, and on large pages, which make random reads much
// quicker.
void* allocate_block(std::size_t bytes);
void free_block(void* block, std::size_t bytes);

// An array of plain values in such a block. It only grows.
template <class T>
class Scratch {
 public:
  // Room for `count` values. Growing loses the contents.
  T* room(std::size_t count) {
    if (count * sizeof(T) > data_.get_deleter().bytes) grow(count * sizeof(T));
    return data_.get();
  }
  T* data() const { return data_.get(); }
  T& operator[](std::size_t i) const { return data_.get()[i]; }

 private:
  struct Free {
    std::size_t bytes;
    void operator()(T* data) const { free_block(data, bytes); }
  };

  void grow(std::size_t least_bytes) {
    // The next tree's sample may be a little larger. More room would fill whole large pages.
    const std::size_t bytes = least_bytes + least_bytes / 32;
    data_.reset();
    data_.get_deleter().bytes = 0;
    data_ = {static_cast<T*>(allocate_block(bytes)), Free{bytes}};
  }

  std::unique_ptr<T, Free> data_{nullptr, Free{0}};
};

// The same blocks for a vector.
template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class U>
  BlockAllocator(const BlockAllocator<U>&) {}
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_block(count * sizeof(T))); }
  void deallocate(T* data, std::size_t count) { free_block(data, count * sizeof(T)); }
  bool operator==(const BlockAllocator&) const { return true; }
  bool operator!=(const BlockAllocator&) const { return false; }
};

template <class T>
using BlockVector = std::vector<T, BlockAllocator<T>>;

}  // namespace hornbeam
