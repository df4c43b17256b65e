#include "ray_allocation.h"

namespace texkiln::rays {
namespace {

/// Rays for each unit of the first round's relative standard deviation.
constexpr float kRaysPerDeviation = 460;
/// The limits for a region as a whole, and for its noisiest texels.
constexpr int kMaxRegionRays = 256, kMaxSiteRays = 1024;

/// Rounds to a power of two, so that most neighbours have equal counts and their lattices interleave.
int round_ray_count(float count, int maximum) {
  return std::max<int>(NoisySum::kSubsetCount * 2,
                       std::bit_floor(static_cast<unsigned>(std::min<float>(maximum, 1.4F * count))));
}

}  // namespace

float allocate_rays(std::span<const SiteNoise> noise, std::span<SampleSite> sites) {
  struct BlockSums {
    float count = 0, value = 0, direct_variance = 0, gathered_variance = 0;
  };
  std::array<BlockSums, kTileBlocks> blocks{};
  for (const SiteNoise& site : noise) {
    BlockSums& sums = blocks[site.block];
    sums = {sums.count + 1, sums.value + site.value, sums.direct_variance + site.direct_variance,
            sums.gathered_variance + site.gathered_variance};
  }
  const auto get_count = [](const BlockSums& sums, float variance) {
    const float count = kRaysPerDeviation * std::sqrt(variance) * sums.count / sums.value;
    return count > 0 ? std::min<float>(count, kMaxSiteRays) : 0;
  };
  float direct_count = 0, gathered_count = 0;
  for (const BlockSums& sums : blocks) {
    direct_count += get_count(sums, sums.direct_variance / sums.count) * sums.count / static_cast<float>(noise.size());
    gathered_count +=
        get_count(sums, sums.gathered_variance / sums.count) * sums.count / static_cast<float>(noise.size());
  }
  const float region_count = std::min<float>(kMaxRegionRays, std::max(direct_count, gathered_count));
  if (!(region_count > kPilotRayCount / 4.0F)) return 1;
  for (std::size_t k = 0; k < sites.size(); ++k) {
    const BlockSums& sums = blocks[noise[k].block];
    // A block's few rays may have missed what the region's have found.
    const auto choose_count = [&](float region, float block_variance, float own_variance) {
      const int shared =
          round_ray_count(std::max(region / 2, get_count(sums, block_variance / sums.count)), kMaxRegionRays);
      const int own = round_ray_count(get_count(sums, own_variance), kMaxSiteRays);
      return own > 2 * shared ? own : shared;
    };
    sites[k].source_count = choose_count(direct_count, sums.direct_variance, noise[k].direct_variance);
    sites[k].scatter_count = choose_count(gathered_count, sums.gathered_variance, noise[k].gathered_variance);
  }
  return kPilotRayCount / (kPilotRayCount + std::max(region_count, 2.0F * NoisySum::kSubsetCount));
}

}  // namespace texkiln::rays
