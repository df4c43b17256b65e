// Fits a line segment to a subset of a block's texels: by principal component analysis, then by alternating index
// assignment and least squares. The loops over texels are elementwise and sums have a fixed order, so the compiler
// vectorizes them without changing the result.
#pragma once

#include <algorithm>
#include <array>
#include <functional>

namespace texkiln {

/// One value for each texel of a block.
using Lanes = std::array<float, 16>;

template <int kChannels>
using Color = std::array<float, kChannels>;
template <int kChannels>
using Segment = std::array<Color<kChannels>, 2>;

template <typename Function>
[[gnu::always_inline]] inline Lanes generate_lanes(const Function& compute_lane) {
  Lanes lanes;
  // Complete unrolling would precede, and prevent, loop vectorization.
#pragma GCC unroll 4
  for (int i = 0; i < 16; ++i) lanes[i] = compute_lane(i);
  return lanes;
}

template <typename Function, typename Combine>
[[gnu::always_inline]] inline float reduce_lanes(const Function& compute_lane, const Combine& combine) {
  const Lanes lanes = generate_lanes(compute_lane);
  std::array<float, 4> partial;
#pragma GCC unroll 1
  for (int i = 0; i < 4; ++i)
    partial[i] = combine(combine(lanes[i], lanes[i + 4]), combine(lanes[i + 8], lanes[i + 12]));
  return combine(combine(partial[0], partial[2]), combine(partial[1], partial[3]));
}

template <typename Function>
[[gnu::always_inline]] inline float sum_lanes(const Function& compute_lane) {
  return reduce_lanes(compute_lane, std::plus());
}

inline float select_max(float a, float b) { return a > b ? a : b; }
inline float select_min(float a, float b) { return a < b ? a : b; }

/// Requires 0 <= `value` < 2^31.
inline float truncate_value(float value) { return static_cast<float>(static_cast<int>(value)); }

/// The texels that share two endpoints.
template <int kChannels>
struct Subset {
  const Lanes* channels;  // kChannels consecutive ones.
  const Lanes& mask;      // 1 for members, else 0.
};

/// Returns the extent of `subset` along its principal axis.
template <int kChannels>
Segment<kChannels> fit_principal_axis(const Subset<kChannels>& subset) {
  const Lanes& mask = subset.mask;
  const float count = sum_lanes([&](int i) { return mask[i]; });
  Color<kChannels> mean;
  std::array<Lanes, kChannels> offsets;
  for (int c = 0; c < kChannels; ++c) {
    mean[c] = sum_lanes([&](int i) { return subset.channels[c][i] * mask[i]; }) / count;
    offsets[c] = generate_lanes([&](int i) { return (subset.channels[c][i] - mean[c]) * mask[i]; });
  }
  std::array<Color<kChannels>, kChannels> covariance;
  int widest = 0;
  for (int c = 0; c < kChannels; ++c) {
    for (int d = 0; d <= c; ++d) {
      covariance[c][d] = sum_lanes([&](int i) { return offsets[c][i] * offsets[d][i]; });
      covariance[d][c] = covariance[c][d];
    }
    if (covariance[c][c] > covariance[widest][widest]) widest = c;
  }
  if (covariance[widest][widest] < 0.01F) return {mean, mean};

  // Power iteration. The scale keeps the eigenvalue between 1 and kChannels.
  const float scale = 1 / covariance[widest][widest];
  Color<kChannels> axis = covariance[widest];
  for (int iteration = 0; iteration < 3; ++iteration) {
    Color<kChannels> product = {};
    for (int c = 0; c < kChannels; ++c) {
      for (int d = 0; d < kChannels; ++d) product[d] += covariance[c][d] * scale * axis[c];
    }
    axis = product;
  }
  float squared_length = 0;
  Lanes positions = {};  // Non-members are at the mean, which is inside the extent.
  for (int c = 0; c < kChannels; ++c) {
    squared_length += axis[c] * axis[c];
    positions = generate_lanes([&](int i) { return positions[i] + offsets[c][i] * axis[c]; });
  }
  const auto get_position = [&](int i) { return positions[i]; };
  const float low = reduce_lanes(get_position, select_min) / squared_length;
  const float high = reduce_lanes(get_position, select_max) / squared_length;
  Segment<kChannels> segment;
  for (int c = 0; c < kChannels; ++c) {
    segment[0][c] = mean[c] + low * axis[c];
    segment[1][c] = mean[c] + high * axis[c];
  }
  return segment;
}

/// The palette entry of each texel. Only the lanes of the subset's members are meaningful.
struct Assignment {
  Lanes indices;
  Lanes weights;  // Of the second endpoint, in [0, 1].
  std::array<float, 4> channel_errors = {};
  float error = 0;  // The sum of squares.
};

/// `endpoints` are non-negative integers, which are interpolated exactly as a decoder does.
template <int kChannels>
Assignment assign_indices(const Subset<kChannels>& subset, const Segment<kChannels>& endpoints, int index_bits) {
  const auto max_index = static_cast<float>((1 << index_bits) - 1);
  Color<kChannels> direction;
  float squared_length = 0;
  Lanes positions = {};
  for (int c = 0; c < kChannels; ++c) {
    direction[c] = endpoints[1][c] - endpoints[0][c];
    squared_length += direction[c] * direction[c];
    positions =
        generate_lanes([&](int i) { return positions[i] + (subset.channels[c][i] - endpoints[0][c]) * direction[c]; });
  }
  const float scale = max_index / select_max(squared_length, 1), weight_step = 64 / max_index;
  positions = generate_lanes([&](int i) { return select_max(positions[i] * scale + 0.5F, 0); });
  positions = generate_lanes([&](int i) { return select_min(positions[i], max_index); });
  Assignment result;
  result.indices = generate_lanes([&](int i) { return truncate_value(positions[i]); });
  // The specification's weights are the nearest multiples of 1/64.
  result.weights = generate_lanes([&](int i) { return truncate_value(result.indices[i] * weight_step + 0.5F) / 64; });
  for (int c = 0; c < kChannels; ++c) {
    result.channel_errors[c] = sum_lanes([&](int i) {
      const float difference =
          truncate_value(endpoints[0][c] + 0.5F + result.weights[i] * direction[c]) - subset.channels[c][i];
      return difference * difference * subset.mask[i];
    });
    result.error += result.channel_errors[c];
  }
  return result;
}

/// Sets `segment` to the least-squares endpoints for `weights`. Returns false if they are underdetermined.
template <int kChannels>
bool refit_endpoints(const Subset<kChannels>& subset, const Lanes& weights, Segment<kChannels>& segment) {
  const Lanes second = generate_lanes([&](int i) { return weights[i] * subset.mask[i]; });
  const Lanes first = generate_lanes([&](int i) { return subset.mask[i] - second[i]; });
  const float a = sum_lanes([&](int i) { return first[i] * first[i]; });
  const float b = sum_lanes([&](int i) { return first[i] * second[i]; });
  const float d = sum_lanes([&](int i) { return second[i] * second[i]; });
  const float determinant = a * d - b * b;
  if (determinant < 0.01F) return false;
  for (int c = 0; c < kChannels; ++c) {
    const float p = sum_lanes([&](int i) { return first[i] * subset.channels[c][i]; });
    const float q = sum_lanes([&](int i) { return second[i] * subset.channels[c][i]; });
    segment[0][c] = (d * p - b * q) / determinant;
    segment[1][c] = (a * q - b * p) / determinant;
  }
  return true;
}

/// Endpoints as a block stores them, and as a decoder expands them.
template <int kChannels>
struct QuantizedSegment {
  std::array<std::array<int, kChannels>, 2> codes;
  Segment<kChannels> decoded;
};

template <int kChannels>
struct LineFit {
  QuantizedSegment<kChannels> endpoints;
  Assignment assignment;

