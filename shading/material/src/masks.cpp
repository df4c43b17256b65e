// The coverage mask and the ID maps.
#include "material/material_maps.h"
#include "runtime/channel_math.h"

namespace texkiln {
namespace {

/// Returns index + 1, divided by an integer format's maximum so that quantization stores the ID itself.
float encode_id(std::uint32_t index, Depth depth) {
  return static_cast<float>(index + 1) / (depth == Depth::kUint8 ? 255.0F : depth == Depth::kUint16 ? 65535.0F : 1.0F);
}

Channels shade_submesh_id(ShadingBatch& batch, Depth depth, std::uint32_t Submesh::* index) {
  const Scene& scene = batch.scene_cache.scene;
  return {batch.compute_flat_attribute([&](std::uint32_t triangle) {
    return encode_id(scene.parts[find_submesh_index(scene, triangle)].*index, depth);
  })};
}

}  // namespace

Channels shade_triangle_id(ShadingBatch& batch, Depth depth) {
  return {batch.compute_flat_attribute([&](std::uint32_t triangle) { return encode_id(triangle, depth); })};
}

Map make_mask_map() {
  return {.name = "mask",
          .description = "1 where covered; never dilated",
          .channels = 1,
          .kind = MapKind::kMask,
          .shade = [](ShadingBatch& batch, Depth /*depth*/) { return Channels{make_constant_channel(batch, 1)}; },
          .needed = Map::kLowMesh | Map::kSameForInstances,
          .semantic = MapSemantic::kMask};
}

Map make_material_id_map() {
  return {.name = "material-id",
          .description = "the material's index, from 1",
          .channels = 1,
          .kind = MapKind::kId,
          .shade = std::bind_back(shade_submesh_id, &Submesh::material),
          .greatest = [](const Scene& scene) -> double { return scene.materials.size(); },
          .needed = Map::kSameForInstances,
          .semantic = MapSemantic::kMaterialId};
}

Map make_object_id_map() {
  return {.name = "object-id",
          .description = "the object's index, from 1",
          .channels = 1,
          .kind = MapKind::kId,
          .shade = std::bind_back(shade_submesh_id, &Submesh::object),
          .greatest = [](const Scene& scene) -> double { return scene.objects.size(); },
          .semantic = MapSemantic::kObjectId};
}

Map make_triangle_id_map() {
  return {.name = "triangle-id",
          .description = "the triangle's index, from 1",
          .channels = 1,
          .kind = MapKind::kId,
          .shade = shade_triangle_id,
          .greatest = [](const Scene& scene) -> double { return scene.mesh.triangles.size(); },
          .semantic = MapSemantic::kTriangleId};
}

}  // namespace texkiln
