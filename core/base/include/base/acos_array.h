#pragma once

#include <span>

#include "texkiln/compute.h"

namespace texkiln::exact {

/// Replaces each value by its exact::acos(), with SIMD instructions.
void apply_acos(std::span<double> values, Simd simd = Simd::kAuto);

}  // namespace texkiln::exact
