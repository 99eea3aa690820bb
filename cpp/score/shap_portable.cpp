#define HORNBEAM_TARGET_BITS 0
#include "score/target_shap.hpp"
