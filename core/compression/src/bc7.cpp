// Tries mode 6, and while the error is large, the modes with a separate scalar channel (4, 5) or two subsets (1, 3, 7).
// The three-subset modes are not used.
#include "block_bits.h"
#include "bptc.h"

namespace texkiln {
namespace {

using Channels = std::array<Lanes, 4>;

enum class PBits : std::uint8_t { kNone, kPerSubset, kPerEndpoint };

/// Expands a `bit_count`-bit code to 8 bits by bit replication.
constexpr int expand_code(int code, int bit_count) { return code << (8 - bit_count) | code >> (2 * bit_count - 8); }

/// Quantizes each channel to kBits bits. A code includes its P-bit, as an extra low bit.
template <int kChannels, int kBits, PBits kPBits>
QuantizedSegment<kChannels> quantize_segment(const Segment<kChannels>& segment) {
  constexpr int kPBitCount = kPBits == PBits::kNone ? 0 : 1, kCodeBits = kBits + kPBitCount;
  constexpr float kScale = ((1 << kCodeBits) - 1) / (255.0F * (1 << kPBitCount));
  std::array<QuantizedSegment<kChannels>, 1 + kPBitCount> choices;
  std::array<std::array<float, 2>, 1 + kPBitCount> errors = {};
  for (int p = 0; p <= kPBitCount; ++p) {
    for (int end = 0; end < 2; ++end) {
      for (int c = 0; c < kChannels; ++c) {
        const auto nearest = static_cast<int>(segment[end][c] * kScale + (p == 0 ? 0.5F : 0));
        const int code = std::clamp(nearest, 0, (1 << kBits) - 1) << kPBitCount | p;
        choices[p].codes[end][c] = code;
        choices[p].decoded[end][c] = static_cast<float>(expand_code(code, kCodeBits));
        const float difference = choices[p].decoded[end][c] - segment[end][c];
        errors[p][end] += difference * difference;
      }
    }
  }
  if constexpr (kPBits == PBits::kPerSubset) {
    return choices[errors[1][0] + errors[1][1] < errors[0][0] + errors[0][1] ? 1 : 0];
  } else if constexpr (kPBits == PBits::kPerEndpoint) {
    for (int end = 0; end < 2; ++end) {
      int p = errors[1][end] < errors[0][end] ? 1 : 0;
      if constexpr (kChannels == 4) {  // Opaque and transparent texels stay exactly so.
        if (segment[end][3] > 254.5F) p = 1;
        if (segment[end][3] < 0.5F) p = 0;
      }
      choices[0].codes[end] = choices[p].codes[end];
      choices[0].decoded[end] = choices[p].decoded[end];
    }
  }
  return choices[0];
}

BlockBits start_block(int mode) {
  BlockBits bits;
  bits.append_bits(1 << mode, mode + 1);
  return bits;
}

template <typename Fits>
void append_endpoints(const Fits& fits, int bit_count, PBits p_bits, BlockBits& bits) {
  for (std::size_t c = 0; c < fits[0].endpoints.codes[0].size(); ++c) {
    for (const auto& fit : fits) {
      for (const auto& codes : fit.endpoints.codes)
        bits.append_bits(codes[c] >> (p_bits == PBits::kNone ? 0 : 1), bit_count);
    }
  }
  for (const auto& fit : fits) {
    if (p_bits != PBits::kNone) bits.append_bits(fit.endpoints.codes[0][0], 1);
    if (p_bits == PBits::kPerEndpoint) bits.append_bits(fit.endpoints.codes[1][0], 1);
  }
}

/// A block's subsets with their initial segments, which several modes refine.
template <int kChannels, int kSubsets>
struct PartitionedBlock {
  const Lanes* channels;
  const Partition& partition;
  std::array<Segment<kChannels>, kSubsets> segments;

  PartitionedBlock(const Lanes* texel_channels, const Partition& chosen) : channels(texel_channels), partition(chosen) {
    for (int subset = 0; subset < kSubsets; ++subset)
      segments[subset] = fit_principal_axis<kChannels>({channels, partition.masks[subset]});
  }

