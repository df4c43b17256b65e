#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <span>
#include <vector>

#include "gltf/accessor.h"

namespace texkiln::gltf {

struct Attribute {
  struct MorphTarget {
    std::size_t weight_index;
    Accessor offsets;
  };
  Accessor values;
  std::vector<MorphTarget> morph_targets;

  /// Returns the value with morph targets applied. Missing components default to (0, 0, 0, 1).
  Vec4 read_morphed(std::size_t vertex, std::span<const double> weights) const {
    std::array<float, 4> value = values.read_floats<4>(vertex, {0, 0, 0, 1});
    for (const MorphTarget& target : morph_targets) {
      if (target.weight_index >= weights.size() || weights[target.weight_index] == 0) continue;
      const std::array<float, 4> offset = target.offsets.read_floats(vertex);
      for (int i = 0; i < 4; ++i) value[i] = static_cast<float>(value[i] + weights[target.weight_index] * offset[i]);
    }
    return {value[0], value[1], value[2], value[3]};
  }
};

/// Four joints per vertex, and their weights.
struct SkinInfluences {
  Accessor joints, weights;
};

/// The triangles and object-space attributes of a primitive, validated against each other.
struct Primitive {
  std::vector<Triangle> triangles;  // Indices into `source_vertices`.
  /// Accessor indices of the referenced vertices, ascending. Primitives often share one large vertex buffer.
  std::vector<std::uint32_t> source_vertices;

  std::optional<Attribute> positions, normals, tangents, colors, vertex_light;
  std::array<std::optional<Attribute>, kMaxUvSets> uvs;
  std::vector<SkinInfluences> influences;
};

/// The deformations that any node applies to a mesh. Accessors of unused deformations are not opened.
struct Deformations {
  bool is_morphed = false, is_skinned = false;
};

/// Returns the triangle count from accessor metadata; 0 for points, lines and primitives without positions.
std::uint64_t count_declared_triangles(const tinygltf::Model& model, const tinygltf::Primitive& primitive);

Primitive read_primitive(const Document& document, const tinygltf::Primitive& source, Deformations deformations);

}  // namespace texkiln::gltf
