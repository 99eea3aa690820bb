#include "simd/scratch.hpp"

#include <new>

// The address sanitizer watches only memory that comes from `new`.
#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
#include <sys/mman.h>
#define HORNBEAM_MAPS_BLOCKS
#endif

namespace hornbeam {

namespace {
constexpr std::align_val_t kCacheLine{kCacheLineBytes};
// Large pages would round a smaller block's memory up by too much.
[[maybe_unused]] constexpr std::size_t kLeastMappedBytes = 256 << 10, kLeastHugeBytes = 4 << 20;
}  // namespace

void* allocate_block(std::size_t bytes) {
#ifdef HORNBEAM_MAPS_BLOCKS
  if (bytes >= kLeastMappedBytes) {
    void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
    if (bytes >= kLeastHugeBytes) madvise(block, bytes, MADV_HUGEPAGE);
    return block;
  }
#endif
  return ::operator new(bytes, kCacheLine);
}

void free_block(void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef HORNBEAM_MAPS_BLOCKS
  if (bytes >= kLeastMappedBytes) return static_cast<void>(munmap(block, bytes));
#endif
  ::operator delete(block, kCacheLine);
}

}  // namespace hornbeam
