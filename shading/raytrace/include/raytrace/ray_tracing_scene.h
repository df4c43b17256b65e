#pragma once

#include <deque>
#include <ranges>
#include <span>

#include "base/assertion.h"
#include "bvh/bvh.h"
#include "bvh/facet.h"
#include "raytrace/opacity_maps.h"
#include "runtime/scene_cache.h"
#include "texkiln/bake_options.h"

namespace texkiln::rays {

/// All geometry that rays can hit: the shaded scene, then the occluders, then the ground plane. Face indices run
/// through all of them, so those of the shaded scene equal its triangle indices.
class RayTracingScene {
 public:
  /// One submesh of one of the scenes.
  struct Geometry {
    const Scene* scene;
    const Submesh* submesh;
    const Material* material;
    std::uint32_t model;       // The scene's index.
    std::uint32_t first_face;  // The index of that scene's first face.
    bool needs_alpha_test;
    bool casts_shadow = true;  // False for RayOptions::no_shadow and for backdrops.

    auto get_faces() const {
      return std::views::iota(first_face + submesh->first_triangle, first_face + submesh->end_triangle());
    }
    bool is_transmissive() const { return material->transmission > 0; }
    /// Returns whether some points may stop only a fraction of the light.
    bool is_translucent() const {
      return is_transmissive() || (needs_alpha_test && material->alpha_mode == AlphaMode::kBlend);
    }
    bool is_opaque() const { return casts_shadow && !needs_alpha_test && !is_transmissive(); }
  };

  /// Creates the scene on the first call. Throws InputError.
  static RayTracingScene& get_or_create(const PrepareContext& context) {
    std::shared_ptr<RayTracingScene>& scene = context.scene_cache.shared.ray_tracing_scene;
    if (!scene) scene = std::make_shared<RayTracingScene>(context);
    return *scene;
  }
  static const RayTracingScene& get_prepared(const SceneCache& scene_cache) {
    TEXKILN_ASSERT(scene_cache.shared.ray_tracing_scene);
    return *scene_cache.shared.ray_tracing_scene;
  }

  explicit RayTracingScene(const PrepareContext& context);
  RayTracingScene(const RayTracingScene&) = delete;
  RayTracingScene& operator=(const RayTracingScene&) = delete;

  /// Prepares `map` for RayTracer::evaluate_map() on the geometries that satisfy `predicate`. Throws InputError.
  void prepare_material_map(const Map& map, const std::function<bool(const Geometry&)>& predicate,
                            Residency residency = Residency::kComplete);

  /// Marks `faces` as part of a light fixture, which does not block punctual lights.
  void set_fixture_faces(std::span<const std::uint32_t> faces);
  bool is_fixture(std::uint32_t face) const { return !is_fixture_.empty() && is_fixture_[face]; }

  const Bvh& get_bvh() const { return bvh_; }
  /// Returns HitFilter::opacities, which is null if no geometry needs an alpha test.
  const FaceOpacity* get_opacities() const { return opacities_.empty() ? nullptr : opacities_.data(); }
  /// Requires Geometry::needs_alpha_test.
  Opacity classify_point(std::uint32_t face, Vec2 barycentrics) const {
    return opacities_[face].classify_point(barycentrics);
  }
  const std::deque<SceneCache>& get_models() const { return models_; }
  std::span<const Geometry> get_geometries() const { return geometries_; }
  std::size_t get_face_count() const { return face_count_; }
  const Geometry& get_geometry(std::uint32_t face) const { return geometries_[geometry_indices_[face]]; }
  const Facet& get_facet(std::uint32_t face) const { return faces_[face].facet; }
  const Corners& get_corners(std::uint32_t face) const { return faces_[face].corners; }
  /// Prefetches what the three accessors above read. Unless it is inlined, GCC removes the call as having no effect.
  [[gnu::always_inline]] void prefetch_face(std::uint32_t face) const {
    __builtin_prefetch(faces_ + face), __builtin_prefetch(geometry_indices_.get() + face);
  }
  /// Returns the vertex normals, or the geometric normal if the submesh has none.
  Corners get_normals(std::uint32_t face) const;
  /// Requires that the face's scene has vertex colours.
  Vec4 interpolate_color(std::uint32_t face, Vec2 barycentrics) const;

  /// Returns the AABB diagonal of the shaded scene alone.
  float get_diagonal() const { return diagonal_; }
  /// Returns the `t_max` of occlusion rays.
  float get_occlusion_distance() const { return options.distance.value_or(diagonal_ / 10); }
  /// Returns whether any material is alpha-blended, and so blocks only a fraction of the rays.
  bool has_stochastic_alpha() const { return has_stochastic_alpha_; }

  /// Returns the shaded scene's origin. All positions here are relative to it.
  Vec3 get_origin() const { return models_.front().scene.origin; }

  const RayOptions options;
  const Compute compute;
  /// Per object of the shaded scene, equal for those that occlude each other. Empty if all do.
  std::vector<std::uint32_t> object_groups;
  bool has_albedo = false;  // Whether the base colour of every geometry is prepared, for bounces.

 private:
  /// The per-face data that a bounce reads, in one cache line.
  struct alignas(64) FaceData {
    Corners corners;
    Facet facet;
  };

  void add_model(const Scene& scene, const std::function<bool(const Submesh&)>& is_included);
  void load_faces();
  void build_opacity_maps();
  void disable_shadows(const std::vector<std::string>& patterns);
  void disable_backdrop_shadows();

  float diagonal_ = 0;
  bool has_stochastic_alpha_ = false;
  Scene ground_;
  std::deque<SceneCache> models_;
  std::vector<Geometry> geometries_;
  std::size_t face_count_ = 0;
  // These are not vectors, whose elements one thread would initialize.
  AlignedBuffer face_memory_;
  FaceData* faces_ = nullptr;
  std::unique_ptr<std::uint32_t[]> geometry_indices_;
  OpacityMaps opacity_maps_;
  std::vector<FaceOpacity> opacities_;
  std::vector<bool> is_fixture_;
  Bvh bvh_;
};

}  // namespace texkiln::rays
