#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "texkiln/view.h"

namespace TEXKILN_API texkiln {

/// A conformance test draw that exercises a common rasterizer bug.
struct RasterizerCase {
  std::string name, description;
  Scene scene;             // One submesh, with positions and vertex colours.
  Matrix clip_from_world;  // Each entry is exactly representable as a float.
  bool cull = false;

  ViewOptions make_view_options(Size size) const {
    return {.size = size, .camera = {.clip_from_world = clip_from_world}, .cull = cull};
  }
};

/// Returns the cases for `seed`, identical on every machine. Throws InputError if `size` exceeds the image size limits
/// or is less than 16 per side.
std::vector<RasterizerCase> make_rasterizer_cases(std::uint64_t seed, Size size);

}  // namespace TEXKILN_API texkiln
