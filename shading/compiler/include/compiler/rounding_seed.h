#pragma once

#include <cstdint>

namespace texkiln {

/// With this bit of ShaderLanes::rounding_seed, the chaos signature sums the logarithms of the derivatives instead, in
/// 128ths of an octave. If it differs between the texels of a quad, a driver's derivatives are arbitrary.
inline constexpr std::uint32_t kDerivativeSignatureBit = 2;
/// With this bit, denormal operands are flushed to zero.
inline constexpr std::uint32_t kFlushDenormalsBit = 4;

}  // namespace texkiln
