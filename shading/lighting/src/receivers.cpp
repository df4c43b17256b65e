#include "receivers.h"

#include "atlas/select_submeshes.h"
#include "atlas/uv_area.h"
#include "raytrace/ray_sampler.h"

namespace texkiln::rays {

ReceiverDistribution::ReceiverDistribution(const RayTracingScene& scene, const PrepareContext& context)
    : scene_(scene) {
  const Scene& shaded = context.scene_cache.scene;
  // The UVs and the object names of a high-poly model are not those of the bake.
  const bool is_by_area = &shaded == context.options.high.scene.get() || context.uv_set == kNoUvSet;
  double page_count = is_by_area ? 1 : 0;
  for (const std::uint32_t index : select_submeshes(shaded, is_by_area ? AtlasOptions{} : context.options.atlas)) {
    const Submesh& submesh = shaded.parts[index];
    if (!is_by_area && !submesh.uv_sets[context.uv_set]) continue;
    const Layout layout = {shaded.mesh.uvs[is_by_area ? 0 : context.uv_set], shaded.mesh.triangles};
    const double previous_weight = distribution_.get_total_weight();
    for (std::uint32_t face = submesh.first_triangle; face < submesh.end_triangle(); ++face) {
      if (scene.get_facet(face).normal == Vec3{}) continue;
      const double weight = is_by_area ? length(compute_area_normal(scene.get_corners(face)))
                                       : std::min(1.0, std::abs(compute_signed_uv_area(layout.corners(face))));
      if (weight == 0) continue;
      faces_.push_back(face);
      distribution_.add_weight(weight);
    }
    if (!is_by_area) page_count += std::min(1.0, distribution_.get_total_weight() - previous_weight);
  }
  texel_count_ = page_count * context.options.size.width * context.options.size.height;
}

ShadingPoint ReceiverDistribution::sample_point(const VisibleSides& sides, int index, int count) const {
  Vec2 u = FibonacciLattice(count, 1U << 31, 0)[index];
  const std::uint32_t face = faces_[distribution_.sample_index(u.x)];
  return make_flat_point(scene_, face, sample_triangle(u), sides.get_sign(face));
}

std::vector<ParticleHit> trace_particles(const RayTracingScene& scene, int count, int bounce_count, RayKind first_kind,
                                         const std::function<ParticleRay(int, Vec4)>& emit) {
  constexpr std::size_t kGrain = 1024;
  std::vector<std::vector<ParticleHit>> hits((count + kGrain - 1) / kGrain);
  parallel_for_traced(scene, count, kGrain, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
    const auto get_sample = [&](int dimension, std::size_t index) {
      return make_kronecker_sequence(scene.options.seed, dimension)[static_cast<int>(index)];
    };
    RayBuffer rays, next_rays;
    for (std::size_t k = begin; k < end; ++k) {
      const ParticleRay ray =
          emit(static_cast<int>(k), {get_sample(0, k), get_sample(1, k), get_sample(2, k), get_sample(3, k)});
      rays.add_ray(ray.origin, ray.direction, kInfinity, get_sample(4, k));
    }
    for (int bounce = 0; bounce <= bounce_count; ++bounce, std::swap(rays, next_rays)) {
      tracer.trace_buffer(rays, bounce == 0 ? first_kind : RayKind::kScattered);
      next_rays.clear_rays();
      for (std::size_t k = 0; k < rays.get_count(); ++k) {
        if (!rays.has_hit(k)) continue;
        const SurfaceHit hit = rays.get_hit(k);
        const bool is_back = dot(scene.get_facet(hit.face).normal, rays.get_direction(k)) > 0;
        hits[begin / kGrain].push_back({get_side_index(hit.face, is_back), hit.barycentrics});
        if (bounce == bounce_count || k % 2 != 0) continue;
        const ShadingPoint point = make_flat_point(scene, hit.face, hit.barycentrics, is_back ? -1 : 1);
        const auto get_next = [&](int dimension) { return get_sample(5 + 3 * bounce + dimension, begin + k / 2); };
        next_rays.add_ray(point.position, local_to_world(point.normal, map_to_hemisphere({get_next(0), get_next(1)})),
                          kInfinity, get_next(2));
      }
    }
  });
  return hits | std::views::join | std::ranges::to<std::vector>();
}

}  // namespace texkiln::rays
