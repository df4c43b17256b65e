// Bounds on what a conformant texture unit may return.
#pragma once

#include <array>

#include "interval.h"
#include "shading_region.h"
#include "texture/texture.h"

namespace texkiln::conformance {

/// Returns the bounds of a read of `nominal` whose only error is filter rounding.
Interval4 bound_nominal_read(const Texture& texture, const TextureUse& use, const std::array<float, 4>& nominal);

struct TextureUnit {
  int max_level = 0, subtexel_bits = 8, max_anisotropy = 1;
  bool is_systematic = false;  // See ErrorModel.
};

/// Returns the bounds of all reads in `region`, at any permitted LOD. `uvs` are those of the triangle's vertices.
Interval4 bound_region_reads(const Texture& texture, const TextureUse& use, const std::array<Vec2, 3>& uvs,
                             const ShadingRegion& region, const TextureUnit& unit, Simd simd);

}  // namespace texkiln::conformance
