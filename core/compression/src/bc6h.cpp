// Fits one subset and then two, each in the most precise mode whose deltas reach the endpoints. The error is measured
// on the bits of the halves, and so is about relative.
#include <span>

#include "block_bits.h"
#include "bptc.h"

namespace texkiln {
namespace {

/// A channel of one of the four endpoints.
enum Component : std::uint8_t { kR0, kG0, kB0, kR1, kG1, kB1, kR2, kG2, kB2, kR3, kG3, kB3 };

/// Bits of a component, in the order in which the block stores them. That may be descending.
struct BitRange {
  Component component;
  std::uint8_t first_bit, last_bit;
};

struct Mode {
  int number;
  int endpoint_bits;
  int delta_bits;  // 0: the endpoints after the first are absolute too.
  std::initializer_list<BitRange> layout;
};

// clang-format off
const std::array<Mode, 4> kOneSubsetModes = {{
    {15, 16, 4, {{kR0, 0, 9}, {kG0, 0, 9}, {kB0, 0, 9}, {kR1, 0, 3}, {kR0, 15, 10}, {kG1, 0, 3}, {kG0, 15, 10},
        {kB1, 0, 3}, {kB0, 15, 10}}},
    {11, 12, 8, {{kR0, 0, 9}, {kG0, 0, 9}, {kB0, 0, 9}, {kR1, 0, 7}, {kR0, 11, 10}, {kG1, 0, 7}, {kG0, 11, 10},
        {kB1, 0, 7}, {kB0, 11, 10}}},
    {7, 11, 9, {{kR0, 0, 9}, {kG0, 0, 9}, {kB0, 0, 9}, {kR1, 0, 8}, {kR0, 10, 10}, {kG1, 0, 8}, {kG0, 10, 10},
        {kB1, 0, 8}, {kB0, 10, 10}}},
    {3, 10, 0, {{kR0, 0, 9}, {kG0, 0, 9}, {kB0, 0, 9}, {kR1, 0, 9}, {kG1, 0, 9}, {kB1, 0, 9}}},
}};
const std::array<Mode, 4> kTwoSubsetModes = {{
    {0, 10, 5, {{kG2, 4, 4}, {kB2, 4, 4}, {kB3, 4, 4}, {kR0, 0, 9}, {kG0, 0, 9}, {kB0, 0, 9}, {kR1, 0, 4}, {kG3, 4, 4},
        {kG2, 0, 3}, {kG1, 0, 4}, {kB3, 0, 0}, {kG3, 0, 3}, {kB1, 0, 4}, {kB3, 1, 1}, {kB2, 0, 3}, {kR2, 0, 4},
        {kB3, 2, 2}, {kR3, 0, 4}, {kB3, 3, 3}}},
    {14, 9, 5, {{kR0, 0, 8}, {kB2, 4, 4}, {kG0, 0, 8}, {kG2, 4, 4}, {kB0, 0, 8}, {kB3, 4, 4}, {kR1, 0, 4}, {kG3, 4, 4},
        {kG2, 0, 3}, {kG1, 0, 4}, {kB3, 0, 0}, {kG3, 0, 3}, {kB1, 0, 4}, {kB3, 1, 1}, {kB2, 0, 3}, {kR2, 0, 4},
        {kB3, 2, 2}, {kR3, 0, 4}, {kB3, 3, 3}}},
    {1, 7, 6, {{kG2, 5, 5}, {kG3, 4, 4}, {kG3, 5, 5}, {kR0, 0, 6}, {kB3, 0, 0}, {kB3, 1, 1}, {kB2, 4, 4}, {kG0, 0, 6},
        {kB2, 5, 5}, {kB3, 2, 2}, {kG2, 4, 4}, {kB0, 0, 6}, {kB3, 3, 3}, {kB3, 5, 5}, {kB3, 4, 4}, {kR1, 0, 5},
        {kG2, 0, 3}, {kG1, 0, 5}, {kG3, 0, 3}, {kB1, 0, 5}, {kB2, 0, 3}, {kR2, 0, 5}, {kR3, 0, 5}}},
    {30, 6, 0, {{kR0, 0, 5}, {kG3, 4, 4}, {kB3, 0, 0}, {kB3, 1, 1}, {kB2, 4, 4}, {kG0, 0, 5}, {kG2, 5, 5}, {kB2, 5, 5},
        {kB3, 2, 2}, {kG2, 4, 4}, {kB0, 0, 5}, {kG3, 5, 5}, {kB3, 3, 3}, {kB3, 5, 5}, {kB3, 4, 4}, {kR1, 0, 5},
        {kG2, 0, 3}, {kG1, 0, 5}, {kG3, 0, 3}, {kB1, 0, 5}, {kB2, 0, 3}, {kR2, 0, 5}, {kR3, 0, 5}}},
}};
// clang-format on

QuantizedSegment<3> quantize_segment(const Segment<3>& segment, int bit_count) {
  const int shift = 16 - bit_count, max_code = (1 << bit_count) - 1;
  QuantizedSegment<3> result;
  for (int end = 0; end < 2; ++end) {
    for (int c = 0; c < 3; ++c) {
      const int code = static_cast<int>(std::clamp(segment[end][c] + 0.5F, 0.0F, 65535.0F)) >> shift;
      const int center = (code << shift) + (1 << shift) / 2;
      result.codes[end][c] = code;
      result.decoded[end][c] = static_cast<float>(code == 0 ? 0 : code == max_code ? 0xFFFF : center);
    }
  }
  return result;
}

/// Converts `components` to what `mode` stores. Returns false if a delta is out of range.
bool transform_endpoints(const Mode& mode, std::span<int> components) {
  if (mode.delta_bits == 0) return true;
  const int limit = 1 << (mode.delta_bits - 1);
  for (std::size_t k = kR1; k < components.size(); ++k) {
    components[k] -= components[k % 3];
    if (components[k] < -limit || components[k] >= limit) return false;
  }
  return true;
}

BlockBits write_header(const Mode& mode, std::span<const int> components) {
  BlockBits bits;
  bits.append_bits(mode.number, mode.number < 2 ? 2 : 5);
  for (const auto& [component, first_bit, last_bit] : mode.layout) {
    if (first_bit <= last_bit) {
      bits.append_bits(components[component] >> first_bit, last_bit - first_bit + 1);
    } else {
      for (int bit = first_bit; bit >= last_bit; --bit) bits.append_bits(components[component] >> bit, 1);
    }
  }
  return bits;
}

template <int kSubsets>
void try_modes(std::span<const Mode> modes, const Lanes* channels, const Partition& partition, BlockCandidate& best) {
  constexpr int kIndexBits = kSubsets == 1 ? 4 : 3;
  std::array<Segment<3>, kSubsets> segments;
  float extent = 0;
  for (int subset = 0; subset < kSubsets; ++subset) {
    segments[subset] = fit_principal_axis<3>({channels, partition.masks[subset]});
    for (int c = 0; c < 3; ++c) extent = std::max(extent, std::abs(segments[subset][1][c] - segments[subset][0][c]));
  }
  for (const Mode& mode : modes) {
    if (mode.delta_bits != 0 && extent > static_cast<float>(1 << (16 - mode.endpoint_bits + mode.delta_bits))) continue;
    const auto quantize = [&](const Segment<3>& segment) { return quantize_segment(segment, mode.endpoint_bits); };
    std::array<LineFit<3>, kSubsets> fits;
    std::array<int, std::size_t{6} * kSubsets> components;
    float error = 0;
    for (int subset = 0; subset < kSubsets; ++subset) {
      LineFit<3>& fit = fits[subset];
      fit = fit_line<3>({channels, partition.masks[subset]}, segments[subset], kIndexBits, quantize);
      fit.orient_to_anchor(partition.anchors[subset], kIndexBits);
      for (int k = 0; k < 6; ++k) components[6 * subset + k] = fit.endpoints.codes[k / 3][k % 3];
      error += fit.assignment.error;
    }
    if (error >= best.error) return;
    if (!transform_endpoints(mode, components)) continue;
    best = {write_header(mode, components), error};
    if (kSubsets == 2) best.bits.append_bits(partition.number, 5);
    best.bits.append_indices(fits, partition, kIndexBits);
    return;
  }
}

}  // namespace

void encode_bc6h_block(const std::array<std::array<std::uint16_t, 3>, 16>& texels, std::uint8_t* block) {
  std::array<Lanes, 3> channels;
  // The least value that a decoder's final scaling by 31/64 maps to the texel.
  for (int c = 0; c < 3; ++c) {
    for (int i = 0; i < 16; ++i) {
      const int value = (texels[i][c] * 64 + 30) / 31;
      channels[c][i] = static_cast<float>(value);
    }
  }
  BlockCandidate best;
  try_modes<1>(kOneSubsetModes, channels.data(), kWholeBlock, best);
  // The mean squared error of 10-bit endpoints, which two subsets do not improve on.
  constexpr float kSmallError = 48 * 64.0F * 64 / 12;
  if (best.error > kSmallError)
    try_modes<2>(kTwoSubsetModes, channels.data(), choose_partition<3>(channels.data(), 32), best);
  best.bits.store_bytes(block);
}

}  // namespace texkiln
