// Transforms a submesh's triangles from world space back to the object space of its mesh.
#pragma once

#include <bitset>
#include <span>

#include "geometry/vertex_deduplicator.h"
#include "gltf/imported_scene.h"
#include "scene/rig.h"

namespace texkiln::exporter {

/// How a primitive stores light that was baked to its vertices.
enum class VertexLight : std::uint8_t { kNone, kAttribute, kInColors };

/// How a submesh differs from its source primitive. For OBJ, all of its attributes count as changed.
struct AttributeChanges {
  bool normals = false, tangents = false;
  std::bitset<kMaxUvSets> uvs;
  bool drops_tangents = false;  // The source tangents belong to normals that were replaced.
  bool hides_colors = false;    // The baked base colour includes the vertex colours.
  VertexLight vertex_light = VertexLight::kNone;

  bool operator==(const AttributeChanges&) const = default;
};

struct PrimitiveGeometry {
  std::vector<std::uint32_t> indices;
  std::vector<std::uint32_t> source_indices;  // Per vertex: index in the source accessors, or in Rig::weights.
  // These are empty for glTF.
  std::vector<std::uint32_t> scene_indices;
  std::vector<Vec3> positions;
  std::vector<JointWeights> weights;
  // These are empty if unchanged.
  std::vector<Vec3> normals;
  std::vector<Vec4> tangents;
  std::array<std::vector<Vec2>, kMaxUvSets> uvs;
  std::vector<Vec3> light;
  std::vector<Vec4> lit_colors;
  float uv_error = 0;  // The rounding of UVs that were taken out of an AtlasRect.
};

/// These invert the transform of a direction by `matrix`, and return one of unit length.
Vec3 to_local_normal(const Matrix& matrix, Double3 world);
Vec4 to_local_tangent(const Matrix& matrix, Vec4 world);

/// Returns a position of `scene` in the space that `world_from_local` maps to the world.
Vec3 to_local_position(const Matrix& world_from_local, const Scene& scene, std::uint32_t vertex);

/// Returns whether `a` and `b` are equal, allowing for the rounding of directions transformed through world space.
bool is_equivalent(const PrimitiveGeometry& a, const PrimitiveGeometry& b);

class GeometryBuilder {
 public:
  /// `trace` is null for OBJ. Throws InputError if its triangles differ from those of `scene`.
  /// `exposure` scales VertexLight::kInColors.
  GeometryBuilder(const Scene& scene, const gltf::ImportedScene* trace, const Rig& rig, float exposure);

  /// `tangents` has one entry per corner of the scene, or is empty if `part` needs none.
  AttributeChanges detect_changes(std::uint32_t part, std::span<const Vec4> tangents, bool has_baked_colors) const;
  /// Omits triangles with a non-finite position, which glTF forbids. UVs become relative to `rect`.
  PrimitiveGeometry build_geometry(std::uint32_t part, const AttributeChanges& changes, std::span<const Vec4> tangents,
                                   const std::optional<AtlasRect>& rect);

 private:
  struct OutputVertex {
    std::uint32_t position;  // The vertex index in the scene's mesh.
    std::uint32_t source_index;
    Vec4 tangent;

    bool operator==(const OutputVertex&) const = default;
  };

  std::uint32_t get_source_index(std::uint32_t part, std::size_t corner) const;
  Matrix get_world_from_vertex(std::uint32_t part, std::uint32_t source_index) const;
  std::vector<std::uint32_t> build_indices(std::uint32_t part, std::span<const Vec4> tangents);

  const Scene& scene_;
  const gltf::ImportedScene* trace_;
  const Rig& rig_;
  float exposure_;
  VertexDeduplicator<OutputVertex> deduplicator_;
};

}  // namespace texkiln::exporter
