#pragma once

#include "base/object_pool.h"
#include "hidden_point_filter.h"
#include "texel_points.h"

namespace texkiln::rays {

/// Turns texels into SampleSites whose points cover the visible part of their area. One instance per task.
class TexelSites {
 public:
  TexelSites(const LightSet& lights, const TexelPoints& batch_points)
      : tracer(lights.scene), points(batch_points), lights_(lights) {}

  /// Creates a site for each visible side of each texel, and integrates it with `ray_count` rays.
  void create_sites(const ShadingBatch& batch, PathIntegrator& integrator, std::span<const int> elements,
                    int ray_count);
  /// Gives `site` the samples of `round`, which are independent of those of other rounds.
  void seed_site(const ShadingBatch& batch, int element, int round, SampleSite& site) const;

  LightTracer tracer;
  const TexelPoints& points;
  // These three are parallel.
  std::vector<SampleSite> sites;
  std::vector<SiteEstimate> estimates;
  std::vector<std::uint32_t> texel_indices;  // In `elements`.

 private:
  const LightSet& lights_;
  HiddenPointFilter filter_{tracer, lights_.sides};
};

/// Divides batches into regions, since a small image has fewer tiles than a large machine has threads. One instance
/// per thread.
class RegionScheduler {
 public:
  explicit RegionScheduler(const LightSet& lights) : lights_(lights), points_(lights) {}

  /// Calls `visit` in parallel, with the channel indices of the texels in each region of `batch`.
  void for_each_region(ShadingBatch& batch,
                       const std::function<void(TexelSites&, std::span<const int> elements)>& visit);

 private:
  const LightSet& lights_;
  TexelPoints points_;
  ObjectPool<TexelSites> site_pool_;
};

}  // namespace texkiln::rays
