#include <cstring>

#include "elements.h"

namespace texkiln {
namespace {

using namespace arrays;

/// Indexed by Depth.
constexpr std::array kDepthTypes = {DataType::kUint8, DataType::kUint16, DataType::kFloat16, DataType::kFloat32};

/// Stores row-major `values` in `image`, with `opaque` as the alpha of RGB.
template <typename Stored, typename Value>
void store_texels(std::span<const Value> values, Stored opaque, Image& image) {
  const std::size_t channel_count = image.format().channels, row_length = channel_count * image.width();
  for (int y = 0; y < image.height(); ++y) {
    const Value* const source = &values[y * row_length];
    Stored* const target = image.row<Stored>(y);
    if (channel_count != 3) {
      std::copy_n(source, row_length, target);
      continue;
    }
    for (int x = 0; x < image.width(); ++x) {
      std::copy_n(source + 3 * x, 3, target + 4 * x);
      target[4 * x + 3] = opaque;
    }
  }
}

template <typename Stored>
std::vector<Stored> copy_to_vector(const Array& array) {
  std::vector<Stored> values(count_elements(array));
  copy_elements(array, reinterpret_cast<std::byte*>(values.data()));
  return values;
}

}  // namespace

Array to_array(Image image) {
  const auto owner = std::make_shared<Image>(std::move(image));
  const TexelFormat format = owner->format();
  return {.type = kDepthTypes[static_cast<int>(format.depth)],
          .data = owner->row(0),
          .shape = {owner->height(), owner->width(), format.channels},
          .strides = {static_cast<std::int64_t>(owner->stride()), format.bytes(), get_bytes_per_channel(format.depth)},
          .owner = owner};
}

Image to_image(const Array& array, bool allows_non_finite) {
  const Size size = get_image_size(array);
  const int channel_count = array.shape.size() == 2 ? 1 : static_cast<int>(array.shape[2]);
  if (channel_count == 2 || channel_count > 4)
    throw_shape_error(array, "(height, width) or (height, width, 1, 3 or 4)");
  const Depth depth = array.type == DataType::kUint16    ? Depth::kUint16
                      : array.type == DataType::kFloat16 ? Depth::kHalf
                      : is_float(array.type)             ? Depth::kFloat
                                                         : Depth::kUint8;
  Image image(size, {channel_count, depth});
  if (depth == Depth::kFloat) {
    store_texels((allows_non_finite ? Elements<float>(array) : read_finite_values(array)).get_values(), 1.0F, image);
  } else if (depth != Depth::kUint8) {
    constexpr std::uint16_t kHalfOne = 0x3C00;
    if (depth == Depth::kHalf && !allows_non_finite) read_finite_values(array);
    store_texels<std::uint16_t, std::uint16_t>(copy_to_vector<std::uint16_t>(array),
                                               depth == Depth::kHalf ? kHalfOne : UINT16_MAX, image);
  } else if (array.type == DataType::kUint8 || array.type == DataType::kBool) {
    std::vector<std::uint8_t> values = copy_to_vector<std::uint8_t>(array);
    if (array.type == DataType::kBool) std::ranges::replace_if(values, std::identity(), UINT8_MAX);
    store_texels<std::uint8_t, std::uint8_t>(values, UINT8_MAX, image);
  } else {
    store_texels<std::uint8_t>(read_integers(array, 0, UINT8_MAX).get_values(), UINT8_MAX, image);
  }
  return image;
}

}  // namespace texkiln
