#include "runtime/encode.h"

#include <cstring>
#include <limits>
#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "encode.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// Replaces NaN and -0 with 0, and clamps to [-limit, limit].
HWY_INLINE Floats clamp_to_finite(Floats value, float limit) {
  return hn::IfThenZeroElse(hn::IsNaN(value), clamp(value, -limit, limit)) + splat(0);
}

/// Rounds half to even. Highway's own conversion truncates on targets without F16C.
HWY_INLINE Ints float_to_half_bits(Floats value) {
  const Floats finite = clamp_to_finite(value, 65504), magnitude = hn::Abs(finite);
  const Ints bits = hn::BitCast(IntTag(), magnitude);
  const Ints normal =
      hn::ShiftRight<13>(bits - splat_int(112 << 23) + splat_int(0xFFF) + (hn::ShiftRight<13>(bits) & splat_int(1)));
  // Floats from 0.5 are 2^-24 apart, as subnormal halves are.
  const Ints subnormal = hn::BitCast(IntTag(), magnitude + splat(0.5F)) - splat_int(0x3F000000);
  const Ints sign = hn::ShiftRight<16>(hn::BitCast(IntTag(), finite)) & splat_int(0x8000);
  return hn::IfThenElse(bits < splat_int(113 << 23), subnormal, normal) | sign;
}

/// Returns one channel's stored bits. With `kInRange`, `value` must be in [0, 1] up to rounding error.
template <Depth kDepth, bool kInRange = false>
HWY_INLINE Ints quantize_channel(Floats value, bool srgb) {
  if constexpr (kDepth == Depth::kFloat) return hn::BitCast(IntTag(), clamp_to_finite(value, 0x1.fffffep127F));
  if constexpr (kDepth == Depth::kHalf) return float_to_half_bits(value);
  if constexpr (!kInRange) value = clamp(value, 0, 1);
  if (srgb) value = linear_to_srgb(value);
  return to_ints(value * splat(kDepth == Depth::kUint8 ? 255 : 65535) + splat(0.5F));
}

/// Returns 0.5 + `half_value`. Tiny values are flushed to 0, so that rounding cannot change a flat normal's 128 to 127.
template <Depth kDepth>
HWY_INLINE Floats encode_direction_component(Floats half_value) {
  constexpr float kTiny = 0x1p-17F;
  if constexpr (kDepth != Depth::kUint8)
    return hn::IfThenZeroElse(hn::Abs(half_value) < splat(kTiny), half_value) + splat(0.5F);
  // Here only a negative value matters. Its bits are among the least integers.
  const auto is_tiny = hn::BitCast(IntTag(), half_value) < splat_int(std::bit_cast<std::int32_t>(-kTiny));
  return hn::IfThenZeroElse(hn::RebindMask(FloatTag(), is_tiny), half_value) + splat(0.5F);
}

template <Depth kDepth>
HWY_INLINE void store_grey(Ints value, std::byte* out) {
  using Element = std::conditional_t<kDepth == Depth::kUint8, std::uint8_t, std::uint16_t>;
  if constexpr (kDepth == Depth::kFloat) {
    store(value, reinterpret_cast<std::int32_t*>(out));
  } else {
    const hn::Rebind<Element, IntTag> tag;
    hn::StoreU(hn::DemoteTo(tag, value), tag, reinterpret_cast<Element*>(out));
  }
}

template <Depth kDepth>
HWY_INLINE void store_rgba(Ints r, Ints g, Ints b, Ints a, std::byte* out) {
  auto* const words = reinterpret_cast<std::int32_t*>(out);
  if constexpr (kDepth == Depth::kUint8) {
    store(r | hn::ShiftLeft<8>(g) | hn::ShiftLeft<16>(b) | hn::ShiftLeft<24>(a), words);
  } else if constexpr (kDepth == Depth::kFloat) {
    hn::StoreInterleaved4(r, g, b, a, IntTag(), words);
  } else {
    hn::StoreInterleaved2(r | hn::ShiftLeft<16>(g), b | hn::ShiftLeft<16>(a), IntTag(), words);
  }
}

HWY_NOINLINE void count_non_finite(const Channels& values, int channel_count, const BlockList& list, const Tile& tile,
                                   NonFinite& non_finite) {
  for (int entry = 0; entry < list.count; ++entry) {
    for (int lane = 0; lane < kBlockTexels; ++lane) {
      bool nan = false, infinite = false;
      for (int k = 0; k < channel_count; ++k) {
        const float value = values[k][entry * kBlockTexels + lane];
        nan |= std::isnan(value), infinite |= std::isinf(value);
      }
      if ((list.lanes[entry] >> lane & 1) == 0 || !(nan || infinite)) continue;
      non_finite.add({nan ? 1 : 0, infinite ? 1 : 0, tile.texel(list.blocks[entry], lane)});
    }
  }
}

