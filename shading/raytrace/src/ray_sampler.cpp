#include "raytrace/ray_sampler.h"

#include <numeric>

namespace texkiln::rays {
namespace {

std::uint64_t hash_texel(std::uint64_t seed, Texel texel, std::uint64_t salt) {
  return mix_bits(mix_bits(seed) + (salt << 40) + (static_cast<std::uint64_t>(texel.y) << 20) + texel.x);
}

/// Returns the fractional parts of square roots of primes in 64-bit fixed point. Omits 5, which the lattice uses.
const std::vector<std::uint64_t>& get_irrational_steps() {
  static const std::vector<std::uint64_t> steps = [] {
    std::vector<std::uint64_t> values = {2, 3};
    for (std::uint64_t number = 7; values.size() < 49; ++number) {
      const auto divides = [&](std::uint64_t prime) { return number % prime == 0; };
      if (!divides(5) && std::ranges::none_of(values, divides)) values.push_back(number);
    }
    for (std::uint64_t& value : values) {
      value = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(value)) * 0x1p48) << 16;
    }
    return values;
  }();
  return steps;
}

}  // namespace

Lanes<std::uint8_t> make_block_permutation(std::uint64_t seed, Texel corner) {
  Lanes<std::uint8_t> lanes;
  std::iota(lanes.begin(), lanes.end(), 0);
  std::uint64_t bits = hash_texel(seed, corner, 0);
  for (int remaining = kPacketWidth; remaining > 1; bits /= remaining--)
    std::swap(lanes[remaining - 1], lanes[bits % remaining]);
  return lanes;
}

FibonacciLattice::FibonacciLattice(int count, std::uint32_t shift_x, std::uint32_t shift_y)
    : step_(1.0F / count),
      shift_x_(bits_to_unit_float(std::uint64_t{shift_x} << 32)),
      shift_y_(shift_y + static_cast<std::uint32_t>(std::uint64_t{shift_x} * kGoldenRatio >> 32)) {}

RaySampler::RaySampler(std::uint64_t seed, Texel corner, int group, const SampleLocation& location)
    : region_hash_(hash_texel(seed, corner, 1 + location.trial)),
      sample_index_(group * location.count + location.index) {}

FibonacciLattice make_interleaved_lattice(int count, std::uint64_t random, std::uint32_t index) {
  std::uint32_t shift_x = random >> 32, shift_y = random;
  for (std::uint32_t bits = index, half = 1U << 31; bits != 0; bits >>= 2, half >>= 1) {
    shift_x += (bits & 1) * half, shift_y += (bits >> 1 & 1) * half;
  }
  return {count, shift_x, shift_y};
}

FibonacciLattice RaySampler::make_lattice(int count, int dimension) const {
  return make_interleaved_lattice(count, mix_bits(region_hash_ + dimension), sample_index_);
}

KroneckerSequence make_kronecker_sequence(std::uint64_t seed, int dimension) {
  return {mix_bits(seed + dimension), get_irrational_steps()[dimension % get_irrational_steps().size()]};
}

KroneckerSequence RaySampler::make_sequence(int count, int dimension) const {
  const auto [start, step] = make_kronecker_sequence(~region_hash_, dimension);
  return {start + step * sample_index_ * count, step};
}

}  // namespace texkiln::rays
