// Loads the texels of a texture of any target, with its border, seamless cube faces and depth comparison. Highway
// includes this once per target.
#if defined(TEXKILN_TEXTURE_TEXEL_LOADER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_TEXTURE_TEXEL_LOADER_INL_H
#undef TEXKILN_TEXTURE_TEXEL_LOADER_INL_H
#else
#define TEXKILN_TEXTURE_TEXEL_LOADER_INL_H
#endif

#include "cube_face-inl.h"
#include "texels-inl.h"
#include "texture/sample_block.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

using FloatMask = hn::Mask<FloatTag>;
using Rgba = Colors<4>;

HWY_INLINE FloatMask to_float_mask(hn::Mask<IntTag> mask) { return hn::RebindMask(FloatTag(), mask); }

HWY_INLINE Ints select_ints(FloatMask mask, Ints yes, Ints no) {
  return hn::IfThenElse(hn::RebindMask(IntTag(), mask), yes, no);
}

HWY_INLINE Rgba select_colors(FloatMask mask, Rgba yes, const Rgba& no) {
  for (int k = 0; k < 4; ++k) yes.channels[k] = hn::IfThenElse(mask, yes.channels[k], no.channels[k]);
  return yes;
}

HWY_INLINE Rgba splat_color(Vec4 color) { return {{splat(color.x), splat(color.y), splat(color.z), splat(color.w)}}; }

HWY_INLINE Rgba add_weighted(Rgba sum, const Rgba& color, Floats weight) {
  for (int k = 0; k < 4; ++k) sum.channels[k] += color.channels[k] * weight;
  return sum;
}

HWY_INLINE Rgba lerp_rgba(const Rgba& p, const Rgba& q, Floats weight) {
  return lerp_colors<Format::kFloat>(p, q, weight);
}

/// `corners` are in row-major order, and `weights` are along x and y.
HWY_INLINE Rgba lerp_corners(const std::array<Rgba, 4>& corners, const Floats* weights) {
  return lerp_rgba(lerp_rgba(corners[0], corners[1], weights[0]), lerp_rgba(corners[2], corners[3], weights[0]),
                   weights[1]);
}

/// Maps NaN to 0, and leaves room for offsets.
HWY_INLINE Ints floor_to_ints(Floats x) {
  return to_ints(hn::Floor(hn::IfThenZeroElse(hn::IsNaN(x), clamp(x, -0x1p29F, 0x1p29F))));
}

/// The texels of one vector of samples. They keep the scale of their format until normalize_color(), unless they are
/// compared or mixed with a border.
class TexelLoader {
  template <Format kFormat>
  HWY_INLINE auto locate_texels(const LaneIndices& layers, const LaneIndices& indices) const {
    return [textures = view_.layers.data(), &layers, &indices](int lane) {
      return textures[layers.get_index(lane)].get_words() + Texels<kFormat>::kWords * indices.get_index(lane);
    };
  }

 public:
  /// `reference` is used only if `is_shadow`.
  HWY_INLINE TexelLoader(const TextureView& view, bool is_shadow, Floats reference)
      : view_(view),
        format_(view.layers[0].get_format()),
        is_shadow_(is_shadow),
        normalizes_texels_(is_shadow || view.state.address[0] == AddressMode::kBorder ||
                           view.state.address[1] == AddressMode::kBorder ||
                           view.state.address[2] == AddressMode::kBorder),
        reference_(reference) {
    if (is_shadow && format_ != Format::kFloat)
      reference_ = hn::IfThenElse(hn::IsNaN(reference), reference, clamp(reference, 0, 1));
  }

  HWY_INLINE Rgba normalize_color(const Rgba& color) const { return normalizes_texels_ ? color : to_unit_range(color); }

  /// The operands must be in range.
  HWY_NOINLINE HWY_FLATTEN Rgba load_stored(const MipLevel& level, Ints layer, Ints x, Ints y) const {
    const LaneIndices layers(layer), indices(level.start + y * level.pitch + x);
    const Rgba color = dispatch_format(format_, [&](auto format) HWY_ATTR {
      return decode_texels<4>(Texels<format>::load_from(locate_texels<format>(layers, indices)));
    });
    return normalizes_texels_ ? to_unit_range(color) : color;
  }

