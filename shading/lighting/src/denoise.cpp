#include "denoiser.h"
#include "kernels.h"

namespace texkiln::rays {
namespace {

struct ScaledPass {
  float radius;  // In texels.
  int level;     // See SampleSphere.
  FilterPass parameters;
};

/// For a measured variance. Fitted to converged images of interiors and exteriors, at 16 to 128 rays.
constexpr auto kMeasuredPasses = std::to_array<ScaledPass>({{1.6F, 0, {30, 0.04F}},
                                                            {2.8F, 0, {14, 0.15F}},
                                                            {5, 1, {10, 0.15F}},
                                                            {10, 2, {4, 0.1F}},
                                                            {FilterSupport::kMaxRadius, 3, {4, 0.1F}}});
/// For a variance that is estimated from neighbours, and so misses the noise that they share.
constexpr auto kEstimatedPasses = std::to_array<ScaledPass>(
    {{2.5F, 0, {14, 0.04F}}, {5, 1, {18, 0.3F}}, {10, 2, {18, 0.3F}}, {FilterSupport::kMaxRadius, 3, {18, 0.3F}}});
/// In texels: of the variances that are averaged, and of the 8-neighbourhood.
constexpr float kRadius = 2.5F, kNearestRadius = 1.75F;
constexpr std::size_t kRowsPerTask = 1024;

void denoise_unit_range(FloatPage& page) {
  const int channel_count = page.request.map->channels;
  const float minimum = page.request.map->kind == MapKind::kDirection ? -1 : 0;
  const auto load = [&](Texel texel) {
    const float* const values = page.get_texel_data(texel);
    return channel_count == 1 ? Vec4{values[0]} : Vec4{values[0], values[1], values[2]};
  };
  const auto apply = [&](Texel texel, Vec3 change) {
    float* const values = page.get_texel_data(texel);
    for (int k = 0; k < channel_count; ++k) values[k] = std::clamp(values[k] + change.*kAxes<Vec3>[k], minimum, 1.0F);
  };
  Denoiser(page, nullptr)
      .filter_signal(channel_count, load, apply, 1.0F / get_rays_per_texel(page.options.rays, kDefaultRayCount));
}

}  // namespace

Denoiser::Denoiser(const FloatPage& page, const DenoiserSamples& samples)
    : page_(page), tree_(samples.spheres, page.scene_cache.simd), guides_(tree_.get_leaves().size()) {
  for_each_sample([&](std::size_t leaf, int lane) {
    const SphereKdTree::Leaf& leaf_data = tree_.get_leaves()[leaf];
    if (lane == 0) guides_[leaf] = {};
    guides_[leaf].set_lane(lane, samples.guides[leaf_data.indices[lane]], leaf_data.radii[lane]);
  });
}

Denoiser::Rows Denoiser::make_zero_rows(int rows_per_leaf) const {
  return tabulate_in_parallel(guides_.size() * rows_per_leaf, [](std::size_t) { return LeafRow{}; }, kRowsPerTask);
}

void Denoiser::for_each_sample(const std::function<void(std::size_t, int)>& visit) const {
  parallel_for_ranges(guides_.size(), 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t leaf = begin; leaf < end; ++leaf) {
      for (int lane = 0; lane < kPacketWidth && tree_.get_leaves()[leaf].levels[lane] >= 0; ++lane) visit(leaf, lane);
    }
  });
}

void Denoiser::for_each_leaf(const SphereKdTree::Query& query,
                             const std::function<void(const Neighborhood&)>& visit) const {
  tree_.for_each_leaf(query, [&](std::size_t leaf, SphereKdTree::SampleIndices candidates) {
    page_.compute.throw_if_cancelled();
    visit({tree_.get_leaves().data(), guides_.data(), values_.data(), channel_count_, leaf, candidates,
           query.radius_scale, page_.scene_cache.simd});
  });
}

