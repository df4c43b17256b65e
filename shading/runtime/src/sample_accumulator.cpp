#include "runtime/sample_accumulator.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sample_accumulator.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

#ifndef TEXKILN_AVERAGE_SUMS
#define TEXKILN_AVERAGE_SUMS
struct texkiln::SampleAccumulator::Sums {
  using Channel = std::array<float, kTileTexels + kBlockTexels>;  // The padding avoids cache set conflicts.
  Channel sample_count;
  std::array<Channel, 4> unweighted;
  std::array<Channel, 3> alpha_weighted;
};
#endif

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

void add_samples(const Channels& values, const BlockList& block_list, MapKind kind, int channel_count,
                 SampleAccumulator::Sums& sums) {
  for (int entry = 0; entry < block_list.count; ++entry) {
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      const int source = entry * kBlockTexels + lane, target = block_list.blocks[entry] * kBlockTexels + lane;
      const auto active = bits_to_mask(FloatTag(), block_list.lanes[entry] >> lane);
      const auto accumulate = [&](SampleAccumulator::Sums::Channel& sum, Floats value)
                                  HWY_ATTR { store_masked(active, load(&sum[target]) + value, &sum[target]); };
      accumulate(sums.sample_count, splat(1));
      if (kind == MapKind::kDirection) {
        const Floats3 direction = normalize(load3(values, source));
        accumulate(sums.unweighted[0], direction.x), accumulate(sums.unweighted[1], direction.y),
            accumulate(sums.unweighted[2], direction.z);
        continue;
      }
      for (int k = 0; k < channel_count; ++k) accumulate(sums.unweighted[k], load(values[k] + source));
      if (kind != MapKind::kColor || channel_count < 4) continue;
      for (int k = 0; k < 3; ++k)
        accumulate(sums.alpha_weighted[k], load(values[k] + source) * load(values[3] + source));
    }
  }
}

/// Compacts the means in place to the front of `unweighted`; safe because an entry index never exceeds its block index.
void divide_sums(const BlockList& block_list, MapKind kind, int channel_count, SampleAccumulator::Sums& sums) {
  for (int entry = 0; entry < block_list.count; ++entry) {
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      const int source = block_list.blocks[entry] * kBlockTexels + lane, target = entry * kBlockTexels + lane;
      const Floats count = clamp_min(load(&sums.sample_count[source]), splat(1));
      for (int k = 0; k < channel_count; ++k) {
        Floats mean = load(&sums.unweighted[k][source]) / count;
        if (kind == MapKind::kColor && channel_count == 4 && k < 3) {
          // If every sample is transparent, the unweighted mean preserves the colour.
          const Floats alpha = load(&sums.unweighted[3][source]);
          mean = hn::IfThenElse(alpha > splat(0), load(&sums.alpha_weighted[k][source]) / alpha, mean);
        }
        store(mean, &sums.unweighted[k][target]);
      }
    }
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(add_samples);
HWY_EXPORT(divide_sums);

SampleAccumulator::SampleAccumulator(MapKind kind, int channel_count, Simd simd)
    : kind_(kind), channel_count_(channel_count), simd_(simd) {}

void SampleAccumulator::clear_sums() {
  sums_.reserve_bytes(sizeof(Sums));
  std::memset(sums_.data(), 0, channel_count_ == 4 ? sizeof(Sums) : (1 + channel_count_) * sizeof(Sums::Channel));
}

void SampleAccumulator::accumulate_samples(const Channels& values, const BlockList& block_list) {
  TEXKILN_KERNEL(add_samples, simd_)(values, block_list, kind_, channel_count_, *reinterpret_cast<Sums*>(sums_.data()));
}

Channels SampleAccumulator::resolve_samples(const BlockList& block_list) {
  Sums& sums = *reinterpret_cast<Sums*>(sums_.data());
  TEXKILN_KERNEL(divide_sums, simd_)(block_list, kind_, channel_count_, sums);
  return {sums.unweighted[0].data(), sums.unweighted[1].data(), sums.unweighted[2].data(), sums.unweighted[3].data()};
}

}  // namespace texkiln
#endif
