// The one place that knows of OpenMP.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>

#include "parallel/threads.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace hornbeam {

constexpr int kMaxThreads = 1024;

inline int allowed_threads() {
#ifdef _OPENMP
  return omp_get_max_threads() < omp_get_num_procs() ? omp_get_max_threads() : omp_get_num_procs();
#else
  return 1;
#endif
}

struct Cancelled : std::exception {};

// One long call: its threads, its progress, and the flag by which it is stopped.
class Job {
 public:
  explicit Job(int n_threads) : n_threads_(n_threads) {}

  int n_threads() const { return n_threads_; }
  void cancel() { cancelled_.store(true, std::memory_order_relaxed); }
  void advance() { progress_.fetch_add(1, std::memory_order_relaxed); }
  std::size_t progress() const { return progress_.load(std::memory_order_relaxed); }

  // Long tasks call this often; it costs one load.
  void stop_if_cancelled() const {
    if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
  }

  // Runs task(i, thread) for each i below `count`, handed out in order, with `thread` below
  // n_threads(). The first exception stops the other tasks and is thrown again here.
  template <class Task>
  void for_each(std::size_t count, Task&& task) {
    std::atomic<std::size_t> next{0};
    std::exception_ptr failure;
    std::mutex failure_lock;
    const bool is_shared = n_threads_ > 1 && count > 1;
    const bool starts_threads = is_shared && !has_threads_;
    if (starts_threads) {
      require_room_for_threads(n_threads_ - 1);
      has_threads_ = true;
    }
#ifdef _OPENMP
#pragma omp parallel num_threads(n_threads_) if (is_shared)
#endif
    {
#ifdef _OPENMP
      const int thread = omp_get_thread_num();
#else
      const int thread = 0;
#endif
      prepare_to_throw();
      try {
        for (std::size_t i; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
          stop_if_cancelled();
          task(i, thread);
        }
      } catch (...) {
        const std::lock_guard<std::mutex> guard(failure_lock);
        if (!failure) failure = std::current_exception();
        cancel();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  int n_threads_;
  bool has_threads_ = false;
  std::atomic<bool> cancelled_{false};
  std::atomic<std::size_t> progress_{0};
};

}  // namespace hornbeam
