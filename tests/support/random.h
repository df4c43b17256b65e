#pragma once

#include <cstdint>

namespace texkiln::test {

/// SplitMix64 PRNG. The std distributions are implementation-defined, so seeded tests would not be portable.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next_bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }
  /// Returns an integer in [low, high], inclusive.
  int next_int(int low, int high) { return low + static_cast<int>(next_bits() % (high - low + 1)); }
  float next_float(float low, float high) {
    return low + (high - low) * static_cast<float>(next_bits() >> 40) * 0x1p-24F;
  }
  bool is_one_in(int n) { return next_bits() % n == 0; }

 private:
  std::uint64_t state_;
};

}  // namespace texkiln::test
