#include "simd/instruction_set.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iterator>

namespace hornbeam {

namespace {

constexpr std::string_view kNames[] = {"portable", "avx2", "avx512"};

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
  return instruction_set_named(variable ? variable : "").value_or(InstructionSet::avx512);
}

std::atomic<InstructionSet> active{std::min(best_supported(), asked_for())};

}  // namespace

std::string_view name_of(InstructionSet set) { return kNames[static_cast<int>(set)]; }

std::optional<InstructionSet> instruction_set_named(std::string_view name) {
  const auto found = std::find(std::begin(kNames), std::end(kNames), name);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<InstructionSet>(found - std::begin(kNames));
}

InstructionSet instruction_set() { return active.load(std::memory_order_relaxed); }

void limit_instruction_set(InstructionSet most) { active = std::min(best_supported(), most); }

}  // namespace hornbeam