void Denoiser::filter_signal(int channel_count, const LoadSignal& load, const ApplyChange& apply,
                             std::optional<float> ray_weight) {
  channel_count_ = channel_count;
  values_ = make_zero_rows(channel_count);
  Rows raw_variances = make_zero_rows(), variances = make_zero_rows();
  for_each_sample([&](std::size_t leaf, int lane) {
    const Vec4 signal = load(guides_[leaf].get_texel(lane));
    for (int k = 0; k < channel_count; ++k) values_[leaf * channel_count + k][lane] = to_rgb(signal).*kAxes<Vec3>[k];
    raw_variances[leaf][lane] = signal.w;
  });
  if (ray_weight) {
    for_each_leaf({kNearestRadius}, [&](const Neighborhood& neighborhood) {
      estimate_variances(neighborhood, *ray_weight, raw_variances[neighborhood.leaf]);
      // Detail must not pass for noise: the variance of n stratified samples in [0, 1] is at most about n^-1.5 / 4.
      // A direction has three channels, each twice as wide, and is normalized.
      for (float& variance : raw_variances[neighborhood.leaf])
        variance = std::min(variance, *ray_weight * std::sqrt(*ray_weight) * square(channel_count == 1 ? 1 : 9) / 4);
    });
  }
  if (std::ranges::all_of(raw_variances, [](const LeafRow& row) { return row == Lanes<float>{}; })) return;
  for_each_sample(
      [&](std::size_t leaf, int lane) { raw_variances[leaf][lane] = std::sqrt(raw_variances[leaf][lane]); });
  for_each_leaf({kRadius}, [&](const Neighborhood& neighborhood) {
    smooth_variances(neighborhood, raw_variances.data(), !ray_weight, variances[neighborhood.leaf]);
  });

  const auto copy_rows = [](const Rows& rows) {
    return tabulate_in_parallel(rows.size(), [&](std::size_t row) { return rows[row]; }, kRowsPerTask);
  };
  const Rows original = copy_rows(values_);
  Rows fitted = make_zero_rows(channel_count), fitted_variances = make_zero_rows(),
       next_variances = std::move(raw_variances);
  Rows energies(guides_.size());
  for (const ScaledPass& pass : ray_weight ? std::span<const ScaledPass>(kEstimatedPasses) : kMeasuredPasses) {
    const auto is_noisy = [&](std::size_t leaf) { return std::ranges::max(variances[leaf]) > 0; };
    const SphereKdTree::Query query = {pass.radius, pass.level, is_noisy};
    const FitRows fit = {variances.data(), fitted.data(), fitted_variances.data(), energies.data()};
    const auto reset_rows = [&](std::size_t leaf) {
      energies[leaf] = {};
      next_variances[leaf] = variances[leaf];
    };
    parallel_for_indices(guides_.size(), reset_rows, kRowsPerTask);
    for_each_leaf(query, [&](const Neighborhood& neighborhood) { fit_planes(neighborhood, pass.parameters, fit); });
    for_each_leaf(query, [&](const Neighborhood& neighborhood) {
      shrink_details(neighborhood, fit, &values_[neighborhood.leaf * channel_count], next_variances[neighborhood.leaf]);
    });
    variances.swap(next_variances);
  }
  for_each_sample([&](std::size_t leaf, int lane) {
    Vec3 change;
    for (int k = 0; k < channel_count; ++k)
      change.*kAxes<Vec3>[k] = values_[leaf * channel_count + k][lane] - original[leaf * channel_count + k][lane];
    if (change != Vec3{} && is_finite(change)) apply(guides_[leaf].get_texel(lane), change);
  });
}

Map make_monte_carlo_map(std::string name, std::string description, decltype(Map::shade) shade,
                         decltype(Map::prepare) prepare) {
  return {.name = std::move(name),
          .description = std::move(description),
          .channels = 1,
          .shade = std::move(shade),
          .needed = Map::kNormals | Map::kRays | Map::kOwnMask | Map::kTrials,
          .prepare = std::move(prepare),
          .denoise = denoise_unit_range};
}

}  // namespace texkiln::rays
