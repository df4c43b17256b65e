#include "partitions.h"

#include <cmath>
#include <cstdint>

namespace texkiln {
namespace {

/// Bit i is the subset of texel i.
constexpr std::array<std::uint16_t, 64> kSubsetBits = {
    0xCCCC, 0x8888, 0xEEEE, 0xECC8, 0xC880, 0xFEEC, 0xFEC8, 0xEC80, 0xC800, 0xFFEC, 0xFE80, 0xE800, 0xFFE8,
    0xFF00, 0xFFF0, 0xF000, 0xF710, 0x008E, 0x7100, 0x08CE, 0x008C, 0x7310, 0x3100, 0x8CCE, 0x088C, 0x3110,
    0x6666, 0x366C, 0x17E8, 0x0FF0, 0x718E, 0x399C, 0xAAAA, 0xF0F0, 0x5A5A, 0x33CC, 0x3C3C, 0x55AA, 0x9696,
    0xA55A, 0x73CE, 0x13C8, 0x324C, 0x3BDC, 0x6996, 0xC33C, 0x9966, 0x0660, 0x0272, 0x04E4, 0x4E40, 0x2720,
    0xC936, 0x936C, 0x39C6, 0x639C, 0x9336, 0x9CC6, 0x817E, 0xE718, 0xCCF0, 0x0FCC, 0x7744, 0xEE22};
constexpr std::array<std::uint8_t, 64> kSecondAnchors = {
    15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 2,  8, 2, 2, 8,
    8,  15, 2,  8,  2,  2,  8,  8,  2,  2,  15, 15, 6,  2,  2,  8,  15, 15, 2, 8, 2, 2,
    2,  15, 15, 6,  6,  2,  6,  8,  15, 15, 2,  2,  15, 15, 15, 15, 15, 2,  2, 15};

constexpr std::array<Partition, 64> kPartitions = [] {
  std::array<Partition, 64> partitions = {};
  for (int number = 0; number < 64; ++number) {
    partitions[number] = {number, {}, {0, kSecondAnchors[number]}};
    for (int i = 0; i < 16; ++i) partitions[number].masks[kSubsetBits[number] >> i & 1][i] = 1;
  }
  return partitions;
}();

/// The texel count, the sum of each channel, and the sum of each product of two channels.
template <int kChannels>
using Moments = std::array<float, kChannels == 3 ? 12 : 16>;

template <int kChannels>
constexpr int get_product_index(int c, int d) {
  return 1 + kChannels + std::max(c, d) * (std::max(c, d) + 1) / 2 + std::min(c, d);
}

template <typename Array>
Array add_arrays(const Array& a, const Array& b) {
  Array sum;
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] = a[k] + b[k];
  return sum;
}

/// Returns the moments of each of the 16 subsets of each row of texels.
template <int kChannels>
std::array<std::array<Moments<kChannels>, 16>, 4> compute_row_moments(const Lanes* channels) {
  std::array<std::array<Moments<kChannels>, 16>, 4> rows;
  for (int i = 0; i < 16; ++i) {
    Moments<kChannels> texel = {1};
    for (int c = 0; c < kChannels; ++c) {
      texel[1 + c] = channels[c][i] - channels[c][0];  // The offset limits cancellation.
      for (int d = 0; d <= c; ++d) texel[get_product_index<kChannels>(c, d)] = texel[1 + c] * texel[1 + d];
    }
    auto& row = rows[i / 4];
    const int bit = 1 << i % 4;
    row[0] = {};
    for (int lower = 0; lower < bit; ++lower) row[bit + lower] = add_arrays(row[lower], texel);
  }
  return rows;
}

/// Returns the squared distance of each of 16 subsets from its principal axis. `moments` has a lane for each subset.
template <int kChannels>
Lanes estimate_residuals(const Lanes* moments) {
  using Matrix = std::array<std::array<Lanes, kChannels>, kChannels>;
  const Lanes inverse_count = generate_lanes([&](int i) { return 1 / moments[0][i]; });
  Matrix covariance;
  Lanes trace = {}, squared_norm = {};
  for (int c = 0; c < kChannels; ++c) {
    for (int d = 0; d <= c; ++d) {
      const Lanes& products = moments[get_product_index<kChannels>(c, d)];
      covariance[c][d] =
          generate_lanes([&](int i) { return products[i] - moments[1 + c][i] * moments[1 + d][i] * inverse_count[i]; });
      const float multiplicity = c == d ? 1 : 2;
      squared_norm = generate_lanes(
          [&](int i) { return squared_norm[i] + multiplicity * covariance[c][d][i] * covariance[c][d][i]; });
    }
    trace = generate_lanes([&](int i) { return trace[i] + covariance[c][c][i]; });
  }
  // The Frobenius norm approximates the largest eigenvalue. The last term is the quantization error along the axis.
  constexpr float kQuantizationShare = 0.01F;
  return generate_lanes([&](int i) { return trace[i] - std::sqrt(squared_norm[i]) * (1 - kQuantizationShare); });
}

}  // namespace

template <int kChannels>
const Partition& choose_partition(const Lanes* channels, int partition_count) {
  constexpr int kMomentCount = get_product_index<kChannels>(kChannels - 1, kChannels - 1) + 1;
  const auto rows = compute_row_moments<kChannels>(channels);
  const auto sum_moments = [&](int bits) {
    return add_arrays(add_arrays(rows[0][bits & 15], rows[1][bits >> 4 & 15]),
                      add_arrays(rows[2][bits >> 8 & 15], rows[3][bits >> 12]));
  };
  const Moments<kChannels> total = sum_moments(0xFFFF);
  std::array<float, 64> residuals;
  for (int first = 0; first < partition_count; first += 16) {
    std::array<Lanes, kMomentCount> moments;
    for (int i = 0; i < 16; ++i) {
      const Moments<kChannels> subset = sum_moments(kSubsetBits[first + i]);
      for (int k = 0; k < kMomentCount; ++k) moments[k][i] = subset[k];
    }
    const Lanes second_residuals = estimate_residuals<kChannels>(moments.data());
    for (int k = 0; k < kMomentCount; ++k) moments[k] = generate_lanes([&](int i) { return total[k] - moments[k][i]; });
    std::ranges::copy(add_arrays(estimate_residuals<kChannels>(moments.data()), second_residuals), &residuals[first]);
  }
  return kPartitions[std::min_element(residuals.begin(), residuals.begin() + partition_count) - residuals.begin()];
}

template const Partition& choose_partition<3>(const Lanes*, int);
template const Partition& choose_partition<4>(const Lanes*, int);

}  // namespace texkiln
