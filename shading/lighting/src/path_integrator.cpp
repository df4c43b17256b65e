#include "path_integrator.h"

#include "surface_points.h"

namespace texkiln::rays {
namespace {

/// The paths that advance together: this many rays of as many sites as make kWavefrontSize.
constexpr int kRaysPerStep = 64, kWavefrontSize = 1024;
/// Up to this many lamps are all sampled, at a site and at a bounce. More are selected by their BVH.
constexpr std::size_t kMaxSiteLamps = 8, kMaxBounceLamps = 2;

/// A path survives Russian roulette with this multiple of its throughput as the probability.
constexpr float kRouletteScale = 2;

enum Dimension : int { kScatterDim, kEmissiveDim, kEnvironmentDim, kPortalDim, kBrightDim, kExtraDim, kPunctualDim };

ReceiverBounds compute_bounds(const SampleSite& site) {
  ReceiverBounds bounds = {site.points[0].position, site.points[0].normal};
  float radius_sq = 0, spread_sq = 0;
  for (const ShadingPoint& point : site.points) {
    radius_sq = std::max(radius_sq, dot(point.position - bounds.center, point.position - bounds.center));
    spread_sq = std::max(spread_sq, dot(point.normal - bounds.normal, point.normal - bounds.normal));
  }
  return {bounds.center, bounds.normal, std::sqrt(radius_sq), std::sqrt(spread_sq)};
}

/// Calls `visit(vertex, u, k)` for the samples of one step of `site`: those from `first` on, of `count` in all.
template <typename Visit>
void for_each_sample(const SampleSite& site, std::uint16_t index, int dimension, int first, int count,
                     const Visit& visit) {
  const FibonacciLattice lattice =
      make_interleaved_lattice(count, mix_bits(site.lattice_seed + dimension), site.lattice_index);
  PathVertex vertex = {
      .throughput = Vec3{1, 1, 1} / static_cast<float>(count), .target = {index, 0, true}, .guide = index};
  // A random affine permutation decouples a point's position from the stratum of its rays.
  const unsigned stride = site.seed >> 8 | 1, start = site.seed >> 16;
  for (int k = first; k < std::min(first + kRaysPerStep, count); ++k) {
    vertex.point = site.points[(start + stride * k) % kPacketWidth];
    vertex.target.subset = k % NoisySum::kSubsetCount;
    visit(vertex, lattice[k], k);
  }
}

}  // namespace

// Russian roulette by systematic sampling.
bool PathIntegrator::BounceSampler::test_survival(float probability) {
  roulette_sum += probability;
  if (roulette_sum < 1) return false;
  roulette_sum -= 1;
  return true;
}

// Roberts's R2 sequence. Its steps are the inverse of the plastic number and its square. An odd multiple of them
// decorrelates each dimension.
Vec2 PathIntegrator::BounceSampler::get_sample(int dimension) const {
  const std::uint64_t start = mix_bits(seed + dimension);
  const std::uint32_t step = index * (2 * dimension + 1);
  return {bits_to_unit_float(start + (std::uint64_t{step * 0x91E10DA5} << 32)),
          bits_to_unit_float((start + step * 0xC13FA9A9) << 32)};
}

PathIntegrator::PathIntegrator(LightTracer& tracer, const LightSet& lights, const IntegratorOptions& options)
    : tracer_(tracer),
      scene_(tracer.scene),
      lights_(lights),
      options_(options),
      sums_{options.detail},
      direct_light_(tracer, lights, guides_, sums_, options.measures_visibility, options.last_site_mode) {}

void PathIntegrator::integrate_sites(std::span<const SampleSite> sites, std::span<SiteEstimate> estimates,
                                     std::span<SphericalHarmonics> harmonics) {
  std::ranges::fill(estimates, SiteEstimate{});
  for (first_site_ = 0; first_site_ < sites.size(); first_site_ += sums_.estimates.size()) {
    int max_count = 0;
    std::size_t site_count = 0;
    for (int size = 0; size < kWavefrontSize && first_site_ + site_count < sites.size(); ++site_count) {
      const SampleSite& site = sites[first_site_ + site_count];
      max_count = std::max({max_count, site.scatter_count, site.source_count});
      size += std::clamp(site.scatter_count, kPacketWidth, kRaysPerStep);
    }
    const std::span<const SampleSite> step_sites = sites.subspan(first_site_, site_count);
    sums_.estimates = estimates.subspan(first_site_, site_count);
    if (!harmonics.empty()) sums_.harmonics = harmonics.subspan(first_site_, site_count);
    for (int first = 0; first < max_count; first += kRaysPerStep) {
      scene_.compute.throw_if_cancelled();
      guides_.clear();
      for (std::size_t k = 0; k < step_sites.size(); ++k) {
        const SampleSite& site = step_sites[k];
        add_guide(compute_bounds(site));
        guides_[k].source_rate = static_cast<float>(site.source_count) / site.scatter_count;
        if (site.is_camera) {
          start_camera_paths(site, k, first);
          continue;
        }
        if (options_.samples_sources && options_.min_depth == 0) sample_site_sources(site, k, first);
        if (options_.gathers) start_paths(site, k, first);
      }
      direct_light_.resolve_samples();
      for (int depth = 0; !paths_.empty(); ++depth) {
        samplers_.clear();
        for (const SampleSite& site : step_sites) {
          const std::uint64_t seed = mix_bits(site.seed + first * 2 * kMaxBounces + depth);
          samplers_.push_back({seed, 0, bits_to_unit_float(seed), kRouletteScale * site.scatter_count});
        }
        process_hits(depth);
        create_vertices();
        guides_.clear();
        for (auto& [vertex, sampler] : vertices_) extend_path(vertex, sampler, depth + 1);
        direct_light_.resolve_samples();
      }
    }
  }
}

void PathIntegrator::add_guide(const ReceiverBounds& bounds) {
  guides_.push_back({bounds});
  if (!lights_.portals.is_empty()) guides_.back().portal_weights = lights_.portals.compute_weights(bounds);
}

void PathIntegrator::sample_site_sources(const SampleSite& site, std::uint16_t index, int first) {
  const ReceiverBounds& bounds = guides_[index].bounds;
  const int count = site.source_count;
  int dimension = kPunctualDim;
  const auto sample_punctual = [&](const PunctualLight& light) {
    // A hard shadow needs only one ray from each point.
    const bool is_soft = light.has_soft_shadow();
    if (!is_soft && site.skips_hard_lights) return;
    for_each_sample(site, index, ++dimension, first, is_soft ? count : kPacketWidth,
                    [&](const PathVertex& vertex, Vec2 u, int /*k*/) {
                      direct_light_.sample_punctual(vertex, light, 1, u,
                                                    is_soft ? SiteEstimate::kDirect : SiteEstimate::kExact);
                    });
  };
  std::ranges::for_each(lights_.suns, sample_punctual);
  if (lights_.lamps.size() <= kMaxSiteLamps) {
    std::ranges::for_each(lights_.lamps, sample_punctual);
  } else {
    LightBvh::Sampler sampler(lights_.lamp_bvh, bounds);
    for_each_sample(site, index, kPunctualDim, first, count, [&](const PathVertex& vertex, Vec2 u, int /*k*/) {
      direct_light_.sample_lamps(vertex, sampler, u);
    });
  }
  if (!lights_.emissive.lights.is_empty()) {
    LightBvh::Sampler sampler(lights_.emissive.lights.get_bvh(), bounds);
    for_each_sample(site, index, kEmissiveDim, first, count, [&](const PathVertex& vertex, Vec2 u, int /*k*/) {
      direct_light_.sample_emissive(vertex, sampler, u);
    });
  }
  if (lights_.environment.is_constant() ||
      (options_.measures_visibility && (lights_.has_local_lights() || !lights_.suns.empty())))
    return;
  for_each_sample(site, index, kEnvironmentDim, first, count, [&](const PathVertex& vertex, Vec2 u, int /*k*/) {
    direct_light_.sample_environment_map(vertex, u);
  });
}

void PathIntegrator::start_paths(const SampleSite& site, std::uint16_t index, int first) {
  LightGuide& guide = guides_[index];
  const int count = site.scatter_count;
  const KroneckerSequence extra_samples = make_kronecker_sequence(site.seed, 0);
  if (options_.min_depth == 0 && guide.portal_weights != SkyPortals::Weights{}) {
    for_each_sample(site, index, kPortalDim, first, count, [&](const PathVertex& vertex, Vec2 u, int k) {
      direct_light_.sample_portals(vertex, u, extra_samples[k]);
    });
  }
  if (options_.cache != nullptr && !options_.cache->get_bright_cells().is_empty()) {
    const AreaLights& cells = options_.cache->get_bright_cells();
    const int bright_count =
        NoisySum::kSubsetCount *
        static_cast<int>(std::ceil(options_.cache->get_bright_rate() * count / NoisySum::kSubsetCount));
    guide.bright_rate = static_cast<float>(std::min(count, bright_count)) / count;
    LightBvh::Sampler sampler(cells.get_bvh(), guide.bounds);
    for_each_sample(site, index, kBrightDim, first, std::min(count, bright_count),
                    [&](const PathVertex& vertex, Vec2 u, int /*k*/) {
                      direct_light_.sample_bright_cells(vertex, cells, sampler, u);
                    });
  }
  const FibonacciLattice lattice =
      make_interleaved_lattice(count, mix_bits(site.lattice_seed + kScatterDim), site.lattice_index);
  Vec3Lanes directions;
  for_each_sample(site, index, kScatterDim, first, count, [&](const PathVertex& vertex, Vec2 /*u*/, int k) {
    if (k % kPacketWidth == 0) map_lattice_to_hemisphere(lattice, k, directions, scene_.compute.simd);
    scatter_ray(vertex, local_to_world(vertex.point.normal, directions[k % kPacketWidth]), extra_samples[k]);
  });
}

void PathIntegrator::start_camera_paths(const SampleSite& site, std::uint16_t index, int first) {
  for_each_sample(site, index, kScatterDim, first, site.scatter_count,
                  [&](const PathVertex& vertex, Vec2 u, int /*k*/) {
                    rays_.add_ray(vertex.point.position, vertex.point.normal, kInfinity, u.y);
                    paths_.push_back({vertex.throughput, vertex.target, vertex.guide, kInfinity});
                  });
}

void PathIntegrator::scatter_ray(const PathVertex& vertex, Vec3 direction, float u_alpha) {
  const ShadingPoint& point = vertex.point;
  const float pdf = vertex.gathers_lights(direction) ? std::max(dot(direction, point.normal) / kPi, 0x1p-30F) : 0;
  const PathTarget target = sums_.extend_target(vertex, direction, true);
  // A ray into its own face would lose the light that the shading normal implies.
  if (point.thickness == 0 && dot(direction, point.geometric_normal) < 0)
    direction = reflect_direction(direction, point.geometric_normal);
  rays_.add_ray(point.get_ray_origin(direction), direction, kInfinity, u_alpha);
  paths_.push_back({vertex.throughput, target, vertex.guide, pdf});
}

void PathIntegrator::add_light(const Path& path, SiteEstimate::Part part, Vec3 light) {
  sums_.add_light(path.target, path.target.is_primary ? part : SiteEstimate::kGathered, path.throughput * light);
}

void PathIntegrator::add_environment(std::size_t ray, const Path& path) {
  const auto [direction, radiance, map_pdf] = lights_.environment.evaluate_direction(rays_.get_direction(ray));
  float weight = map_pdf > 0 ? 0 : 1;
  if (path.pdf > 0) {
    const float portal_pdf =
        lights_.portals.is_empty()
            ? 0
            : lights_.portals.compute_pdf(guides_[path.guide].portal_weights, rays_.get_origin(ray), direction);
    weight = compute_mis_weight(path.pdf, map_pdf * guides_[path.guide].source_rate, portal_pdf);
  }
  add_light(path, get_environment_part(lights_), radiance * weight);
}

void PathIntegrator::add_cell(std::size_t ray, const Path& path, const RadianceCache::Cell& cell, float distance) {
  Vec3 radiance = cell.radiance;  // 0 while the cache is being solved.
  if (options_.links != nullptr) {
    options_.links->push_back({static_cast<std::uint32_t>(first_site_ + path.target.site),
                               options_.cache->get_cell_index(cell), path.throughput});
  }
  if (cell.bright_piece != RadianceCache::kNotBright) {
    const AreaLights& cells = options_.cache->get_bright_cells();
    const float light_pdf =
        cells.compute_pdf(guides_[path.guide].bounds, cell.bright_piece, rays_.get_direction(ray), distance);
    radiance =
        radiance - cells.get_piece(cell.bright_piece).radiance *
                       compute_mis_weight(std::min(light_pdf * guides_[path.guide].bright_rate, 0x1p100F), path.pdf);
  }
  add_light(path, SiteEstimate::kGathered, radiance);
}

void PathIntegrator::add_emission() {
  tracer_.evaluate_radiances(emitting_hits_, radiances_);
  for (std::size_t k = 0; k < emitting_rays_.size(); ++k) {
    const Path& path = paths_[emitting_rays_[k]];
    const SurfaceHit& hit = emitting_hits_[k];
    const std::optional<std::uint32_t> piece = lights_.emissive.pieces.find_value(hit.face, hit.barycentrics);
    const float light_pdf =
        piece ? lights_.emissive.lights.compute_pdf(guides_[path.guide].bounds, *piece,
                                                    rays_.get_direction(emitting_rays_[k]), hit.distance)
              : 0;
    add_light(
        path, SiteEstimate::kDirect,
        radiances_[k] * compute_mis_weight(path.pdf, std::max(0.0F, light_pdf * guides_[path.guide].source_rate)));
  }
  emitting_rays_.clear();
  emitting_hits_.clear();
}

bool PathIntegrator::is_back_hit(std::size_t ray) const {
  return dot(scene_.get_facet(rays_.get_hit(ray).face).normal, rays_.get_direction(ray)) > 0;
}

void PathIntegrator::query_cache() {
  cache_queries_.assign(paths_.size(), {});
  for (std::size_t first = 0; first < paths_.size(); first += kPacketWidth) {
    for_each_bit(rays_.get_hit_lanes(first / kPacketWidth), [&](int lane) {
      cache_queries_[first + lane] =
          options_.cache->begin_query(rays_.get_hit(first + lane), is_back_hit(first + lane));
    });
  }
  options_.cache->finish_queries(cache_queries_);
}

void PathIntegrator::process_hits(int depth) {
  tracer_.trace_buffer(rays_, RayKind::kScattered);
  if (options_.cache != nullptr && depth != options_.max_depth) query_cache();
  const bool adds_sources = depth >= options_.min_depth && !options_.measures_visibility;
  const bool adds_environment = adds_sources && !lights_.environment.is_black();
  const bool adds_emission = adds_sources && !lights_.emissive.lights.is_empty();
  for (std::uint32_t ray = 0; ray < paths_.size(); ++ray) {
    Path& path = paths_[ray];
    const Vec3 own_weight = path.throughput;
    path.throughput = path.throughput * rays_.get_transmittance(ray);
    if (!rays_.has_hit(ray)) {
      if (adds_environment) add_environment(ray, path);
      continue;
    }
    const SurfaceHit hit = rays_.get_hit(ray);
    const bool is_back = is_back_hit(ray);
    if (depth == 0) {
      SiteEstimate& estimate = sums_.estimates[path.target.site];
      estimate.min_hit_distance = std::min(estimate.min_hit_distance, hit.distance);
      estimate.has_back_hit |= is_back && lights_.sides.get_side(hit.face) == VisibleSide::kFront;
      if (hit.distance < options_.occlusion_distance)
        estimate.parts[SiteEstimate::kOcclusion].subsets[path.target.subset].x += own_weight.x;
    }
    if (adds_emission) {
      const RayTracingScene::Geometry& geometry = scene_.get_geometry(hit.face);
      if (EmissiveSurfaces::is_emissive(*geometry.material) && is_found_by_scattering(geometry) &&
          (!is_back || geometry.material->double_sided)) {
        emitting_rays_.push_back(ray);
        emitting_hits_.push_back(hit);
      }
    }
    if (depth == options_.max_depth) continue;
    // A camera would resolve the cells.
    const RadianceCache::Cell* const cell = options_.cache != nullptr && path.pdf < kInfinity
                                                ? options_.cache->get_cell(cache_queries_[ray], hit.distance)
                                                : nullptr;
    if (cell != nullptr) add_cell(ray, path, *cell, hit.distance);
    if (cell != nullptr && !cell->is_glossy) continue;
    pending_.push_back({ray, cell != nullptr});
    pending_hits_.push_back(hit);
  }
  add_emission();
}

// Both sides of a triangle reflect, with flat shading.
void PathIntegrator::create_vertices() {
  tracer_.evaluate_surfaces(pending_hits_, surfaces_);
  vertices_.clear();
  for (std::size_t k = 0; k < pending_.size(); ++k) {
    const Path& path = paths_[pending_[k].ray];
    const SurfaceHit& hit = pending_hits_[k];
    const SurfaceSample& surface = surfaces_[k];
    BounceSampler& sampler = samplers_[path.target.site];
    const Vec3 direction = rays_.get_direction(pending_[k].ray), normal = scene_.get_facet(hit.face).normal;
    const float cosine = dot(normal, direction);
    const bool is_glossy =
        pending_[k].is_cached ||
        (surface.glossiness > 0 &&
         bits_to_unit_float(mix_bits(sampler.seed ^ std::bit_cast<std::uint32_t>(hit.distance))) < surface.glossiness);
    Vec3 albedo = surface.albedo;
    if (is_glossy) {
      const float grazing = 1 - std::abs(cosine);  // Schlick's approximation of the Fresnel term.
      albedo = (albedo + (Vec3{1, 1, 1} - albedo) * (square(square(grazing)) * grazing)) *
               (pending_[k].is_cached ? surface.glossiness : 1);
    }
    const Vec3 throughput = path.throughput * albedo;
    const float probability = std::min(1.0F, sampler.roulette_scale * max_abs_component(throughput));
    if (!(probability > 0) || !sampler.test_survival(probability)) continue;
    PathVertex vertex = {make_flat_point(scene_, hit.face, hit.barycentrics, cosine > 0 ? -1 : 1),
                         throughput / probability,
                         {path.target.site, path.target.subset, false, path.target.incidence}};
    // Reflection doubles the angles of the microfacets, whose width is the square of the roughness.
    if (is_glossy)
      vertex.glossy_lobe = {reflect_direction(direction, normal), std::min(1.0F, 2 * square(surface.roughness))};
    vertices_.emplace_back(vertex, sampler);
    ++sampler.index;
  }
  pending_.clear();
  pending_hits_.clear();
  paths_.clear();
  rays_.clear_rays();
}

void PathIntegrator::extend_path(PathVertex& vertex, const BounceSampler& sampler, int depth) {
  vertex.guide = guides_.size();
  add_guide({vertex.point.position, vertex.point.normal});
  const LightGuide& guide = guides_.back();
  const auto sample_punctual = [&](const PunctualLight& light) {
    direct_light_.sample_punctual(vertex, light, 1, light.has_soft_shadow() ? sampler.get_sample(kPunctualDim) : Vec2{},
                                  SiteEstimate::kGathered);
  };
  std::ranges::for_each(lights_.suns, sample_punctual);
  if (lights_.lamps.size() <= kMaxBounceLamps) {
    std::ranges::for_each(lights_.lamps, sample_punctual);
  } else {
    LightBvh::Sampler lamps(lights_.lamp_bvh, guide.bounds);
    direct_light_.sample_lamps(vertex, lamps, sampler.get_sample(kPunctualDim));
  }
  if (!lights_.emissive.lights.is_empty()) {
    LightBvh::Sampler pieces(lights_.emissive.lights.get_bvh(), guide.bounds);
    direct_light_.sample_emissive(vertex, pieces, sampler.get_sample(kEmissiveDim));
  }
  if (options_.cache != nullptr && !options_.cache->get_bright_cells().is_empty()) {
    LightBvh::Sampler cells(options_.cache->get_bright_cells().get_bvh(), guide.bounds);
    direct_light_.sample_bright_cells(vertex, options_.cache->get_bright_cells(), cells,
                                      sampler.get_sample(kBrightDim));
  }
  if (!lights_.environment.is_constant())
    direct_light_.sample_environment_map(vertex, sampler.get_sample(kEnvironmentDim));
  const Vec2 extra = sampler.get_sample(kExtraDim);
  if (!lights_.portals.is_empty()) direct_light_.sample_portals(vertex, sampler.get_sample(kPortalDim), extra.x);
  if (depth == options_.max_depth && lights_.environment.is_black() && lights_.emissive.lights.is_empty()) return;
  const Vec2 u = sampler.get_sample(kScatterDim);
  scatter_ray(vertex,
              vertex.glossy_lobe ? vertex.glossy_lobe->sample_direction(u)
                                 : local_to_world(vertex.point.normal, map_to_hemisphere(u)),
              extra.y);
}

}  // namespace texkiln::rays
