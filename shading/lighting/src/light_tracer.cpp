#include "light_tracer.h"

#include "raytrace/ray_sampler.h"

namespace texkiln::rays {
namespace {

/// For a mesh without a material, unless vertex colours tint it. White would make a closed room infinitely bright.
constexpr float kDefaultAlbedo = 0.5F;

/// NaN gives 0.
float saturate(float value) { return std::min(std::max(0.0F, value), 1.0F); }

void store_hit(const SurfaceHit& hit, int lane, HitPacket& packet) {
  packet.face[lane] = hit.face;
  packet.u[lane] = hit.barycentrics.x;
  packet.v[lane] = hit.barycentrics.y;
  packet.distance[lane] = hit.distance;
}

/// Calls `visit(lanes, packet, first)` for each 16 of `hits`.
template <typename Visit>
void for_each_packet(std::span<const SurfaceHit> hits, const Visit& visit) {
  HitPacket packet;
  for (std::size_t first = 0; first < hits.size(); first += kPacketWidth) {
    const int count = std::min<std::size_t>(kPacketWidth, hits.size() - first);
    for (int lane = 0; lane < count; ++lane) store_hit(hits[first + lane], lane, packet);
    visit(static_cast<LaneMask>((1U << count) - 1), packet, first);
  }
}

SurfaceSample make_surface_sample(const RayTracingScene::Geometry& geometry, Vec4 color, Vec4 scattering) {
  const Material& material = *geometry.material;
  if (material.is_default && to_rgb(color) == Vec3{1, 1, 1}) return {Vec3{1, 1, 1} * kDefaultAlbedo};
  const float metallic = saturate(scattering.z), roughness = saturate(scattering.y);
  const float coverage = !geometry.needs_alpha_test                 ? 1
                         : material.alpha_mode == AlphaMode::kBlend ? saturate(color.w)
                         : color.w >= material.alpha_cutoff         ? 1
                                                                    : 0;
  // A rough metal scatters light many times among its microfacets, which approaches a Lambertian lobe.
  return {{saturate(color.x), saturate(color.y), saturate(color.z)},
          coverage,
          saturate(scattering.x) * (1 - metallic),
          material.unlit ? 0 : metallic * (1 - square(roughness)),
          roughness};
}

}  // namespace

void RayBuffer::add_capacity() {
  rays_.resize(2 * rays_.size() + 1);
  alpha_samples_.resize(rays_.size() * kPacketWidth);
}

void LightTracer::prepare_materials(RayTracingScene& scene, bool with_bounces) {
  const auto is_evaluated = [&](const RayTracingScene::Geometry& geometry) {
    return with_bounces || geometry.needs_alpha_test || geometry.is_transmissive() ||
           geometry.material->emissive != Vec3{};
  };
  scene.prepare_material_map(make_base_color_map(), is_evaluated, Residency::kReduced);
  scene.prepare_material_map(
      make_scattering_map(),
      [&](const auto& geometry) { return is_evaluated(geometry) && has_scattering_textures(*geometry.material); },
      Residency::kReduced);
}

LightTracer::LightTracer(const RayTracingScene& traced_scene) : RayTracer(traced_scene) {
  filter_.accept_hit = [this](const RayPacket& packet, int lane, std::uint32_t face, Vec2 barycentrics,
                              float distance) {
    return accept_hit((&packet - buffer_->rays_.data()) * kPacketWidth + lane, {face, barycentrics, distance});
  };
  filter_.opacities = scene.get_opacities();
}

bool LightTracer::accept_hit(std::size_t ray, const SurfaceHit& hit) {
  const RayTracingScene::Geometry& geometry = scene.get_geometry(hit.face);
  if (kind_ == RayKind::kProbe) return geometry.is_opaque();
  const bool skips_fixtures = kind_ == RayKind::kPunctualShadow || kind_ == RayKind::kPhoton;
  if (!geometry.casts_shadow || (skips_fixtures && scene.is_fixture(hit.face))) return false;
  if (!geometry.is_transmissive()) {
    const Opacity opacity =
        geometry.needs_alpha_test ? scene.classify_point(hit.face, hit.barycentrics) : Opacity::kOpaque;
    if (opacity != Opacity::kUnknown) return opacity == Opacity::kOpaque;
  }
  // Textures are read much faster in full packets, which outweighs tracing some rays too far.
  deferred_hits_.emplace_back(ray, hit);
  return false;
}

void LightTracer::resolve_deferred_hits(bool finds_closest) {
  RayBuffer& buffer = *buffer_;
  const auto is_hidden = [&](const std::pair<std::size_t, SurfaceHit>& entry) {
    const auto& [ray, hit] = entry;
    if (!buffer.has_hit(ray) || !finds_closest) return buffer.has_hit(ray);
    return std::pair(hit.distance, hit.face) > std::pair(buffer.get_hit(ray).distance, buffer.get_hit(ray).face);
  };
  std::erase_if(deferred_hits_, is_hidden);
  crossed_hits_.assign_range(deferred_hits_ | std::views::values);
  evaluate_surfaces(crossed_hits_, crossed_samples_);
  for (std::size_t k = 0; k < deferred_hits_.size(); ++k) {
    const auto& [ray, hit] = deferred_hits_[k];
    if (is_hidden(deferred_hits_[k]) || !test_crossing(ray, hit, crossed_samples_[k])) continue;
    buffer.hit_lanes_[ray / kPacketWidth] |= 1U << ray % kPacketWidth;
    if (finds_closest) store_hit(hit, ray % kPacketWidth, buffer.hits_[ray / kPacketWidth]);
  }
  deferred_hits_.clear();
}

bool LightTracer::test_crossing(std::size_t ray, const SurfaceHit& hit, const SurfaceSample& surface) {
  const float opacity = surface.coverage * (1 - surface.transmission);
  Vec3 weight = Vec3{1, 1, 1} * (1 - surface.coverage) + surface.albedo * (surface.coverage * surface.transmission);
  if (kind_ == RayKind::kScattered || kind_ == RayKind::kPhoton) {
    if (decorrelate_sample(buffer_->alpha_samples_[ray], hit.face) < opacity) return true;
    weight = weight / (1 - opacity);
  } else if (weight == Vec3{}) {
    return true;
  }
  if (weight != Vec3{1, 1, 1}) crossings_.push_back({static_cast<std::uint32_t>(ray), hit.distance, hit.face, weight});
  return false;
}

void LightTracer::trace_buffer(RayBuffer& buffer, RayKind kind) {
  buffer_ = &buffer;
  kind_ = kind;
  const bool finds_closest = kind == RayKind::kScattered || kind == RayKind::kPhoton;
  const std::size_t packet_count = (buffer.count_ + kPacketWidth - 1) / kPacketWidth;
  buffer.hit_lanes_.resize(packet_count + kStreamPackets);
  if (finds_closest && buffer.hits_.size() < packet_count) buffer.hits_.resize(packet_count);
  PerPacket<const RayPacket*> stream;
  for (std::size_t first = 0; first < packet_count; first += kStreamPackets) {
    const std::size_t size = std::min<std::size_t>(kStreamPackets, packet_count - first);
    for (std::size_t k = 0; k < size; ++k) {
      RayPacket& packet = buffer.rays_[first + k];
      packet.lanes = (1U << std::min<std::size_t>(kPacketWidth, buffer.count_ - (first + k) * kPacketWidth)) - 1;
      stream[k] = &packet;
    }
    std::ranges::copy(trace_stream(scene.get_bvh(), RayStream(stream).first(size), filter_,
                                   finds_closest ? &buffer.hits_[first] : nullptr, scene.compute.simd),
                      &buffer.hit_lanes_[first]);
  }
  if (!deferred_hits_.empty()) resolve_deferred_hits(finds_closest);
  if (!finds_closest) std::erase_if(crossings_, [&](const Crossing& crossing) { return buffer.has_hit(crossing.ray); });
  apply_crossings();
}

// The order of the crossings, and which ones are found behind a hit, depend on the BVH. The result must not.
void LightTracer::apply_crossings() {
  buffer_->transmittances_.assign(crossings_.empty() ? 0 : buffer_->count_, {1, 1, 1});
  std::ranges::sort(crossings_, {}, [](const Crossing& c) { return std::tuple(c.ray, c.distance, c.face); });
  const Crossing* previous = nullptr;
  for (const Crossing& crossing : crossings_) {
    if (buffer_->has_hit(crossing.ray) && crossing.distance >= buffer_->get_hit(crossing.ray).distance) continue;
    // A ray through an edge hits both its triangles.
    const bool is_duplicate = previous != nullptr && previous->ray == crossing.ray &&
                              crossing.distance <= previous->distance * (1 + 0x1p-20F) &&
                              &scene.get_geometry(previous->face) == &scene.get_geometry(crossing.face);
    if (!is_duplicate)
      buffer_->transmittances_[crossing.ray] = buffer_->transmittances_[crossing.ray] * crossing.weight;
    previous = &crossing;
  }
  crossings_.clear();
}

void LightTracer::evaluate_surfaces(std::span<const SurfaceHit> hits, std::vector<SurfaceSample>& samples) {
  samples.resize(hits.size());
  Lanes<Vec4> colors, scattering;
  for_each_packet(hits, [&](LaneMask lanes, const HitPacket& packet, std::size_t first) {
    evaluate_base_color(lanes, packet, colors);
    evaluate_scattering(lanes, packet, scattering);
    for_each_bit(lanes, [&](int lane) {
      samples[first + lane] =
          make_surface_sample(scene.get_geometry(packet.face[lane]), colors[lane], scattering[lane]);
    });
  });
}

void LightTracer::evaluate_radiances(std::span<const SurfaceHit> hits, std::vector<Vec3>& radiances) {
  radiances.resize(hits.size());
  Lanes<Vec4> colors;
  for_each_packet(hits, [&](LaneMask lanes, const HitPacket& packet, std::size_t first) {
    evaluate_emission(lanes, packet, colors);
    for_each_bit(lanes, [&](int lane) {
      const Vec3 color = is_finite(to_rgb(colors[lane])) ? to_rgb(colors[lane]) : Vec3{};
      radiances[first + lane] = {std::max(0.0F, color.x), std::max(0.0F, color.y), std::max(0.0F, color.z)};
    });
  });
}

void parallel_for_traced(const RayTracingScene& scene, std::size_t count, std::size_t grain,
                         const std::function<void(LightTracer&, std::size_t, std::size_t)>& body) {
  std::vector<std::optional<LightTracer>> tracers(get_thread_count());
  parallel_for_workers((count + grain - 1) / grain, [&](std::size_t worker, std::size_t range) {
    scene.compute.throw_if_cancelled();
    if (!tracers[worker]) tracers[worker].emplace(scene);
    body(*tracers[worker], range * grain, std::min(count, (range + 1) * grain));
  });
}

}  // namespace texkiln::rays
