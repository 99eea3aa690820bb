// The one place that starts threads, which it does with OpenMP.
#pragma once

#include <functional>

namespace hornbeam {

constexpr int kMaxThreads = 1024;

// What OpenMP's settings and the processor affinity allow.
int allowed_threads();

// Calls work(thread) on up to `count` threads, of which the caller is number 0. It must not throw.
void on_threads(int count, const std::function<void(int)>& work);

}  // namespace hornbeam
