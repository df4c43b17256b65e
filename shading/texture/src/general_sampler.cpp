// The OpenGL 4.6 specification, sections 8.13 to 8.15 and 8.23. Anisotropic filtering follows the example of the Vulkan
// specification. A lane's result never depends on the other lanes of its vector.
#include "texture/sample_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "general_sampler.cpp"
#include <hwy/foreach_target.h>

#include "texel_loader-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

struct Coordinates {
  Floats axes[3];
};

HWY_INLINE Ints compute_modulo(Ints value, Ints period) {
  // The first quotient may be inexact, but leaves a remainder for which the second is exact.
  for (int step = 0; step < 2; ++step) value -= to_ints(hn::Floor(to_floats(value) / to_floats(period))) * period;
  return value;
}

/// Returns -1 for the border.
HWY_INLINE Ints wrap_index(Ints index, Ints size, AddressMode mode) {
  const Ints clamped = clamp_index(index, size);
  if (mode == AddressMode::kClamp) return clamped;
  if (mode == AddressMode::kBorder) return hn::IfThenElse(index == clamped, index, splat_int(-1));
  const Ints period = mode == AddressMode::kMirror ? size + size : size, in_period = compute_modulo(index, period);
  return mode == AddressMode::kMirror ? hn::Min(in_period, period - splat_int(1) - in_period) : in_period;
}

HWY_INLINE bool is_in_range(const Ints* pair, Ints size) {
  const Ints last = size - splat_int(1);
  return hn::AllFalse(IntTag(), (pair[0] | pair[1] | (last - pair[0]) | (last - pair[1])) < splat_int(0));
}

class VectorSampler {
 public:
  HWY_INLINE VectorSampler(const TextureView& view, const SampleMode& mode, const SampleBlock& block, int lane)
      : view_(view),
        state_(view.state),
        mode_(mode),
        axis_count_(is_cube(view.target) ? 2 : get_coordinate_count(view.target)),
        loader_(view, mode.is_shadow, mode.is_extended ? load(&block.reference[lane]) : splat(0)) {
    const auto load_extended = [&](const SampleBlock::Lanes& lanes)
                                   HWY_ATTR { return mode.is_extended ? load(&lanes[lane]) : splat(0); };
    coordinates_ = {{load(&block.u[lane]), load(&block.v[lane]), load_extended(block.w)}};
    ddx_ = {{load(&block.ddx[0][lane]), load(&block.ddx[1][lane]), load_extended(block.ddx_w)}};
    ddy_ = {{load(&block.ddy[0][lane]), load(&block.ddy[1][lane]), load_extended(block.ddy_w)}};
    level_ = load(&block.level[lane]);
    array_coordinate_ = load_extended(block.layer);
    const int constant_offsets[] = {mode.offset_x, mode.offset_y, 0};
    for (int k = 0; k < 3; ++k) {
      const Ints offset =
          mode.is_extended ? hn::BitCast(IntTag(), load(&block.offset[k][lane])) : splat_int(constant_offsets[k]);
      offsets_[k] = hn::Min(hn::Max(offset, splat_int(-128)), splat_int(127));
    }
  }

  HWY_INLINE Rgba sample_vector() {
    if (mode_.kind == SampleMode::kFetch) return apply_swizzle(fetch_texels());
    select_layer();
    if (mode_.kind == SampleMode::kGather) return gather_texels();
    const Footprint footprint = compute_footprint();
    const Floats lod = clamp_min(clamp_max(footprint.lod, splat(state_.max_lod)), splat(state_.min_lod));
    Floats level = clamp(lod, 0, state_.mip == MipFilter::kNone ? 0 : get_level_count() - 1);
    if (state_.mip == MipFilter::kNearest) level = hn::Ceil(level + splat(0.5F)) - splat(1);
    if (mode_.kind == SampleMode::kQueryLod) return {{level, footprint.lod, splat(0), splat(0)}};
    const FloatMask linear = select_linear_lanes(lod, state_.minify, state_.magnify);
    const FloatMask is_isotropic = footprint.tap_count == splat(1);
    if (hn::AllTrue(FloatTag(), is_isotropic)) return apply_swizzle(filter_levels(coordinates_, level, linear));
    Rgba sum = splat_color({});
    for (Floats tap = splat(1); !hn::AllFalse(FloatTag(), tap <= footprint.tap_count); tap += splat(1)) {
      const Floats distance = tap / (footprint.tap_count + splat(1)) - splat(0.5F);
      Coordinates position = coordinates_;
      for (int k = 0; k < axis_count_; ++k)
        position.axes[k] += hn::IfThenZeroElse(is_isotropic, footprint.major_axis.axes[k] * distance);
      const Rgba color = filter_levels(position, level, linear);
      const Rgba next = select_colors(is_isotropic, color, add_weighted(sum, color, splat(1) / footprint.tap_count));
      sum = select_colors(tap <= footprint.tap_count, next, sum);
    }
    return apply_swizzle(sum);
  }

