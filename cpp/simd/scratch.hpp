// Working memory for the kernels, and hints to the compiler.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

#ifdef __GNUC__
#define HORNBEAM_INLINE inline __attribute__((always_inline))
#define HORNBEAM_INLINE_LAMBDA __attribute__((always_inline))
#else
#define HORNBEAM_INLINE __forceinline
#define HORNBEAM_INLINE_LAMBDA
#endif

namespace hornbeam {

// The address need not be valid.
HORNBEAM_INLINE void prefetch([[maybe_unused]] const void* base,
                              [[maybe_unused]] std::size_t offset) {
#ifdef __GNUC__
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + offset));
#endif
}

// Large arrays are read at random, which is much quicker on large pages.
inline void advise_large_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kPage = 4096, kLargePage = 2 << 20;
  const uintptr_t skipped = (0 - reinterpret_cast<uintptr_t>(data)) % kPage;
  if (bytes >= kLargePage)
    madvise(static_cast<char*>(data) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
}

// An array of plain values that starts on a cache line, only grows, and is never initialised.
template <class T>
class Scratch {
 public:
  // Room for `count` values. Growing loses the contents.
  T* room(std::size_t count) {
    if (count > capacity_) grow(count);
    return data_.get();
  }
  T* data() const { return data_.get(); }
  T& operator[](std::size_t i) const { return data_.get()[i]; }

 private:
  static constexpr std::align_val_t kAlignment{64};
  struct Free {
    void operator()(T* data) const { ::operator delete(data, kAlignment); }
  };

  void grow(std::size_t count) {
    const std::size_t capacity = std::max(count, capacity_ + capacity_ / 2);
    data_.reset(static_cast<T*>(::operator new(capacity * sizeof(T), kAlignment)));
    advise_large_pages(data_.get(), capacity * sizeof(T));
    capacity_ = capacity;
  }

  std::unique_ptr<T, Free> data_;
  std::size_t capacity_ = 0;
};

}  // namespace hornbeam
