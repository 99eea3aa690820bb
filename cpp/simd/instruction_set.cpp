#include "simd/instruction_set.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>

namespace hornbeam {

namespace {

InstructionSet best_supported() {
#if HORNBEAM_X86_KERNELS
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    const bool wide = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
    return wide ? InstructionSet::avx512 : InstructionSet::avx2;
  }
#endif
  return InstructionSet::portable;
}

InstructionSet asked_for() {
  const char* variable = std::getenv("HORNBEAM_SIMD");
  const std::string_view name = variable ? variable : "";
  return name == "portable" ? InstructionSet::portable
         : name == "avx2"   ? InstructionSet::avx2
                            : InstructionSet::avx512;
}

std::atomic<InstructionSet> active{std::min(best_supported(), asked_for())};

}  // namespace

InstructionSet instruction_set() { return active.load(std::memory_order_relaxed); }

void limit_instruction_set(InstructionSet most) { active = std::min(best_supported(), most); }

}  // namespace hornbeam
