// Derivatives are analytic, on the plane of each fragment's own primitive.
#include <algorithm>
#include <bit>

#include "programmable/fragment_stage.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "programmable/interpolate_fragments.cpp"
#include <hwy/foreach_target.h>

#include "programmable/depth_stencil-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

using Interpolation = ShaderInterface::Interpolation;

/// Barycentrics, their derivatives, or an offset in pixels.
struct Floats2 {
  Floats x, y;
};

HWY_INLINE Floats evaluate_delta(const AttributePlane& plane, const Floats2& weights) {
  return weights.x * splat(plane.delta_u) + weights.y * splat(plane.delta_v);
}

HWY_INLINE Floats evaluate_plane(const AttributePlane& plane, const Floats2& weights) {
  return splat(plane.base) + evaluate_delta(plane, weights);
}

HWY_INLINE Floats splat_bits(std::uint32_t bits) { return splat(std::bit_cast<float>(bits)); }

/// Barycentrics on the source primitive, with their derivatives.
struct SourcePoint {
  Floats2 weights, ddx, ddy;
};

/// `kIsPlain`: one sample, and no clip distance, late test, system input or perturbation.
template <bool kIsPlain>
class Interpolator {
 public:
  Interpolator(const RasterizedBlocks& blocks, FragmentStage& stage)
      : blocks_(blocks),
        stage_(stage),
        batch_(stage.batch),
        setup_(stage.setup),
        state_(batch_.draw->state),
        program_(batch_.draw->program),
        samples_(get_standard_samples(batch_.list->samples)),
        channels_(batch_.get_channel(0)),
        min_depth_(std::ranges::min(state_.depth_range)),
        max_depth_(std::ranges::max(state_.depth_range)),
        has_early_tests_((state_.depth_test || state_.stencil) && !program_.has_late_tests) {}

  HWY_INLINE void add_fragment(std::size_t index) {
    const Fragment fragment = blocks_.fragments[index];
    if (fragment.slot != stage_.setup_slot) {
      stage_.setup_slot = fragment.slot;
      stage_.setup.set_up_primitive(batch_, blocks_.primitives, blocks_.entries[fragment.slot].triangle);
    }
    block_ = fragment.block;
    barycentrics_ = &blocks_.barycentrics[index];
    SampleMasks passed;
    std::uint32_t lanes = 0;
    for (int sample = 0; sample < get_sample_count(); ++sample) {
      covered_[sample] = get_sample_count() == 1 ? fragment.lanes : blocks_.sample_masks[index][sample];
      if (!kIsPlain && !setup_.clip_distances.empty()) covered_[sample] = test_clip_distances(sample);
      passed[sample] = has_early_tests_ ? run_early_tests(sample) : covered_[sample];
      lanes |= passed[sample];
    }
    if (kIsPlain || !program_.is_per_sample) return add_invocations(lanes, passed, -1);
    for (int sample = 0; sample < get_sample_count(); ++sample) {
      SampleMasks single{};
      single[sample] = passed[sample];
      add_invocations(passed[sample], single, sample);
    }
  }

 private:
  HWY_INLINE int get_sample_count() const { return kIsPlain ? 1 : static_cast<int>(samples_.size()); }

  /// Returns the offset of `sample` from the pixel centre, or 0 if `sample` is negative.
  HWY_INLINE Floats2 get_sample_offset(int sample) const {
    const SampleOffset offset = kIsPlain || sample < 0 ? SampleOffset() : samples_[sample];
    return {splat(static_cast<float>(offset.x) / kSubpixels), splat(static_cast<float>(offset.y) / kSubpixels)};
  }

  HWY_INLINE Floats2 add_shift(const Floats2& offset) const {
    return {offset.x + splat(setup_.shift.x), offset.y + splat(setup_.shift.y)};
  }

  HWY_INLINE Floats2 get_screen_weights(int lane, const Floats2& offset) const {
    const Floats u = load(&barycentrics_->second[lane]), v = load(&barycentrics_->third[lane]);
    if constexpr (kIsPlain) return {u, v};
    const auto get_step = [&](Vec2 gradient)
                              HWY_ATTR { return offset.x * splat(gradient.x) + offset.y * splat(gradient.y); };
    return {u + get_step(setup_.u_gradient), v + get_step(setup_.v_gradient)};
  }

