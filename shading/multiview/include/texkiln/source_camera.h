// The cameras of photographs and generated views.
#pragma once

#include <array>
#include <optional>

#include "texkiln/camera.h"

namespace TEXKILN_API texkiln {

/// A calibrated camera, in COLMAP's conventions: +X right, +Y down, +Z forward, and the first pixel's centre at 0.5.
struct PinholeCamera {
  Matrix camera_from_world;
  double focal_x = 0, focal_y = 0;           // In pixels.
  std::optional<double> center_x, center_y;  // The principal point. Unset: the image's centre.
  /// The image size that the values above refer to. If `width` is set, they are scaled to the actual image.
  std::optional<double> width, height;
  std::array<double, 5> distortion{};  // OpenCV's k1, k2, p1, p2 and k3.

  bool has_distortion() const { return distortion != std::array<double, 5>{}; }
};

struct SourceCamera {
  CameraOptions options;
  std::optional<PinholeCamera> pinhole;  // If set, replaces `options`.
};

/// Returns `camera` with every optional field set, for an image of `size`. Throws InputError for invalid intrinsics.
PinholeCamera scale_intrinsics(PinholeCamera camera, Size size);

/// Returns the options that draw the view of `camera`, without lens distortion. Throws InputError.
CameraOptions to_camera_options(const SourceCamera& camera, Size size);

}  // namespace TEXKILN_API texkiln
