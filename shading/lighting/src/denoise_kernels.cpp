// Each lane is a texel and neighbours are visited one at a time, so no sum depends on the SIMD width.
#include "denoise_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "denoise_kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

using rays::FilterSupport;
using rays::kPacketWidth;
using rays::LeafRow;
using rays::Neighborhood;
using Mask = hn::Mask<FloatTag>;

/// Keeps a fit stable where the neighbours are all on one line, in squared radii.
constexpr float kSlopePenalty = 0.001F;
/// A neighbour with more than this multiple of a texel's variance gets less weight.
constexpr float kMaxVarianceRatio = 2;
/// Converts a residual, which edges and equal neighbours keep low, to a standard deviation.
constexpr float kResidualScale = 4;

HWY_INLINE Floats square(Floats x) { return x * x; }
/// Falls smoothly from 1 to 0 as `x` goes from 0 to 1. NaN gives 0.
HWY_INLINE Floats compute_falloff(Floats x) { return square(clamp_min(splat(1) - x, splat(0))); }

HWY_INLINE Floats3 load_lanes(const rays::Vec3Lanes& v, int lane) {
  return {load(&v.x[lane]), load(&v.y[lane]), load(&v.z[lane])};
}
HWY_INLINE Floats broadcast_value(const LeafRow* rows, std::size_t index, int stride = 1) {
  return splat(rows[index / kPacketWidth * stride][index % kPacketWidth]);
}

/// One vector of a leaf's texels.
class TexelVector {
 public:
  HWY_INLINE TexelVector(const Neighborhood& neighborhood, int lane)
      : center_(load_lanes(neighborhood.leaves[neighborhood.leaf].centers, lane)),
        normal_(load_lanes(neighborhood.guides[neighborhood.leaf].normals, lane)),
        inverse_area_(load(&neighborhood.guides[neighborhood.leaf].inverse_area[lane])),
        inverse_radius_sq_(splat(1 / rays::square(neighborhood.radius))),
        indices_(hn::Iota(IntTag(), neighborhood.leaf * kPacketWidth + lane)),
        leaves_(neighborhood.leaves),
        guides_(neighborhood.guides),
        is_unobstructed_(neighborhood.guides[neighborhood.leaf].is_unobstructed) {
    extents_.fill(splat(0));
    rays::Vec3Lanes right, up;
    for (int k = 0; k < kPacketWidth; ++k) {
      const float inverse_width = 1 / leaves_[neighborhood.leaf].radii[k];
      right.set_lane(k, rays::tangent_to_world(guides_[neighborhood.leaf].normals[k], {inverse_width, 0}));
      up.set_lane(k, rays::tangent_to_world(guides_[neighborhood.leaf].normals[k], {0, inverse_width}));
    }
    right_ = load_lanes(right, lane), up_ = load_lanes(up, lane);
    if (is_unobstructed_) return;
    Floats min_extent = splat(rays::kInfinity);
    for (int k = 0; k < FilterSupport::kProbeCount; ++k) {
      const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, IntTag>(), &guides_[neighborhood.leaf].extents[k][lane]);
      extents_[k] = to_floats(hn::PromoteTo(IntTag(), bytes)) + splat(0.25F);
      min_extent = hn::Min(min_extent, extents_[k]);
    }
    // Enlarges an unobstructed support, so that its octagon does not clip the circular kernel.
    const Mask is_unobstructed = min_extent > splat(FilterSupport::kMaxExtent);
    for (Floats& extent : extents_) extent = hn::IfThenElse(is_unobstructed, extent + extent, extent);
  }

  HWY_INLINE Floats3 get_offset(std::size_t index) const {
    return splat(leaves_[index / kPacketWidth].centers[index % kPacketWidth]) - center_;
  }

  /// Returns the coordinates of texel `index` in the tangent plane, in texels.
  HWY_INLINE std::pair<Floats, Floats> get_tangent_offset(std::size_t index) const {
    return {dot(get_offset(index), right_), dot(get_offset(index), up_)};
  }

  /// Returns the edge-stopping weight, which is positive if the texel `index` is within the radius, has a normal within
  /// 30 degrees, is near the tangent plane, and is not behind an occluder.
  HWY_INLINE Floats compute_weight(std::size_t index) const {
    const rays::LeafGuides& guides = guides_[index / kPacketWidth];
    const Floats3 offset = get_offset(index), other_normal = splat(guides.normals[index % kPacketWidth]);
    const Floats inverse_area = hn::Max(inverse_area_, splat(guides.inverse_area[index % kPacketWidth]));
    const Floats weight = (splat(1) - dot(offset, offset) * inverse_area * inverse_radius_sq_) *
                          compute_falloff((splat(1) - dot(normal_, other_normal)) * splat(7.5F)) *
                          compute_falloff(square(dot(offset, normal_ + other_normal)) * inverse_area * splat(0.5F));
    const Mask is_other = hn::RebindMask(FloatTag(), indices_ != splat_int(index));
    return hn::IfThenElseZero(is_unobstructed_ ? is_other : hn::And(is_other, is_in_support(offset)), weight);
  }

 private:
  /// Tests `offset` against the octagon by decomposing it along the nearest axis and the nearest diagonal.
  HWY_INLINE Mask is_in_support(const Floats3& offset) const {
    const Floats x = dot(offset, right_), y = dot(offset, up_);
    const auto select_by_sign = [](Floats value, Floats plus, Floats minus)
                                    HWY_ATTR { return hn::IfThenElse(value >= splat(0), plus, minus); };
    const Floats axial = hn::Abs(x) - hn::Abs(y);
    const Floats axis =
        select_by_sign(axial, select_by_sign(x, extents_[0], extents_[4]), select_by_sign(y, extents_[2], extents_[6]));
    const Floats diagonal =
        select_by_sign(y, select_by_sign(x, extents_[1], extents_[3]), select_by_sign(x, extents_[7], extents_[5]));
    const Floats on_diagonal = clamp_max(hn::Abs(x), hn::Abs(y)) * splat(std::numbers::sqrt2_v<float>);
    return hn::Abs(axial) * diagonal + on_diagonal * axis <=
           axis * diagonal * splat(FilterSupport::kMaxRadius / FilterSupport::kMaxExtent);
  }

  Floats3 center_, normal_, right_ = splat(Vec3{}), up_ = right_;
  Floats inverse_area_, inverse_radius_sq_;
  Ints indices_;
  std::array<Floats, FilterSupport::kProbeCount> extents_;
  const rays::SphereKdTree::Leaf* leaves_;
  const rays::LeafGuides* guides_;
  bool is_unobstructed_;
};

