#include "decoder_workarounds.h"

#include <webp/decode.h>

#include <bit>

namespace texkiln {
namespace {

std::uint32_t read_integer(std::string_view bytes, std::size_t offset, std::size_t size, std::endian order) {
  if (offset + size > bytes.size()) throw DecodeError("unexpected end of file");
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<std::uint8_t>(bytes[offset + (order == std::endian::big ? i : size - 1 - i)]);
  }
  return value;
}

const std::uint8_t* get_unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

}  // namespace

void check_tiff(std::string_view bytes) {
  constexpr std::uint32_t kClassicTiff = 42, kBitsPerSampleTag = 258, kEntryBytes = 12;
  const std::endian order = bytes.starts_with("MM") ? std::endian::big : std::endian::little;
  if (read_integer(bytes, 2, 2, order) != kClassicTiff) return;
  const std::size_t directory = read_integer(bytes, 4, 4, order);
  for (std::size_t entry = 0; entry < read_integer(bytes, directory, 2, order); ++entry) {
    if (read_integer(bytes, directory + 2 + entry * kEntryBytes, 2, order) == kBitsPerSampleTag) return;
  }
  throw DecodeError("the bits per sample tag is missing; use 8-bit greyscale");
}

Image decode_webp(std::string_view bytes, const SizeCheck& check_size) {
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(get_unsigned_data(bytes), bytes.size(), &features) != VP8_STATUS_OK)
    throw DecodeError("invalid header");
  if (features.has_animation != 0) throw DecodeError("animation is unsupported");
  check_size({features.width, features.height});
  Image image({features.width, features.height}, {features.has_alpha != 0 ? 4 : 3, Depth::kUint8});
  if (WebPDecodeRGBAInto(get_unsigned_data(bytes), bytes.size(), image.row<std::uint8_t>(0),
                         image.stride() * image.height(), static_cast<int>(image.stride())) == nullptr) {
    throw DecodeError("invalid texel data");
  }
  return image;
}

}  // namespace texkiln