 private:
  struct Footprint {
    Floats lod, tap_count;
    Coordinates major_axis;
  };

  /// The texels around a position in one mip level: on each axis, two indices and the weight of the second.
  struct Neighborhood {
    MipLevel level;
    Ints indices[3][2];
    Floats weights[3];
    bool is_regular = true;  // All indices are in range, and the two columns are adjacent.
  };

  int get_level_count() const { return view_.layers[0].get_level_count(); }
  int get_layer_count() const { return static_cast<int>(view_.layers.size()); }

  HWY_INLINE Ints get_axis_size(const MipLevel& dimensions, Ints level, int axis) const {
    if (axis < 2) return axis == 0 ? dimensions.width : dimensions.height;
    return hn::Max(splat_int(get_layer_count()) >> level, splat_int(1));
  }

  HWY_INLINE Floats get_scale(Ints size) const {
    return view_.target == TextureTarget::kRectangle ? splat(1) : to_floats(size);
  }

  HWY_INLINE void select_layer() {
    const int face_count = is_cube(view_.target) ? 6 : 1;
    layer_ = splat_int(0);
    if (is_array(view_.target)) {
      layer_ = splat_int(face_count) *
               clamp_index(floor_to_ints(array_coordinate_ + splat(0.5F)), splat_int(get_layer_count() / face_count));
    }
    if (!is_cube(view_.target)) return;
    const auto to_vector = [](const Coordinates& v) HWY_ATTR { return Floats3{v.axes[0], v.axes[1], v.axes[2]}; };
    face_ = CubeFace(to_vector(coordinates_));
    const Floats half = splat(0.5F);
    const auto [s, t, major] = face_.to_face_space(to_vector(coordinates_));
    coordinates_.axes[0] = half * s / major + half;
    coordinates_.axes[1] = half * t / major + half;
    if (mode_.kind == SampleMode::kExplicitLod) return;
    for (Coordinates* const derivative : {&ddx_, &ddy_}) {
      const auto [ds, dt, d_major] = face_.to_face_space(to_vector(*derivative));
      derivative->axes[0] = half * (ds - s / major * d_major) / major;
      derivative->axes[1] = half * (dt - t / major * d_major) / major;
    }
  }

