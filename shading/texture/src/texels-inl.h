// Fetches and decodes stored texels. Highway includes this once per target.
#if defined(TEXKILN_TEXTURE_TEXELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_TEXTURE_TEXELS_INL_H
#undef TEXKILN_TEXTURE_TEXELS_INL_H
#else
#define TEXKILN_TEXTURE_TEXELS_INL_H
#endif

#include <utility>

#include "base/simd/math-inl.h"
#include "texel_layout.h"
#include "texkiln/material.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

using Format = Texture::Format;

/// One index per lane. It is kept in memory, where scalar loads are faster than extraction from a register.
struct LaneIndices {
  HWY_ALIGN std::int32_t values[kLanes];

  LaneIndices() = default;
  HWY_INLINE explicit LaneIndices(Ints indices) {
    store(indices, values);
    asm("" : "+m"(values));  // Otherwise the compiler bypasses the memory.
  }
  std::size_t get_index(int lane) const { return static_cast<std::uint32_t>(values[lane]); }
};

#if HWY_TARGET != HWY_SCALAR
/// Fills 128-bit block b of the result from `get_address(lane + 4 * b)`.
template <typename Tag, typename GetAddress>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const GetAddress& get_address, int lane) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, get_address(lane));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, get_address, lane + hn::MaxLanes(half)),
                       load_blocks(half, get_address, lane));
  }
}
#endif

struct FourWords {
  Ints words[4];
};

/// Loads the four words at `get_address(lane)` for each lane. Plain loads and a transposition are several
/// times as fast as gather instructions.
template <typename GetAddress>
HWY_INLINE FourWords load_transposed(const GetAddress& get_address) {
#if HWY_TARGET == HWY_SCALAR
  const std::int32_t* const first = get_address(0);
  return {{load(first), load(first + 1), load(first + 2), load(first + 3)}};
#else
  const IntTag tag;
  const hn::Repartition<std::uint64_t, IntTag> pair_tag;
  const auto load_lane = [&](int lane) HWY_ATTR { return load_blocks(tag, get_address, lane); };
  const Ints a = load_lane(0), b = load_lane(1), c = load_lane(2), d = load_lane(3);
  const auto ab_low = hn::BitCast(pair_tag, hn::InterleaveLower(tag, a, b)),
             ab_high = hn::BitCast(pair_tag, hn::InterleaveUpper(tag, a, b)),
             cd_low = hn::BitCast(pair_tag, hn::InterleaveLower(tag, c, d)),
             cd_high = hn::BitCast(pair_tag, hn::InterleaveUpper(tag, c, d));
  return {{hn::BitCast(tag, hn::InterleaveLower(pair_tag, ab_low, cd_low)),
           hn::BitCast(tag, hn::InterleaveUpper(pair_tag, ab_low, cd_low)),
           hn::BitCast(tag, hn::InterleaveLower(pair_tag, ab_high, cd_high)),
           hn::BitCast(tag, hn::InterleaveUpper(pair_tag, ab_high, cd_high))}};
#endif
}

/// One texel per lane, in its storage format.
template <Format kFormat>
struct Texels {
  static constexpr int kWords = get_texel_bytes(kFormat) / sizeof(std::int32_t);
  Ints words[kWords];

  /// Loads the texel at `get_address(lane)` for each lane, or with `kColumn` 1 its right neighbour.
  template <int kColumn = 0, typename GetAddress>
  static HWY_INLINE Texels load_from(const GetAddress& get_address) {
    constexpr int kFirstWord = kColumn * kWords;
    // Both columns make the same loads if they fit in four words, and the compiler merges those.
    const FourWords loaded = load_transposed([&](int lane) { return get_address(lane) + kFirstWord / 4 * 4; });
    Texels texels;
    HWY_UNROLL(4)
    for (int k = 0; k < kWords; ++k) texels.words[k] = loaded.words[kFirstWord % 4 + k];
    return texels;
  }

  static HWY_INLINE Texels load_texels(const std::int32_t* texture, const LaneIndices& indices) {
    return load_from([&](int lane) { return texture + kWords * indices.get_index(lane); });
  }

  /// Returns linear values that to_unit_range() scales. A byte stays in place, which saves a shift and is exact.
  template <int kChannel>
  HWY_INLINE Floats decode_channel() const {
    if constexpr (kFormat == Format::kFloat) {
      return hn::BitCast(FloatTag(), words[kChannel]);
    } else {
      constexpr int kBits = 8 * kWords, kShift = kChannel * kBits % 32;
      const Ints word = words[kChannel * kBits / 32];
      Floats stored;
      if constexpr (kShift + kBits == 32) {
        const hn::RebindToUnsigned<IntTag> unsigned_tag;
        stored = to_floats(hn::BitCast(IntTag(), hn::ShiftRight<kShift>(hn::BitCast(unsigned_tag, word))));
      } else {
        stored = to_floats(word & splat_int(((1 << kBits) - 1) << kShift));
      }
      return kFormat == Format::kSqrt16 && kChannel < 3 ? stored * stored : stored;
    }
  }

  static HWY_INLINE Floats to_unit_range(Floats value, int channel) {
    if constexpr (kFormat == Format::kFloat) return value;
    if constexpr (kFormat == Format::kUint8) return value / splat(255 << channel % 3 * 8);
    return value / splat(kFormat == Format::kSqrt16 && channel < 3 ? 65535.0F * 65535.0F : 65535.0F);
  }
};

/// The first `kCount` channels of a vector of samples.
template <int kCount>
struct Colors {
  Floats channels[kCount];
};