template <int kChannels>
struct ChannelValues {
  std::array<Floats, kChannels> channels;

  HWY_INLINE ChannelValues() { channels.fill(splat(0)); }  // Empty braces leave NEON's vectors unset.
  static HWY_INLINE ChannelValues load_rows(const LeafRow* rows, int lane) {
    ChannelValues values;
    for (int k = 0; k < kChannels; ++k) values.channels[k] = load(&rows[k][lane]);
    return values;
  }
  HWY_INLINE ChannelValues get_difference(const LeafRow* rows, std::size_t index) const {
    ChannelValues difference;
    for (int k = 0; k < kChannels; ++k)
      difference.channels[k] = broadcast_value(rows + k, index, kChannels) - channels[k];
    return difference;
  }
  HWY_INLINE void add_weighted(Mask mask, const ChannelValues& values, Floats weight) {
    for (int k = 0; k < kChannels; ++k) channels[k] += hn::IfThenElseZero(mask, values.channels[k] * weight);
  }
  HWY_INLINE Floats get_l1_norm() const {
    Floats sum = hn::Abs(channels[0]);
    for (int k = 1; k < kChannels; ++k) sum += hn::Abs(channels[k]);
    return sum;
  }
};

/// Calls `function` with `channels` as a compile-time constant.
template <typename Function>
HWY_INLINE auto dispatch_channel_count(int channels, const Function& function) {
  return channels == 1 ? function(std::integral_constant<int, 1>()) : function(std::integral_constant<int, 3>());
}

