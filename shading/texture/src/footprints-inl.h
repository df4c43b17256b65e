// Finds the mip levels, texels and weights of 2D samples, according to the OpenGL 4.6 specification, section 8.14.
// Highway includes this once per target.
#if defined(TEXKILN_TEXTURE_FOOTPRINTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_TEXTURE_FOOTPRINTS_INL_H
#undef TEXKILN_TEXTURE_FOOTPRINTS_INL_H
#else
#define TEXKILN_TEXTURE_FOOTPRINTS_INL_H
#endif

#include <algorithm>
#include <bit>
#include <span>

#include "texels-inl.h"
#include "texture/sample.h"
#include "texture/sample_block.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

struct SampleArrays {
  const float *u, *v, *level;
  std::array<const float*, 2> ddx, ddy;
  std::array<float*, 4> rgba;
};

/// The index in SampleArrays of the first lane of each of some vectors.
using VectorOffsets = std::span<const std::uint32_t>;

/// Each stage of a sample is one long dependency chain, so it runs for this many vectors before the next does.
inline constexpr int kMaxVectors = std::max(8, 2 * kBlockTexels / kLanes);

/// The 2x2 texels of each lane in one mip level.
struct Footprint {
  LaneIndices upper_left, lower_left, upper_right, lower_right;
  Floats weight_x, weight_y;
  enum Kind : std::uint8_t {
    kAdjacent,  // Each right texel follows its left one, and has no index here.
    kWrapped,
    kNearest,  // Only `upper_left` is set.
  } kind;
};

struct MipFootprints {
  Footprint finer, coarser;
  Floats coarser_weight;
  bool has_coarser;
};

/// One texture axis, with the state that applies to it.
struct SampleAxis {
  Wrap wrap;
  int offset;

  /// Applies the offset and the wrap mode, except for clamping. The result is in texels.
  HWY_INLINE Floats to_texel_space(Floats coord, Floats size) const {
    if (HWY_UNLIKELY(offset != 0)) coord = coord + splat(offset) / size;
    if (HWY_LIKELY(wrap == Wrap::kRepeat)) return (coord - hn::Floor(coord)) * size;
    if (wrap != Wrap::kMirror) return coord * size;
    const Floats in_period = coord - splat(2) * hn::Floor(coord * splat(0.5F));
    return hn::IfThenElse(in_period > splat(1), splat(2) - in_period, in_period) * size;
  }
};

/// The two texel indices along one axis, and the filter weight of the second.
struct Taps {
  Ints first, second;
  Floats weight;
};

HWY_INLINE Taps compute_taps(Floats texels, Ints size, Wrap wrap, hn::Mask<FloatTag> linear) {
  const Floats coord =
      clamp_max(clamp_min(texels, splat(0)), to_floats(size)) - hn::IfThenElseZero(linear, splat(0.5F));
  const Floats base = hn::Floor(coord), weight = hn::IfThenElseZero(linear, coord - base);
  const Ints first = to_ints(base), second = first + splat_int(1), last = size - splat_int(1);
  if (wrap != Wrap::kRepeat) return {clamp_index(first, size), hn::Min(second, last), weight};
  // `first` exceeds `last` only for nearest samples just below an integer coordinate, which belong to the last texel.
  return {hn::IfThenElse(first < splat_int(0), last, hn::Min(first, last)), hn::IfThenZeroElse(second > last, second),
          weight};
}

struct Uv {
  Floats u, v;
};

HWY_INLINE bool is_identity(const UvTransform& transform) {
  using Bits = std::array<std::uint64_t, 3>;
  const auto bits = std::bit_cast<Bits>(transform);
  constexpr auto kIdentity = std::bit_cast<Bits>(UvTransform());
  return bits[0] == kIdentity[0] && bits[1] == kIdentity[1] && bits[2] == kIdentity[2];
}

class FootprintLocator {
 public:
  HWY_INLINE FootprintLocator(const SampledTexture& source, SampleMode mode, const SampleArrays& arrays)
      : texture_(*source.texture),
        sampler_(source.sampler),
        transform_(source.transform),
        arrays_(arrays),
        kind_(mode.kind),
        has_transform_(!is_identity(source.transform)),
        x_axis_{source.sampler.wrap_u, mode.offset_x},
        y_axis_{source.sampler.wrap_v, mode.offset_y} {}

  HWY_INLINE void locate_footprints(VectorOffsets offsets, MipFootprints* footprints) const {
    Floats lods[kMaxVectors];
    if (measure_minification(offsets, lods) || texture_.get_first_level() > 0)
      return locate_minified(offsets, lods, footprints);
    const MipLevel base = make_base_level(texture_);
    const bool is_linear = sampler_.magnify == Filter::kLinear;
    for (const std::uint32_t offset : offsets) {
      locate_in_level(load_uv(offset), base, is_linear, hn::FirstN(FloatTag(), is_linear ? kLanes : 0),
                      footprints->finer);
      footprints++->has_coarser = false;
    }
  }

 private:
  HWY_INLINE Uv apply_linear_transform(Floats u, Floats v) const {
    return {u * splat(transform_.u[0]) + v * splat(transform_.u[1]),
            u * splat(transform_.v[0]) + v * splat(transform_.v[1])};
  }

  HWY_INLINE Uv load_uv(std::size_t offset) const {
    const Uv uv = {load(arrays_.u + offset), load(arrays_.v + offset)};
    if (HWY_LIKELY(!has_transform_)) return uv;
    const Uv linear = apply_linear_transform(uv.u, uv.v);
    return {linear.u + splat(transform_.u[2]), linear.v + splat(transform_.v[2])};
  }

