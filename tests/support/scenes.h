// Builders for small in-memory scenes and textures.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "texkiln/scene.h"

namespace texkiln::test {

using UvTriangle = std::array<Vec2, 3>;
using Rgba8 = std::array<std::uint8_t, 4>;

/// Returns two triangles, upper right then lower left, which are counter-clockwise after add_object().
std::vector<UvTriangle> make_rectangle(Vec2 min, Vec2 max);

/// Converts `triangles` from texel coordinates in an image of `size` to UV coordinates.
std::vector<UvTriangle> texels_to_uv(Size size, std::vector<UvTriangle> triangles);

/// Adds a planar object with its own copy of `material`. Vertices are at (u, -v, z) and face +Z; its `uv_set_count` UV
/// sets are identical.
void add_object(Scene& scene, const std::string& name, const std::vector<UvTriangle>& triangles,
                const Material& material = {}, float z = 0, int uv_set_count = 1);

Scene make_scene(const std::vector<UvTriangle>& triangles, const Material& material = {});

Material make_color_material(Vec4 color);

Image make_image(Size size, const std::function<Rgba8(int x, int y)>& texel);
TextureRef add_texture(Scene& scene, Size size, const std::function<Rgba8(int x, int y)>& texel);

/// Returns the texel at (x, y). Requires an 8-bit `image` with 3 or 4 channels.
Rgba8 get_rgba8(const Image& image, int x, int y);

}  // namespace texkiln::test