/// Removes the neighbours of `lane` that have no neighbour opposite them. The search is quadratic, so it is skipped
/// above 32 neighbours, which only coincident surfaces produce.
void remove_unpaired_neighbors(const Neighborhood& neighborhood, int lane, std::span<LaneMask> neighbor_masks) {
  using rays::operator+, rays::operator-;
  const rays::SphereKdTree::Leaf& leaf = neighborhood.leaves[neighborhood.leaf];
  struct NeighborOffset {
    std::size_t candidate;
    Vec3 delta;
  };
  std::array<NeighborOffset, 32> storage;
  std::size_t count = 0;
  for (std::size_t k = 0; k < neighbor_masks.size(); ++k) {
    if ((neighbor_masks[k] >> lane & 1) == 0) continue;
    if (count == storage.size()) return;
    storage[count++] = {k, neighborhood.leaves[neighborhood.candidates[k] / kPacketWidth]
                                   .centers[neighborhood.candidates[k] % kPacketWidth] -
                               leaf.centers[lane]};
  }
  const std::span<const NeighborOffset> offsets(storage.data(), count);
  const float tolerance_sq = rays::square(leaf.radii[lane] / 2);
  for (const NeighborOffset& offset : offsets) {
    bool is_paired = false;
    for (const NeighborOffset& other : offsets)
      is_paired |= rays::dot(offset.delta + other.delta, offset.delta + other.delta) < tolerance_sq;
    neighbor_masks[offset.candidate] &= ~((is_paired ? 0U : 1U) << lane);
  }
}

/// A texel's residual is its difference from the mean of its symmetric neighbour pairs, which is 0 on a linear
/// gradient. A texel on an edge resembles two of its neighbours and is not an outlier, unless the step is small enough
/// for a single ray to explain it.
template <int kChannels>
void estimate_variances_as(const Neighborhood& neighborhood, float ray_weight, LeafRow& variances) {
  std::array<LaneMask, rays::SphereKdTree::kMaxCandidates> storage;
  const std::span<LaneMask> neighbor_masks(storage.data(), neighborhood.candidates.size());
  std::ranges::fill(neighbor_masks, 0);
  for (int lane = 0; lane < kPacketWidth; lane += kLanes) {
    const TexelVector texels(neighborhood, lane);
    const auto center = ChannelValues<kChannels>::load_rows(neighborhood.values + neighborhood.leaf * kChannels, lane);
    Floats min_difference = splat(rays::kInfinity), second_min = min_difference;
    Floats3 offset_sum = splat(Vec3{});
    for (std::size_t k = 0; k < neighborhood.candidates.size(); ++k) {
      const Mask is_near = texels.compute_weight(neighborhood.candidates[k]) > splat(0);
      neighbor_masks[k] |= mask_to_bits(FloatTag(), is_near) << lane;
      const Floats3 offset = texels.get_offset(neighborhood.candidates[k]);
      offset_sum = offset_sum + offset * hn::IfThenElseZero(is_near, splat(1));
      const Floats difference =
          hn::IfThenElse(is_near, center.get_difference(neighborhood.values, neighborhood.candidates[k]).get_l1_norm(),
                         splat(rays::kInfinity));
      second_min = clamp_max(clamp_min(difference, min_difference), second_min),
      min_difference = clamp_max(difference, min_difference);
    }
    const Floats half_texel = load(&neighborhood.leaves[neighborhood.leaf].radii[lane]) * splat(0.5F);
    for_each_bit(mask_to_bits(FloatTag(), dot(offset_sum, offset_sum) > square(half_texel)),
                 [&](int k) { remove_unpaired_neighbors(neighborhood, lane + k, neighbor_masks); });

    ChannelValues<kChannels> sum;
    Floats count = splat(0);
    for (std::size_t k = 0; k < neighborhood.candidates.size(); ++k) {
      const Mask is_paired = bits_to_mask(FloatTag(), neighbor_masks[k] >> lane);
      sum.add_weighted(is_paired, center.get_difference(neighborhood.values, neighborhood.candidates[k]), splat(1));
      count += hn::IfThenElseZero(is_paired, splat(1));
    }
    const Floats residual =
        hn::IfThenElse(count > splat(0), sum.get_l1_norm() / count, second_min);  // A corner has no pair.
    store(square(clamp_max(clamp_min(second_min, splat(ray_weight / 3)), residual) * splat(kResidualScale)),
          &variances[lane]);
  }
}

void estimate_leaf_variances(const Neighborhood& neighborhood, float ray_weight, LeafRow& variances) {
  dispatch_channel_count(neighborhood.channel_count,
                         [&](auto channels) { estimate_variances_as<channels>(neighborhood, ray_weight, variances); });
}

void smooth_leaf_variances(const Neighborhood& neighborhood, const LeafRow* deviations, bool has_edges,
                           LeafRow& variances) {
  for (int lane = 0; lane < kPacketWidth; lane += kLanes) {
    const TexelVector texels(neighborhood, lane);
    const Floats own = load(&deviations[neighborhood.leaf][lane]);
    std::array<Floats, 4> sums, counts;
    sums.fill(own);
    counts.fill(splat(1));
    for (const std::size_t index : neighborhood.candidates) {
      const Mask is_near = texels.compute_weight(index) > splat(0);
      const auto [x, y] = texels.get_tangent_offset(index);
      const std::array<Floats, 4> heights = {x, hn::Neg(x), y, hn::Neg(y)};
      for (int k = 0; k < 4; ++k) {
        const Mask is_inside = hn::And(is_near, heights[k] > splat(has_edges ? -0.25F : -rays::kInfinity));
        sums[k] += hn::IfThenElseZero(is_inside, broadcast_value(deviations, index));
        counts[k] += hn::IfThenElseZero(is_inside, splat(1));
      }
    }
    Floats mean = sums[0] / counts[0];
    for (int k = 1; k < 4; ++k) mean = clamp_max(sums[k] / counts[k], mean);
    // A firefly keeps its own variance, so that it is recognized as noise.
    store(clamp_min(square(mean), square(own) * splat(0.5F)), &variances[lane]);
  }
}

template <int kChannels>
void fit_planes_as(const Neighborhood& neighborhood, const rays::FilterPass& pass, const rays::FitRows& fit) {
  const std::size_t leaf = neighborhood.leaf;
  for (int lane = 0; lane < kPacketWidth; lane += kLanes) {
    const TexelVector texels(neighborhood, lane);
    const auto center = ChannelValues<kChannels>::load_rows(neighborhood.values + leaf * kChannels, lane);
    const Floats variance = load(&fit.variances[leaf][lane]);
    // The weighted moments of the tangent offsets (x, y), and of their products with the differences.
    Floats w = splat(1), wx = splat(0), wy = wx, wxx = wx, wxy = wx, wyy = wx, variance_sum = variance;
    ChannelValues<kChannels> wd, wxd, wyd;
    for (const std::size_t index : neighborhood.candidates) {
      const ChannelValues<kChannels> difference = center.get_difference(neighborhood.values, index);
      const Floats other_variance = broadcast_value(fit.variances, index);
      const Floats any_weight =
          texels.compute_weight(index) * compute_falloff(square(difference.get_l1_norm()) /
                                                         ((variance + other_variance) * splat(pass.max_difference_sq)));
      const Mask contributes = any_weight > splat(0);
      // A much noisier neighbour would add more error than it removes.
      const Floats weight = hn::IfThenElseZero(
          contributes, any_weight * clamp_max(variance * splat(kMaxVarianceRatio) / other_variance, splat(1)));
      const auto [x, y] = texels.get_tangent_offset(index);
      w += weight;
      wx += weight * x;
      wy += weight * y;
      wxx += weight * x * x;
      wxy += weight * x * y;
      wyy += weight * y * y;
      wd.add_weighted(contributes, difference, weight);
      wxd.add_weighted(contributes, difference, weight * x);
      wyd.add_weighted(contributes, difference, weight * y);
      variance_sum += hn::IfThenElseZero(contributes, square(weight) * other_variance);
    }
    // The fit at the origin is the mean, minus the slope times the mean offset. (gx, gy) is C^-1 times that offset,
    // where C is the offsets' covariance.
    const Floats inverse = splat(1) / w, mean_x = wx * inverse, mean_y = wy * inverse;
    const Floats penalty = splat(kSlopePenalty * rays::square(neighborhood.radius));
    const Floats cxx = wxx * inverse - square(mean_x) + penalty, cyy = wyy * inverse - square(mean_y) + penalty,
                 cxy = wxy * inverse - mean_x * mean_y;
    const Floats determinant = cxx * cyy - square(cxy);
    const Floats gx = (cyy * mean_x - cxy * mean_y) / determinant, gy = (cxx * mean_y - cxy * mean_x) / determinant;
    const Floats mean_variance = variance_sum * square(inverse), slope_leverage = gx * mean_x + gy * mean_y;
    ChannelValues<kChannels> slope_term, detail;
    for (int k = 0; k < kChannels; ++k)
      slope_term.channels[k] =
          (wd.channels[k] * slope_leverage - gx * wxd.channels[k] - gy * wyd.channels[k]) * inverse;
    // At a chart's border the fit extrapolates, which is worth its noise only if the slope is significant.
    const Floats slope_sq = square(slope_term.get_l1_norm());
    const Floats slope_weight = clamp(slope_sq / (slope_sq + splat(2) * mean_variance * slope_leverage), 0, 1);
    const Floats leverage = splat(1) + slope_leverage * square(slope_weight);
    for (int k = 0; k < kChannels; ++k) {
      detail.channels[k] = wd.channels[k] * inverse + slope_term.channels[k] * slope_weight;
      store(center.channels[k] + detail.channels[k], &fit.fitted_values[leaf * kChannels + k][lane]);
    }
    store(clamp(square(detail.get_l1_norm()) / variance, 0, 0x1p20F), &fit.detail_energies[leaf][lane]);
    store(clamp_min(mean_variance * leverage, variance * splat(pass.min_variance)), &fit.fitted_variances[leaf][lane]);
  }
}

