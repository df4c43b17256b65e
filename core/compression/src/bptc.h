// The BC6H and BC7 encoders, after the BPTC chapter of the Khronos Data Format Specification 1.4. Each takes 16 texels
// in row-major order, and writes 16 bytes.
#pragma once

#include <array>
#include <cstdint>

namespace texkiln {

/// `texels` are the bits of finite, non-negative halves.
void encode_bc6h_block(const std::array<std::array<std::uint16_t, 3>, 16>& texels, std::uint8_t* block);

void encode_bc7_block(const std::array<std::array<std::uint8_t, 4>, 16>& texels, std::uint8_t* block);

}  // namespace texkiln
