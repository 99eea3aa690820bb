#define HORNBEAM_TARGET_BITS 0
#include "split/target_splitter.hpp"
