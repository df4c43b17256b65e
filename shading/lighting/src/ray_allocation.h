// Adaptive sampling. For a given total, the error is least if ray counts are proportional to standard deviations.
#pragma once

#include <span>

#include "site_estimate.h"

namespace texkiln::rays {

/// The rays of a first round, which measures the noise.
inline constexpr int kPilotRayCount = 16;

/// What a first round measured at one site.
struct SiteNoise {
  int block = 0;  // Identifies its 4x4 texels, from 0 to kTileBlocks.
  float value = 0, direct_variance = 0, gathered_variance = 0;
};

/// Sets the ray counts of a second round for the `sites` of one region, and returns the weight of the first round in
/// the result: 1 if there is to be no second. It is the same for all sites, since a weight that followed a site's own
/// samples would bias it.
float allocate_rays(std::span<const SiteNoise> noise, std::span<SampleSite> sites);

}  // namespace texkiln::rays
