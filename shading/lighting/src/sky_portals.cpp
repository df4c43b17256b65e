#include "sky_portals.h"

#include "raytrace/ray_sampler.h"

namespace texkiln::rays {
namespace {

constexpr int kReceiverCount = 4096, kMaxOpenings = 128;
/// A receiver is dim if at most this many of its 16 rays escape.
constexpr int kMaxDimEscapes = 2;
constexpr int kAzimuthCount = 8;
/// Scattered rays find larger openings by themselves. In steradians, projected.
constexpr float kMaxSolidAngle = 0.4F;

/// An opening, as one escaping ray sees it.
struct Opening {
  Vec3 center, direction;
  Aabb<Vec3> box;
};

/// Returns the escaping rays of dim receivers, or none if few receivers are dim.
std::vector<ParticleRay> find_escaping_rays(const RayTracingScene& scene, const ReceiverDistribution& receivers,
                                            const VisibleSides& sides) {
  std::vector<std::vector<ParticleRay>> escaping(kReceiverCount);
  std::atomic<int> dim_count = 0;
  parallel_for_traced(scene, kReceiverCount, 64, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
    RayBuffer rays;
    for (std::size_t k = begin; k < end; ++k) {
      const ShadingPoint point = receivers.sample_point(sides, static_cast<int>(k), kReceiverCount);
      const FibonacciLattice lattice(kPacketWidth, mix_bits(k), mix_bits(k) >> 32);
      for (int lane = 0; lane < kPacketWidth; ++lane)
        rays.add_ray(point.position, local_to_world(point.normal, map_to_hemisphere(lattice[lane])), kInfinity);
    }
    tracer.trace_buffer(rays, RayKind::kShadow);
    for (std::size_t packet = 0; packet < end - begin; ++packet) {
      const LaneMask escapes = ~rays.get_hit_lanes(packet);
      if (std::popcount(escapes) > kMaxDimEscapes) continue;
      ++dim_count;
      for_each_bit(escapes, [&](int lane) {
        escaping[begin + packet].push_back(
            {rays.get_origin(packet * kPacketWidth + lane), rays.get_direction(packet * kPacketWidth + lane)});
      });
    }
  });
  if (dim_count < kReceiverCount / 10) return {};
  return escaping | std::views::join | std::ranges::to<std::vector>();
}

/// Finds the rim around `ray`, by tilting it in eight directions until it is blocked.
std::optional<Opening> measure_opening(LightTracer& tracer, RayBuffer& rays, const ParticleRay& ray) {
  constexpr float kMinTangent = 0x1p-8F, kCoarseRatio = 1.5F, kFineRatio = 1.0275F;  // kFineRatio^15 > kCoarseRatio.
  std::array<float, kAzimuthCount> tangents;
  tangents.fill(kMinTangent);
  for (const float ratio : {kCoarseRatio, kFineRatio}) {
    rays.clear_rays();
    for (int k = 0; k < kAzimuthCount; ++k) {
      const Vec3 side = tangent_to_world(ray.direction, sample_unit_circle(static_cast<float>(k) / kAzimuthCount));
      float tangent = tangents[k];
      for (int lane = 0; lane < kPacketWidth; ++lane, tangent *= ratio)
        rays.add_ray(ray.origin, normalize_or(ray.direction + side * tangent), kInfinity, 1 - 0x1p-24F);
    }
    tracer.trace_buffer(rays, RayKind::kScattered);
    for (int k = 0; k < kAzimuthCount; ++k) {
      for (int lane = 1; lane < std::countr_zero(rays.get_hit_lanes(k)); ++lane) tangents[k] *= ratio;
    }
  }
  std::vector<std::size_t> rim;
  std::vector<float> distances;
  for (int k = 0; k < kAzimuthCount; ++k) {
    if (rays.get_hit_lanes(k) == 0) continue;
    rim.push_back(k * kPacketWidth + std::countr_zero(rays.get_hit_lanes(k)));
    distances.push_back(rays.get_hit(rim.back()).distance);
  }
  if (rim.size() < kAzimuthCount - 2) return std::nullopt;
  std::ranges::sort(distances);
  const float median = distances[distances.size() / 2];
  Opening opening = {ray.origin + ray.direction * median, ray.direction};
  opening.box.add_point(opening.center);
  for (const std::size_t index : rim) {
    // Other hits are on furniture before the opening, or on the ground beyond it.
    const float distance = rays.get_hit(index).distance;
    opening.box.add_point(ray.origin + rays.get_direction(index) *
                                           (distance > 0.6F * median && distance < 1.6F * median ? distance : median));
  }
  return opening;
}

bool contains_center(const Opening& opening, const Opening& other) {
  const Vec3 padding = Aabb<Vec3>::make_uniform(length(opening.box.get_size()) / 8);
  return opening.box.intersects_box({other.center - padding, other.center + padding});
}

/// Removes the largest cluster of `openings`, and returns a box around most of it, with its mean direction.
Opening extract_cluster(std::vector<Opening>& openings) {
  const Opening seed = *std::ranges::max_element(openings, {}, [&](const Opening& opening) {
    return std::ranges::count_if(openings, std::bind_front(contains_center, opening));
  });
  Aabb<Vec3> box;
  for (const auto axis : kAxes<Vec3>) {
    std::vector<float> lows, highs;
    for (const Opening& opening : openings) {
      if (!contains_center(seed, opening)) continue;
      lows.push_back(opening.box.min.*axis);
      highs.push_back(opening.box.max.*axis);
    }
    std::ranges::sort(lows);
    std::ranges::sort(highs, std::greater());
    box.min.*axis = lows[lows.size() / 6];
    box.max.*axis = highs[highs.size() / 6];
  }
  Vec3 direction;
  for (const Opening& opening : openings) direction += contains_center(seed, opening) ? opening.direction : Vec3{};
  std::erase_if(openings, std::bind_front(contains_center, seed));
  const Vec3 padding = Aabb<Vec3>::make_uniform(length(box.get_size()) / 32);
  return {seed.center, normalize_or(direction), {box.min - padding, box.max + padding}};
}

}  // namespace

