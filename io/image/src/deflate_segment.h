#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace texkiln {

/// A zlib stream is this header, any number of segments, and make_zlib_trailer().
inline constexpr std::string_view kZlibHeader = "\x78\x01";

/// Compresses `data` to byte-aligned, non-final Deflate blocks, so that independent segments can be concatenated.
std::string deflate_segment(std::string_view data);

inline std::string to_big_endian(std::uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

/// Returns an empty final block and the Adler-32 `checksum` of all uncompressed data.
inline std::string make_zlib_trailer(std::uint32_t checksum) {
  return std::string("\x03\x00", 2) + to_big_endian(checksum);
}

}  // namespace texkiln