  HWY_INLINE FragmentDepth compute_depth(int lane, int sample) const {
    const Floats depth = clamp(evaluate_plane(setup_.depth, get_screen_weights(lane, get_sample_offset(sample))),
                               min_depth_, max_depth_);
    if constexpr (kIsPlain) return {depth, depth};
    return {depth + splat(setup_.depth_error), depth - splat(setup_.depth_error)};
  }

  std::uint32_t test_clip_distances(int sample) const {
    std::uint32_t lanes = covered_[sample];
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      const Floats2 weights = get_screen_weights(lane, add_shift(get_sample_offset(sample)));
      for (const AttributePlane& distance : setup_.clip_distances)
        lanes &= ~(mask_to_bits(FloatTag(), evaluate_plane(distance, weights) < splat(0)) << lane);
    }
    return lanes;
  }

  HWY_INLINE std::uint32_t run_early_tests(int sample) const {
    std::uint32_t passed = 0;
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      const Mask mask = test_depth_stencil(state_, setup_.primitive.is_back_facing, compute_depth(lane, sample),
                                           get_lane_mask(covered_[sample], lane), *batch_.framebuffer, sample,
                                           block_ * kBlockTexels + lane);
      passed |= mask_to_bits(FloatTag(), mask) << lane;
    }
    return passed;
  }

  HWY_INLINE int open_entry(std::uint32_t lanes) {
    // The earliest entry that follows every overlapping one, so that each layer of overdraw fills its own entry.
    int open = -1;
    for (int k = batch_.open_entries[block_] - 1;
         k >= 0 && (batch_.replaces_overlaps || (batch_.lanes[k] & lanes) == 0); k = batch_.previous_entries[k] - 1)
      open = k;
    if (open >= 0) return open;
    if (batch_.count == FragmentBatch::kCapacity) stage_.flush_batch();
    const int entry = batch_.count++;
    batch_.previous_entries[entry] = batch_.open_entries[block_];
    batch_.open_entries[block_] = static_cast<std::int16_t>(entry + 1);
    batch_.blocks[entry] = block_;
    batch_.lanes[entry] = 0;
    batch_.back_facing_lanes[entry] = 0;
    batch_.coverage[entry] = {};
    return entry;
  }

  /// Adds one shader invocation for each of `lanes`, at `shaded_sample`, or at the pixel centre if that is negative.
  HWY_INLINE void add_invocations(std::uint32_t lanes, const SampleMasks& coverage, int shaded_sample) {
    if (lanes == 0) return;
    const int entry = open_entry(lanes);
    batch_.lanes[entry] |= lanes;
    if (!kIsPlain && setup_.primitive.is_back_facing) batch_.back_facing_lanes[entry] |= lanes;
    for (int sample = 0; sample < get_sample_count(); ++sample) batch_.coverage[entry][sample] |= coverage[sample];
    // A test for empty vectors would be mispredicted too often to pay.
    BlockDestination destinations;
    for (int v = 0; v < kBlockVectors; ++v)
      destinations[v] = {channels_ + entry * kBlockTexels + v * kLanes, get_lane_mask(lanes, v * kLanes)};
    for (const LinkedProgram::VaryingGroup& group : program_.groups) write_varyings(group, shaded_sample, destinations);
    for (int lane = 0; !kIsPlain && lane < kBlockTexels; lane += kLanes) {
      const Destination& destination = destinations[lane / kLanes];
      if (program_.has_system_inputs) write_system_inputs(lane, shaded_sample, destination);
      for (int sample = 0; program_.has_late_tests && sample < get_sample_count(); ++sample) {
        const FragmentDepth depth = compute_depth(lane, sample);
        destination.write_channel(batch_.get_depth_channel(sample), depth.tested);
        destination.write_channel(batch_.get_depth_channel(sample) + 1, depth.stored);
      }
    }
  }

  struct Destination {
    float* first_channel;
    Mask mask;

    HWY_INLINE void write_channel(std::size_t channel, Floats value) const {
      store_masked(mask, value, first_channel + channel * FragmentBatch::kChannelStride);
    }
  };

  using BlockDestination = Destination[kBlockVectors];

  /// The centre of a fully covered pixel, and otherwise its first covered sample.
  Floats2 compute_centroid(int lane) const {
    Floats2 offset = get_sample_offset(-1);
    std::uint32_t full_lanes = kAllLanes;
    for (int sample = 0; sample < get_sample_count(); ++sample) full_lanes &= covered_[sample];
    for (int sample = get_sample_count(); sample-- > 0;) {
      const Mask mask = get_lane_mask(covered_[sample] & ~full_lanes, lane);
      const Floats2 position = get_sample_offset(sample);
      offset = {hn::IfThenElse(mask, position.x, offset.x), hn::IfThenElse(mask, position.y, offset.y)};
    }
    return offset;
  }

  HWY_INLINE SourcePoint compute_source_point(const Floats2& screen, bool has_perspective, bool has_derivatives) const {
    Floats2 scale = {splat(setup_.source_w.x), splat(setup_.source_w.y)};
    if (has_perspective) scale.x = scale.y = splat(1) / evaluate_plane(setup_.inverse_w, screen);
    SourcePoint point = {{evaluate_plane(setup_.u, screen) * scale.x, evaluate_plane(setup_.v, screen) * scale.y}};
    if (!has_derivatives) return point;
    const auto& [du, dv, perspective_dw] = setup_.source_gradients;
    const Vec2 dw = has_perspective ? perspective_dw : Vec2();
    const auto differentiate = [&](float u, float v, float inverse_w) HWY_ATTR {
      return Floats2{(splat(u) - point.weights.x * splat(inverse_w)) * scale.x,
                     (splat(v) - point.weights.y * splat(inverse_w)) * scale.y};
    };
    point.ddx = differentiate(du.x, dv.x, dw.x);
    point.ddy = differentiate(du.y, dv.y, dw.y);
    return point;
  }

  HWY_INLINE void write_varyings(const LinkedProgram::VaryingGroup& group, int shaded_sample,
                                 const BlockDestination& destinations) const {
    const LinkedProgram::Varying* const varyings = program_.varyings.data();
    const AttributePlane* const planes = setup_.varyings.data();
    const std::size_t end = group.end;
    if (group.interpolation == Interpolation::kFlat) {
      for (std::size_t k = group.first; k < end; ++k) {
        for (const Destination& destination : destinations)
          destination.write_channel(varyings[k].channel, splat(planes[k].base));
      }
      return;
    }
    SourcePoint points[kBlockVectors];
    HWY_UNROLL(2)
    for (int v = 0; v < kBlockVectors; ++v) {
      const Floats2 offset = !kIsPlain && group.is_centroid && shaded_sample < 0 ? compute_centroid(v * kLanes)
                                                                                 : get_sample_offset(shaded_sample);
      points[v] = compute_source_point(get_screen_weights(v * kLanes, add_shift(offset)),
                                       group.interpolation == Interpolation::kSmooth, group.has_derivatives);
    }
    for (std::size_t k = group.first; k < end; ++k) {
      const AttributePlane plane = planes[k];
      const LinkedProgram::Varying varying = varyings[k];
      HWY_UNROLL(2)
      for (int v = 0; v < kBlockVectors; ++v)
        destinations[v].write_channel(varying.channel, evaluate_plane(plane, points[v].weights));
      if (!varying.has_derivatives) continue;
      HWY_UNROLL(2)
      for (int v = 0; v < kBlockVectors; ++v) {
        destinations[v].write_channel(varying.channel + 1, evaluate_delta(plane, points[v].ddx));
        destinations[v].write_channel(varying.channel + 2, evaluate_delta(plane, points[v].ddy));
      }
    }
  }

  HWY_NOINLINE void write_system_inputs(int lane, int shaded_sample, const Destination& destination) const {
    const auto write_channels = [&](std::size_t first, const auto&... values)
                                    HWY_ATTR { (destination.write_channel(first++, values), ...); };
    const Floats2 offset = get_sample_offset(shaded_sample), weights = get_screen_weights(lane, add_shift(offset));
    const Floats2 position = {offset.x + splat(0.5F), offset.y + splat(0.5F)};
    const Texel corner = Tile{0, blocks_.tile_origin}.texel(block_, 0);
    const Ints index = hn::Iota(IntTag(), lane);
    const Floats x = to_floats((index & splat_int(kBlockSide - 1)) + splat_int(corner.x)) + position.x;
    const Floats y = to_floats(hn::ShiftRight<2>(index) + splat_int(corner.y)) + position.y;
    const bool flips_y = batch_.list->conventions.is_bottom_up &&
                         batch_.draw->command.program->fragment.get_interface().has_upper_left_origin;
    const Vec2 dz = setup_.get_gradient(setup_.depth), dw = setup_.get_gradient(setup_.inverse_w);
    write_channels(LinkedProgram::kFragCoord, x, flips_y ? splat(batch_.list->size.height) - y : y,
                   clamp(evaluate_plane(setup_.depth, weights), min_depth_, max_depth_),
                   evaluate_plane(setup_.inverse_w, weights));
    write_channels(LinkedProgram::kFragCoordDdx, splat(1), splat(0), splat(dz.x), splat(dw.x));
    write_channels(LinkedProgram::kFragCoordDdy, splat(0), splat(flips_y ? -1 : 1), splat(dz.y), splat(dw.y));

    Ints sample_mask = splat_int(0);
    for (int sample = 0; sample < get_sample_count(); ++sample) {
      if (shaded_sample >= 0 && sample != shaded_sample) continue;
      sample_mask |= hn::IfThenElseZero(bits_to_mask(IntTag(), covered_[sample] >> lane), splat_int(1 << sample));
    }
    write_channels(LinkedProgram::kPrimitiveId, splat_bits(setup_.primitive.id),
                   splat_bits(setup_.primitive.is_back_facing ? 1 : 0), splat_bits(std::max(shaded_sample, 0)),
                   hn::BitCast(FloatTag(), sample_mask), position.x, position.y);
    if (setup_.primitive.shape != RasterPrimitive::kPoint) {
      return write_channels(LinkedProgram::kPointCoord, splat(0), splat(0), splat(0), splat(0), splat(0), splat(0));
    }
    const SourcePoint point = compute_source_point(weights, true, true);
    write_channels(LinkedProgram::kPointCoord, point.weights.x, point.ddx.x, point.ddy.x, point.weights.y, point.ddx.y,
                   point.ddy.y);
  }

  const RasterizedBlocks& blocks_;
  FragmentStage& stage_;
  FragmentBatch& batch_;
  const PrimitiveSetup& setup_;
  const RenderState& state_;
  const LinkedProgram& program_;
  std::span<const SampleOffset> samples_;
  float* channels_;
  float min_depth_, max_depth_;
  bool has_early_tests_;

  // Of the current fragment.
  std::uint8_t block_ = 0;
  const BlockBarycentrics* barycentrics_ = nullptr;
  SampleMasks covered_{};
};

template <bool kIsPlain>
void interpolate_each_block(const RasterizedBlocks& blocks, FragmentStage& stage) {
  Interpolator<kIsPlain> interpolator(blocks, stage);
  for (std::size_t index = 0; index < blocks.fragments.size(); ++index) interpolator.add_fragment(index);
}

}  // namespace

void interpolate_blocks(const RasterizedBlocks& blocks, FragmentStage& stage) {
  const FragmentBatch& batch = stage.batch;
  const LinkedProgram& program = batch.draw->program;
  const bool is_plain = batch.list->samples == 1 && program.clip_fields.empty() && !program.has_late_tests &&
                        !program.has_system_inputs && batch.perturbation->snap_error == 0;
  is_plain ? interpolate_each_block<true>(blocks, stage) : interpolate_each_block<false>(blocks, stage);
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(interpolate_blocks);

void interpolate_fragments(const RasterizedBlocks& blocks, FragmentStage& stage, Simd simd) {
  TEXKILN_KERNEL(interpolate_blocks, simd)(blocks, stage);
}

}  // namespace texkiln
#endif