/// Stores the active lanes of `entry`. `encode_vector(index, out)` writes the texels of one SIMD vector.
template <int kBytes, typename Encoder>
HWY_INLINE void store_entry(const BlockList& list, std::size_t entry, std::byte* texels, const Encoder& encode_vector) {
  std::byte* const block = texels + std::size_t{list.blocks[entry]} * kBlockTexels * kBytes;
  const LaneMask lanes = list.lanes[entry];
  HWY_ALIGN std::byte partial[kBlockTexels * kBytes];
  std::byte* const out = lanes == kAllLanes ? block : partial;
  for (int lane = 0; lane < kBlockTexels; lane += kLanes)
    encode_vector(entry * kBlockTexels + lane, out + lane * kBytes);
  if (HWY_LIKELY(lanes == kAllLanes)) return;
  if constexpr (kBytes == sizeof(float)) {
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      store_masked(bits_to_mask(FloatTag(), lanes >> lane), load(reinterpret_cast<float*>(partial) + lane),
                   reinterpret_cast<float*>(block) + lane);
    }
  } else {
    for_each_bit(lanes, [&](int lane) { std::memcpy(block + lane * kBytes, partial + lane * kBytes, kBytes); });
  }
}

/// This and the other encoders return false if a value may be non-finite.
template <Depth kDepth, bool kGrey, bool kSrgb>
bool encode_values(Channels values, bool has_alpha, const BlockList& list, std::byte* texels) {
  const Ints opaque = quantize_channel<kDepth>(splat(1), false);
  Floats finite_check = splat(0);
  for (std::size_t entry = 0, count = list.count; entry < count; ++entry) {
    store_entry<TexelFormat{kGrey ? 1 : 4, kDepth}.bytes()>(
        list, entry, texels, [&](std::size_t i, std::byte* out) HWY_ATTR {
          if constexpr (kGrey) {
            const Floats value = load(values[0] + i);
            finite_check += value;
            store_grey<kDepth>(quantize_channel<kDepth>(value, kSrgb), out);
          } else {
            const Floats3 v = load3(values, i);
            finite_check += v.x + v.y + v.z;
            Ints alpha = opaque;
            if (has_alpha)
              finite_check += load(values[3] + i), alpha = quantize_channel<kDepth>(load(values[3] + i), false);
            store_rgba<kDepth>(quantize_channel<kDepth>(v.x, kSrgb), quantize_channel<kDepth>(v.y, kSrgb),
                               quantize_channel<kDepth>(v.z, kSrgb), alpha, out);
          }
        });
  }
  return hn::AllTrue(FloatTag(), hn::IsFinite(finite_check));
}

/// With `kSpeculative`, skips clamping, and the texels are valid only if it returns true.
template <Depth kDepth, bool kSpeculative>
bool encode_directions(Channels values, bool has_alpha, const BlockList& list, std::byte* texels) {
  // Software pipelining: the dependency chain is too long, so each scale is a squared length, a length and its
  // reciprocal in different iterations.
  constexpr std::size_t kLookahead = 4 * kBlockTexels;
  HWY_ALIGN float scales[kTileTexels + 2 * kLookahead];
  const Ints opaque = quantize_channel<kDepth>(splat(1), false);
  const std::size_t count = list.count, value_count = list.get_value_count();
  Floats finite_check = splat(0);
  for (std::size_t i = 0; i < value_count; i += kLanes) {
    const Floats3 v = load3(values, i);
    finite_check += dot(v, v);
    store(clamp_min(dot(v, v), splat(0x1p-126F)), scales + i);
  }
  for (std::size_t i = 0; i < 2 * kLookahead; i += kLanes) store(splat(1), scales + value_count + i);
  const auto take_root = [&](std::size_t i) HWY_ATTR { store(hn::Sqrt(load(scales + i)), scales + i); };
  const auto invert_length = [&](std::size_t i) HWY_ATTR { store(splat(0.5F) / load(scales + i), scales + i); };
  for (std::size_t i = 0; i < 2 * kLookahead; i += kLanes) take_root(i);
  for (std::size_t i = 0; i < kLookahead; i += kLanes) invert_length(i);
  for (std::size_t entry = 0; entry < count; ++entry) {
    store_entry<TexelFormat{4, kDepth}.bytes()>(list, entry, texels, [&](std::size_t i, std::byte* out) HWY_ATTR {
      take_root(i + 2 * kLookahead);
      invert_length(i + kLookahead);
      const Floats3 v = load3(values, i) * load(scales + i);
      const auto encode_component = [](Floats half_value) HWY_ATTR {
        return quantize_channel<kDepth, kSpeculative>(encode_direction_component<kDepth>(half_value), false);
      };
      Ints alpha = opaque;
      if (!kSpeculative && has_alpha)
        finite_check += load(values[3] + i), alpha = quantize_channel<kDepth>(load(values[3] + i), false);
      store_rgba<kDepth>(encode_component(v.x), encode_component(v.y), encode_component(v.z), alpha, out);
    });
  }
  return hn::AllTrue(FloatTag(), hn::IsFinite(finite_check));
}

