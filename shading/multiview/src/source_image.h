#pragma once

#include "base/vec2d.h"
#include "texkiln/project_images.h"

namespace texkiln::multiview {

/// A view's pixels as linear float RGBA, without lens distortion. Coordinates are in pixels, with centres at 0.5.
class SourceImage {
 public:
  /// Call within run_in_task_arena(). Throws InputError.
  SourceImage(const SourceView& view, bool is_srgb);

  Size get_size() const { return pixels_.size(); }
  Depth get_stored_depth() const { return stored_depth_; }
  /// Clamps to the edge. A pixel that was not finite is transparent black.
  Vec4 fetch_pixel(int x, int y) const {
    return pixels_.row<Vec4>(std::clamp(y, 0, pixels_.height() - 1))[std::clamp(x, 0, pixels_.width() - 1)];
  }
  Vec3 sample_bilinear(Vec2d position) const;
  /// Catmull-Rom, limited to the range of its 16 taps.
  Vec3 sample_bicubic(Vec2d position) const;

 private:
  void remove_distortion(const PinholeCamera& camera);

  Image pixels_;
  Depth stored_depth_;
};

}  // namespace texkiln::multiview
