// Builds a scene from caller-provided vertex and index arrays.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

/// One object in world space. Each vertex attribute array is empty or has the size of `positions`.
struct MeshArrays {
  std::string name;
  std::span<const Vec3> positions;
  std::span<const std::uint32_t> indices;  // Three per triangle, counter-clockwise. Empty: non-indexed triangles.
  std::span<const Vec2> uvs, uvs1;         // Origin at the top left.
  std::span<const Vec3> normals;           // Need not be normalized.
  std::span<const Vec4> tangents;          // As in glTF.
  std::span<const Vec4> colors;            // Linear RGBA.
  Material material;
};

/// Appends a copy of `arrays` to `scene`. Throws InputError for invalid arrays, leaving `scene` unchanged.
void add_mesh(Scene& scene, const MeshArrays& arrays);

/// Appends `image` to `scene` and returns a reference for use in the scene's materials.
TextureRef add_image(Scene& scene, Image image);

}  // namespace TEXKILN_API texkiln
