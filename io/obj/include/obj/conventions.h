// Exporters' conventions for colours and Phong materials, which other formats share with OBJ.
#pragma once

#include <cstdint>
#include <vector>

#include "texkiln/image.h"
#include "texkiln/material.h"

namespace texkiln::obj {

/// Converts the `colors` of an entire file from sRGB, in [0, 1] or [0, 255], to linear.
void decode_colors(std::vector<Vec4>& colors);

/// Inverts Blender's Ns = 1000 (1 - roughness)^2.
float convert_exponent_to_roughness(double exponent);

/// Converts a `scale` and an `offset` that apply to a bottom-up v: 1 - v' = scale * (1 - v) + offset.
UvTransform convert_uv_transform(Vec2 scale, Vec2 offset);

enum class BumpContent : std::uint8_t { kHeights, kColors, kNormals };

/// Classifies by texel values: a bump map is specified as a height map, but in most files it is a normal map.
BumpContent classify_bump_map(const Image& image);

}  // namespace texkiln::obj
