// Pilot samples, which tell where light matters before any texel is shaded.
#pragma once

#include "environment_light.h"
#include "light_tracer.h"
#include "shading_point.h"
#include "visible_sides.h"

namespace texkiln::rays {

/// The distribution of a bake's texels over the scene. It depends on the options alone, so that every page and every
/// shard derives the same data from it.
class ReceiverDistribution {
 public:
  ReceiverDistribution(const RayTracingScene& scene, const PrepareContext& context);

  bool is_empty() const { return faces_.empty(); }
  /// Returns an estimate for all pages together.
  double get_texel_count() const { return texel_count_; }
  /// Returns point `index` of `count` stratified ones. Requires !is_empty().
  ShadingPoint sample_point(const VisibleSides& sides, int index, int count) const;

 private:
  const RayTracingScene& scene_;
  std::vector<std::uint32_t> faces_;
  DiscreteDistribution distribution_;
  double texel_count_ = 0;
};

struct ParticleRay {
  Vec3 origin, direction;
};

struct ParticleHit {
  std::uint32_t side_index;  // See get_side_index().
  Vec2 barycentrics;
};

/// Numbers both sides of every face.
inline std::uint32_t get_side_index(std::uint32_t face, bool is_back) { return 2 * face + (is_back ? 1 : 0); }

/// Traces `count` particles from `emit(index, u)`, of which every other one bounces at each hit, up to `bounce_count`
/// times. Returns all hits. Call it within run_in_task_arena().
std::vector<ParticleHit> trace_particles(const RayTracingScene& scene, int count, int bounce_count, RayKind first_kind,
                                         const std::function<ParticleRay(int index, Vec4 u)>& emit);

}  // namespace texkiln::rays
