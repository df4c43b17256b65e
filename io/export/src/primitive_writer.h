#pragma once

#include <deque>

#include "asset_builder.h"
#include "primitive_geometry.h"

namespace texkiln::exporter {

/// Writes the geometry of submeshes into an asset.
class PrimitiveWriter {
 public:
  /// `trace` is null for OBJ.
  PrimitiveWriter(const Scene& scene, const gltf::ImportedScene* trace, const Rig& rig, float exposure,
                  GltfAsset& asset)
      : scene_(scene), trace_(trace), asset_(asset), builder_(scene, trace, rig, exposure) {}

  struct CachedPrimitive {
    Json primitive;  // The source primitive with the submesh's geometry. Null if no triangle remains.
    AttributeChanges changes;
  };

  AttributeChanges detect_changes(std::uint32_t part, std::span<const Vec4> tangents, bool has_baked_colors) const {
    return builder_.detect_changes(part, tangents, has_baked_colors);
  }

  /// Returns the same object for instances with equivalent geometry. It remains valid for this writer's lifetime.
  const CachedPrimitive& write_primitive(std::uint32_t part, const PrimitiveLocation& location,
                                         std::span<const Vec4> tangents, const AttributeChanges& changes,
                                         const std::optional<AtlasRect>& rect);

 private:
  struct Candidate {
    const CachedPrimitive* primitive;
    PrimitiveGeometry surface;
  };

  void copy_attributes(const PrimitiveLocation& location, const PrimitiveGeometry& surface,
                       const AttributeChanges& changes, Json& primitive);
  void add_obj_attributes(const PrimitiveGeometry& surface, const AttributeChanges& changes, Json& primitive);
  void add_new_attributes(const PrimitiveGeometry& surface, Json& primitive);

  const Scene& scene_;
  const gltf::ImportedScene* trace_;
  GltfAsset& asset_;
  GeometryBuilder builder_;
  std::deque<CachedPrimitive> cache_;
  std::map<std::pair<int, int>, std::deque<Candidate>> candidates_;  // By mesh and primitive; most recent first.
};

}  // namespace texkiln::exporter
