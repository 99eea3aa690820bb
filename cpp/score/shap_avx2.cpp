#include "simd/instruction_set.hpp"

#if HORNBEAM_X86_KERNELS
#define HORNBEAM_TARGET_BITS 256
#include "score/target_shap.hpp"
#endif