  HWY_INLINE Footprint compute_footprint() const {
    const Floats bias =
        splat(state_.lod_bias) +
        (mode_.kind == SampleMode::kImplicitLod ? splat(0) : hn::IfThenZeroElse(hn::IsNaN(level_), level_));
    if (mode_.kind == SampleMode::kExplicitLod) return {bias, splat(1), ddx_};
    const Size base_size = view_.layers[0].get_size();
    const int sizes[] = {base_size.width, base_size.height, get_layer_count()};
    const auto get_squared_length = [&](const Coordinates& derivative) HWY_ATTR {
      Floats sum = splat(0);
      for (int k = 0; k < axis_count_; ++k) {
        const Floats texels = derivative.axes[k] * get_scale(splat_int(sizes[k]));
        sum += texels * texels;
      }
      return clamp(sum, 0x1p-100F, 0x1p100F);
    };
    const Floats x = get_squared_length(ddx_), y = get_squared_length(ddy_), major = hn::Max(x, y);
    // All LODs up to 0 give the same sample, and a predicted branch is faster than the logarithm.
    if (mode_.kind != SampleMode::kQueryLod && hn::AllTrue(FloatTag(), hn::And(major < splat(0.5F), bias <= splat(0))))
      return {splat(0), splat(1), ddx_};
    if (view_.is_integer || state_.max_anisotropy == 1) return {splat(0.5F) * log2(major) + bias, splat(1), ddx_};
    // A footprint that is narrower than a texel needs no more taps than one that is a texel wide.
    const Floats ratio = hn::Sqrt(major / hn::Max(hn::Min(x, y), splat(1)));
    const Floats tap_count = clamp(hn::Ceil(ratio), 1, state_.max_anisotropy);
    Footprint footprint = {splat(0.5F) * log2(major / (tap_count * tap_count)) + bias, tap_count, ddy_};
    for (int k = 0; k < axis_count_; ++k)
      footprint.major_axis.axes[k] = hn::IfThenElse(x > y, ddx_.axes[k], ddy_.axes[k]);
    return footprint;
  }

  HWY_INLINE Rgba fetch_texels() const {
    BoundsChecker bounds;
    const Ints zero = splat_int(0), level = bounds.check_index(level_, zero, splat_int(get_level_count()));
    const Ints layer =
        is_array(view_.target) ? bounds.check_index(array_coordinate_, zero, splat_int(get_layer_count())) : zero;
    const MipLevel dimensions = make_likely_base_level(view_.layers[0], level);
    Ints index[3] = {zero, zero, zero};
    for (int k = 0; k < axis_count_; ++k)
      index[k] = bounds.check_index(coordinates_.axes[k], offsets_[k], get_axis_size(dimensions, level, k));
    return select_colors(to_float_mask(bounds.is_inside),
                         loader_.normalize_color(loader_.load_stored(dimensions, layer + index[2], index[0], index[1])),
                         splat_color({}));
  }

  HWY_INLINE Neighborhood locate_texels(const Coordinates& position, Ints level, FloatMask linear) const {
    Neighborhood texels;
    texels.level = make_likely_base_level(view_.layers[0], level);
    HWY_UNROLL(3)
    for (int k = 0; k < 3; ++k) {
      Ints* const indices = texels.indices[k];
      if (k >= axis_count_) {
        indices[0] = indices[1] = splat_int(0);
        texels.weights[k] = splat(0);
        continue;
      }
      const Ints size = get_axis_size(texels.level, level, k);
      const Floats coordinate = position.axes[k] * get_scale(size) - hn::IfThenElseZero(linear, splat(0.5F));
      texels.weights[k] =
          hn::IfThenElseZero(hn::And(linear, hn::IsFinite(coordinate)), coordinate - hn::Floor(coordinate));
      indices[0] = floor_to_ints(coordinate) + (is_cube(view_.target) ? splat_int(0) : offsets_[k]);
      indices[1] = indices[0] + splat_int(1);
      if (HWY_LIKELY(is_in_range(indices, size))) continue;
      for (int side = 0; side < 2; ++side) {
        indices[side] = is_cube(view_.target) ? select_ints(linear, indices[side], clamp_index(indices[side], size))
                                              : wrap_index(indices[side], size, state_.address[k]);
      }
      const auto is_adjacent = k > 0 || hn::AllTrue(IntTag(), indices[1] == indices[0] + splat_int(1));
      texels.is_regular &= is_adjacent && is_in_range(indices, size);
    }
    return texels;
  }

  /// Bit k of `corner` selects the second index on axis k.
  HWY_NOINLINE Rgba load_corner(const Neighborhood& texels, int corner) const {
    const Ints x = texels.indices[0][corner & 1], y = texels.indices[1][corner >> 1 & 1];
    return is_cube(view_.target) ? loader_.load_from_cube(texels.level, layer_, face_, x, y)
                                 : loader_.load_or_border(texels.level, layer_, x, y, texels.indices[2][corner >> 2]);
  }