template <int kCount, Format kFormat>
HWY_INLINE Colors<kCount> decode_texels(const Texels<kFormat>& texels) {
  return [&]<int... kChannels>(std::integer_sequence<int, kChannels...>) HWY_ATTR {
    return Colors<kCount>{{texels.template decode_channel<kChannels>()...}};
  }(std::make_integer_sequence<int, kCount>());
}

/// Interpolates linearly, but ignores `q` where `weight` is 0, even if `q` is not finite. The channels advance
/// together, so that dependent instructions are far apart.
template <Format kFormat, int kCount>
HWY_INLINE Colors<kCount> lerp_colors(const Colors<kCount>& p, Colors<kCount> q, Floats weight) {
  for (int k = 0; k < kCount; ++k) q.channels[k] -= p.channels[k];
  for (int k = 0; k < kCount; ++k) q.channels[k] *= weight;
  for (int k = 0; k < kCount; ++k) q.channels[k] += p.channels[k];
  for (int k = 0; kFormat == Format::kFloat && k < kCount; ++k)
    q.channels[k] = hn::IfThenElse(weight > splat(0), q.channels[k], p.channels[k]);
  return q;
}

template <Format kFormat>
struct Corners {
  Texels<kFormat> upper_left, upper_right, lower_left, lower_right;
};

/// The functions return the address of a lane's left texel in each row.
template <Format kFormat, typename GetAddress>
HWY_INLINE Corners<kFormat> load_adjacent(const GetAddress& upper, const GetAddress& lower) {
  using Loader = Texels<kFormat>;
  return {Loader::load_from(upper), Loader::template load_from<1>(upper), Loader::load_from(lower),
          Loader::template load_from<1>(lower)};
}

template <int kCount, Format kFormat>
HWY_INLINE Colors<kCount> filter_bilinear(const Corners<kFormat>& corners, Floats weight_x, Floats weight_y) {
  const auto lerp_row = [&](const Texels<kFormat>& left, const Texels<kFormat>& right) HWY_ATTR {
    return lerp_colors<kFormat>(decode_texels<kCount>(left), decode_texels<kCount>(right), weight_x);
  };
  return lerp_colors<kFormat>(lerp_row(corners.upper_left, corners.upper_right),
                              lerp_row(corners.lower_left, corners.lower_right), weight_y);
}

/// Calls `visit` with `format` as a compile-time constant.
template <typename Visit>
HWY_INLINE auto dispatch_format(Format format, const Visit& visit) {
  switch (format) {
    case Format::kUint8: return visit(std::integral_constant<Format, Format::kUint8>());
    case Format::kUint16: return visit(std::integral_constant<Format, Format::kUint16>());
    case Format::kSqrt16: return visit(std::integral_constant<Format, Format::kSqrt16>());
    case Format::kFloat: break;
  }
  return visit(std::integral_constant<Format, Format::kFloat>());
}

/// The per-lane dimensions and offset of a mip level.
struct MipLevel {
  Ints width, height, pitch, start;
};

/// Returns the index of the first texel of `level`.
HWY_INLINE Ints get_level_start(const Texture& texture, Ints level) {
  static_assert(Texture::kMaxLevels % kLanes == 0);
  const auto lane = hn::IndicesFromVec(IntTag(), level & splat_int(kLanes - 1));
  const auto look_up = [&](int first)
                           HWY_ATTR { return hn::TableLookupLanes(load(texture.get_level_offsets() + first), lane); };
  Ints start = look_up(0);
  for (int first = kLanes; first < Texture::kMaxLevels; first += kLanes)
    start = hn::IfThenElse(level > splat_int(first - 1), look_up(first), start);
  return start;
}

HWY_INLINE MipLevel make_base_level(const Texture& texture) {
  const Size size = texture.get_size();
  return {splat_int(size.width), splat_int(size.height), splat_int(size.width + get_row_padding(texture.get_format())),
          splat_int(0)};
}

HWY_INLINE MipLevel make_mip_level(const Texture& texture, Ints level) {
  const Ints width = hn::Max(splat_int(texture.get_size().width) >> level, splat_int(1));
  return {width, hn::Max(splat_int(texture.get_size().height) >> level, splat_int(1)),
          width + splat_int(get_row_padding(texture.get_format())), get_level_start(texture, level)};
}

/// As make_mip_level(). A predicted branch lets the loads of texels start before `level` is known.
HWY_INLINE MipLevel make_likely_base_level(const Texture& texture, Ints level) {
  return hn::AllTrue(IntTag(), level == splat_int(0)) ? make_base_level(texture) : make_mip_level(texture, level);
}

HWY_INLINE Ints clamp_index(Ints index, Ints size) {
  return hn::Min(hn::Max(index, splat_int(0)), size - splat_int(1));
}

/// Finds the lanes of a texelFetch whose indices are all in range.
struct BoundsChecker {
  hn::Mask<IntTag> is_inside;

  HWY_INLINE BoundsChecker() : is_inside(hn::FirstN(IntTag(), kLanes)) {}

  /// Returns the clamped sum of `offset` and the ints in `bits`.
  HWY_INLINE Ints check_index(Floats bits, Ints offset, Ints size) {
    const Ints index = hn::BitCast(IntTag(), bits) + offset, clamped = clamp_index(index, size);
    is_inside = hn::And(is_inside, index == clamped);
    return clamped;
  }
};

/// Returns the lanes that are filtered linearly at `lod`.
HWY_INLINE hn::Mask<FloatTag> select_linear_lanes(Floats lod, Filter minify, Filter magnify) {
  const auto is_linear = [](Filter filter) HWY_ATTR { return splat(filter == Filter::kLinear ? 1 : 0); };
  return hn::IfThenElse(lod > splat(0), is_linear(minify), is_linear(magnify)) > splat(0);
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
