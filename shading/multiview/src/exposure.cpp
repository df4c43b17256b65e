// Gain compensation from the mean colours of pairwise overlaps. Equating the means, instead of minimizing their
// squared difference, has no bias towards gains of 0 and so needs no prior.
#include "exposure.h"

#include "geometry/disjoint_sets.h"

namespace texkiln::multiview {
namespace {

constexpr int kMaxIterations = 4000;
constexpr double kConvergedChange = 1e-7;

/// The weighted sums of one channel over the points that two views share.
struct OverlapSums {
  std::uint32_t other_view;
  double own_sum, other_sum;
};

/// Returns, at `view * count + other`, the weighted sum of the colours of `view` where `other` sees them too.
std::vector<Double3> sum_overlaps(std::span<const std::vector<Observation>> observations, const Compute& compute) {
  const std::size_t count = observations.size();
  std::vector<Double3> sums(count * count);
  parallel_for_each(count, [&](std::size_t view) {
    compute.throw_if_cancelled();
    for (std::size_t other = 0; other < count; ++other) {
      if (other == view) continue;
      for (const auto& [own, others] : std::views::zip(observations[view], observations[other])) {
        const double weight = std::min(own.quality, others.quality);
        for (int channel = 0; channel < 3 && weight > 0; ++channel) {
          const float value = own.color.*kAxes<Vec3>[channel];
          if (value <= own.clipping_level && others.color.*kAxes<Vec3>[channel] <= others.clipping_level)
            sums[view * count + other].*kAxes<Double3>[channel] += weight * value;
        }
      }
    }
  });
  return sums;
}

void normalize_medians(const DisjointSets::Labeling& groups, std::vector<double>& gains) {
  std::vector<std::vector<double>> gains_by_group(groups.count);
  for (std::size_t view = 0; view < gains.size(); ++view) gains_by_group[groups.labels[view]].push_back(gains[view]);
  for (std::vector<double>& values : gains_by_group) std::ranges::sort(values);
  for (std::size_t view = 0; view < gains.size(); ++view) {
    const std::vector<double>& values = gains_by_group[groups.labels[view]];
    gains[view] /= std::sqrt(values[values.size() / 2] * values[(values.size() - 1) / 2]);
  }
}

std::vector<double> solve_channel(const std::vector<Double3>& sums, std::size_t count, double Double3::* channel,
                                  const Compute& compute) {
  std::vector<std::vector<OverlapSums>> overlaps(count);
  DisjointSets groups(count);
  for (std::uint32_t view = 0; view < count; ++view) {
    for (std::uint32_t other = 0; other < count; ++other) {
      const OverlapSums overlap = {other, sums[view * count + other].*channel, sums[other * count + view].*channel};
      if (!(overlap.own_sum > 0 && overlap.other_sum > 0)) continue;
      overlaps[view].push_back(overlap);
      groups.merge_sets(view, other);
    }
  }
  std::vector<double> gains(count, 1);
  double max_change = 1;
  for (int iteration = 0; iteration < kMaxIterations && max_change > kConvergedChange; ++iteration) {
    compute.throw_if_cancelled();
    max_change = 0;
    for (std::size_t view = 0; view < count; ++view) {
      double own_sum = 0, target_sum = 0;
      for (const OverlapSums& overlap : overlaps[view]) {
        own_sum += overlap.own_sum;
        target_sum += gains[overlap.other_view] * overlap.other_sum;
      }
      if (own_sum == 0) continue;
      max_change = std::max(max_change, std::abs(target_sum / own_sum / gains[view] - 1));
      gains[view] = target_sum / own_sum;
    }
  }
  normalize_medians(std::move(groups).label_sets(), gains);
  return gains;
}

}  // namespace

std::vector<Vec3> solve_exposure_gains(std::span<const std::vector<Observation>> observations, const Compute& compute) {
  const std::vector<Double3> sums = sum_overlaps(observations, compute);
  std::vector<Vec3> gains(observations.size());
  for (int channel = 0; channel < 3; ++channel) {
    const std::vector<double> values = solve_channel(sums, gains.size(), kAxes<Double3>[channel], compute);
    for (std::size_t view = 0; view < gains.size(); ++view) gains[view].*kAxes<Vec3>[channel] = values[view];
  }
  return gains;
}

}  // namespace texkiln::multiview
