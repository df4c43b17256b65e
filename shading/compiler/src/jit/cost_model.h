// Code generation heuristics. They affect a kernel's speed, and never its results.
#pragma once

#include "translation.h"

namespace texkiln::glsl {

/// If false, `region` is if-converted: all lanes execute it, and inactive lanes discard its results.
bool needs_branch(const Translation& translation, std::uint32_t region);

/// Returns the number of blocks per kernel iteration: 1 or 2.
int choose_interleave_count(const Translation& translation, Simd simd);

}  // namespace texkiln::glsl
