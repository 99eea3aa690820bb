// Closes begin_target.hpp.

#if HORNBEAM_TARGET_BITS != 0
#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif
