// Filtering is piecewise linear in each coordinate and in the LOD, so its extrema over a box lie at the box's corners,
// at texel centers and at integer levels.
#include "texture_bounds.h"

#include <numbers>

#include "perturbations.h"
#include "texture/sample.h"

namespace texkiln::conformance {
namespace {

/// Vulkan's minimum mipmapPrecisionBits is 4.
constexpr double kLodError = 1.0 / 16;
/// Up to this relative error of the derivatives, kAnisotropyPadding covers its effect.
constexpr double kMaxDerivativeError = 0.1;
/// Sample points per axis in one mip level. A footprint that needs more is unbounded.
constexpr int kMaxKnotCount = 16;

/// Adds rounding error, in quantization steps of the driver's texture format. Filtering in that format may lose 1 step
/// per lerp; sRGB colour is decoded first, to within 0.5 steps.
Interval4 add_rounding_error(Interval4 box, const Texture& texture, float stored_steps, int lerp_count) {
  using Format = Texture::Format;
  if (texture.get_format() == Format::kFloat) return box;
  const float step = 1 / (texture.get_format() == Format::kUint16 ? 65535.0F : 255.0F);
  for (int k = 0; k < (texture.has_alpha() ? 4 : 3); ++k) {
    if (texture.get_format() == Format::kSqrt16 && k < 3) {
      // The last factor bounds the slope of the sRGB curve. The bound is concave, so it holds after lerps too.
      const auto error = [&](float value) { return (stored_steps + 0.5F) * step * (0.078F + 2.2F * std::sqrt(value)); };
      box[k] = {box[k].low - error(box[k].low), box[k].high + error(box[k].high)};
    } else {
      box[k] = box[k].widen_by((stored_steps + static_cast<float>(lerp_count)) * step);
    }
  }
  return box;
}

struct Footprint {
  Vec2d low, high;  // AABB of the texture coordinates.
  double min_lod = 0, max_lod = 0;
  TextureFootprint nominal;
};

Footprint compute_footprint(const UvTransform& transform, const std::array<Vec2, 3>& uvs, const ShadingRegion& region,
                            Size size) {
  std::array<Vec2d, 3> corners;
  Vec2d magnitude;
  for (int k = 0; k < 3; ++k) {
    const Vec2d u_term = Vec2d{transform.u[0], transform.v[0]} * uvs[k].x;
    const Vec2d v_term = Vec2d{transform.u[1], transform.v[1]} * uvs[k].y, offset = {transform.u[2], transform.v[2]};
    corners[k] = u_term + v_term + offset;
    magnitude = component_max(magnitude, {std::abs(u_term.x) + std::abs(v_term.x) + std::abs(offset.x),
                                          std::abs(u_term.y) + std::abs(v_term.y) + std::abs(offset.y)});
  }
  const Vec2d rounding = magnitude * (8 * kFloatRoundoff + region.division_error);
  const auto to_uv_delta = [&](Vec2 delta) {
    return (corners[1] - corners[0]) * delta.x + (corners[2] - corners[0]) * delta.y;
  };

  constexpr double kMaxDouble = std::numeric_limits<double>::max();
  Footprint footprint = {{kMaxDouble, kMaxDouble}, {-kMaxDouble, -kMaxDouble}};
  double min_scale = 0, max_scale = 0;
  for (Vec2 BarycentricSample::* derivative : {&BarycentricSample::ddx, &BarycentricSample::ddy}) {
    Vec2d shortest = {kMaxDouble, kMaxDouble}, longest;
    for (const BarycentricSample& corner : region.corners) {
      const Vec2d uv = corners[0] + to_uv_delta(corner.barycentrics), uv_delta = to_uv_delta(corner.*derivative);
      footprint.low = component_min(footprint.low, uv - rounding),
      footprint.high = component_max(footprint.high, uv + rounding);
      const Vec2d length = {std::abs(uv_delta.x), std::abs(uv_delta.y)};
      shortest = component_min(shortest, length - rounding), longest = component_max(longest, length + rounding);
    }
    // Vulkan's limits for the scale factor.
    min_scale = std::max({min_scale, shortest.x * size.width, shortest.y * size.height});
    max_scale = std::max(max_scale, std::numbers::sqrt2 * (longest.x * size.width + longest.y * size.height));
  }
  Vec2d ddx, ddy;
  for (const BarycentricSample& corner : region.corners) {
    ddx = ddx + to_uv_delta(corner.ddx) * 0.25;
    ddy = ddy + to_uv_delta(corner.ddy) * 0.25;
  }
  footprint.nominal = {to_vec2((footprint.low + footprint.high) * 0.5), to_vec2(ddx), to_vec2(ddy)};
  footprint.min_lod = std::log2(min_scale / (1 + region.derivative_error)) - kLodError;
  footprint.max_lod =
      region.derivative_error < 1 ? std::log2(max_scale / (1 - region.derivative_error)) + kLodError : kMaxDouble;
  return footprint;
}

class FootprintSampler {
 public:
  FootprintSampler(const Texture& texture, const Sampler& sampler, const Footprint& footprint, const TextureUnit& unit,
                   Simd simd)
      : texture_(texture), sampler_(sampler), footprint_(footprint), unit_(unit), simd_(simd) {}

  /// Returns the bounds of all reads within the footprint's AABB in mip level `level`.
  Interval4 bound_level(int level, Filter filter) const {
    const int width = std::max(texture_.get_size().width >> level, 1),
              height = std::max(texture_.get_size().height >> level, 1);
    const Knots u_knots = compute_knots(footprint_.low.x, footprint_.high.x, width);
    const Knots v_knots = compute_knots(footprint_.low.y, footprint_.high.y, height);
    Interval4 box;
    const int count = u_knots.count * v_knots.count;
    if (count == 0) {
      box.fill(texture_.get_format() == Texture::Format::kFloat ? Interval{-kUnbounded, kUnbounded} : Interval{0, 1});
      return box;
    }

    using Lanes = std::array<float, kMaxKnotCount * kMaxKnotCount>;
    alignas(64) Lanes u, v, step, zero;
    alignas(64) std::array<Lanes, 4> out;
    const int padded_count = (count + kBlockTexels - 1) / kBlockTexels * kBlockTexels;
    for (int k = 0; k < padded_count; ++k) {
      u[k] = u_knots.coordinates[k % u_knots.count], v[k] = v_knots.coordinates[k / u_knots.count % v_knots.count];
      step[k] = static_cast<float>(1 << level) / static_cast<float>(texture_.get_size().width), zero[k] = 0;
    }
    sample_texture(texture_, {sampler_.wrap_u, sampler_.wrap_v, filter, filter, MipFilter::kNearest}, {},
                   {padded_count, {u.data(), v.data()}, {step.data(), zero.data()}, {zero.data(), zero.data()}},
                   {out[0].data(), out[1].data(), out[2].data(), out[3].data()}, simd_);
    for (int channel = 0; channel < 4; ++channel) {
      for (int k = 0; k < count; ++k) box[channel].extend_to(out[channel][k]);
    }
    if (unit_.is_systematic) {
      // add_rounding_error() adds 0.5 steps to sRGB colour, and `lerp_count` to other values.
      const bool is_srgb = texture_.get_format() == Texture::Format::kSqrt16;
      return add_rounding_error(box, texture_,
                                get_systematic_filter_error(is_srgb, static_cast<float>(level)) - (is_srgb ? 0.5F : 0),
                                is_srgb ? 2 + level : 0);
    }
    // A driver rounds at each level of the mip chain; our levels are rounded once.
    const float mip_steps = level == 0 ? 0 : 0.5F * static_cast<float>(level + 1);
    const bool blends_levels = sampler_.mip == MipFilter::kLinear && footprint_.max_lod > 0;
    const int lerp_count = (filter == Filter::kLinear ? 2 : 0) + (blends_levels ? 1 : 0);
    return add_rounding_error(box, texture_, mip_steps, lerp_count);
  }

 private:
  struct Knots {
    std::array<float, kMaxKnotCount> coordinates;
    int count = 0;
  };

  Knots compute_knots(double low, double high, int side) const {
    const double subtexel_step = unit_.is_systematic ? 0 : std::ldexp(1, -unit_.subtexel_bits);
    low = low * side - subtexel_step, high = high * side + subtexel_step;
    Knots knots;
    if (!(high - low < kMaxKnotCount - 2)) return knots;
    const auto add_knot = [&](double texels) { knots.coordinates[knots.count++] = static_cast<float>(texels / side); };
    add_knot(low), add_knot(high);
    const double first_center = std::floor(low + 0.5) + 0.5;
    for (int k = 0; first_center + k < high && knots.count < kMaxKnotCount; ++k) add_knot(first_center + k);
    return knots;
  }

  const Texture& texture_;
  const Sampler& sampler_;
  const Footprint& footprint_;
  const TextureUnit& unit_;
  Simd simd_;
};

Interval4 bound_isotropic_reads(const Texture& texture, const Sampler& sampler, const Footprint& footprint,
                                const TextureUnit& unit, Simd simd) {
  const FootprintSampler level_sampler(texture, sampler, footprint, unit, simd);
  BoundedValue result;
  const bool may_minify = !(footprint.max_lod <= 0), may_magnify = !(footprint.min_lod > 0);
  if (may_magnify && (!may_minify || sampler.magnify != sampler.minify))
    result.extend_to(level_sampler.bound_level(0, sampler.magnify));
  if (!may_minify) return result.bounds;

  const double last_level =
      sampler.mip == MipFilter::kNone ? 0 : std::min(texture.get_level_count() - 1, unit.max_level);
  double min_lod = may_magnify ? 0 : std::min(footprint.min_lod, last_level);
  double max_lod = footprint.max_lod < last_level ? footprint.max_lod : last_level;
  if (sampler.mip == MipFilter::kNearest) min_lod = std::ceil(min_lod - 0.5), max_lod = std::floor(max_lod + 0.5);
  Interval4 finer = level_sampler.bound_level(static_cast<int>(min_lod), sampler.minify);
  if (min_lod == max_lod && min_lod == std::floor(min_lod)) result.extend_to(finer);
  for (int level = static_cast<int>(min_lod); level < max_lod; ++level) {
    const Interval4 coarser = level_sampler.bound_level(level + 1, sampler.minify);
    for (const double lod : {std::max<double>(min_lod, level), std::min<double>(max_lod, level + 1)}) {
      const auto fraction = static_cast<float>(lod - level);
      for (int k = 0; k < 4; ++k) {
        result.bounds[k].extend_to(Interval{std::lerp(finer[k].low, coarser[k].low, fraction),
                                            std::lerp(finer[k].high, coarser[k].high, fraction)});
      }
    }
    finer = coarser;
  }
  return result.bounds;
}

Interval4 bound_anisotropic_reads(const Texture& texture, const Sampler& sampler, const Footprint& footprint,
                                  int max_anisotropy, Simd simd) {
  Interval4 box;
  for (const AnisotropicFilter& filter : list_anisotropic_filters(max_anisotropy)) {
    for (int corner = 0; corner < 4; ++corner) {
      TextureFootprint shifted = footprint.nominal;
      shifted.uv = to_vec2(
          {corner % 2 == 0 ? footprint.low.x : footprint.high.x, corner < 2 ? footprint.low.y : footprint.high.y});
      const std::array rgba = sample_anisotropically({&texture, sampler}, {}, shifted, filter, get_block_sampler(simd));
      for (int k = 0; k < 4; ++k) box[k].extend_to(rgba[k]);
    }
  }
  for (Interval& interval : box) {
    const float padding = kAnisotropyPadding * (interval.high - interval.low);
    interval = {std::max(interval.low - padding, std::min(interval.low, 0.0F)), interval.high + padding};
  }
  const auto level = static_cast<float>(std::clamp<double>(footprint.min_lod, 0, texture.get_level_count()));
  return add_rounding_error(box, texture, 0.5F * (level + 1), 3);
}

}  // namespace

Interval4 bound_nominal_read(const Texture& texture, const TextureUse& use, const std::array<float, 4>& nominal) {
  Interval4 box;
  for (int k = 0; k < 4; ++k) box[k].extend_to(nominal[k]);
  const Sampler& sampler = use.ref.sampler;
  const bool is_bilinear = sampler.magnify == Filter::kLinear && sampler.minify == Filter::kLinear;
  return add_rounding_error(box, texture, 0, is_bilinear ? 2 : 0);
}

Interval4 bound_region_reads(const Texture& texture, const TextureUse& use, const std::array<Vec2, 3>& uvs,
                             const ShadingRegion& region, const TextureUnit& unit, Simd simd) {
  const Size size = texture.get_size();
  Footprint footprint = compute_footprint(use.ref.transform, uvs, region, size);
  if (unit.is_systematic) {
    const auto get_length = [&](Vec2 delta) {
      return std::hypot(1.0 * delta.x * size.width, 1.0 * delta.y * size.height);
    };
    footprint.max_lod = std::log2(std::max(get_length(footprint.nominal.ddx), get_length(footprint.nominal.ddy)));
    footprint.min_lod = footprint.max_lod;
  }
  // The axes of the footprint are unknown in a sliver, so any of the finer levels may be read.
  if (region.derivative_error > kMaxDerivativeError && !unit.is_systematic)
    footprint.min_lod -= std::log2(unit.max_anisotropy);
  BoundedValue result = {bound_isotropic_reads(texture, use.ref.sampler, footprint, unit, simd)};
  if (unit.max_anisotropy == 1) return result.bounds;
  result.extend_to(bound_anisotropic_reads(texture, use.ref.sampler, footprint, unit.max_anisotropy, simd));
  return result.bounds;
}

}  // namespace texkiln::conformance
