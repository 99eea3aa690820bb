// A long call, shared among threads.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "parallel/threads.hpp"

namespace hornbeam {

// Unwinds the other tasks once one has failed. It never leaves for_each().
struct Cancelled : std::exception {};

// One long call: its threads, its progress, and the means by which it is stopped.
class Job {
 public:
  // The thread that makes the job calls `watch` some twenty times a second, as it works. The job
  // ends with any exception that this throws.
  Job(int n_threads, std::function<void(const Job&)> watch)
      : n_threads_(n_threads), watch_(std::move(watch)) {}

  int n_threads() const { return n_threads_; }
  void advance() { progress_.fetch_add(1, std::memory_order_relaxed); }
  std::size_t progress() const { return progress_.load(std::memory_order_relaxed); }

  // Long tasks call this now and then. It costs a look at the clock.
  void stop_if_cancelled() const {
    if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
    if (std::this_thread::get_id() != owner_ || Clock::now() < next_watch_) return;
    watch_(*this);
    next_watch_ = Clock::now() + kWatchInterval;
  }

  // Runs task(i, thread) for each i below `count`, handed out in order, with `thread` below
  // n_threads(). The first exception stops the other tasks and is thrown again here.
  template <class Task>
  void for_each(std::size_t count, Task&& task) {
    std::atomic<std::size_t> next{0};
    std::atomic<int> n_working{0};
    std::exception_ptr failure;
    std::mutex failure_lock;
    on_threads(count > 1 ? n_threads_ : 1, [&](int thread) {
      try {
        ++n_working;
        for (std::size_t i; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
          stop_if_cancelled();
          task(i, thread);
        }
        --n_working;
        if (thread == 0) keep_watch(n_working);
      } catch (...) {
        const std::lock_guard<std::mutex> guard(failure_lock);
        if (!failure) failure = std::current_exception();
        cancelled_.store(true, std::memory_order_relaxed);
      }
    });
    if (failure) std::rethrow_exception(failure);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kWatchInterval{50};
  // Most waits are brief, and a nap would lengthen them.
  static constexpr std::chrono::microseconds kSpinTime{2000}, kNapTime{100};

  // The last tasks may be long, and at OpenMP's barrier nobody would watch. A thread that
  // throws stays counted as working, but it cancels the job, which ends the wait too.
  void keep_watch(const std::atomic<int>& n_working) const {
    for (const auto start = Clock::now(); n_working > 0; stop_if_cancelled()) {
      if (Clock::now() - start < kSpinTime) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(kNapTime);
      }
    }
  }

  int n_threads_;
  std::function<void(const Job&)> watch_;
  std::thread::id owner_ = std::this_thread::get_id();
  mutable Clock::time_point next_watch_ = Clock::now() + kWatchInterval;
  std::atomic<bool> cancelled_{false};
  std::atomic<std::size_t> progress_{0};
};

}  // namespace hornbeam