  /// Swaps the endpoints if the index of texel `anchor` has its top bit set, which a block does not store.
  void orient_to_anchor(int anchor, int index_bits) {
    const auto max_index = static_cast<float>((1 << index_bits) - 1);
    if (2 * assignment.indices[anchor] < max_index) return;
    std::swap(endpoints.codes[0], endpoints.codes[1]);
    for (float& index : assignment.indices) index = max_index - index;
  }
};

/// Refines `segment` while the error decreases. `quantize` maps a Segment to a QuantizedSegment.
template <int kChannels, typename Quantize>
LineFit<kChannels> fit_line(const Subset<kChannels>& subset, Segment<kChannels> segment, int index_bits,
                            const Quantize& quantize) {
  constexpr int kMaxRefinements = 2;
  LineFit<kChannels> best = {quantize(segment)};
  best.assignment = assign_indices<kChannels>(subset, best.endpoints.decoded, index_bits);
  for (int iteration = 0; iteration < kMaxRefinements && best.assignment.error > 0; ++iteration) {
    if (!refit_endpoints<kChannels>(subset, best.assignment.weights, segment)) break;
    const QuantizedSegment<kChannels> endpoints = quantize(segment);
    if (endpoints.codes == best.endpoints.codes) break;
    const Assignment assignment = assign_indices<kChannels>(subset, endpoints.decoded, index_bits);
    if (assignment.error >= best.assignment.error) break;
    best = {endpoints, assignment};
  }
  return best;
}

}  // namespace texkiln
