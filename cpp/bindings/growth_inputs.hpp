// Python's `Target`, `Sampling` and `GrowthOptions`, checked and turned into their C++ twins.
#pragma once

#include "bindings/common.hpp"
#include "grow/options.hpp"
#include "grow/sampling.hpp"

namespace hornbeam::bindings {

Target read_target(const py::handle& source);
uint32_t count_rows(const Target& target);

// `weights` may be None.
SamplingOptions read_sampling(const py::handle& source, const py::handle& weights,
                              const Target& target);
GrowthOptions read_options(const py::handle& source, const Target& target, uint32_t n_columns);

}  // namespace hornbeam::bindings
