// World-space positions and guide features of a page's texels, for the denoiser.
#pragma once

#include <vector>

#include "base/parallel_arrays.h"
#include "runtime/float_page.h"
#include "sphere_kd_tree.h"

namespace texkiln::rays {

/// The unobstructed region around a point: an octagon whose vertices are the hits of tangential probe rays. It keeps
/// the filter from leaking light through walls.
struct FilterSupport {
  static constexpr int kProbeCount = 8;
  static constexpr float kMaxRadius = 20;  // In texels.
  static constexpr std::uint8_t kMaxExtent = 255;
  std::array<std::uint8_t, kProbeCount> extents{};  // Fractions of kMaxRadius, counter-clockwise from the tangent.

  bool is_unobstructed() const { return std::ranges::min(extents) == kMaxExtent; }
};

struct DenoiserGuide {
  Vec3 normal;
  Texel texel;
  FilterSupport support;
};

/// A sphere's radius is its texel's world-space width.
struct DenoiserSamples {
  UninitializedVector<SampleSphere> spheres;
  UninitializedVector<DenoiserGuide> guides;
};

/// Where a texel was sampled, if not at the front of its shading point.
struct SampleAdjustment {
  Vec3 offset;
  float side = 1;
  bool is_hidden = false;  // It must not mix with the surface just above it.
};
using AdjustSample = std::function<SampleAdjustment(Texel texel, std::uint32_t face)>;

/// Returns the filled texels in tile order. A high-poly model, if any, supplies the normals, to preserve its details.
DenoiserSamples collect_denoiser_samples(const FloatPage& page, const AdjustSample& adjust_sample);

}  // namespace texkiln::rays
