#pragma once

#include <cstdint>
#include <span>

#include "gltf/material_table.h"
#include "gltf/primitive.h"

namespace texkiln::gltf {

/// One primitive of one object, with its vertex offset in the scene's mesh.
struct PrimitiveInstance {
  const Primitive* primitive = nullptr;
  const MaterialBinding* binding = nullptr;
  std::span<const double> morph_weights;
  std::span<const Matrix> joints;  // Empty without a skin. Covers every joint index that the primitive uses.
  std::uint32_t first_vertex = 0;
  int node = 0, mesh = 0, primitive_index = 0;  // Indices in the glTF file.
};

/// Returns the skinning matrix of `source_vertex`, or `world_from_object` if the instance is not skinned.
Matrix compute_world_from_vertex(const PrimitiveInstance& instance, std::uint32_t source_vertex,
                                 const Matrix& world_from_object);

/// Fills scene.mesh in world space, in parallel, and selects scene.origin. Requires one instance per submesh.
void build_mesh(std::span<const PrimitiveInstance> instances, Scene& scene);

}  // namespace texkiln::gltf