void fit_leaf_planes(const Neighborhood& neighborhood, const rays::FilterPass& pass, const rays::FitRows& fit) {
  dispatch_channel_count(neighborhood.channel_count,
                         [&](auto channels) { fit_planes_as<channels>(neighborhood, pass, fit); });
}

void shrink_leaf_details(const Neighborhood& neighborhood, const rays::FitRows& fit, LeafRow* values,
                         LeafRow& variances) {
  const std::size_t leaf = neighborhood.leaf;
  for (int lane = 0; lane < kPacketWidth; lane += kLanes) {
    const TexelVector texels(neighborhood, lane);
    Floats energy = load(&fit.detail_energies[leaf][lane]), weight_sum = splat(1);
    for (const std::size_t index : neighborhood.candidates) {
      const Floats weight = clamp_min(texels.compute_weight(index), splat(0));
      energy += weight * broadcast_value(fit.detail_energies, index);
      weight_sum += weight;
    }
    const Floats kept = clamp_min(splat(1) - weight_sum / energy, splat(0));
    const Floats variance = load(&fit.variances[leaf][lane]);
    const Mask is_noisy = variance > splat(0);
    for (int k = 0; k < neighborhood.channel_count; ++k) {
      const Floats fitted = load(&fit.fitted_values[leaf * neighborhood.channel_count + k][lane]);
      store_masked(is_noisy, mix(fitted, load(&values[k][lane]), kept), &values[k][lane]);
    }
    const Floats fitted_variance = clamp_max(load(&fit.fitted_variances[leaf][lane]), variance);
    store_masked(is_noisy, mix(fitted_variance, variance, square(kept)), &variances[lane]);
  }
}

}  // namespace
}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(estimate_leaf_variances);
HWY_EXPORT(smooth_leaf_variances);
HWY_EXPORT(fit_leaf_planes);
HWY_EXPORT(shrink_leaf_details);

void rays::estimate_variances(const Neighborhood& neighborhood, float ray_weight, LeafRow& variances) {
  TEXKILN_KERNEL(estimate_leaf_variances, neighborhood.simd)(neighborhood, ray_weight, variances);
}

void rays::smooth_variances(const Neighborhood& neighborhood, const LeafRow* deviations, bool has_edges,
                            LeafRow& variances) {
  TEXKILN_KERNEL(smooth_leaf_variances, neighborhood.simd)(neighborhood, deviations, has_edges, variances);
}

void rays::fit_planes(const Neighborhood& neighborhood, const FilterPass& pass, const FitRows& fit) {
  TEXKILN_KERNEL(fit_leaf_planes, neighborhood.simd)(neighborhood, pass, fit);
}

void rays::shrink_details(const Neighborhood& neighborhood, const FitRows& fit, LeafRow* values, LeafRow& variances) {
  TEXKILN_KERNEL(shrink_leaf_details, neighborhood.simd)(neighborhood, fit, values, variances);
}

}  // namespace texkiln
#endif
