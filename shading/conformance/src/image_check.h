#pragma once

#include <optional>
#include <span>

#include "draw_list.h"
#include "interval_shader.h"

namespace texkiln::conformance {

/// The draw that a driver was given: an atlas page or a view.
struct DrawSetup {
  const SceneCache& scene_cache;
  const DrawList& draw_list;
  Coverage coverage = Coverage::kCenter;
  int samples = 1;
  bool averages_layers = false;  // Overlap::kMean.
  int margin = 0;
  bool wraps = false;
  Vec4 background;
  /// For primitives that may discard. A fragment survives if the kernel's only channel is 0 or greater.
  std::optional<Kernel> discard_kernel;
  /// In a view, the shaded background value, if uncovered samples contribute it to the mean.
  std::optional<Vec4> empty_sample;

  bool is_multisampled() const { return samples > 1 && draw_list.depth_test && draw_list.driver.is_multisampled; }
};

/// An image to verify, and the kernel that gives its expected values.
struct ImageCheck {
  Exhibit input;
  Kernel kernel;
  bool holds_float_ids = false;  // Each value is 1 + the triangle's index, so the kernel need not run.

  bool has_values() const { return input.holds == Holds::kValues; }
  bool is_averaged() const { return kernel.kind != MapKind::kId && kernel.kind != MapKind::kMask; }
  bool is_dilated() const { return has_values() && kernel.kind != MapKind::kMask; }
};

/// A hypothetical fault, which is inverted to test whether it explains an image's failures. Default: no fault.
struct FaultModel {
  Vec2d shift, value_shift;  // Offsets of the coverage and of the shading position, in texels.
  bool affine = false;
  bool flipped = false;
  std::array<int, 4> swizzle = {0, 1, 2, 3};  // The stored index of each channel.
  int extra_srgb_count = 0;                   // Surplus sRGB encodings; -1 if one is missing.
  bool green_inverted = false;
};

/// Returns verdicts without diagnoses, and without the test for bias. For `covered`, see Judge::judge(). Call it within
/// run_in_task_arena().
Ruling verify_images(const DrawSetup& setup, std::span<const ImageCheck> checks, const Image* covered,
                     const Compute& compute);

}  // namespace texkiln::conformance
