// Encodes HDR lightmaps for low-dynamic-range formats.
#include "bvh/ray_math.h"
#include "kernels.h"

namespace texkiln::rays {
namespace {

/// Returns the largest value that is stored without clipping.
float get_max_encodable(LightEncoding encoding, Depth depth) {
  if (encoding != LightEncoding::kLinear) return get_max_light(encoding);
  return is_integer(depth) ? 1 : depth == Depth::kHalf ? 65504 : kInfinity;
}

template <typename Visit>
void for_each_filled_texel(const FloatPage& page, const Visit& visit) {
  parallel_for_each(page.filled.grid().count(), [&](std::size_t tile) {
    page.for_each_filled_texel(static_cast<int>(tile), [&](Texel texel) { visit(page.get_texel_data(texel)); });
  });
}

}  // namespace

void count_clipped(FloatPage& page, LightEncoding encoding) {
  // The tolerance keeps rounding error from counting as clipping.
  texkiln::count_clipped(page, -kInfinity, get_max_encodable(encoding, page.request.depth) * (1 + 0x1p-12F));
}

void encode_page(FloatPage& page, LightEncoding encoding) {
  for_each_filled_texel(page, [&](float* light) {
    const auto [r, g, b, a] = encode_light({light[0], light[1], light[2]}, encoding);
    std::ranges::copy(std::array{r, g, b, encoding == LightEncoding::kDual ? light[3] : a}, light);
  });
}

}  // namespace texkiln::rays