  /// `slice` selects the index on the third axis.
  HWY_INLINE Rgba filter_slice(const Neighborhood& texels, int slice) const {
    if (HWY_LIKELY(texels.is_regular)) {
      const Ints layer = layer_ + (is_cube(view_.target) ? face_.get_index() : texels.indices[2][slice]);
      return loader_.filter_adjacent(texels.level, layer, texels.indices[0][0], texels.indices[1], texels.weights);
    }
    std::array<Rgba, 4> corners;
    HWY_UNROLL(1)
    for (int k = 0; k < 4; ++k) corners[k] = load_corner(texels, 4 * slice + k);
    return lerp_corners(corners, texels.weights);
  }

  HWY_NOINLINE Rgba filter_level(const Coordinates& position, Ints level, FloatMask linear) const {
    const Neighborhood texels = locate_texels(position, level, linear);
    if (hn::AllFalse(FloatTag(), linear)) return load_corner(texels, 0);
    const Rgba front = filter_slice(texels, 0);
    return axis_count_ < 3 ? front : lerp_rgba(front, filter_slice(texels, 1), texels.weights[2]);
  }

  HWY_INLINE Rgba filter_levels(const Coordinates& position, Floats level, FloatMask linear) const {
    const Ints finer_level = to_ints(level);
    const Floats weight = level - to_floats(finer_level);
    Rgba color = filter_level(position, finer_level, linear);
    if (!hn::AllFalse(FloatTag(), weight > splat(0)))
      color = lerp_rgba(color, filter_level(position, to_ints(hn::Ceil(level)), linear), weight);
    return loader_.normalize_color(color);
  }

  HWY_INLINE Rgba gather_texels() const {
    const Neighborhood texels = locate_texels(coordinates_, splat_int(0), hn::FirstN(FloatTag(), kLanes));
    const Ints channel = hn::BitCast(IntTag(), level_) & splat_int(3);
    Rgba gathered = splat_color({});
    for (int k = 0; const int corner : {2, 3, 1, 0}) {
      const Rgba color = apply_swizzle(loader_.normalize_color(load_corner(texels, corner)));
      Floats& value = gathered.channels[k++];
      for (int n = 0; n < 4; ++n)
        value = hn::IfThenElse(to_float_mask(channel == splat_int(n)), color.channels[n], value);
    }
    return gathered;
  }

  HWY_INLINE Rgba apply_swizzle(const Rgba& color) const {
    if (mode_.ignores_swizzle) return color;
    const Floats one = view_.is_integer ? hn::BitCast(FloatTag(), splat_int(1)) : splat(1);
    const Floats sources[] = {color.channels[0], color.channels[1], color.channels[2],
                              color.channels[3], splat(0),          one};
    Rgba result;
    for (int k = 0; k < 4; ++k) result.channels[k] = sources[static_cast<int>(state_.swizzle[k])];
    return result;
  }

  const TextureView& view_;
  const SamplerState& state_;
  const SampleMode& mode_;
  int axis_count_;
  TexelLoader loader_;
  Coordinates coordinates_, ddx_, ddy_;
  Floats level_, array_coordinate_;
  Ints offsets_[3], layer_;
  CubeFace face_;
};

}  // namespace

void sample_general(const TextureView& view, SampleBlock& block, const SampleMode& mode, std::uint32_t lanes) {
  for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
    if ((lanes >> lane & ((1U << kLanes) - 1)) == 0) continue;
    const Rgba color = VectorSampler(view, mode, block, lane).sample_vector();
    for (int k = 0; k < 4; ++k) store(color.channels[k], &block.rgba[k][lane]);
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

std::optional<Sampler> TextureView::get_plain_sampler() const {
  const auto to_wrap = [](AddressMode mode) {
    return mode == AddressMode::kBorder ? Wrap::kClamp : static_cast<Wrap>(mode);
  };
  const Sampler sampler = {to_wrap(state.address[0]), to_wrap(state.address[1]), state.magnify, state.minify,
                           state.mip};
  SamplerState equivalent = to_sampler_state(sampler);
  equivalent.address[2] = state.address[2];
  return target == TextureTarget::k2d && !is_integer && equivalent == state ? std::optional(sampler) : std::nullopt;
}

}  // namespace texkiln
#endif
