#include "gltf/meshopt_attributes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "gltf/shared_bytes.h"

namespace texkiln::gltf {
namespace {

constexpr std::size_t kGroupSize = 16;
constexpr std::size_t kMaxBlockElements = 256;
constexpr std::size_t kMaxBlockBytes = 8192;
constexpr std::size_t kMinTailBytes = 24;

/// One byte of each element of a block.
using BytePlane = std::array<std::uint8_t, kMaxBlockElements>;

unsigned get_two_bits(std::string_view packed, std::size_t index) {
  return static_cast<std::uint8_t>(packed[index / 4]) >> index % 4 * 2 & 3;
}

/// Moves the first `size` bytes of `stream` to `prefix`. Returns false if `stream` is shorter.
bool consume_bytes(std::string_view& stream, std::size_t size, std::string_view& prefix) {
  prefix = stream.substr(0, size);
  stream.remove_prefix(prefix.size());
  return prefix.size() == size;
}

/// Reads a group of `bit_count`-bit fields. An all-ones field is an escape code for a byte that follows the group.
bool read_group(std::string_view& stream, unsigned bit_count, std::uint8_t* deltas) {
  std::string_view fields;
  if (!consume_bytes(stream, kGroupSize * bit_count / 8, fields)) return false;
  const unsigned sentinel = (1U << bit_count) - 1;
  for (unsigned index = 0; index < kGroupSize && bit_count > 0; ++index) {
    const unsigned offset = index * bit_count % 8;
    const unsigned shift = bit_count == 1 ? offset : 8 - bit_count - offset;
    deltas[index] = static_cast<std::uint8_t>(fields[index * bit_count / 8]) >> shift & sentinel;
    if (bit_count == 8 || deltas[index] != sentinel) continue;
    std::string_view escaped_byte;
    if (!consume_bytes(stream, 1, escaped_byte)) return false;
    deltas[index] = escaped_byte[0];
  }
  return true;
}

bool read_plane(std::string_view& stream, unsigned control_mode, std::size_t element_count, BytePlane& plane) {
  constexpr unsigned kAllZero = 2;
  constexpr unsigned kLiteral = 3;
  constexpr std::array<unsigned, 5> kBitCounts = {0, 1, 2, 4, 8};
  plane = {};
  std::string_view bytes;
  if (control_mode == kAllZero) return true;
  if (control_mode == kLiteral) {
    const bool is_complete = consume_bytes(stream, element_count, bytes);
    std::ranges::copy(bytes, plane.begin());
    return is_complete;
  }
  const std::size_t group_count = (element_count + kGroupSize - 1) / kGroupSize;
  if (!consume_bytes(stream, (group_count + 3) / 4, bytes)) return false;
  for (std::size_t group = 0; group < group_count; ++group) {
    if (!read_group(stream, kBitCounts[control_mode + get_two_bits(bytes, group)], &plane[group * kGroupSize]))
      return false;
  }
  return true;
}

/// Adds each `bit_count`-bit field of `delta`, which is zigzag-encoded, to that of `previous`.
std::uint32_t add_zigzag_fields(std::uint32_t previous, std::uint32_t delta, unsigned bit_count) {
  const std::uint32_t mask = (1U << bit_count) - 1;
  std::uint32_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += bit_count) {
    const std::uint32_t field = delta >> shift & mask;
    sum |= (((previous >> shift) + (field % 2 == 0 ? field / 2 : ~(field / 2))) & mask) << shift;
  }
  return sum;
}

template <typename Component>
void convert_colors(std::span<char> elements) {
  using Color = std::array<Component, 4>;
  constexpr std::int64_t kMax = std::numeric_limits<Component>::max();
  for (std::size_t offset = 0; offset < elements.size(); offset += sizeof(Color)) {
    const Color stored = load_unaligned<Color>(&elements[offset]);
    const int luma = stored[0];
    const auto chroma_orange = static_cast<std::make_signed_t<Component>>(stored[1]);
    const auto chroma_green = static_cast<std::make_signed_t<Component>>(stored[2]);
    // The highest set bit of alpha encodes the precision of all four components.
    const int full_scale = std::max((1 << std::bit_width(stored[3])) - 1, 1);
    const int alpha = stored[3] & full_scale / 2;
    const auto rescale = [full_scale](int value) {
      return static_cast<Component>((2 * kMax * std::clamp(value, 0, full_scale) + full_scale) / (2 * full_scale));
    };
    const Color rgba = {rescale(luma + chroma_orange - chroma_green), rescale(luma + chroma_green),
                        rescale(luma - chroma_orange - chroma_green), rescale(2 * alpha + alpha % 2)};
    std::memcpy(&elements[offset], rgba.data(), sizeof rgba);
  }
}

}  // namespace

bool decode_attribute_stream_v1(std::string_view stream, std::size_t stride, std::span<char> elements) {
  const std::size_t channel_count = stride / 4;
  const std::size_t padded_tail_size = std::max(stride + channel_count, kMinTailBytes);
  if (stream.size() < 1 + padded_tail_size) return false;
  const std::string_view channel_modes = stream.substr(stream.size() - channel_count);
  const char* previous_element = channel_modes.data() - stride;
  stream = stream.substr(1, stream.size() - 1 - padded_tail_size);

  const std::size_t block_capacity = std::min(kMaxBlockBytes / stride / kGroupSize * kGroupSize, kMaxBlockElements);
  while (!elements.empty()) {
    const std::size_t element_count = std::min(elements.size() / stride, block_capacity);
    std::string_view control_modes;
    if (!consume_bytes(stream, channel_count, control_modes)) return false;
    for (std::size_t channel = 0; channel < channel_count; ++channel) {
      std::array<BytePlane, 4> planes;
      for (std::size_t k = 0; k < 4; ++k) {
        if (!read_plane(stream, get_two_bits(control_modes, 4 * channel + k), element_count, planes[k])) return false;
      }
      const auto mode = static_cast<std::uint8_t>(channel_modes[channel]);
      const bool is_xor = mode % 16 == 2;
      if (mode > 1 && !is_xor) return false;
      auto value = load_unaligned<std::uint32_t>(previous_element + 4 * channel);
      for (std::size_t index = 0; index < element_count; ++index) {
        const auto delta = std::bit_cast<std::uint32_t>(
            std::array{planes[0][index], planes[1][index], planes[2][index], planes[3][index]});
        value = is_xor ? value ^ std::rotr(delta, mode / 16) : add_zigzag_fields(value, delta, 8U << mode);
        std::memcpy(&elements[index * stride + 4 * channel], &value, sizeof value);
      }
    }
    previous_element = &elements[(element_count - 1) * stride];
    elements = elements.subspan(element_count * stride);
  }
  return stream.empty();
}

void decode_color_filter(std::size_t stride, std::span<char> elements) {
  stride == 4 ? convert_colors<std::uint8_t>(elements) : convert_colors<std::uint16_t>(elements);
}

}  // namespace texkiln::gltf