SkyPortals::SkyPortals(const RayTracingScene& scene, const ReceiverDistribution& receivers, const VisibleSides& sides) {
  if (receivers.is_empty()) return;
  const std::vector<ParticleRay> escaping = find_escaping_rays(scene, receivers, sides);
  std::vector<std::optional<Opening>> measured(std::min<std::size_t>(kMaxOpenings, escaping.size()));
  parallel_for_traced(scene, measured.size(), 8, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
    RayBuffer rays;
    for (std::size_t k = begin; k < end; ++k)
      measured[k] = measure_opening(tracer, rays, escaping[k * escaping.size() / measured.size()]);
  });
  std::vector<Opening> openings;
  for (const std::optional<Opening>& opening : measured) {
    if (opening) openings.push_back(*opening);
  }
  std::size_t explained_count = 0;
  while (!openings.empty() && boxes_.size() < kPacketWidth) {
    const std::size_t previous_count = openings.size();
    const auto [center, direction, box] = extract_cluster(openings);
    const std::size_t member_count = previous_count - openings.size();
    if (member_count <= measured.size() / 64) break;
    const Vec3 size = box.get_size();
    if (const float inverse_volume = 1 / (size.x * size.y * size.z); std::isnormal(inverse_volume)) {
      boxes_.push_back({box, inverse_volume, direction});
      explained_count += member_count;
    }
  }
  // Light that comes through many crevices is not worth the rays.
  if (2 * explained_count < measured.size()) boxes_.clear();
}

SkyPortals::Weights SkyPortals::compute_weights(const ReceiverBounds& receiver) const {
  Weights weights{};
  float sum = 0;
  for (std::size_t k = 0; k < boxes_.size(); ++k) {
    const Aabb<Vec3>& box = boxes_[k].bounds;
    const Vec3 size = box.get_size(), offset = (box.min + box.max) * 0.5F - receiver.center;
    if (dot(offset, boxes_[k].outward) < 0) continue;
    const auto get_absolute = [](Vec3 v) { return Vec3{std::abs(v.x), std::abs(v.y), std::abs(v.z)}; };
    // The projected solid angle, with the box's extent added to both cosines.
    const float height = dot(offset, receiver.normal) + dot(size, get_absolute(receiver.normal)) / 2;
    const float area = dot(get_absolute(offset) + size * 0.25F, {size.y * size.z, size.x * size.z, size.x * size.y});
    sum += weights[k] = std::max(0.0F, height) * area / square(dot(offset, offset) + dot(size, size) / 4);
  }
  for (std::size_t k = 0; k < boxes_.size(); ++k)
    weights[k] = std::isnormal(sum) && sum < kMaxSolidAngle ? weights[k] / sum : 0;
  return weights;
}

Vec3 SkyPortals::sample_direction(const Weights& weights, Vec3 origin, Vec2 u, float u_depth) const {
  for (std::size_t k = 0; k < boxes_.size(); u.x -= weights[k++]) {
    if (u.x >= weights[k]) continue;
    const Aabb<Vec3>& box = boxes_[k].bounds;
    const Vec3 size = box.get_size();
    // The lattice covers the two longer sides.
    const float s = u.x / weights[k];
    const Vec3 fractions = size.x <= std::min(size.y, size.z) ? Vec3{u_depth, s, u.y}
                           : size.y <= size.z                 ? Vec3{s, u_depth, u.y}
                                                              : Vec3{s, u.y, u_depth};
    return normalize_or(box.min + size * fractions - origin);
  }
  return {};
}

float SkyPortals::compute_pdf(const Weights& weights, Vec3 origin, Vec3 direction) const {
  const auto invert = [](float value) { return 1 / (std::abs(value) > 0x1p-60F ? value : 0x1p-60F); };
  const Vec3 inverse = {invert(direction.x), invert(direction.y), invert(direction.z)};
  float pdf = 0;
  for (std::size_t k = 0; k < boxes_.size(); ++k) {
    const Vec3 a = (boxes_[k].bounds.min - origin) * inverse, b = (boxes_[k].bounds.max - origin) * inverse;
    const float near = std::max({0.0F, std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)});
    const float far = std::min({std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)});
    if (far > near)
      pdf += weights[k] * boxes_[k].inverse_volume * (far - near) * (far * far + far * near + near * near) / 3;
  }
  return pdf;
}

}  // namespace texkiln::rays
