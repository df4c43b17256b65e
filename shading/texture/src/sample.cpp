// Filters plain 2D textures, according to the OpenGL 4.6 specification, sections 8.14 and 8.15.
#include "texture/sample.h"

#include <algorithm>
#include <bit>
#include <span>

#include "texture/sample_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sample.cpp"
#include <hwy/foreach_target.h>

#include "footprints-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// In general_sampler.cpp. Samples the vectors of `block` that have one of `lanes`, for every target, state and mode.
void sample_general(const TextureView& view, SampleBlock& block, const SampleMode& mode, std::uint32_t lanes);

template <Format kFormat>
HWY_INLINE Corners<kFormat> fetch_corners(const std::int32_t* words, const Footprint& footprint) {
  using Loader = Texels<kFormat>;
  if (HWY_LIKELY(footprint.kind == Footprint::kAdjacent)) {
    const auto locate_row = [words](const LaneIndices& row) {
      return [&row, words](int lane) { return words + Loader::kWords * row.get_index(lane); };
    };
    return load_adjacent<kFormat>(locate_row(footprint.upper_left), locate_row(footprint.lower_left));
  }
  const Texels<kFormat> nearest = Loader::load_texels(words, footprint.upper_left);
  if (footprint.kind == Footprint::kNearest) return {nearest, nearest, nearest, nearest};
  return {nearest, Loader::load_texels(words, footprint.upper_right), Loader::load_texels(words, footprint.lower_left),
          Loader::load_texels(words, footprint.lower_right)};
}

template <Format kFormat, int kCount>
HWY_FLATTEN HWY_NOINLINE void filter_footprints(const Texture& texture, const SampleArrays& arrays,
                                                VectorOffsets offsets, const MipFootprints* footprints) {
  // A loop with little else in it has more cache misses in flight.
  Corners<kFormat> corners[kMaxVectors][2];
  const std::int32_t* const words = texture.get_words();
  for (std::size_t k = 0; k < offsets.size(); ++k) {
    corners[k][0] = fetch_corners<kFormat>(words, footprints[k].finer);
    if (footprints[k].has_coarser) corners[k][1] = fetch_corners<kFormat>(words, footprints[k].coarser);
  }
  const std::array<float*, 4> rgba = arrays.rgba;
  for (std::size_t k = 0; k < offsets.size(); ++k) {
    const MipFootprints& levels = footprints[k];
    Colors<kCount> colors = filter_bilinear<kCount>(corners[k][0], levels.finer.weight_x, levels.finer.weight_y);
    if (levels.has_coarser) {
      colors = lerp_colors<kFormat>(
          colors, filter_bilinear<kCount>(corners[k][1], levels.coarser.weight_x, levels.coarser.weight_y),
          levels.coarser_weight);
    }
    const std::size_t offset = offsets[k];
    for (int n = 0; n < kCount; ++n) store(Texels<kFormat>::to_unit_range(colors.channels[n], n), rgba[n] + offset);
  }
}

template <Format kFormat>
HWY_FLATTEN HWY_NOINLINE void fetch_texels(const Texture& texture, SampleMode mode, const SampleArrays& arrays,
                                           VectorOffsets offsets) {
  for (const std::size_t offset : offsets) {
    BoundsChecker bounds;
    const MipLevel level = make_likely_base_level(
        texture, bounds.check_index(load(arrays.level + offset), splat_int(0), splat_int(texture.get_level_count())));
    const Ints x = bounds.check_index(load(arrays.u + offset), splat_int(mode.offset_x), level.width),
               y = bounds.check_index(load(arrays.v + offset), splat_int(mode.offset_y), level.height);
    const Colors<4> colors = decode_texels<4>(
        Texels<kFormat>::load_texels(texture.get_words(), LaneIndices(level.start + y * level.pitch + x)));
    for (int k = 0; k < 4; ++k) {
      const Floats value = Texels<kFormat>::to_unit_range(colors.channels[k], k);
      store(hn::IfThenElseZero(hn::RebindMask(FloatTag(), bounds.is_inside), value), arrays.rgba[k] + offset);
    }
  }
}

/// `offsets` has at most kMaxVectors elements.
HWY_INLINE void sample_vectors(const SampledTexture& source, SampleMode mode, const SampleArrays& arrays,
                               VectorOffsets offsets) {
  const Texture& texture = *source.texture;
  if (mode.kind == SampleMode::kFetch) {
    return dispatch_format(texture.get_format(),
                           [&](auto format) HWY_ATTR { fetch_texels<format>(texture, mode, arrays, offsets); });
  }
  MipFootprints footprints[kMaxVectors];
  FootprintLocator(source, mode, arrays).locate_footprints(offsets, footprints);
  dispatch_format(texture.get_format(), [&](auto format) HWY_ATTR {
    const auto filter = mode.channel_mask >= 8   ? filter_footprints<format, 4>
                        : mode.channel_mask >= 2 ? filter_footprints<format, 3>
                                                 : filter_footprints<format, 1>;
    filter(texture, arrays, offsets, footprints);
  });
}

