#include "area_lights.h"

namespace texkiln::rays {

AreaLights::AreaLights(const RayTracingScene& scene, std::vector<Piece> pieces)
    : scene_(&scene), pieces_(std::move(pieces)) {
  std::vector<LightBvh::Light> lights;
  for (const Piece& piece : pieces_) {
    Aabb<Vec3> box;
    for (const Vec3 corner : piece.triangle.get_positions(scene)) box.add_point(corner);
    lights.push_back({box, scene.get_facet(piece.triangle.face).normal * piece.side,
                      std::clamp(compute_luminance(piece.radiance) * piece.area, 1e-30F, 1e30F)});
  }
  bvh_ = LightBvh(lights);
}

std::optional<AreaLights::Sample> AreaLights::sample_point(LightBvh::Sampler& sampler, Vec3 position, Vec2 u) const {
  const std::optional<LightBvh::Choice> choice = sampler.sample_light(u.x);
  if (!choice) return std::nullopt;
  const Piece& piece = pieces_[choice->light];
  const Facet& facet = scene_->get_facet(piece.triangle.face);
  const Corners& corners = scene_->get_corners(piece.triangle.face);
  const float side = dot(position - corners[0], facet.normal) < 0 ? -1 : 1;
  if (side == -piece.side) return std::nullopt;
  const Vec2 barycentrics = piece.triangle.to_face(sample_triangle(u));
  const Vec3 point = facet.get_ray_origin(corners, barycentrics, side);
  const float distance = length(point - position);
  const Vec3 direction = (point - position) * (1 / distance);
  const float pdf = choice->probability * square(distance) / (piece.area * -side * dot(direction, facet.normal));
  if (distance <= piece.min_distance || !(pdf > 0 && pdf < kInfinity)) return std::nullopt;
  return Sample{&piece, barycentrics, point, direction, pdf};
}

float AreaLights::compute_pdf(const ReceiverBounds& receiver, std::uint32_t piece, Vec3 direction,
                              float distance) const {
  const float cosine = std::abs(dot(direction, scene_->get_facet(pieces_[piece].triangle.face).normal));
  return bvh_.compute_probability(receiver, piece) * square(distance) / (pieces_[piece].area * cosine);
}

}  // namespace texkiln::rays