  /// Filters two rows of two adjacent texels, which must be in range. The result is that of single loads.
  HWY_NOINLINE HWY_FLATTEN Rgba filter_adjacent(const MipLevel& level, Ints layer, Ints x, const Ints* rows,
                                                const Floats* weights) const {
    const LaneIndices layers(layer), upper(level.start + x + rows[0] * level.pitch),
        lower(level.start + x + rows[1] * level.pitch);
    return dispatch_format(format_, [&](auto format) HWY_ATTR {
      const auto corners =
          load_adjacent<format>(locate_texels<format>(layers, upper), locate_texels<format>(layers, lower));
      if (HWY_LIKELY(!normalizes_texels_)) return filter_bilinear<4>(corners, weights[0], weights[1]);
      const auto decode = [&](const auto& texels)
                              HWY_ATTR { return compare_depth(to_unit_range(decode_texels<4>(texels))); };
      return lerp_corners({decode(corners.upper_left), decode(corners.upper_right), decode(corners.lower_left),
                           decode(corners.lower_right)},
                          weights);
    });
  }

  /// A negative index selects the border.
  HWY_INLINE Rgba load_or_border(const MipLevel& level, Ints layer, Ints x, Ints y, Ints z) const {
    const FloatMask is_border = to_float_mask((x | y | z) < splat_int(0));
    if (hn::AllFalse(FloatTag(), is_border)) return compare_depth(load_stored(level, layer + z, x, y));
    const Ints zero = splat_int(0);
    return compare_depth(
        select_colors(is_border, splat_color(view_.state.border),
                      load_stored(level, layer + hn::Max(z, zero), hn::Max(x, zero), hn::Max(y, zero))));
  }

  /// A texel beyond an edge is on the adjacent face, and one beyond a corner is the mean of the three at that corner.
  /// `layer` is that of the cube's first face.
  HWY_INLINE Rgba load_from_cube(const MipLevel& level, Ints layer, const CubeFace& face, Ints x, Ints y) const {
    const Ints inner_x = clamp_index(x, level.width), inner_y = clamp_index(y, level.width);
    const auto load_inner = [&]() HWY_ATTR {
      return compare_depth(load_stored(level, layer + face.get_index(), inner_x, inner_y));
    };
    if (HWY_LIKELY(hn::AllTrue(IntTag(), hn::And(x == inner_x, y == inner_y)))) return load_inner();
    const FloatMask is_corner = to_float_mask(hn::And(x != inner_x, y != inner_y));
    const Rgba beside = load_across_edge(level, layer, face, x, select_ints(is_corner, inner_y, y));
    if (hn::AllFalse(FloatTag(), is_corner)) return beside;
    const Floats third = splat(1.0F / 3);
    const Rgba sum = add_weighted(add_weighted(splat_color({}), load_inner(), third), beside, third);
    return select_colors(is_corner, add_weighted(sum, load_across_edge(level, layer, face, inner_x, y), third), beside);
  }

 private:
  template <Format kFormat>
  static HWY_INLINE Rgba to_unit_range(Rgba color) {
    for (int k = 0; k < 4; ++k) color.channels[k] = Texels<kFormat>::to_unit_range(color.channels[k], k);
    return color;
  }

  HWY_INLINE Rgba to_unit_range(const Rgba& color) const {
    return dispatch_format(format_, [&](auto format) HWY_ATTR { return to_unit_range<format>(color); });
  }

  /// A texel within `face` projects to itself.
  HWY_NOINLINE HWY_FLATTEN Rgba load_across_edge(const MipLevel& level, Ints layer, const CubeFace& face, Ints x,
                                                 Ints y) const {
    const Floats size = to_floats(level.width);
    const auto to_centered = [&](Ints index) HWY_ATTR { return splat(2) * to_floats(index) + splat(1) - size; };
    const Floats3 direction = face.to_direction({to_centered(x), to_centered(y), size});
    const CubeFace adjacent(direction);
    const Floats3 local = adjacent.to_face_space(direction);
    const auto to_index = [&](Floats centered) HWY_ATTR {
      return clamp_index(floor_to_ints((centered + size) * splat(0.5F)), level.width);
    };
    return compare_depth(load_stored(level, layer + adjacent.get_index(), to_index(local.x), to_index(local.y)));
  }

  HWY_INLINE Rgba compare_depth(const Rgba& texel) const {
    if (!is_shadow_) return texel;
    const auto get_outcome = [&](int bit) HWY_ATTR { return splat(static_cast<int>(view_.state.compare) >> bit & 1); };
    const Floats depth = texel.channels[0];
    return {{hn::IfThenElse(reference_ < depth, get_outcome(0),
                            hn::IfThenElse(reference_ == depth, get_outcome(1), get_outcome(2))),
             splat(0), splat(0), splat(1)}};
  }

  const TextureView& view_;
  Format format_;
  bool is_shadow_, normalizes_texels_;
  Floats reference_;
};

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
