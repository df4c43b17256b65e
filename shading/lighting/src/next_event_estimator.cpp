#include "next_event_estimator.h"

namespace texkiln::rays {

float NextEventEstimator::compute_scatter_pdf(const PathVertex& vertex, Vec3 direction) const {
  return !measures_visibility_ && vertex.gathers_lights(direction) ? dot(direction, vertex.point.normal) / kPi : 0;
}

void NextEventEstimator::add_sample(SampleQueue& queue, const PathVertex& vertex, Vec3 direction, Vec3 weight,
                                    SiteEstimate::Part part) {
  queue.samples.push_back({vertex.throughput * weight, sums_.extend_target(vertex, direction, false),
                           vertex.target.is_primary ? part : SiteEstimate::kGathered});
}

void NextEventEstimator::sample_punctual(const PathVertex& vertex, const PunctualLight& light, float weight, Vec2 u,
                                         SiteEstimate::Part part) {
  if (light.get_mode() > (vertex.target.is_primary ? last_site_mode_ : LightMode::kIndirect)) return;
  const PunctualLight::Sample sample = light.sample_incident(vertex.point.position);
  const float lobe = vertex.evaluate_lobe(sample.direction);
  if (lobe == 0 || sample.irradiance == Vec3{}) return;
  const Vec3 origin = vertex.point.get_ray_origin(sample.direction);
  const PunctualLight::Sample ray = origin == vertex.point.position ? sample : light.sample_incident(origin);
  punctual_.rays.add_ray(origin, light.has_soft_shadow() ? light.jitter_direction(ray, u) : ray.direction,
                         ray.distance);
  add_sample(punctual_, vertex, sample.direction, sample.irradiance * (lobe * weight), part);
}

void NextEventEstimator::sample_lamps(const PathVertex& vertex, LightBvh::Sampler& sampler, Vec2 u) {
  const std::optional<LightBvh::Choice> choice = sampler.sample_light(u.x);
  if (choice && choice->probability > 0)
    sample_punctual(vertex, lights_.lamps[choice->light], 1 / choice->probability, u, SiteEstimate::kDirect);
}

bool NextEventEstimator::add_area_sample(SampleQueue& queue, const PathVertex& vertex, const AreaLights::Sample& sample,
                                         Vec3 radiance, float rate, SiteEstimate::Part part) {
  const float lobe = vertex.evaluate_lobe(sample.direction);
  if (lobe == 0) return false;
  const bool is_found = is_found_by_scattering(tracer_.scene.get_geometry(sample.piece->triangle.face));
  const float weight =
      compute_mis_weight(sample.pdf * rate, is_found ? compute_scatter_pdf(vertex, sample.direction) : 0);
  const Vec3 origin = vertex.point.get_ray_origin(sample.direction);
  const float distance = length(sample.point - origin);
  queue.rays.add_ray(origin, (sample.point - origin) * (1 / distance), distance * (1 - 0x1p-16F));
  add_sample(queue, vertex, sample.direction, radiance * (lobe * weight / sample.pdf), part);
  return true;
}

void NextEventEstimator::sample_emissive(const PathVertex& vertex, LightBvh::Sampler& sampler, Vec2 u) {
  const std::optional<AreaLights::Sample> sample =
      lights_.emissive.lights.sample_point(sampler, vertex.point.position, u);
  if (!sample) return;
  const std::uint32_t face = sample->piece->triangle.face;
  const RayTracingScene::Geometry& geometry = tracer_.scene.get_geometry(face);
  if (!geometry.material->emissive_texture && !geometry.needs_alpha_test) {
    add_area_sample(area_, vertex, *sample, sample->piece->radiance, guides_[vertex.guide].source_rate,
                    SiteEstimate::kDirect);
  } else if (add_area_sample(textured_, vertex, *sample, {1, 1, 1}, guides_[vertex.guide].source_rate,
                             SiteEstimate::kDirect)) {
    textured_points_.push_back({face, sample->barycentrics});
  }
}

void NextEventEstimator::sample_bright_cells(const PathVertex& vertex, const AreaLights& cells,
                                             LightBvh::Sampler& sampler, Vec2 u) {
  if (const std::optional<AreaLights::Sample> sample = cells.sample_point(sampler, vertex.point.position, u))
    add_area_sample(area_, vertex, *sample, sample->piece->radiance, guides_[vertex.guide].bright_rate,
                    SiteEstimate::kGathered);
}

void NextEventEstimator::add_environment_sample(const PathVertex& vertex, Vec3 direction, bool is_portal) {
  const float lobe = vertex.evaluate_lobe(direction);
  const bool can_be_portal = !measures_visibility_ && !lights_.portals.is_empty() && vertex.gathers_lights(direction);
  if (lobe == 0 || (is_portal && !can_be_portal)) return;
  environment_.rays.add_ray(vertex.point.get_ray_origin(direction), direction, kInfinity);
  add_sample(environment_, vertex, direction, {lobe, lobe, lobe}, get_environment_part(lights_));
  environment_samples_.push_back(
      {vertex.guide, compute_scatter_pdf(vertex, direction), is_portal, can_be_portal, vertex.point.position});
}

void NextEventEstimator::sample_environment_map(const PathVertex& vertex, Vec2 u) {
  add_environment_sample(vertex, lights_.environment.sample_direction(u).direction, false);
}

void NextEventEstimator::sample_portals(const PathVertex& vertex, Vec2 u, float u_depth) {
  add_environment_sample(
      vertex, lights_.portals.sample_direction(guides_[vertex.guide].portal_weights, vertex.point.position, u, u_depth),
      true);
}

void NextEventEstimator::trace_queue(SampleQueue& queue, RayKind kind) {
  tracer_.trace_buffer(queue.rays, kind);
  needed_.resize(queue.samples.size());
  std::size_t count = 0;
  for (std::uint32_t k = 0; k < queue.samples.size(); ++k) {
    needed_[count] = k;
    count += measures_visibility_ || !queue.rays.has_hit(k) ? 1 : 0;
  }
  needed_.resize(count);
}

void NextEventEstimator::flush_queue(SampleQueue& queue) {
  for (const std::uint32_t k : needed_) {
    const auto& [weight, target, part] = queue.samples[k];
    if (measures_visibility_) sums_.add_light(target, SiteEstimate::kUnshadowed, weight);
    if (!queue.rays.has_hit(k)) sums_.add_light(target, part, weight * queue.rays.get_transmittance(k));
  }
  queue.rays.clear_rays();
  queue.samples.clear();
}

void NextEventEstimator::weigh_textured_samples() {
  for (std::size_t k = 0; k < needed_.size(); ++k) textured_points_[k] = textured_points_[needed_[k]];
  textured_points_.resize(needed_.size());
  tracer_.evaluate_radiances(textured_points_, radiances_);
  for (std::size_t k = 0; k < needed_.size(); ++k) {
    Vec3& weight = textured_.samples[needed_[k]].weight;
    weight = weight * radiances_[k];
    if (!tracer_.scene.get_geometry(textured_points_[k].face).needs_alpha_test) continue;
    tracer_.evaluate_surfaces({&textured_points_[k], 1}, surfaces_);
    weight = weight * surfaces_[0].coverage;
  }
  textured_points_.clear();
}

void NextEventEstimator::weigh_environment_samples() {
  for (const std::uint32_t k : needed_) {
    const EnvironmentSample& sample = environment_samples_[k];
    const auto [direction, radiance, map_pdf] =
        lights_.environment.evaluate_direction(environment_.rays.get_direction(k));
    const float portal_pdf = sample.can_be_portal ? lights_.portals.compute_pdf(guides_[sample.guide].portal_weights,
                                                                                sample.position, direction)
                                                  : 0;
    const float pdf = sample.is_portal ? portal_pdf : map_pdf;
    const float map_rate = map_pdf * guides_[sample.guide].source_rate;
    const float mis_weight = compute_mis_weight(sample.is_portal ? portal_pdf : map_rate,
                                                sample.is_portal ? map_rate : portal_pdf, sample.scatter_pdf);
    Vec3& weight = environment_.samples[k].weight;
    weight = weight * radiance * (mis_weight > 0 ? mis_weight / pdf : 0);
  }
  environment_samples_.clear();
}

void NextEventEstimator::resolve_samples() {
  trace_queue(punctual_, RayKind::kPunctualShadow);
  flush_queue(punctual_);
  trace_queue(area_, RayKind::kShadow);
  flush_queue(area_);
  trace_queue(textured_, RayKind::kShadow);
  weigh_textured_samples();
  flush_queue(textured_);
  trace_queue(environment_, RayKind::kShadow);
  weigh_environment_samples();
  flush_queue(environment_);
}

}  // namespace texkiln::rays
