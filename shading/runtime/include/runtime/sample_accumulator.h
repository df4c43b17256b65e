#pragma once

#include "runtime/shading_batch.h"

namespace texkiln {

/// Averages the samples of each texel of one tile in linear space. Colours are weighted by alpha, and directions are
/// normalized first. Samples are summed in insertion order.
class SampleAccumulator {
 public:
  SampleAccumulator(MapKind kind, int channel_count, Simd simd);

  void clear_sums();
  void accumulate_samples(const Channels& values, const BlockList& block_list);
  /// Returns the means; 0 for a listed texel without samples. Valid until the next clear_sums().
  Channels resolve_samples(const BlockList& block_list);

  struct Sums;

 private:
  MapKind kind_;
  int channel_count_;
  Simd simd_;
  AlignedBuffer sums_;
};

}  // namespace texkiln
