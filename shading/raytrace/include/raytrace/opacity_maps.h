#pragma once

#include <map>
#include <span>
#include <tuple>

#include "bvh/opacity_map.h"
#include "runtime/scene_cache.h"

namespace texkiln::rays {

/// The opacity maps of a scene's alpha-tested materials.
class OpacityMaps {
 public:
  /// Sets the elements of `faces` that belong to `submesh`; the first is that of the model's first triangle. They stay
  /// unchanged where alpha depends on vertex colours or on two sets of coordinates. The textures of the material's base
  /// colour must be resident. Call within run_in_task_arena().
  void map_submesh(const SceneCache& model, const Submesh& submesh, std::span<FaceOpacity> faces);

 private:
  /// The textures whose product is alpha, each possibly null; the wrap modes; the alpha mode, factor and cut-off.
  using Key = std::tuple<const Texture*, const Texture*, Wrap, Wrap, AlphaMode, std::uint32_t, std::uint32_t>;
  std::map<Key, OpacityMap> maps_;
};

}  // namespace texkiln::rays
