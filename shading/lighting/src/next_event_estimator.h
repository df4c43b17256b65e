#pragma once

#include "light_accumulator.h"
#include "lights.h"

namespace texkiln::rays {

/// Samples the lights from path vertices, and traces the shadow rays together. One instance per thread.
class NextEventEstimator {
 public:
  /// With `measures_visibility`, no scattered ray finds a light, and SiteEstimate::kUnshadowed is summed too.
  /// Sites sample the punctual lights up to `last_site_mode`.
  NextEventEstimator(LightTracer& tracer, const LightSet& lights, const std::vector<LightGuide>& guides,
                     const LightAccumulator& sums, bool measures_visibility, LightMode last_site_mode)
      : tracer_(tracer),
        lights_(lights),
        guides_(guides),
        sums_(sums),
        measures_visibility_(measures_visibility),
        last_site_mode_(last_site_mode) {}

  /// These queue one sample each. `u` is in the unit square. A primary vertex adds to `part`; any other to kGathered.
  void sample_punctual(const PathVertex& vertex, const PunctualLight& light, float weight, Vec2 u,
                       SiteEstimate::Part part);
  void sample_lamps(const PathVertex& vertex, LightBvh::Sampler& sampler, Vec2 u);
  void sample_emissive(const PathVertex& vertex, LightBvh::Sampler& sampler, Vec2 u);
  void sample_bright_cells(const PathVertex& vertex, const AreaLights& cells, LightBvh::Sampler& sampler, Vec2 u);
  void sample_environment_map(const PathVertex& vertex, Vec2 u);
  void sample_portals(const PathVertex& vertex, Vec2 u, float u_depth);

  /// Traces the queued samples, and adds those that are not occluded. Each kind is summed in the order of its queue.
  void resolve_samples();

 private:
  struct Sample {
    Vec3 weight;
    PathTarget target;
    SiteEstimate::Part part;
  };
  struct SampleQueue {
    RayBuffer rays;
    std::vector<Sample> samples;
  };
  /// The radiance and the weight of a sample of the environment are computed only if it is not occluded.
  struct EnvironmentSample {
    std::uint32_t guide;
    float scatter_pdf;
    bool is_portal, can_be_portal;
    Vec3 position;
  };

  void add_sample(SampleQueue& queue, const PathVertex& vertex, Vec3 direction, Vec3 weight, SiteEstimate::Part part);
  bool add_area_sample(SampleQueue& queue, const PathVertex& vertex, const AreaLights::Sample& sample, Vec3 radiance,
                       float rate, SiteEstimate::Part part);
  void add_environment_sample(const PathVertex& vertex, Vec3 direction, bool is_portal);
  float compute_scatter_pdf(const PathVertex& vertex, Vec3 direction) const;
  /// Sets `needed_` to the samples whose weight matters.
  void trace_queue(SampleQueue& queue, RayKind kind);
  void flush_queue(SampleQueue& queue);
  void weigh_textured_samples();
  void weigh_environment_samples();

  LightTracer& tracer_;
  const LightSet& lights_;
  const std::vector<LightGuide>& guides_;  // See PathVertex::guide.
  const LightAccumulator& sums_;
  const bool measures_visibility_;
  const LightMode last_site_mode_;
  SampleQueue punctual_, area_, textured_, environment_;
  std::vector<SurfaceHit> textured_points_;
  std::vector<EnvironmentSample> environment_samples_;
  std::vector<std::uint32_t> needed_;
  std::vector<Vec3> radiances_;
  std::vector<SurfaceSample> surfaces_;
};

/// Returns whether scattered rays count the emission of `geometry`. They pass through the others, at least at times.
inline bool is_found_by_scattering(const RayTracingScene::Geometry& geometry) {
  return geometry.casts_shadow && !geometry.is_translucent();
}

/// Returns the part that the environment's unbounced light belongs to.
inline SiteEstimate::Part get_environment_part(const LightSet& lights) {
  return lights.environment.is_constant() ? SiteEstimate::kGathered : SiteEstimate::kDirect;
}

}  // namespace texkiln::rays
