#pragma once

#include "merge/merged_materials.h"
#include "scene/rig.h"

namespace texkiln::exporter {

/// Merges the submeshes that move together: all static ones, those under one animated node, those of one skin, and
/// those of one node with morph targets.
class MergedMeshes {
 public:
  /// `trace` is null unless `scene` is from glTF. Throws InputError for a model that cannot keep its animations.
  MergedMeshes(const gltf::ImportedScene* trace, const Rig& rig, const Scene& scene, GltfAsset& asset);

  bool is_animated() const {
    return std::ranges::any_of(groups_, [](const Group& group) { return group.kind != Kind::kStatic; });
  }

  /// Returns, for each submesh of a glTF, the factor that takes a length from its mesh into the merged one.
  std::vector<float> compute_part_scales() const;

  /// Replaces the asset's meshes. Returns the number of primitives.
  std::size_t write_meshes(const MergeBake& bake, const MergedMaterials& materials);

 private:
  enum class Kind : std::uint8_t { kStatic, kRigid, kDeformed };
  struct Group {
    Kind kind = Kind::kStatic;
    std::uint32_t first_part = 0;  // Unless it is static, the group's vertices are in the space of this one's node.
  };
  struct Vertex {
    std::uint32_t position;            // Index in the baked mesh.
    std::uint32_t part, source_index;  // As in PrimitiveGeometry::source_indices. 0 unless it is deformed.
    Vec4 tangent;
    bool operator==(const Vertex&) const = default;
  };

  int get_source_node(std::uint32_t part) const;
  Matrix get_world_from_vertex(const Group& group, const Vertex& vertex) const;
  Json write_primitive(const Group& group, const MergeBake& bake, std::span<const Submesh* const> parts);
  void add_deformations(std::span<const Vertex> vertices, Json& primitive);
  void attach_mesh(const Group& group, Json mesh);

  const gltf::ImportedScene* trace_;
  const Rig& rig_;
  GltfAsset& asset_;
  Vec3 origin_;
  std::vector<Group> groups_;
  std::vector<std::uint32_t> part_groups_, part_materials_;
  Json source_meshes_, source_nodes_;
};

}  // namespace texkiln::exporter
