// Ray queries for light transport, in which translucent surfaces attenuate rays.
#pragma once

#include <vector>

#include "raytrace/ray_tracer.h"

namespace texkiln::rays {

struct SurfaceHit {
  std::uint32_t face = 0;
  Vec2 barycentrics;
  float distance = 0;
};

/// Any number of rays, stored in packets, and the results of tracing them.
class RayBuffer {
 public:
  void clear_rays() { count_ = 0; }
  std::size_t get_count() const { return count_; }
  /// `u_alpha` decides whether a translucent surface stops a RayKind::kScattered ray.
  void add_ray(Vec3 origin, Vec3 direction, float t_max, float u_alpha = 0) {
    if (count_ == rays_.size() * kPacketWidth) add_capacity();
    rays_[count_ / kPacketWidth].set_ray(count_ % kPacketWidth, origin, direction, t_max);
    alpha_samples_[count_++] = u_alpha;
  }
  void add_segment(Vec3 from, Vec3 to) { add_ray(from, normalize_or(to - from), length(to - from)); }

  Vec3 get_origin(std::size_t ray) const { return rays_[ray / kPacketWidth].origin[ray % kPacketWidth]; }
  Vec3 get_direction(std::size_t ray) const { return rays_[ray / kPacketWidth].direction[ray % kPacketWidth]; }
  /// Returns has_hit() for the 16 rays from 16 * `packet` on.
  LaneMask get_hit_lanes(std::size_t packet) const { return hit_lanes_[packet]; }
  bool has_hit(std::size_t ray) const { return (hit_lanes_[ray / kPacketWidth] >> ray % kPacketWidth & 1) != 0; }
  /// Requires has_hit() and RayKind::kScattered.
  SurfaceHit get_hit(std::size_t ray) const {
    const HitPacket& hits = hits_[ray / kPacketWidth];
    const int lane = ray % kPacketWidth;
    return {hits.face[lane], hits.get_barycentrics(lane), hits.distance[lane]};
  }
  /// Returns the weight of the translucent surfaces that the ray crossed.
  Vec3 get_transmittance(std::size_t ray) const {
    return transmittances_.empty() ? Vec3{1, 1, 1} : transmittances_[ray];
  }

 private:
  friend class LightTracer;
  void add_capacity();

  std::size_t count_ = 0;
  std::vector<RayPacket> rays_;
  std::vector<float> alpha_samples_;
  std::vector<HitPacket> hits_;
  std::vector<LaneMask> hit_lanes_;
  std::vector<Vec3> transmittances_;  // Empty if all are 1.
};

enum class RayKind : std::uint8_t {
  kScattered,       // Finds the closest surface that scatters it.
  kPhoton,          // As kScattered, but passes through light fixtures.
  kShadow,          // Finds any opaque surface.
  kPunctualShadow,  // As kShadow, but passes through light fixtures.
  kProbe,           // Finds any surface whose material is opaque everywhere.
};

/// A material at one point.
struct SurfaceSample {
  Vec3 albedo;
  float coverage = 1;      // From alpha.
  float transmission = 0;  // Of the covered fraction.
  float glossiness = 0;    // The fraction of reflected light that is in the glossy lobe; the rest is Lambertian.
  float roughness = 1;
};

/// One instance per thread.
class LightTracer : public RayTracer {
 public:
  /// Prepares the textures of evaluate_surfaces(): for all materials if `with_bounces`, else for translucent ones.
  static void prepare_materials(RayTracingScene& scene, bool with_bounces);

  explicit LightTracer(const RayTracingScene& traced_scene);

  void trace_buffer(RayBuffer& buffer, RayKind kind);
  void evaluate_surfaces(std::span<const SurfaceHit> hits, std::vector<SurfaceSample>& samples);
  /// Writes the emitted radiance, without alpha.
  void evaluate_radiances(std::span<const SurfaceHit> hits, std::vector<Vec3>& radiances);

 private:
  struct Crossing {
    std::uint32_t ray;
    float distance;
    std::uint32_t face;
    Vec3 weight;
  };

  bool accept_hit(std::size_t ray, const SurfaceHit& hit);
  /// Returns whether the translucent `surface` stops `ray`, and otherwise records the crossing.
  bool test_crossing(std::size_t ray, const SurfaceHit& hit, const SurfaceSample& surface);
  void resolve_deferred_hits(bool finds_closest);
  void apply_crossings();

  HitFilter filter_;
  RayBuffer* buffer_ = nullptr;
  RayKind kind_ = RayKind::kScattered;
  std::vector<Crossing> crossings_;
  std::vector<std::pair<std::size_t, SurfaceHit>> deferred_hits_;  // With their rays. Their opacity needs textures.
  std::vector<SurfaceHit> crossed_hits_;
  std::vector<SurfaceSample> crossed_samples_;
};

/// Calls `body(tracer, begin, end)` in parallel, on fixed ranges of `grain` indices that partition [0, count).
void parallel_for_traced(const RayTracingScene& scene, std::size_t count, std::size_t grain,
                         const std::function<void(LightTracer&, std::size_t, std::size_t)>& body);

}  // namespace texkiln::rays