template <Depth kDepth>
bool encode_at_depth(const Channels& values, const BlockList& list, MapKind kind, int channel_count,
                     std::byte* texels) {
  if (kind == MapKind::kDirection && channel_count > 1) {
    if constexpr (is_integer(kDepth)) {
      if (channel_count == 3 && encode_directions<kDepth, true>(values, false, list, texels)) return true;
    }
    return encode_directions<kDepth, false>(values, channel_count == 4, list, texels);
  }
  const auto kernel = channel_count == 1        ? encode_values<kDepth, true, false>
                      : kind == MapKind::kColor ? encode_values<kDepth, false, is_integer(kDepth)>
                                                : encode_values<kDepth, false, false>;
  return kernel(values, channel_count == 4, list, texels);
}

NonFinite encode_blocks(const Channels& values, const BlockList& list, MapKind kind, TexelFormat format,
                        const Tile& tile, std::byte* texels) {
  static constexpr std::array kEncoders = {encode_at_depth<Depth::kUint8>, encode_at_depth<Depth::kUint16>,
                                           encode_at_depth<Depth::kHalf>, encode_at_depth<Depth::kFloat>};
  NonFinite non_finite;
  if (!kEncoders[static_cast<int>(format.depth)](values, list, kind, format.channels, texels)) {
    count_non_finite(values, format.channels, list, tile, non_finite);
  }
  return non_finite;
}

template <int kChannelCount>
int count_outside_range_of(Channels values, const BlockList& list, StorableRange range) {
  const Floats center = splat((range.min + range.max) / 2);
  const Floats radius = splat((range.max - range.min) / 2);
  int count = 0;
  // No early exit: where a shader clips, the branch would be unpredictable.
  for (std::size_t entry = 0, entry_count = list.count; entry < entry_count; ++entry) {
    std::uint64_t outside = 0;
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      Floats distance = splat(0);
      for (int k = 0; k < kChannelCount; ++k)
        distance = clamp_min(hn::Abs(load(values[k] + entry * kBlockTexels + lane) - center), distance);
      outside |=
          mask_to_bits(FloatTag(), hn::And(distance > radius, distance < splat(std::numeric_limits<float>::infinity())))
          << lane;
    }
    count += std::popcount(outside & list.lanes[entry]);
  }
  return count;
}

int count_outside_range(const Channels& values, int channel_count, const BlockList& list, StorableRange range) {
  static constexpr std::array kCounters = {count_outside_range_of<1>, count_outside_range_of<2>,
                                           count_outside_range_of<3>, count_outside_range_of<4>};
  return kCounters[channel_count - 1](values, list, range);
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(encode_blocks);
HWY_EXPORT(count_outside_range);

StorableRange get_storable_range(Depth depth) {
  constexpr float kRounding = 0x1p-10F;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (is_integer(depth)) return {-kRounding, 1 + kRounding};
  return depth == Depth::kHalf ? StorableRange{-65520, 65520} : StorableRange{-kInfinity, kInfinity};
}

bool can_clip(const MapRequest& request) {
  const Map& map = *request.map;
  return request.depth != Depth::kFloat && (map.kind == MapKind::kData || map.kind == MapKind::kColor) &&
         !map.needs(Map::kClamped);
}

int count_clipped_texels(const Channels& values, const BlockList& block_list, const MapRequest& request, Simd simd) {
  return TEXKILN_KERNEL(count_outside_range, simd)(values, request.map->channels, block_list,
                                                   get_storable_range(request.depth));
}

NonFinite encode_texels(const Channels& values, const BlockList& block_list, MapKind kind, TexelFormat format,
                        const Tile& tile, std::byte* texels, Simd simd) {
  return TEXKILN_KERNEL(encode_blocks, simd)(values, block_list, kind, format, tile, texels);
}

void NonFinite::add(const NonFinite& other) {
  nan += other.nan;
  infinite += other.infinite;
  if (other.first && (!first || std::tie(other.first->y, other.first->x) < std::tie(first->y, first->x))) {
    first = other.first;
  }
}

}  // namespace texkiln
#endif
