// The per-fragment operations of the OpenGL 4.6 specification, section 17.3. Blending is in float for every format.
#include "programmable/output_merger.h"

#include <algorithm>
#include <bit>

#include "texkiln/exact_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "programmable/output_merger.cpp"
#include <hwy/foreach_target.h>

#include "programmable/depth_stencil-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

enum class Rounding : std::uint8_t { kNormalized, kSrgb, kHalf, kNone };

/// Rounds linear values to those that a target stores, after adding an error in units of the last place.
template <Rounding kRounding>
class Quantizer {
 public:
  Quantizer(const TargetFormat& format, float error)
      : max_value_(format.texel.depth == Depth::kUint8 ? 255 : 65535),
        error_(error),
        srgb_table_(get_srgb_table().data()) {}

  static constexpr bool kIsClamped = kRounding == Rounding::kNormalized || kRounding == Rounding::kSrgb;

  HWY_INLINE Floats round_channel(Floats value, int channel) const {
    if constexpr (kRounding == Rounding::kNone) return value;
    if constexpr (kRounding == Rounding::kHalf) {
      // A sum with 2^13 times the value's leading bit keeps the 11 bits of a half.
      const Floats magnitude = clamp_max(hn::Abs(value) * splat(1 + error_ * 0x1p-10F), splat(65504));
      const Ints exponent = hn::Max(hn::BitCast(IntTag(), magnitude) & splat_int(0x7F800000), splat_int(113 << 23));
      const Floats rounder = hn::BitCast(FloatTag(), exponent + splat_int(13 << 23));
      return hn::IfThenZeroElse(hn::IsNaN(value), hn::CopySign(magnitude + rounder - rounder, value));
    }
    const bool is_srgb = kRounding == Rounding::kSrgb && channel < 3;
    if (is_srgb) value = linear_to_srgb(clamp(value, 0, 1));
    const Ints steps = to_ints(clamp(value * splat(max_value_) + splat(0.5F + error_), 0, max_value_));
    return is_srgb ? hn::GatherIndex(FloatTag(), srgb_table_, steps) : to_floats(steps) * splat(step_);
  }

 private:
  float max_value_, step_ = 1 / max_value_, error_;
  const float* srgb_table_;
};

template <typename Visit>
HWY_INLINE auto dispatch_rounding(const TargetFormat& format, float error, const Visit& visit) {
  if (format.srgb) return visit(Quantizer<Rounding::kSrgb>(format, error));
  if (is_integer(format.texel.depth)) return visit(Quantizer<Rounding::kNormalized>(format, error));
  if (format.texel.depth == Depth::kHalf) return visit(Quantizer<Rounding::kHalf>(format, error));
  return visit(Quantizer<Rounding::kNone>(format, error));
}

/// Each factor is bias + sign * operand, so that the loop over pixels selects it without a branch.
class Blender {
 public:
  enum Operand : std::uint8_t { kSource = 0, kDestination = 4, kZero = 8, kSaturatedAlpha, kOperandCount };

  Blender(const BlendState& state, bool is_clamped) {
    std::array constant = {state.constant.x, state.constant.y, state.constant.z, state.constant.w};
    for (float& value : constant) value = is_clamped ? std::clamp(value, 0.0F, 1.0F) : value;
    for (int k = 0; k < 4; ++k) {
      const BlendState::Equation& equation = k < 3 ? state.color : state.alpha;
      ops_[k] = equation.op;
      source_[k] = make_factor(equation.source, k, constant, equation.op == BlendOp::kReverseSubtract);
      destination_[k] = make_factor(equation.destination, k, constant, equation.op == BlendOp::kSubtract);
      needs_saturated_alpha |= source_[k].operand == kSaturatedAlpha || destination_[k].operand == kSaturatedAlpha;
    }
  }

