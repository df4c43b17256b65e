#include "jit/cost_model.h"

#include <algorithm>

namespace texkiln::glsl {

bool needs_branch(const Translation& translation, std::uint32_t region) {
  // An unpredictable branch costs about kOperationsPerBranch operations, and each live-out value adds to that, since it
  // occupies a register until the paths merge.
  constexpr int kOperationsPerBranch = 24, kOperationsPerLiveOut = 4;
  const Region& definition = translation.program.regions[region];
  const Analysis::RegionInfo& info = translation.analysis.regions[region];
  if (definition.is_loop) return true;
  const int live_out_count = static_cast<int>(info.outs.size()) * std::popcount(info.live_points);
  const bool diverges = translation.analysis.get_uniformity(definition.condition) == Uniformity::kVarying;
  return info.live_points != 0 &&
         (info.needs_mask ||
          info.operation_count > (diverges ? kOperationsPerBranch + kOperationsPerLiveOut * live_out_count : 0));
}

/// Interleaving two blocks hides latency. For arithmetic that requires AVX-512's 32 registers; with AVX2 it pays where
/// texture reads dominate. It does not pay with divergent branches or arrays in memory.
int choose_interleave_count(const Translation& translation, Simd simd) {
  constexpr int kMinInterleavedCost = 200, kMaxInterleavedCost = 2000;  // LLVM's compile time doubles too.
  constexpr int kMaxOperationsPerRead = 150;
  const Analysis& analysis = translation.analysis;
  const Analysis::RegionInfo& program = analysis.regions[0];
  const auto read_count = std::ranges::count_if(analysis.live_channels, std::identity());
  // Out-of-order execution already overlaps short kernels.
  const bool is_profitable = simd == Simd::kAvx512
                                 ? program.operation_count >= kMinInterleavedCost || program.needs_mask
                                 : simd == Simd::kAvx2 && program.operation_count < kMaxOperationsPerRead * read_count;
  if (!is_profitable || program.operation_count > kMaxInterleavedCost) return 1;
  for (std::size_t k = 0; k < analysis.regions.size(); ++k) {
    const bool diverges = analysis.get_uniformity(translation.program.regions[k].condition) == Uniformity::kVarying;
    if (diverges && needs_branch(translation, k)) return 1;
  }
  return std::ranges::any_of(analysis.array_points, std::identity()) ? 1 : 2;
}

}  // namespace texkiln::glsl