  template <int kBits, PBits kPBits>
  std::array<LineFit<kChannels>, kSubsets> fit_subsets(int index_bits) const {
    std::array<LineFit<kChannels>, kSubsets> fits;
    for (int subset = 0; subset < kSubsets; ++subset) {
      fits[subset] = fit_line<kChannels>({channels, partition.masks[subset]}, segments[subset], index_bits,
                                         quantize_segment<kChannels, kBits, kPBits>);
      fits[subset].orient_to_anchor(partition.anchors[subset], index_bits);
    }
    return fits;
  }
};

/// Tries a mode in which all channels share one index. Returns the error of each channel of the first subset.
template <int kBits, PBits kPBits, int kChannels, int kSubsets>
std::array<float, 4> try_vector_mode(int mode, int index_bits, const PartitionedBlock<kChannels, kSubsets>& block,
                                     BlockCandidate& best) {
  const auto fits = block.template fit_subsets<kBits, kPBits>(index_bits);
  float error = 0;
  for (const auto& fit : fits) error += fit.assignment.error;
  if (error < best.error) {
    best = {start_block(mode), error};
    if (kSubsets == 2) best.bits.append_bits(block.partition.number, 6);
    append_endpoints(fits, kBits, kPBits, best.bits);
    best.bits.append_indices(fits, block.partition, index_bits);
  }
  return fits[0].assignment.channel_errors;
}

/// A block whose `scalar_channel` is swapped with alpha, and has indices of its own.
struct RotatedBlock {
  int scalar_channel;
  PartitionedBlock<3, 1> color;
  PartitionedBlock<1, 1> scalar;
};

/// Tries mode 4 or 5.
template <int kMode>
void try_scalar_mode(const RotatedBlock& block, int color_index_bits, int scalar_index_bits, BlockCandidate& best) {
  constexpr int kColorBits = kMode == 4 ? 5 : 7, kScalarBits = kColorBits + 1;
  const auto color = block.color.fit_subsets<kColorBits, PBits::kNone>(color_index_bits);
  if (color[0].assignment.error >= best.error) return;
  const auto scalar = block.scalar.fit_subsets<kScalarBits, PBits::kNone>(scalar_index_bits);
  const float error = color[0].assignment.error + scalar[0].assignment.error;
  if (error >= best.error) return;
  best = {start_block(kMode), error};
  best.bits.append_bits((block.scalar_channel + 1) % 4, 2);
  const bool is_scalar_first = scalar_index_bits < color_index_bits;
  if (kMode == 4) best.bits.append_bits(is_scalar_first ? 1 : 0, 1);
  append_endpoints(color, kColorBits, PBits::kNone, best.bits);
  append_endpoints(scalar, kScalarBits, PBits::kNone, best.bits);
  if (is_scalar_first) best.bits.append_indices(scalar, kWholeBlock, scalar_index_bits);
  best.bits.append_indices(color, kWholeBlock, color_index_bits);
  if (!is_scalar_first) best.bits.append_indices(scalar, kWholeBlock, scalar_index_bits);
}

/// In mode 5, index 1 between two 7-bit endpoints reaches every 8-bit value, so a constant block is exact.
BlockBits encode_constant_block(const std::array<std::uint8_t, 4>& color) {
  static constexpr auto kEndpoints = [] {
    std::array<std::array<int, 2>, 256> endpoints = {};
    for (int low = 0; low < 128; ++low) {
      for (int high = std::max(low - 2, 0); high < std::min(low + 3, 128); ++high)
        endpoints[(43 * expand_code(low, 7) + 21 * expand_code(high, 7) + 32) >> 6] = {low, high};
    }
    return endpoints;
  }();
  BlockBits bits = start_block(5);
  bits.append_bits(0, 2);
  for (int c = 0; c < 3; ++c) bits.append_bits(kEndpoints[color[c]][0] | kEndpoints[color[c]][1] << 7, 14);
  bits.append_bits(color[3] * 0x101, 16);
  for (int i = 0; i < 32; ++i) bits.append_bits(1, i % 16 == 0 ? 1 : 2);
  return bits;
}

BlockBits search_modes(const Channels& channels, bool is_opaque) {
  // Sums of squared errors below which the remaining modes are not worth their time.
  constexpr float kNegligibleError = 4, kSmallError = 24;
  BlockCandidate best;
  const std::array<float, 4> errors =
      try_vector_mode<7, PBits::kPerEndpoint>(6, 4, PartitionedBlock<4, 1>(channels.data(), kWholeBlock), best);
  if (best.error <= kNegligibleError) return best.bits;

  // The channel that fits the line worst is the least correlated with the others.
  const auto scalar_channel = static_cast<int>(std::ranges::max_element(errors) - errors.begin());
  Channels rotated_channels = channels;
  std::swap(rotated_channels[scalar_channel], rotated_channels[3]);
  const RotatedBlock rotated = {
      scalar_channel, {rotated_channels.data(), kWholeBlock}, {&rotated_channels[3], kWholeBlock}};
  try_scalar_mode<5>(rotated, 2, 2, best);
  if (best.error <= kNegligibleError) return best.bits;

  if (is_opaque) {
    const PartitionedBlock<3, 2> block(channels.data(), choose_partition<3>(channels.data(), 64));
    try_vector_mode<7, PBits::kPerEndpoint>(3, 2, block, best);
    if (best.error > kSmallError) try_vector_mode<6, PBits::kPerSubset>(1, 3, block, best);
  } else {
    const PartitionedBlock<4, 2> block(channels.data(), choose_partition<4>(channels.data(), 64));
    try_vector_mode<5, PBits::kPerEndpoint>(7, 2, block, best);
  }
  if (best.error <= kSmallError) return best.bits;
  try_scalar_mode<4>(rotated, 2, 3, best);
  try_scalar_mode<4>(rotated, 3, 2, best);
  return best.bits;
}

}  // namespace

void encode_bc7_block(const std::array<std::array<std::uint8_t, 4>, 16>& texels, std::uint8_t* block) {
  if (std::ranges::count(texels, texels[0]) == 16) return encode_constant_block(texels[0]).store_bytes(block);
  Channels channels;
  for (int c = 0; c < 4; ++c) channels[c] = generate_lanes([&](int i) { return static_cast<float>(texels[i][c]); });
  search_modes(channels, std::ranges::count(channels[3], 255.0F) == 16).store_bytes(block);
}

}  // namespace texkiln
