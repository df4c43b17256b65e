#pragma once

#include <deque>

#include "material/material_maps.h"
#include "raytrace/point_shader.h"
#include "raytrace/ray_tracing_scene.h"

namespace texkiln::rays {

/// Returns whether RayTracer::evaluate_scattering() reads textures. The roughness of a dielectric is irrelevant.
inline bool has_scattering_textures(const Material& material) {
  return (material.metallic > 0 && (material.metallic_texture || material.roughness_texture)) ||
         (material.transmission > 0 && material.transmission_texture);
}

/// Traces rays through a RayTracingScene and evaluates materials at the hits. One instance per thread.
class RayTracer {
 public:
  explicit RayTracer(const RayTracingScene& traced_scene);
  RayTracer(const RayTracer&) = delete;
  RayTracer& operator=(const RayTracer&) = delete;

  /// These return the lanes that hit.
  PerPacket<LaneMask> test_occlusion(RayStream stream) { return trace_rays(stream, get_filter(), nullptr); }
  PerPacket<LaneMask> find_closest_hit(RayStream stream, PerPacket<HitPacket>& hits) {
    return trace_rays(stream, get_filter(), hits.data());
  }
  LaneMask test_occlusion(const RayPacket& packet) { return test_occlusion(std::array{&packet})[0]; }
  LaneMask find_closest_hit(const RayPacket& packet, HitPacket& hits) {
    return trace_rays(std::array{&packet}, get_filter(), &hits)[0];
  }
  /// Also hits objects that cast no shadow.
  LaneMask find_closest_hit_if(const RayPacket& packet, HitPacket& hits,
                               const std::function<bool(int lane, std::uint32_t face)>& predicate,
                               bool tests_alpha = true);

  /// Returns whether the point on `face` is opaque. For `u_alpha`, see RayPacket::alpha_samples.
  bool passes_alpha_test(std::uint32_t face, Vec2 barycentrics, const float* u_alpha);

  /// These require RayTracingScene::prepare_material_map(). Textures are sampled at mip level 0.
  void evaluate_base_color(LaneMask lanes, const HitPacket& hits, Lanes<Vec4>& colors);
  void evaluate_emission(LaneMask lanes, const HitPacket& hits, Lanes<Vec4>& colors);
  /// Writes transmission, roughness and metalness.
  void evaluate_scattering(LaneMask lanes, const HitPacket& hits, Lanes<Vec4>& values);

  const RayTracingScene& scene;
  /// If set, the object that each lane's rays leave; see HighOptions::matches_occlusion.
  const Lanes<std::uint32_t>* source_objects = nullptr;

 private:
  const HitFilter& get_filter() const { return source_objects != nullptr ? group_filter_ : alpha_filter_; }
  PerPacket<LaneMask> trace_rays(RayStream stream, const HitFilter& filter, HitPacket* hits) const {
    return trace_stream(scene.get_bvh(), stream, filter, hits, scene.compute.simd);
  }
  void evaluate_map(const Map& map, LaneMask lanes, const HitPacket& hits, Lanes<Vec4>& colors);

  const Map base_color_map_ = make_base_color_map();
  const Map emissive_map_ = make_emissive_map();
  const Map scattering_map_ = make_scattering_map();
  std::deque<PointShader> shaders_;  // By model.
  HitFilter alpha_filter_, group_filter_;
};

}  // namespace texkiln::rays
