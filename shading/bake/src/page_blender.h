#pragma once

#include "runtime/float_page.h"

namespace texkiln {

/// Blends a page onto an existing destination image. Use it within run_in_task_arena().
class PageBlender {
 public:
  /// Blends the filled texels and copies all others from `destination`. Then marks as filled the `covered` texels and
  /// those of excluded objects, which share the image with `set` but are not baked. Throws InputError if the page's
  /// size or channels cannot represent `destination`.
  PageBlender(FloatPage& page, Image destination, const TexelMask& covered, const TextureSet& set);

  /// Dilates the page, but restores the destination in margins that belong to excluded objects.
  void dilate_margins(int margin, bool wrap);

 private:
  FloatPage& page_;
  Image destination_;
  std::optional<Image> baked_mask_;  // Set only if there are excluded objects.
};

void fill_mask(TexelMask& mask);

}  // namespace texkiln
