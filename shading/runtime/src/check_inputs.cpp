#include "runtime/check_inputs.h"

#include <array>

#include "rasterizer/tile_rasterizer.h"
#include "texkiln/error.h"

namespace texkiln {

void check_sample_count(int sample_count) {
  if (get_standard_samples(sample_count).empty()) throw InputError("--aa must be 1, 2, 4, 8 or 16.");
}

bool can_store_ids(const Map& map, const Scene& scene, Depth depth) {
  constexpr std::array<double, 4> kMaxExactInteger = {255, 65535, 1 << 11, 1 << 24};
  return map.kind != MapKind::kId || map.greatest(scene) <= kMaxExactInteger.at(static_cast<std::size_t>(depth));
}

void check_map(const Scene& scene, const MapRequest& request, std::span<const std::uint32_t> submeshes) {
  const Map& map = *request.map;
  if (!can_store_ids(map, scene, request.depth)) {
    throw InputError("{}: {} has IDs up to {}, which this depth cannot represent exactly.{}", scene.name, map.name,
                     map.greatest(scene), request.depth == Depth::kFloat ? "" : " Write it as float EXR.");
  }
  for (const std::uint32_t index : submeshes) {
    const Submesh& submesh = scene.parts[index];
    if (map.needs(Map::kNormals) && !submesh.has_normals) {
      throw InputError("{}: \"{}\" has no normals, which {} needs. Call set_normals() first.", scene.name,
                       get_object_name(scene, submesh.object), map.name);
    }
    if (map.textures == nullptr) continue;
    const Material& material = scene.materials[submesh.material];
    if (!material.fault.empty()) throw InputError(material.fault);
    for (const TextureUse& use : map.textures(material)) {
      if (use.ref.uv_set >= 0 && use.ref.uv_set < kMaxUvSets && submesh.uv_sets[use.ref.uv_set]) continue;
      throw InputError(
          "{}: material \"{}\" reads a texture with UV set {}, which \"{}\" does not have. "
          "Fix the model, or omit the object with --exclude.",
          scene.name, get_material_name(scene, submesh.material), use.ref.uv_set,
          get_object_name(scene, submesh.object));
    }
  }
}

}  // namespace texkiln
