// Sample sequences of the ray-traced maps: a pure function of the seed, the texel and the sample index.
//
// The texels of a packet share their samples, and so the cost of light sampling. Adjacent texels that did so would show
// banding. The image is therefore divided into regions of 4x4 blocks, and each block assigns its 16 texels to 16 groups
// by a random permutation. A group has one texel from each block, and one set of directions. The sets of a region
// interleave into one finer lattice, so the error over each block nearly cancels.
#pragma once

#include <cstdint>

#include "bvh/ray_math.h"
#include "runtime/shading_batch.h"

namespace texkiln::rays {

inline constexpr int kRegionSide = kBlockSide * kBlockSide;

/// SplitMix64's output function.
constexpr std::uint64_t mix_bits(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

/// Maps the highest 24 of `bits` to [0, 1).
inline float bits_to_unit_float(std::uint64_t bits) {
  return static_cast<float>(static_cast<int>(bits >> 40)) * 0x1p-24F;
}

/// Multiplies the uniform sample `u` by an odd hash of `face`, so that translucent layers stop rays independently.
inline float decorrelate_sample(float u, std::uint32_t face) {
  return bits_to_unit_float((static_cast<std::uint64_t>(u * 0x1p24F) << 40) * (mix_bits(face) | 1));
}

/// Returns, for each group, the lane of the block that is assigned to it. `corner` is the block's first texel.
Lanes<std::uint8_t> make_block_permutation(std::uint64_t seed, Texel corner);

/// A Fibonacci lattice in the unit square, with a Cranley-Patterson rotation.
class FibonacciLattice {
 public:
  FibonacciLattice(int count, std::uint32_t shift_x, std::uint32_t shift_y);

  Vec2 operator[](int index) const {
    const auto angle = static_cast<int>((shift_y_ + index * kGoldenRatio) >> 8);
    return {std::min((index + shift_x_) * step_, 1 - 0x1p-24F), angle * 0x1p-24F};
  }

 private:
  static constexpr std::uint32_t kGoldenRatio = 0x9E3779B9;
  float step_, shift_x_;
  std::uint32_t shift_y_;
};

/// Returns a lattice shifted by `random` and by `index`. Each bit pair of `index` halves the lattice cell, so an
/// aligned run of 4, 16 or 64 indices forms a finer lattice.
FibonacciLattice make_interleaved_lattice(int count, std::uint64_t random, std::uint32_t index);

/// An additive recurrence: `start + index * step` modulo 1, in 64-bit fixed point.
struct KroneckerSequence {
  std::uint64_t start, step;

  float operator[](int index) const { return bits_to_unit_float(start + step * index); }
};

/// Returns the sequence for `dimension`. Any few dimensions are jointly of low discrepancy.
KroneckerSequence make_kronecker_sequence(std::uint64_t seed, int dimension);

/// The sample sequences for one supersample of one group. Each `dimension` is decorrelated from the others.
class RaySampler {
 public:
  RaySampler() = default;
  /// `corner` is the region's first texel.
  RaySampler(std::uint64_t seed, Texel corner, int group, const SampleLocation& location);

  FibonacciLattice make_lattice(int count, int dimension) const;
  /// Returns the rotation about the normal, in turns, of all directions of the block in `lane`. Without it, the blocks
  /// of a region would have the same error, which no denoiser could remove.
  float get_rotation(int lane) const { return bits_to_unit_float(mix_bits(mix_bits(region_hash_) + lane)); }
  /// Returns `count` low-discrepancy values, also jointly with other dimensions at the same index.
  KroneckerSequence make_sequence(int count, int dimension) const;

 private:
  std::uint64_t region_hash_ = 0;
  std::uint32_t sample_index_ = 0;  // Among the supersamples of all the region's groups.
};

}  // namespace texkiln::rays
