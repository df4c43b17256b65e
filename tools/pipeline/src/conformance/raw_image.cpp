#include "texkiln/raw_image.h"

#include <bit>
#include <cstring>

#include "base/text.h"
#include "texkiln/error.h"
#include "texkiln/limits.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The bit pattern of 1.0, indexed by Depth.
constexpr std::array<std::uint32_t, 4> kOpaqueAlphaBits = {0xFF, 0xFFFF, 0x3C00, 0x3F800000};

[[noreturn]] void throw_size_mismatch(std::string_view bytes, Size size, std::size_t packed_stride,
                                      std::size_t expected_bytes, const std::string& name) {
  const std::size_t actual_stride = bytes.size() / size.height;
  const bool may_be_padded =
      bytes.size() % size.height == 0 && actual_stride > packed_stride && actual_stride % packed_stride != 0;
  throw InputError("{}: it has {} bytes, but {}x{} texels of this layout take {}. {}", name, bytes.size(), size.width,
                   size.height, expected_bytes,
                   may_be_padded ? format_text("If its rows are padded, give --row-bytes {}.", actual_stride)
                                 : "Check --raw, --size and --row-bytes.");
}

}  // namespace

RawLayout parse_raw_layout(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Depth>, 6> kTypes = {{{"8", Depth::kUint8},
                                                                         {"16", Depth::kUint16},
                                                                         {"16f", Depth::kHalf},
                                                                         {"32f", Depth::kFloat},
                                                                         {"32i", Depth::kFloat},
                                                                         {"32ui", Depth::kFloat}}};
  for (const std::string channels : {"r", "rgb", "rgba", "bgra"}) {
    for (const auto& [type, depth] : kTypes) {
      if (to_lower_case(name) != channels + std::string(type)) continue;
      return {{static_cast<int>(channels.size()), depth}, channels == "bgra", type.ends_with('i'), type == "32i"};
    }
  }
  throw InputError("expected r, rgb, rgba or bgra, followed by 8, 16, 16f, 32f, 32i or 32ui, as in rgba8.");
}

Image decode_raw_image(std::string_view bytes, RawLayout layout, Size size, std::size_t row_bytes,
                       const std::string& name) {
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kMaxSize) {
    throw InputError("{}: each side of --size must be from 1 to {}.", name, kMaxSize);
  }
  const TexelFormat format = layout.format;
  const std::size_t value_bytes = get_bytes_per_channel(format.depth), texel_bytes = format.channels * value_bytes;
  const std::size_t packed_stride = texel_bytes * size.width, stride = row_bytes == 0 ? packed_stride : row_bytes;
  if (stride < packed_stride || (row_bytes > bytes.size() && size.height > 1)) {
    throw InputError("{}: --row-bytes must be at least {}, and within the file.", name, packed_stride);
  }
  // Direct3D does not pad the last row.
  if (bytes.size() != stride * size.height && bytes.size() != stride * (size.height - 1) + packed_stride) {
    throw_size_mismatch(bytes, size, packed_stride, stride * size.height, name);
  }

  Image image(size, format);
  for (int y = 0; y < size.height; ++y) {
    std::byte* out = image.row(y);
    for (int x = 0; x < size.width; ++x) {
      for (int k = 0; k < format.stored_channels(); ++k, out += value_bytes) {
        std::uint32_t bits = kOpaqueAlphaBits.at(static_cast<std::size_t>(format.depth));
        if (k < format.channels) {
          const int source_channel = layout.bgra && k < 3 ? 2 - k : k;
          std::memcpy(&bits, &bytes[y * stride + x * texel_bytes + source_channel * value_bytes], value_bytes);
          const std::int64_t integer = layout.is_signed ? std::int64_t{static_cast<std::int32_t>(bits)} : bits;
          if (layout.is_uint32) bits = std::bit_cast<std::uint32_t>(static_cast<float>(integer));
        }
        std::memcpy(out, &bits, value_bytes);
      }
    }
  }
  return image;
}

}  // namespace texkiln
