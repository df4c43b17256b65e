#pragma once

#include <vector>

#include "texkiln/image.h"

namespace texkiln {

/// A frame without its transmissive surfaces, which those blur by their roughness, as real-time renderers do.
class Backdrop {
 public:
  /// `frame` is linear float RGBA. Call it within run_in_task_arena().
  explicit Backdrop(Image frame);

  /// Returns the colour, premultiplied by alpha, at pixel (x, y). A roughness of 1 averages the whole frame.
  Vec3 sample_color(int x, int y, float roughness) const;

 private:
  std::vector<Image> levels_;
};

}  // namespace texkiln
