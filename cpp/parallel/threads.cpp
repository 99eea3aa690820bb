#include "parallel/threads.hpp"

#include <cstddef>
#include <exception>
#include <new>

#ifdef __linux__
#include <pthread.h>
#include <sys/mman.h>
#endif

namespace hornbeam {

void require_room_for_threads([[maybe_unused]] int count) {
#ifdef __linux__
  std::size_t stack_bytes = 0;
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  // One more stack's worth covers guard pages and the team's own records. No page is touched.
  const std::size_t bytes = stack_bytes * (count + 1);
  void* const room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) throw std::bad_alloc();
  munmap(room, bytes);
#endif
}

void prepare_to_throw() { static_cast<void>(std::current_exception()); }

}  // namespace hornbeam
