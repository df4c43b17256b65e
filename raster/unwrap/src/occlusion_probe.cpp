#include "occlusion_probe.h"

#include "atlas/face_area.h"

namespace texkiln::unwrapping {
namespace {

using namespace rays;

constexpr float kGoldenRatio = 0.618034F;
/// In scene diagonals: the widest gap that counts as contact, and the widest double-sided shape that counts as a solid.
constexpr float kContactGap = 2e-5F, kMaxDoubleSidedSolid = 0.02F;
constexpr int kMinEnclosedRays = 12;  // Of 16. The others may hit shapes that intersect the solid.

/// Ignores the vertex normals, so that the layout does not depend on them.
Facet make_facet(const Scene& scene, std::uint32_t triangle, float diagonal) {
  Facet facet(scene.mesh, triangle, diagonal);
  if (dot(to_double(facet.normal), compute_area_normal(get_triangle_positions(scene.mesh, triangle))) < 0)
    facet.normal = -facet.normal;
  return facet;
}

float get_fraction(float value) { return value - std::floor(value); }

}  // namespace

OcclusionProbe::OcclusionProbe(const Scene& scene, const std::vector<FaceGroup>& groups, const Compute& compute)
    : scene_(scene), simd_(compute.simd), diagonal_(compute_diagonal(compute_bounds(scene.mesh))) {
  UninitializedVector<std::uint32_t> triangles;
  for (const FaceGroup& group : groups) {
    const Material& material = scene.materials[group.material];
    if (material.alpha_mode == AlphaMode::kOpaque && !(material.transmission > 0))
      triangles.append_range(list_triangles(scene, group));
  }
  const UninitializedVector<Vec3> normals = tabulate_in_parallel(
      triangles.size(), [&](std::size_t k) { return make_facet(scene, triangles[k], diagonal_).normal; });
  const auto kept = filter_indices(normals.size(), [&](std::size_t k) { return normals[k] != Vec3{}; });
  std::vector<BvhTriangle> faces = make_large_vector<BvhTriangle>(kept.size());
  parallel_for_indices(kept.size(), [&](std::size_t k) {
    const std::uint32_t triangle = triangles[kept[k]];
    faces[k] = {get_triangle_positions(scene.mesh, triangle), normals[kept[k]], triangle, false};
  });
  bvh_ = build_bvh(faces);
}

bool OcclusionProbe::is_point_hidden(std::uint32_t triangle, Vec2 barycentrics, float side) const {
  const Facet facet = make_facet(scene_, triangle, diagonal_);
  if (facet.normal == Vec3{}) return false;
  const Vec3 origin = facet.get_ray_origin(get_triangle_positions(scene_.mesh, triangle), barycentrics, side),
             normal = facet.normal * side;
  RayPacket packet = {.lanes = kAllLanes};
  for (int lane = 0; lane < kPacketWidth; ++lane) {
    const Vec2 u = {(lane + 0.5F) / kPacketWidth, get_fraction(lane * kGoldenRatio + barycentrics.x)};
    packet.set_ray(lane, origin, local_to_world(normal, map_to_hemisphere(u)), rays::kInfinity);
  }
  HitPacket hits;
  if (trace_stream(bvh_, std::array<const RayPacket*, 1>{&packet}, {}, &hits, simd_)[0] != kAllLanes) return false;
  const LaneMask enclosed = filter_lanes(kAllLanes, [&](int lane) {
    if (hits.distance[lane] * dot(packet.direction[lane], normal) < kContactGap * diagonal_) return true;
    const bool is_back = dot(compute_area_normal(get_triangle_positions(scene_.mesh, hits.face[lane])),
                             to_double(packet.direction[lane])) > 0;
    return is_back &&
           (hits.distance[lane] < kMaxDoubleSidedSolid * diagonal_ || !get_material(hits.face[lane]).double_sided);
  });
  return std::popcount(enclosed) >= kMinEnclosedRays;
}

bool OcclusionProbe::is_hidden(const Chart& chart, double sample_area) const {
  constexpr int kMinSampleCount = 4;
  const double step = std::min(sample_area, chart.area / kMinSampleCount) / (chart.scale * chart.scale);
  double pending_area = step / 2;
  int index = 0;
  for (const std::uint32_t triangle : chart.triangles) {
    pending_area += compute_face_area(get_triangle_positions(scene_.mesh, triangle));
    while (pending_area >= step) {
      pending_area -= step;
      ++index;  // Of Roberts's R2 sequence.
      const Vec2 barycentrics = sample_triangle({get_fraction(0.7548777F * index), get_fraction(0.5698403F * index)});
      if (!is_point_hidden(triangle, barycentrics, 1) ||
          (get_material(triangle).double_sided && !is_point_hidden(triangle, barycentrics, -1)))
        return false;
    }
  }
  return index > 0;
}

bool OcclusionProbe::has_wall_between(Double3 from, Double3 to, Double3 normal) const {
  RayPacket packet = {.lanes = 1};
  const double distance = length(to - from);
  packet.set_ray(0, to_float(from + normal * (distance / 2)), to_float(normalize(to - from)),
                 static_cast<float>(distance));
  return trace_stream(bvh_, std::array<const RayPacket*, 1>{&packet}, {}, nullptr, simd_)[0] != 0;
}

}  // namespace texkiln::unwrapping
