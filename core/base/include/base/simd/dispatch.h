// SIMD dispatch with the target as an argument. Highway's dynamic dispatch has one target per process.
#pragma once

#include <hwy/targets.h>

#include <cstddef>
#include <cstdint>

#include "texkiln/compute.h"

namespace texkiln {

/// Returns Highway's target bitmask for `simd`, or 0 if this CPU does not support it.
std::int64_t get_highway_targets(Simd simd);

template <typename Function, std::size_t kEntries>
Function choose_kernel(Function const (&table)[kEntries], Simd simd) {
  if constexpr (kEntries == 1) return table[0];
  hwy::ChosenTarget chosen;
  chosen.Update(get_highway_targets(simd));
  return table[chosen.GetIndex()];
}

}  // namespace texkiln

/// Selects the implementation for `simd` of a function exported with HWY_EXPORT.
#define TEXKILN_KERNEL(function, simd) ::texkiln::choose_kernel(HWY_DISPATCH_TABLE(function), simd)
