// Which of the compiled kernels this process runs. Every set gives the same results.
#pragma once

#include <optional>
#include <string_view>

#if (defined(__x86_64__) || defined(_M_X64)) && defined(__GNUC__)
#define HORNBEAM_X86_KERNELS 1
#else
#define HORNBEAM_X86_KERNELS 0
#endif

namespace hornbeam {

enum class InstructionSet { portable, avx2, avx512 };

std::string_view name_of(InstructionSet set);
std::optional<InstructionSet> instruction_set_named(std::string_view name);

// The best that the processor has, unless the environment variable HORNBEAM_SIMD names a lower one.
InstructionSet instruction_set();

// Caps the instruction set, for tests and benchmarks.
void limit_instruction_set(InstructionSet most);

}  // namespace hornbeam

// Calls the active build of a function that was compiled for each set; see begin_target.hpp.
#if HORNBEAM_X86_KERNELS
#define HORNBEAM_DECLARE_FOR_EACH_TARGET(...) \
  namespace portable {                        \
  __VA_ARGS__;                                \
  }                                           \
  namespace avx2 {                            \
  __VA_ARGS__;                                \
  }                                           \
  namespace avx512 {                          \
  __VA_ARGS__;                                \
  }
#define HORNBEAM_DISPATCH(name)                               \
  (instruction_set() == InstructionSet::avx512 ? avx512::name \
   : instruction_set() == InstructionSet::avx2 ? avx2::name   \
                                               : portable::name)
#else
#define HORNBEAM_DECLARE_FOR_EACH_TARGET(...) \
  namespace portable {                        \
  __VA_ARGS__;                                \
  }
#define HORNBEAM_DISPATCH(name) portable::name
#endif
