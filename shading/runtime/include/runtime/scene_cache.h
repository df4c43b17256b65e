#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/rays.h"
#include "texture/texture_cache.h"

namespace texkiln {

namespace rays {
class LightSet;
class NearbyEdges;
class RadianceCache;
class RayTracingScene;
class SurfaceProjector;
}  // namespace rays

/// Lazily built scene data that kernels read in addition to the mesh: textures, tangents and bounds.
class SceneCache {
 public:
  SceneCache(const Scene& source, Simd target) : scene(source), simd(target), textures(source) {}

  /// Builds what `maps` need to shade `submeshes`. Call it within run_in_task_arena(). Throws InputError.
  void prepare_resources(std::span<const Map* const> maps, std::span<const std::uint32_t> submeshes, int baked_uv_set,
                         Residency residency = Residency::kOnDemand);
  void prepare_tangents(int uv_set_index);
  /// Releases everything except the textures.
  void clear_derived_data();

  /// See compute_corner_tangents().
  const std::vector<Vec4>& get_tangents(int uv_set_index) const { return tangents_[uv_set_index]; }
  const Bounds& get_scene_bounds() const { return bounds_.value(); }

  const Scene& scene;
  const Simd simd;
  TextureCache textures;                  // Kernels access it through ShadingBatch.
  int uv_set = 0;                         // The UV set being baked.
  Size image_size;                        // The size of the output images.
  std::optional<Matrix> clip_from_world;  // Set in a view.
  bool directx_normals = false;
  bool keeps_textures = false;  // If false, prepare_resources() may release unrequested textures.

  /// Built by the Map::prepare of the first map that needs it, and shared with the others.
  struct SharedData {
    std::vector<Vec3> object_positions, object_normals;
    std::map<const void*, std::vector<std::vector<Vec4>>> corner_inputs;  // By ResolvedBindings.
    std::shared_ptr<rays::RayTracingScene> ray_tracing_scene;
    std::shared_ptr<rays::LightSet> lights;
    std::shared_ptr<rays::RadianceCache> radiance_cache;
    std::shared_ptr<rays::SurfaceProjector> projector;
    std::shared_ptr<rays::NearbyEdges> hard_edges;
    bool needs_light_direction = false;
    RayChoices choices;
  } shared;

 private:
  std::array<std::vector<Vec4>, kMaxUvSets> tangents_;
  std::optional<Bounds> bounds_;
};

struct BakeOptions;

/// The PrepareContext::uv_set of light that is baked to points instead of texels.
inline constexpr int kNoUvSet = -1;

/// The argument of Map::prepare.
struct PrepareContext {
  SceneCache& scene_cache;
  std::span<const std::uint32_t> submeshes;  // The submeshes about to be shaded.
  int uv_set;
  const BakeOptions& options;
  const Compute& compute;
  bool is_dry_run = false;  // Only validation or trials follow, so data that just saves time may be omitted.
};

/// Calls SceneCache::prepare_resources(), and then each map's Map::prepare.
void prepare_maps(std::span<const Map* const> maps, const PrepareContext& context);

}  // namespace texkiln
