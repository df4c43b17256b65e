#include "binding/error_injection.h"

#include <bit>
#include <cmath>
#include <limits>

#include "runtime/channel_math.h"
#include "texture/sample_block.h"

namespace texkiln {
namespace {

/// Thread-local, because the sampler hook is a function pointer without a context argument.
struct SamplerHookState {
  const ErrorInjection* injection = nullptr;
  SampleBlockFunction sample_block = nullptr;
  unsigned sample_count = 0;
};
thread_local SamplerHookState hook_state;

SamplerState get_sampler_state(const SampledTexture& source) {
  return source.view != nullptr ? source.view->state : to_sampler_state(source.sampler);
}

/// A filter that computes in the texture's format loses one quantization step per lerp. Mip levels are quantized too,
/// and sRGB decoding is accurate to half a step.
float compute_max_filter_error(const SampledTexture& source, SampleMode mode, bool may_minify) {
  const Texture::Format format = source.texture->get_format();
  const SamplerState sampler = get_sampler_state(source);
  if (format == Texture::Format::kFloat) return 0;
  const bool is_fetch = mode.kind == SampleMode::kFetch;
  const bool is_linear = !is_fetch && (sampler.magnify == Filter::kLinear || sampler.minify == Filter::kLinear);
  const bool reads_mips = may_minify && (is_fetch || sampler.mip != MipFilter::kNone);
  const float ulp_count = (is_linear ? 2 : format == Texture::Format::kSqrt16 ? 0.5F : 0) + (reads_mips ? 2 : 0);
  return ulp_count / (format == Texture::Format::kUint16 ? 65535.0F : 255.0F);
}

bool may_minify(SampleMode mode, float level) {
  if (mode.kind == SampleMode::kFetch) return std::bit_cast<std::int32_t>(level) > 0;
  return mode.kind != SampleMode::kExplicitLod || level > 0;
}

TextureTarget get_target(const SampledTexture& source) {
  return source.view != nullptr ? source.view->target : TextureTarget::k2d;
}

/// Returns the range of coordinates that the texture spans. A cube face spans twice the direction's major component.
float get_coordinate_span(TextureTarget target, const SampleBlock& block, int lane) {
  return is_cube(target) ? 2 * std::max({std::abs(block.u[lane]), std::abs(block.v[lane]), std::abs(block.w[lane])})
                         : 1;
}

/// See ErrorInjection::marks_nonlinear_reads.
void mark_nonlinear_reads(const SampledTexture& source, SampleMode mode, std::uint32_t lanes, SampleBlock& block) {
  // The bounds on the LOD cover a smaller second difference, relative to the first one or in texels.
  constexpr float kMaxRelativeDifference = 1.0F / 3, kMaxTexelDifference = 0.5F;
  const SamplerState sampler = get_sampler_state(source);
  const bool has_mips = sampler.mip != MipFilter::kNone && source.texture->get_level_count() > 1;
  if (!has_mips && sampler.minify == sampler.magnify) return;
  const TextureTarget target = get_target(source);
  const Size size = target == TextureTarget::kRectangle ? Size{1, 1} : source.texture->get_size();
  const int depth = target == TextureTarget::k3d ? static_cast<int>(source.view->layers.size()) : size.width;
  for_each_bit(lanes, [&](int lane) {
    const float scale = (mode.kind == SampleMode::kBiasedLod ? std::exp2(block.level[lane]) : 1) /
                        get_coordinate_span(target, block, lane);
    const auto measure_length = [&](float x_weight, float y_weight) {
      const auto combine = [&](const SampleBlock::Lanes& ddx, const SampleBlock::Lanes& ddy, int texel_count) {
        return (x_weight * ddx[lane] + y_weight * ddy[lane]) * scale * static_cast<float>(texel_count);
      };
      return std::hypot(combine(block.ddx[0], block.ddy[0], size.width),
                        combine(block.ddx[1], block.ddy[1], size.height),
                        mode.is_extended ? combine(block.ddx_w, block.ddy_w, depth) : 0);
    };
    const float max_difference =
        std::max(kMaxRelativeDifference * std::max(measure_length(1, 0), measure_length(0, 1)), kMaxTexelDifference);
    if (std::min(measure_length(1, 1), measure_length(1, -1)) <= max_difference) return;
    for (SampleBlock::Lanes& channel : block.rgba) channel[lane] = channel[lane] > 0.5F ? 0 : 1;
  });
}

void perturb_coordinates(const SampledTexture& source, SampleMode mode, SampleBlock& block) {
  const Texture& texture = *source.texture;
  const ErrorInjection& injection = *hook_state.injection;
  const float u_offset = injection.uv_offset.x / static_cast<float>(texture.get_size().width);
  const float v_offset = injection.uv_offset.y / static_cast<float>(texture.get_size().height);
  const TextureTarget target = get_target(source);
  for (int lane = 0; lane < kBlockTexels; ++lane) {
    // A rectangle's coordinates are in texels.
    const float scale = get_coordinate_span(target, block, lane);
    block.u[lane] += target == TextureTarget::kRectangle ? injection.uv_offset.x : u_offset * scale;
    block.v[lane] += target == TextureTarget::kRectangle ? injection.uv_offset.y : v_offset * scale;
    if (is_cube(target)) block.w[lane] += (u_offset - v_offset) * scale;
    if (target == TextureTarget::k3d)
      block.w[lane] += (injection.uv_offset.x - injection.uv_offset.y) / source.view->layers.size();
  }
  if (mode.kind == SampleMode::kExplicitLod) {
    for (float& level : block.level) level += level == std::floor(level) ? 0 : injection.explicit_lod_bias;
  } else if (injection.lod_bias != 0) {
    const float scale = std::exp2(injection.lod_bias);
    for (SampleBlock::Lanes* derivatives : {&block.ddx[0], &block.ddx[1], &block.ddy[0], &block.ddy[1]}) {
      for (float& derivative : *derivatives) derivative *= scale;
    }
    for (int lane = 0; mode.is_extended && lane < kBlockTexels; ++lane) {
      block.ddx_w[lane] *= scale;
      block.ddy_w[lane] *= scale;
    }
  }
}

/// Returns the mip level that a lane reads. For a cube map, it is an estimate.
float compute_level(const Texture& texture, SampleMode mode, const SampleBlock& block, int lane) {
  const auto get_length = [&](const std::array<SampleBlock::Lanes, 2>& derivative) {
    return std::hypot(derivative[0][lane] * static_cast<float>(texture.get_size().width),
                      derivative[1][lane] * static_cast<float>(texture.get_size().height));
  };
  float lod = mode.kind == SampleMode::kExplicitLod || mode.kind == SampleMode::kBiasedLod ? block.level[lane] : 0;
  if (mode.kind == SampleMode::kFetch) lod = static_cast<float>(std::bit_cast<std::int32_t>(block.level[lane]));
  if (mode.kind == SampleMode::kImplicitLod || mode.kind == SampleMode::kBiasedLod)
    lod += std::log2(std::max(get_length(block.ddx), get_length(block.ddy)));
  return lod > 0 ? std::min(lod, static_cast<float>(texture.get_level_count() - 1)) : 0;
}

/// Returns the footprint of a lane in the plane of u and v, or in that of its cube face.
TextureFootprint make_footprint(const SampledTexture& source, SampleMode mode, const SampleBlock& block, int lane) {
  using Triple = std::array<float, 3>;
  const float scale = mode.kind == SampleMode::kBiasedLod ? std::exp2(block.level[lane]) : 1;
  const Triple position = {block.u[lane], block.v[lane], block.w[lane]},
               ddx = {block.ddx[0][lane], block.ddx[1][lane], block.ddx_w[lane]},
               ddy = {block.ddy[0][lane], block.ddy[1][lane], block.ddy_w[lane]};
  const bool has_faces = is_cube(get_target(source));
  const auto major =
      has_faces ? std::ranges::max_element(position, {}, [](float x) { return std::abs(x); }) - position.begin() : 2;
  const auto s = (major + 1) % 3, t = (major + 2) % 3;
  const float face_scale = 0.5F / position[major];
  const auto project_step = [&](const Triple& step) {
    if (!has_faces) return Vec2{step[s] * scale, step[t] * scale};
    const auto project = [&](auto k) {
      return (step[k] - position[k] / position[major] * step[major]) * face_scale * scale;
    };
    return Vec2{project(s), project(t)};
  };
  const auto to_uv = [&](auto k) { return has_faces ? position[k] * face_scale + 0.5F : position[k]; };
  TextureFootprint footprint = {{to_uv(s), to_uv(t)}, project_step(ddx), project_step(ddy)};
  if (!mode.is_extended) return footprint;
  footprint.complete_tap = [=, &block](SampleBlock& taps, int tap) {
    Triple coordinates = position;
    coordinates[s] = has_faces ? (taps.u[tap] - 0.5F) / face_scale : taps.u[tap];
    coordinates[t] = has_faces ? (taps.v[tap] - 0.5F) / face_scale : taps.v[tap];
    taps.u[tap] = coordinates[0];
    taps.v[tap] = coordinates[1];
    taps.w[tap] = coordinates[2];
    taps.layer[tap] = block.layer[lane];
    taps.reference[tap] = block.reference[lane];
    for (int k = 0; k < 3; ++k) taps.offset[k][tap] = block.offset[k][lane];
  };
  return footprint;
}

void filter_anisotropically(const SampledTexture& source, SampleMode mode, std::uint32_t lanes, SampleBlock& block) {
  for_each_bit(lanes, [&](int lane) {
    const std::array rgba = sample_anisotropically(source, mode, make_footprint(source, mode, block, lane),
                                                   hook_state.injection->anisotropy, hook_state.sample_block);
    for (int k = 0; k < 4; ++k) block.rgba[k][lane] = rgba[k];
  });
}

void sample_with_errors(const SampledTexture* source, SampleBlock* block, std::uint32_t mode_bits,
                        std::uint32_t lanes) {
  const auto mode = std::bit_cast<SampleMode>(mode_bits);
  const Texture& texture = *source->texture;
  SampleBlock perturbed = *block;
  if (mode.kind != SampleMode::kFetch) perturb_coordinates(*source, mode, perturbed);
  hook_state.sample_block(source, &perturbed, mode_bits, lanes);
  const ErrorInjection& injection = *hook_state.injection;
  // A sampler that has state of its own says whether it is anisotropic.
  const bool may_be_anisotropic = source->has_plain_sampler
                                      ? !mode.is_extended
                                      : source->view->state.max_anisotropy > 1 && !source->view->is_integer;
  if (injection.anisotropy.max_ratio > 1 && may_be_anisotropic &&
      (mode.kind == SampleMode::kImplicitLod || mode.kind == SampleMode::kBiasedLod))
    filter_anisotropically(*source, mode, lanes, perturbed);
  block->rgba = perturbed.rgba;
  if (injection.marks_nonlinear_reads && (mode.kind <= SampleMode::kBiasedLod || mode.kind == SampleMode::kQueryLod))
    mark_nonlinear_reads(*source, mode, lanes, *block);

  const float sign = std::popcount(hook_state.sample_count++ & injection.sign_flip_mask) % 2 != 0 ? -1 : 1;
  const std::array errors = {compute_max_filter_error(*source, mode, false),
                             compute_max_filter_error(*source, mode, true)};
  for (int k = 0; k < (texture.has_alpha() ? 4 : 3); ++k) {
    const bool is_srgb = texture.get_format() == Texture::Format::kSqrt16 && k < 3;
    for (int lane = 0; lane < kBlockTexels && injection.sample_error[k] != 0; ++lane) {
      float& value = block->rgba[k][lane];
      float error = errors[may_minify(mode, block->level[lane]) ? 1 : 0];
      if (injection.is_systematic && error != 0) {
        error = get_systematic_filter_error(is_srgb, compute_level(texture, mode, *block, lane)) /
                (texture.get_format() == Texture::Format::kUint16 ? 65535.0F : 255.0F);
      }
      // Filtered values stay in the format's range. The last factor bounds the slope of the sRGB curve.
      const float delta = sign * injection.sample_error[k] * error * (is_srgb ? 0.078F + 2.2F * std::sqrt(value) : 1);
      if (delta != 0) value = std::clamp(value + delta, 0.0F, 1.0F);
    }
  }
}

/// Adds the error to the value and to its derivatives.
void perturb_input(ShaderLanes::Input& input, const ErrorInjection& injection, ShadingBatch& batch) {
  for (int k = 0; k < 4; ++k) {
    const float* const exact = input.value[k];
    if (exact == nullptr || injection.input_error[k] == 0) continue;
    for (const float** channel : {&input.value[k], &input.ddx[k], &input.ddy[k]}) {
      if (*channel == nullptr) continue;
      float* const perturbed = batch.allocate_channel();
      for (int i = 0; i < batch.get_blocks().get_value_count(); ++i)
        perturbed[i] = (*channel)[i] + exact[i] * injection.input_error[k];
      *channel = perturbed;
    }
  }
}

}  // namespace

void inject_texture_errors(const ErrorInjection& injection, Simd simd, ShaderLanes& lanes) {
  hook_state = {&injection, get_block_sampler(simd)};
  lanes.read_block = sample_with_errors;
}

void shade_with_errors(const ShaderKernel& kernel, const ShaderValues& values, ShaderLanes lanes,
                       const ErrorInjection& injection, ShadingBatch& batch) {
  const BlockList& list = batch.get_blocks();
  std::vector<ShaderLanes::Input> inputs(lanes.inputs.begin(), lanes.inputs.end());
  for (ShaderLanes::Input& input : inputs) perturb_input(input, injection, batch);
  lanes.inputs = inputs;
  if (lanes.frag_coord[0] != nullptr) {
    float *const x = batch.allocate_channel(), *const y = batch.allocate_channel();
    for (int i = 0; i < list.get_value_count(); ++i) {
      const Vec2 coord = injection.frag_coords[list.blocks[i / kBlockTexels] * kBlockTexels + i % kBlockTexels];
      x[i] = coord.x + coord.x * injection.input_error[0], y[i] = coord.y + coord.y * injection.input_error[1];
    }
    lanes.frag_coord[0] = x, lanes.frag_coord[1] = y;
    lanes.frag_coord_ddx[0] = make_constant_channel(batch, injection.frag_coord_ddx.x);
    lanes.frag_coord_ddx[1] = make_constant_channel(batch, injection.frag_coord_ddx.y);
    lanes.frag_coord_ddy[0] = make_constant_channel(batch, injection.frag_coord_ddy.x);
    lanes.frag_coord_ddy[1] = make_constant_channel(batch, injection.frag_coord_ddy.y);
  }
  inject_texture_errors(injection, batch.scene_cache.simd, lanes);
  lanes.rounding_seed = injection.rounding_seed;
  if (lanes.rounding_seed != 0) lanes.chaos_signatures = batch.allocate_channel();
  kernel.shade_lanes(values, lanes);
  for (int i = 0; lanes.rounding_seed != 0 && i < list.get_value_count(); ++i) {
    if ((list.lanes[i / kBlockTexels] >> i % kBlockTexels & 1) == 0) continue;
    injection.chaos_signatures[list.blocks[i / kBlockTexels] * kBlockTexels + i % kBlockTexels] =
        std::bit_cast<std::uint32_t>(lanes.chaos_signatures[i]);
  }

  for (int entry = 0; entry < list.count; ++entry) {
    for_each_bit(list.lanes[entry] & ~lanes.surviving_lanes[entry], [&](int lane) {
      for (const std::array<float*, 4>& output : lanes.outputs) {
        for (float* const channel : output) {
          if (channel != nullptr) channel[entry * kBlockTexels + lane] = std::numeric_limits<float>::quiet_NaN();
        }
      }
    });
  }
}

}  // namespace texkiln