  /// Returns the squared length of a derivative, in texels of level 0.
  HWY_INLINE Floats compute_squared_length(std::size_t offset, const std::array<const float*, 2>& derivative) const {
    Uv step = {load(derivative[0] + offset), load(derivative[1] + offset)};
    if (HWY_UNLIKELY(has_transform_)) step = apply_linear_transform(step.u, step.v);
    const Floats x = step.u * splat(texture_.get_size().width), y = step.v * splat(texture_.get_size().height);
    return x * x + y * y;
  }

  bool has_implicit_lod() const { return kind_ != SampleMode::kExplicitLod && needs_derivatives(sampler_); }

  /// Writes the LODs or, if has_implicit_lod(), the squared footprints. Returns false if every lane is magnified.
  HWY_INLINE bool measure_minification(VectorOffsets offsets, Floats* measures) const {
    Floats maximum = splat(0);
    if (!has_implicit_lod()) {
      for (const std::uint32_t offset : offsets) {
        *measures = needs_derivatives(sampler_) ? clamp_min(load(arrays_.level + offset), splat(0)) : splat(0);
        maximum = hn::Max(*measures++, maximum);
      }
      return !hn::AllFalse(FloatTag(), maximum > splat(0));
    }
    for (const std::uint32_t offset : offsets) {
      *measures = clamp_min(compute_squared_length(offset, arrays_.ddx), compute_squared_length(offset, arrays_.ddy));
      maximum = clamp_min(*measures++, maximum);
    }
    return kind_ == SampleMode::kBiasedLod || !hn::AllFalse(FloatTag(), maximum > splat(1));
  }

  HWY_NOINLINE HWY_FLATTEN void locate_minified(VectorOffsets offsets, Floats* lods, MipFootprints* footprints) const {
    const FootprintLocator locator = *this;  // The stores below cannot alias a local copy.
    const bool is_biased = kind_ == SampleMode::kBiasedLod;
    for (std::size_t k = 0, count = has_implicit_lod() ? offsets.size() : 0; k < count; ++k) {
      lods[k] = splat(0.5F) * log2(clamp(lods[k], is_biased ? 0x1p-100F : 1, 0x1p100F));
      if (is_biased) lods[k] = clamp_min(lods[k] + load(arrays_.level + offsets[k]), splat(0));
    }
    for (std::size_t k = 0; k < offsets.size(); ++k)
      locator.locate_in_levels(locator.load_uv(offsets[k]), lods[k], footprints[k]);
  }

  HWY_INLINE void locate_in_levels(const Uv& uv, Floats lod, MipFootprints& footprints) const {
    const auto linear = select_linear_lanes(lod, sampler_.minify, sampler_.magnify);
    const bool is_all_linear = hn::AllTrue(FloatTag(), linear);
    const int last_level = texture_.get_level_count() - 1;
    if (sampler_.mip == MipFilter::kNearest) lod = splat(0) - hn::Floor(splat(0.5F) - lod);
    lod = clamp_max(lod, splat(sampler_.mip == MipFilter::kNone ? 0 : last_level));
    lod = clamp_min(lod, splat(texture_.get_first_level()));
    const Ints level = to_ints(lod), next_level = hn::Min(level + splat_int(1), splat_int(last_level));
    locate_in_level(uv, make_mip_level(texture_, level), is_all_linear, linear, footprints.finer);
    footprints.coarser_weight = lod - to_floats(level);
    footprints.has_coarser = !hn::AllFalse(FloatTag(), footprints.coarser_weight > splat(0));
    if (!footprints.has_coarser) return;
    locate_in_level(uv, make_mip_level(texture_, next_level), is_all_linear, linear, footprints.coarser);
  }

  HWY_INLINE void locate_in_level(const Uv& uv, const MipLevel& level, bool is_all_linear, hn::Mask<FloatTag> linear,
                                  Footprint& footprint) const {
    const Floats width = to_floats(level.width), height = to_floats(level.height);
    const Floats u = x_axis_.to_texel_space(uv.u, width), v = y_axis_.to_texel_space(uv.v, height);
    const Floats x = u - splat(0.5F), y = v - splat(0.5F);
    const auto is_interior = hn::And(hn::And(x < width - splat(1), y < height - splat(1)), hn::Min(x, y) >= splat(0));
    if (HWY_LIKELY(is_all_linear && hn::AllTrue(FloatTag(), is_interior))) {
      const Ints upper_left = level.start + to_ints(y) * level.pitch + to_ints(x);
      store(upper_left, footprint.upper_left.values);
      store(upper_left + level.pitch, footprint.lower_left.values);
      footprint.weight_x = x - hn::Floor(x);
      footprint.weight_y = y - hn::Floor(y);
      footprint.kind = Footprint::kAdjacent;
      return;
    }
    const Taps columns = compute_taps(u, level.width, x_axis_.wrap, linear),
               rows = compute_taps(v, level.height, y_axis_.wrap, linear);
    const Ints upper = level.start + rows.first * level.pitch, lower = level.start + rows.second * level.pitch;
    store(upper + columns.first, footprint.upper_left.values);
    store(upper + columns.second, footprint.upper_right.values);
    store(lower + columns.first, footprint.lower_left.values);
    store(lower + columns.second, footprint.lower_right.values);
    footprint.weight_x = columns.weight;
    footprint.weight_y = rows.weight;
    footprint.kind = hn::AllFalse(FloatTag(), linear) ? Footprint::kNearest : Footprint::kWrapped;
  }

  const Texture& texture_;
  const Sampler& sampler_;
  const UvTransform& transform_;
  const SampleArrays& arrays_;
  const SampleMode::Kind kind_;
  const bool has_transform_;
  const SampleAxis x_axis_, y_axis_;
};

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
