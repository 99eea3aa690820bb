#include "parallel/threads.hpp"

#ifdef _OPENMP

#include <omp.h>

#include <algorithm>
#include <exception>

#ifdef __linux__
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <new>
#include <sstream>
#include <string>
#elif defined(__APPLE__)
#include <unistd.h>
#endif

namespace hornbeam {

namespace {

#ifdef __linux__
// The ninth field of the process's status holds its flags; see proc(5).
bool forked_without_exec() {
  constexpr unsigned long kForkNoExec = 0x40;
  std::string status, skipped;
  std::getline(std::ifstream("/proc/self/stat"), status);
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  for (int field = 3; field < 9; ++field) fields >> skipped;
  unsigned long flags = 0;
  return !(fields >> flags) || flags & kForkNoExec;
}

const pid_t loaded_in = getpid();
const bool forked_before_loading = forked_without_exec();

bool is_fork() { return forked_before_loading || getpid() != loaded_in; }

// OpenMP ends the process when it cannot start a thread, so first see whether their stacks fit.
void require_room_for_threads(int count) {
  std::size_t stack_bytes = 0;
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  // The caller has its stack, which leaves one's worth for guard pages. No page is touched.
  const std::size_t bytes = stack_bytes * count;
  void* const room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) throw std::bad_alloc();
  munmap(room, bytes);
}
#else
#ifdef __APPLE__
const pid_t loaded_in = getpid();
bool is_fork() { return getpid() != loaded_in; }
#else
bool is_fork() { return false; }
#endif
void require_room_for_threads(int) {}
#endif

// A thread's first exception allocates its record of exceptions, and aborts if that fails. So each
// thread asks for the record before it can use memory up.
void prepare_to_throw() { static_cast<void>(std::current_exception()); }

void run_team(int count, const std::function<void(int)>& work) {
#pragma omp parallel num_threads(count)
  {
    prepare_to_throw();
    work(omp_get_thread_num());
  }
}

}  // namespace

int allowed_threads() { return std::min(omp_get_max_threads(), omp_get_num_procs()); }

void on_threads(int count, const std::function<void(int)>& work) {
  prepare_to_throw();
  if (count == 1) return work(0);
  if (is_fork()) {
#ifdef KMP_VERSION_MAJOR
    // scikit-learn turns off the fork handlers of LLVM's runtime, so any team would hang.
    work(0);
#else
    // If any library used GNU OpenMP in the parent, its pool lists threads that no longer exist,
    // and a team would wait for them for ever. A nested team starts threads of its own instead.
    require_room_for_threads(count);
#pragma omp parallel num_threads(1)
    run_team(count, work);
#endif
    return;
  }
  thread_local int pool_size = 1;
  if (count > pool_size) require_room_for_threads(count);
  pool_size = count;
  run_team(count, work);
}

}  // namespace hornbeam

#else

int hornbeam::allowed_threads() { return 1; }
void hornbeam::on_threads(int, const std::function<void(int)>& work) { work(0); }

#endif
