#pragma once

#include "dilation_rings.h"
#include "texkiln/compute.h"

namespace texkiln::gl {

/// Runs the dilation passes once, on the workspace's coverage buffer, to find the source texel of each empty texel.
class Dilation {
 public:
  Dilation(Workspace& workspace, int pass_count, bool wrap, const Compute& compute);

  /// Returns a dilated copy of the encoded `image`. The workspace owns it.
  const Texture& dilate_image(const Texture& image) const;

 private:
  Workspace& workspace_;
  DilationRings rings_;
  const Texture* source_texels_;
};

}  // namespace texkiln::gl
