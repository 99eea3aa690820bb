// Two shortages of memory end the process, where any other throws. These forestall them.
#pragma once

namespace hornbeam {

// Throws std::bad_alloc unless the stacks of `count` more threads fit in memory. OpenMP exits when
// it cannot start a thread.
void require_room_for_threads(int count);

// A thread's first exception allocates its record of exceptions, and aborts if that fails. Call
// this before the thread uses memory up.
void prepare_to_throw();

}  // namespace hornbeam
