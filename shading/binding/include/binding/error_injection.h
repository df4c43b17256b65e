// Injects the numerical errors that a GPU may make into a user shader. The conformance checker enables it by setting
// ShadingBatch::error_injection.
#pragma once

#include <array>

#include "binding/anisotropic_filter.h"
#include "runtime/shading_batch.h"
#include "texkiln/shader.h"

namespace texkiln {

struct ErrorInjection {
  /// Per channel, a fraction of the maximum filtering error. Samples are counted in execution order, and the sign is
  /// flipped for those whose index has an odd number of the bits of `sign_flip_mask` set.
  std::array<float, 4> sample_error{};
  unsigned sign_flip_mask = 0;
  Vec2 uv_offset;               // In texels of level 0.
  float lod_bias = 0;           // Added to an LOD computed from derivatives.
  float explicit_lod_bias = 0;  // Added to an explicit LOD.
  /// The relative error of each component of an input.
  std::array<float, 4> input_error{};
  /// gl_FragCoord.xy, indexed by block * 16 + lane.
  const Vec2* frag_coords = nullptr;
  Vec2 frag_coord_ddx = {1, 0}, frag_coord_ddy = {0, 1};
  bool is_systematic = false;  // `sample_error` is a fraction of get_systematic_filter_error() instead.
  AnisotropicFilter anisotropy;
  /// For a run whose two derivatives step in opposite directions. A read gets another value if its LOD matters and the
  /// two differ by more than their sign, so the outputs show which texels depend on such a read.
  bool marks_nonlinear_reads = false;
  /// See ShaderLanes. The signatures are indexed as `frag_coords`.
  std::uint32_t rounding_seed = 0;
  std::uint32_t* chaos_signatures = nullptr;
};

/// Returns twice the mean error that filtering mip `level` may have, in steps of the texture's format. sRGB colour is
/// filtered in float. Other values may be truncated by each of two blends, in a read and in making each level.
constexpr float get_systematic_filter_error(bool is_srgb, float level) {
  return is_srgb ? 0.5F + level / 4 : 2 + level;
}

/// Makes this thread's next run of `lanes` read textures with the errors of `injection`, which must outlive it.
void inject_texture_errors(const ErrorInjection& injection, Simd simd, ShaderLanes& lanes);

/// Runs `kernel` with the errors of `injection`. A discarded lane's outputs are NaN, which means unbounded.
void shade_with_errors(const ShaderKernel& kernel, const ShaderValues& values, ShaderLanes lanes,
                       const ErrorInjection& injection, ShadingBatch& batch);

}  // namespace texkiln