  HWY_INLINE Floats blend_channel(const Floats* operands, int k) const {
    const Floats source = operands[kSource + k], destination = operands[kDestination + k];
    if (HWY_UNLIKELY(ops_[k] >= BlendOp::kMin))
      return ops_[k] == BlendOp::kMin ? clamp_max(source, destination) : clamp_min(source, destination);
    const auto evaluate = [&](const Factor& factor)
                              HWY_ATTR { return splat(factor.bias) + splat(factor.sign) * operands[factor.operand]; };
    return source * evaluate(source_[k]) + destination * evaluate(destination_[k]);
  }

  bool needs_saturated_alpha = false;

 private:
  struct Factor {
    float bias = 0, sign = 1;
    int operand = kZero;
  };

  static Factor make_factor(BlendFactor kind, int channel, const std::array<float, 4>& constant, bool is_negated) {
    const std::array<Factor, 8> factors = {{{},
                                            {0, 1, kSource + channel},
                                            {0, 1, kDestination + channel},
                                            {0, 1, kSource + 3},
                                            {0, 1, kDestination + 3},
                                            {constant[channel]},
                                            {constant[3]},
                                            channel < 3 ? Factor{0, 1, kSaturatedAlpha} : Factor{1}}};
    Factor factor = factors[static_cast<int>(kind) / 2];
    if (static_cast<int>(kind) % 2 == 1) factor = {1 - factor.bias, -1, factor.operand};
    return is_negated ? Factor{-factor.bias, -factor.sign, factor.operand} : factor;
  }

  std::array<BlendOp, 4> ops_{};
  std::array<Factor, 4> source_, destination_;
};

template <bool kBlends, typename TargetQuantizer>
void write_target(FragmentBatch& batch, std::size_t target, const TargetQuantizer quantizer) {
  const RenderState& state = batch.draw->state;
  const Blender blender(state.blend.value_or(BlendState()), TargetQuantizer::kIsClamped);
  // A channel that the shader does not write is left alone, and blends as 1.
  std::array<const float*, 4> sources{};
  int channel_mask = state.color_mask & (batch.list->targets[target].texel.channels == 1 ? 1 : 15);
  for (int k = 0; k < 4; ++k) {
    const int source = batch.draw->program.target_sources[target][k];
    if (source >= 0) sources[k] = batch.get_channel(batch.get_output_channel(source));
    if (source < 0) channel_mask &= ~(1 << k);
  }
  if (channel_mask == 0) return;
  Floats operands[Blender::kOperandCount];
  operands[Blender::kZero] = splat(0);
  for (int sample = 0; sample < batch.list->samples; ++sample) {
    float* const planes = batch.framebuffer->get_color(target, sample);
    for (int entry = 0; entry < batch.count; ++entry) {
      const std::uint32_t lanes = batch.coverage[entry][sample];
      for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
        if (!has_lanes_in_vector(lanes, lane)) continue;
        float* const pixels = planes + batch.blocks[entry] * kBlockTexels + lane;
        HWY_UNROLL(4)
        for (int k = 0; k < 4; ++k) {
          const Floats source = sources[k] != nullptr ? load(sources[k] + entry * kBlockTexels + lane) : splat(1);
          operands[Blender::kSource + k] = kBlends && TargetQuantizer::kIsClamped ? clamp(source, 0, 1) : source;
          if constexpr (kBlends) operands[Blender::kDestination + k] = load(pixels + k * TileFramebuffer::kPlaneStride);
        }
        if (kBlends && blender.needs_saturated_alpha) {
          operands[Blender::kSaturatedAlpha] =
              clamp_max(operands[Blender::kSource + 3], splat(1) - operands[Blender::kDestination + 3]);
        }
        const Mask mask = get_lane_mask(lanes, lane);
        HWY_UNROLL(4)
        for (int k = 0; k < 4; ++k) {
          if ((channel_mask >> k & 1) == 0) continue;
          Floats color = kBlends ? blender.blend_channel(operands, k) : operands[Blender::kSource + k];
          // NaN payloads differ between CPUs.
          if (kBlends && !TargetQuantizer::kIsClamped)
            color = hn::IfThenElse(hn::IsNaN(color), splat(std::bit_cast<float>(0x7FC00000)), color);
          store_masked(mask, quantizer.round_channel(color, k), pixels + k * TileFramebuffer::kPlaneStride);
        }
      }
    }
  }
}

