// Working memory for the kernels, and hints to the compiler.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>

#ifdef __GNUC__
#define HORNBEAM_INLINE inline __attribute__((always_inline))
#define HORNBEAM_INLINE_LAMBDA __attribute__((always_inline))
#else
#define HORNBEAM_INLINE __forceinline
#define HORNBEAM_INLINE_LAMBDA
#endif

namespace hornbeam {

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
    capacity_ = capacity;
  }

  std::unique_ptr<T, Free> data_;
  std::size_t capacity_ = 0;
};

}  // namespace hornbeam