HWY_FLATTEN void sample_points(const SampledTexture& source, const SamplePoints& points,
                               const std::array<float*, 4>& rgba) {
  const SampleArrays arrays = {points.uv[0], points.uv[1], nullptr, points.ddx, points.ddy, rgba};
  std::uint32_t offsets[kMaxVectors];
  for (std::uint32_t offset = 0, end = points.count; offset < end;) {
    std::size_t count = 0;
    for (; count < kMaxVectors && offset < end; offset += kLanes) offsets[count++] = offset;
    sample_vectors(source, {}, arrays, {offsets, count});
  }
}

/// The offset of each vector of two consecutive SampleBlocks.
constexpr auto kBlockOffsets = [] {
  std::array<std::uint32_t, 2 * kBlockVectors> offsets{};
  for (int k = 0; k < 2 * kBlockVectors; ++k)
    offsets[k] = k / kBlockVectors * (sizeof(SampleBlock) / sizeof(float)) + k % kBlockVectors * kLanes;
  return offsets;
}();

constexpr std::uint32_t get_vector_lanes(std::uint32_t lanes, int vector) {
  return lanes >> vector * kLanes & ((1U << kLanes) - 1);
}

/// Gives inactive lanes the operands of an active one, so that they cause no cache misses. Writes the offsets of the
/// vectors that have an active lane, and returns their count.
HWY_NOINLINE std::size_t replicate_active_lanes(SampleBlock& block, std::uint32_t lanes, std::uint32_t* offsets) {
  std::size_t count = 0;
  for (int k = 0; k < 2 * kBlockVectors; ++k) {
    const std::uint32_t active = get_vector_lanes(lanes, k);
    if (active == 0) continue;
    offsets[count++] = kBlockOffsets[k];
    const auto mask = bits_to_mask(FloatTag(), active);
    for (auto* const operand :
         {&block.u, &block.v, &block.level, &block.ddx[0], &block.ddx[1], &block.ddy[0], &block.ddy[1]}) {
      float* const values = operand->data() + kBlockOffsets[k];
      store(hn::IfThenElse(mask, load(values), splat(values[std::countr_zero(active)])), values);
    }
  }
  return count;
}

HWY_NOINLINE void clear_inactive_lanes(const SampleArrays& arrays, std::uint32_t lanes, int block_count) {
  for (int k = 0; k < block_count * kBlockVectors; ++k) {
    const auto mask = bits_to_mask(FloatTag(), get_vector_lanes(lanes, k));
    for (float* const channel : arrays.rgba)
      store(hn::IfThenElseZero(mask, load(channel + kBlockOffsets[k])), channel + kBlockOffsets[k]);
  }
}

HWY_FLATTEN void sample_blocks(const SampledTexture* source, SampleBlock* blocks, std::uint32_t mode,
                               std::uint32_t lanes) {
  const int block_count = lanes > kAllLanes ? 2 : 1;
  // A sampler variable that is assigned on only some control-flow paths may be null.
  if (source->texture == nullptr) {
    for (int k = 0; k < block_count; ++k) blocks[k].rgba = {};
    return;
  }
  auto& rgba = blocks->rgba;
  const SampleArrays arrays = {blocks->u.data(),
                               blocks->v.data(),
                               blocks->level.data(),
                               {blocks->ddx[0].data(), blocks->ddx[1].data()},
                               {blocks->ddy[0].data(), blocks->ddy[1].data()},
                               {rgba[0].data(), rgba[1].data(), rgba[2].data(), rgba[3].data()}};
  const bool is_full = lanes == kAllLanes || lanes == ~0U;
  const auto sample_mode = std::bit_cast<SampleMode>(mode);
  if (HWY_LIKELY(source->has_plain_sampler && !sample_mode.is_extended)) {
    std::uint32_t active_offsets[2 * kBlockVectors];
    sample_vectors(*source, sample_mode, arrays,
                   is_full ? VectorOffsets(kBlockOffsets).first(block_count * kBlockVectors)
                           : VectorOffsets(active_offsets, replicate_active_lanes(*blocks, lanes, active_offsets)));
  } else {
    const TextureView view =
        source->view != nullptr
            ? *source->view
            : TextureView{{source->texture, 1}, TextureTarget::k2d, to_sampler_state(source->sampler)};
    for (int k = 0; k < block_count; ++k) sample_general(view, blocks[k], sample_mode, lanes >> k * kBlockTexels);
  }
  if (!is_full) clear_inactive_lanes(arrays, lanes, block_count);
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(sample_points);
HWY_EXPORT(sample_blocks);

SampleBlockFunction get_block_sampler(Simd simd) { return TEXKILN_KERNEL(sample_blocks, simd); }

void sample_texture(const Texture& texture, const Sampler& sampler, const UvTransform& transform,
                    const SamplePoints& points, const std::array<float*, 4>& rgba, Simd simd) {
  TEXKILN_KERNEL(sample_points, simd)({&texture, sampler, transform}, points, rgba);
}

}  // namespace texkiln
#endif
