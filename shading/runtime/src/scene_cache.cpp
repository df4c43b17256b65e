#include "runtime/scene_cache.h"

#include <algorithm>

#include "geometry/tangents.h"
#include "texkiln/bake_options.h"

namespace texkiln {

void SceneCache::prepare_resources(std::span<const Map* const> maps, std::span<const std::uint32_t> submeshes,
                                   int baked_uv_set, Residency residency) {
  uv_set = baked_uv_set;
  std::vector<TextureCache::Key> keys;
  for (const Map* map : maps) {
    if (map->needs(Map::kBounds) && !bounds_) bounds_ = compute_bounds(scene.mesh);
    if (map->textures == nullptr) continue;
    for (const std::uint32_t submesh : submeshes) {
      const Material& material = scene.materials[scene.parts[submesh].material];
      for (const TextureUse& use : map->textures(material)) {
        keys.emplace_back(use.ref.image, use.srgb);
        if (!map->needs(Map::kTangents) || use.ref.uv_set == uv_set) continue;
        prepare_tangents(use.ref.uv_set);
        prepare_tangents(uv_set);
      }
    }
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  textures.prepare_textures(keys, residency, keeps_textures);
}

void SceneCache::clear_derived_data() {
  tangents_ = {};
  bounds_.reset();
  shared = {};
}

void prepare_maps(std::span<const Map* const> maps, const PrepareContext& context) {
  context.scene_cache.image_size = context.options.size;
  context.scene_cache.prepare_resources(maps, context.submeshes, context.uv_set);
  for (const Map* map : maps) {
    if (map->prepare) map->prepare(context);
  }
}

void SceneCache::prepare_tangents(int uv_set_index) {
  if (tangents_[uv_set_index].empty()) tangents_[uv_set_index] = compute_corner_tangents(scene, uv_set_index);
}

std::vector<Vec4> compute_corner_tangents(const Scene& scene, int uv_set) {
  const auto has_file_tangents = [&](const Submesh& submesh) {
    const std::optional<TextureRef>& normal_texture = scene.materials[submesh.material].normal_texture;
    return submesh.has_tangents && uv_set == (normal_texture ? normal_texture->uv_set : 0);
  };
  std::vector<Vec4> tangents = std::ranges::all_of(scene.parts, has_file_tangents)
                                   ? std::vector<Vec4>(3 * scene.mesh.triangles.size())
                                   : make_tangents(scene, uv_set);
  for (const Submesh& submesh : scene.parts) {
    if (!has_file_tangents(submesh)) continue;
    for (std::size_t triangle = submesh.first_triangle; triangle < submesh.end_triangle(); ++triangle) {
      for (int k = 0; k < 3; ++k) tangents[3 * triangle + k] = scene.mesh.tangents[scene.mesh.triangles[triangle][k]];
    }
  }
  return tangents;
}

}  // namespace texkiln
