// Scene origin selection and scene merging.
#pragma once

#include <memory>

#include "base/aabb.h"
#include "texkiln/scene.h"

namespace texkiln {

/// Accumulates world positions in double, to choose Scene::origin before they are rounded to float.
class OriginChooser {
 public:
  /// Ignores a position that is not finite.
  void add_position(Double3 position);
  void add_positions(const OriginChooser& other);
  /// Returns a rounded point near the centre if that is more than 8 extents from the world origin; otherwise zero.
  Vec3 choose_origin() const;

 private:
  Aabb<Double3> bounds_;
};

/// Calls `visit(TextureRef&)` for each texture of `material`, which may be const.
template <typename AnyMaterial, typename Visit>
void for_each_texture(AnyMaterial& material, const Visit& visit) {
  for (auto* slot : {&material.base_color_texture, &material.opacity_texture, &material.emissive_texture,
                     &material.normal_texture}) {
    if (*slot) visit(**slot);
  }
  for (auto* slot : {&material.metallic_texture, &material.roughness_texture, &material.occlusion_texture,
                     &material.transmission_texture}) {
    if (*slot) visit((*slot)->texture);
  }
  for (auto* slot : {&material.baked_color, &material.baked_normal, &material.lightmap, &material.light_direction,
                     &material.shadow_mask}) {
    for (auto& tile : slot->tiles) visit(tile);
  }
}

/// Sets Scene::origin, and shifts the mesh so that it keeps its world position.
void rebase_scene(Scene& scene, Vec3 origin);

/// Replaces `scene`, which may be null, by a rebased copy if it has another origin.
void rebase_shared_scene(std::shared_ptr<const Scene>& scene, Vec3 origin);

/// Appends all of `source`, rebased to the origin of `target`. Both must have normals (see set_normals).
/// Throws InputError if the result exceeds the limits of a scene.
void append_scene(Scene& target, Scene source);

}  // namespace texkiln
