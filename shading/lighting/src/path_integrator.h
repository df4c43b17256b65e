// A wavefront path tracer. Lights are found both by next-event estimation and by scattered rays, combined by multiple
// importance sampling (Veach and Guibas, 1995). With a radiance cache, paths end at its cells.
#pragma once

#include "next_event_estimator.h"
#include "radiance_cache.h"

namespace texkiln::rays {

/// A term of a site's light: `weight` times the radiance of `cell`.
struct CacheLink {
  std::uint32_t site, cell;
  Vec3 weight;
};

struct IntegratorOptions {
  int min_depth = 0, max_depth = kMaxBounces;  // The bounce counts of the light that is summed.
  /// Whether sites sample the sources, and whether they trace scattered rays. Each finds a part of the light.
  bool samples_sources = true, gathers = true;
  /// For the shadow map: only the sources are sampled, and the environment only if there is no other.
  bool measures_visibility = false;
  float occlusion_distance = 0;  // See SiteEstimate::kOcclusion.
  const RadianceCache* cache = nullptr;
  std::vector<CacheLink>* links = nullptr;  // If set, it receives the terms of cells, which are then not summed.
  /// Sites get the direct light of the modes up to this one. A cache cell is a bounce, so it gets that of kIndirect.
  LightMode last_site_mode = LightMode::kIndirect;
  LightDetail detail = LightDetail::kNone;
};

/// One instance per thread.
class PathIntegrator {
 public:
  PathIntegrator(LightTracer& tracer, const LightSet& lights, const IntegratorOptions& options);

  /// Writes the estimate of each site, which does not depend on the others. LightDetail::kHarmonics adds to
  /// `harmonics`.
  void integrate_sites(std::span<const SampleSite> sites, std::span<SiteEstimate> estimates,
                       std::span<SphericalHarmonics> harmonics = {});

 private:
  struct Path {
    Vec3 throughput;
    PathTarget target;
    std::uint32_t guide;
    float pdf;  // Of its direction; 0 if it must ignore the lights that next-event estimation samples. Infinite from a
                // camera.
  };
  /// A hit whose material is needed.
  struct PendingHit {
    std::uint32_t ray;
    bool is_cached;  // If so, only its glossy lobe continues.
  };
  /// The sample sequences of one site at one depth. They advance only for the paths that reach that depth, so the
  /// survivors stay stratified however few they are.
  struct BounceSampler {
    std::uint64_t seed = 0;
    std::uint32_t index = 0;
    float roulette_sum = 0;
    float roulette_scale = 1;  // Converts a throughput to a probability of survival.

    bool test_survival(float probability);
    /// Returns the current point of an R2 sequence for each `dimension`.
    Vec2 get_sample(int dimension) const;
  };

  void add_guide(const ReceiverBounds& bounds);
  void start_paths(const SampleSite& site, std::uint16_t index, int first);
  void start_camera_paths(const SampleSite& site, std::uint16_t index, int first);
  void sample_site_sources(const SampleSite& site, std::uint16_t index, int first);
  void scatter_ray(const PathVertex& vertex, Vec3 direction, float u_alpha);
  void add_light(const Path& path, SiteEstimate::Part part, Vec3 light);
  void add_environment(std::size_t ray, const Path& path);
  void add_cell(std::size_t ray, const Path& path, const RadianceCache::Cell& cell, float distance);
  void add_emission();
  bool is_back_hit(std::size_t ray) const;
  void query_cache();
  void process_hits(int depth);
  void create_vertices();
  void extend_path(PathVertex& vertex, const BounceSampler& sampler, int depth);

  LightTracer& tracer_;
  const RayTracingScene& scene_;
  const LightSet& lights_;
  const IntegratorOptions options_;
  std::vector<LightGuide> guides_;
  LightAccumulator sums_;  // Of the current sites.
  NextEventEstimator direct_light_;
  std::size_t first_site_ = 0;
  RayBuffer rays_;
  std::vector<Path> paths_;                              // By ray.
  std::vector<BounceSampler> samplers_;                  // By site.
  std::vector<SubdivisionForest::Query> cache_queries_;  // By ray.
  std::vector<PendingHit> pending_;
  std::vector<std::uint32_t> emitting_rays_;
  std::vector<SurfaceHit> pending_hits_, emitting_hits_;
  std::vector<SurfaceSample> surfaces_;
  std::vector<Vec3> radiances_;
  std::vector<std::pair<PathVertex, BounceSampler>> vertices_;
};

}  // namespace texkiln::rays