FragmentDepth load_late_depth(const FragmentBatch& batch, int sample, int index) {
  const int output = batch.draw->program.depth_output;
  if (output < 0) {
    const float* const tested = batch.get_channel(batch.get_depth_channel(sample)) + index;
    return {load(tested), load(tested + FragmentBatch::kChannelStride)};
  }
  const Floats depth = clamp(load(batch.get_channel(batch.get_output_channel(4 * output)) + index), 0, 1);
  const Floats error = splat(batch.perturbation->depth_sign * 0x1p-20F);
  return {depth + error, depth - error};
}

/// Removes the samples that the shader discards or that fail a late test from the coverage of `entry`.
void apply_late_tests(FragmentBatch& batch, int entry, int sample) {
  const LinkedProgram& program = batch.draw->program;
  std::uint32_t lanes = batch.coverage[entry][sample] & batch.surviving_lanes[entry];
  if (program.sample_mask_output >= 0) {
    const float* const masks = batch.get_channel(batch.get_output_channel(4 * program.sample_mask_output));
    for (int lane = 0; lane < kBlockTexels; ++lane)
      lanes &= ~((~std::bit_cast<std::uint32_t>(masks[entry * kBlockTexels + lane]) >> sample & 1) << lane);
  }
  std::uint32_t passed = program.has_late_tests ? 0 : lanes;
  for (const bool is_back : {false, true}) {
    const std::uint32_t facing = lanes & (is_back ? batch.back_facing_lanes[entry] : ~batch.back_facing_lanes[entry]);
    for (int lane = 0; program.has_late_tests && lane < kBlockTexels; lane += kLanes) {
      if (!has_lanes_in_vector(facing, lane)) continue;
      const Mask mask = test_depth_stencil(
          batch.draw->state, is_back, load_late_depth(batch, sample, entry * kBlockTexels + lane),
          get_lane_mask(facing, lane), *batch.framebuffer, sample, batch.blocks[entry] * kBlockTexels + lane);
      passed |= mask_to_bits(FloatTag(), mask) << lane;
    }
  }
  batch.coverage[entry][sample] = passed;
}

}  // namespace

void merge_batch(FragmentBatch& batch) {
  const PreparedDraw& draw = *batch.draw;
  if (draw.program.has_late_tests || draw.program.sample_mask_output >= 0 ||
      draw.command.program->fragment.get_interface().uses_discard) {
    for (int entry = 0; entry < batch.count; ++entry) {
      for (int sample = 0; sample < batch.list->samples; ++sample) apply_late_tests(batch, entry, sample);
    }
  }
  for (std::size_t target = 0; target < batch.list->targets.size(); ++target) {
    const TargetFormat& format = batch.list->targets[target];
    const bool blends = draw.state.blend && !format.is_integer();
    dispatch_rounding(format, blends ? batch.perturbation->blend_error : 0, [&](const auto& quantizer) HWY_ATTR {
      blends ? write_target<true>(batch, target, quantizer) : write_target<false>(batch, target, quantizer);
    });
  }
}

float round_value(float value, const TargetFormat& format, int channel) {
  return dispatch_rounding(format, 0, [&](const auto& quantizer) HWY_ATTR {
    return hn::GetLane(quantizer.round_channel(splat(value), channel));
  });
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(merge_batch);
HWY_EXPORT(round_value);

std::span<const float> get_srgb_table() {
  static const std::array<float, 256> table = [] {
    std::array<float, 256> values{};
    for (int k = 0; k < 256; ++k) values[k] = static_cast<float>(exact::srgb_to_linear(k / 255.0));
    return values;
  }();
  return table;
}

void merge_fragments(FragmentBatch& batch, Simd simd) { TEXKILN_KERNEL(merge_batch, simd)(batch); }

float round_to_format(float value, const TargetFormat& format, int channel, Simd simd) {
  return TEXKILN_KERNEL(round_value, simd)(value, format, channel);
}

}  // namespace texkiln
#endif
