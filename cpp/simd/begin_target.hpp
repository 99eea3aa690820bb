// Compiles what follows, up to end_target.hpp, for the instruction set HORNBEAM_TARGET_BITS names:
// 512, 256, or 0 for the portable build. That code lives in namespace hornbeam::HORNBEAM_TARGET.
//
// Include every other header first. An inline function that is first seen between the two would be
// built with these instructions, and the linker could hand that copy to a processor without them.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "hornbeam/keys.hpp"
#include "simd/scratch.hpp"

#if HORNBEAM_TARGET_BITS != 0
#include <immintrin.h>
#endif

#if HORNBEAM_TARGET_BITS == 512
#define HORNBEAM_TARGET avx512
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512vl,avx512dq,avx512bw,bmi,bmi2"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512vl,avx512dq,avx512bw,bmi,bmi2")
#endif
#elif HORNBEAM_TARGET_BITS == 256
#define HORNBEAM_TARGET avx2
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,bmi,bmi2"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,bmi,bmi2")
#endif
#else
#define HORNBEAM_TARGET portable
#endif
