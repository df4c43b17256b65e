// The features of KHR_meshopt_compression that Debian's meshoptimizer 0.18 lacks, implemented from the extension's
// appendices.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace texkiln::gltf {

inline bool is_attribute_stream_v1(std::string_view stream) { return stream.starts_with('\xA1'); }

/// Decodes `stream` into `elements`. `stride` must be a multiple of 4, up to 256. Returns false if corrupt.
bool decode_attribute_stream_v1(std::string_view stream, std::size_t stride, std::span<char> elements);

/// Converts YCoCg elements of 4 or 8 bytes to RGBA, in place.
void decode_color_filter(std::size_t stride, std::span<char> elements);

}  // namespace texkiln::gltf
