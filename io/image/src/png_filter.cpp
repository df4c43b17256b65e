// The loops are written for auto-vectorization, and compiled for each SIMD target.
#include "png_filter.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "png_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// Drops the padding channel of RGB, and makes the samples big-endian.
template <typename Sample>
void pack_png_row(const std::byte* texels, std::size_t width, int channels, std::uint8_t* row) {
  const auto* __restrict input = reinterpret_cast<const Sample*>(texels);
  auto* __restrict output = reinterpret_cast<Sample*>(row);
  constexpr bool kSwaps = std::endian::native == std::endian::little;
  if (channels != 3) {
    for (std::size_t k = 0; k < width * channels; ++k) output[k] = kSwaps ? std::byteswap(input[k]) : input[k];
    return;
  }
  for (std::size_t x = 0; x < width; ++x) {
    for (int k = 0; k < 3; ++k) output[3 * x + k] = kSwaps ? std::byteswap(input[4 * x + k]) : input[4 * x + k];
  }
}

HWY_INLINE std::uint8_t compute_distance(std::uint8_t a, std::uint8_t b) { return std::max(a, b) - std::min(a, b); }

/// Applies the Paeth filter, which on baked maps compresses about as well as adaptive filtering. `above` and `row` must
/// start with one zero texel.
void filter_paeth(const std::uint8_t* above, const std::uint8_t* row, std::size_t texel_bytes, std::size_t count,
                  char* __restrict output) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint8_t left = row[i], up = above[i + texel_bytes], up_left = above[i];
    const std::uint8_t left_distance = compute_distance(up, up_left), up_distance = compute_distance(left, up_left);
    // With gradients of one sign, the third distance is the sum of the others and never wins, so 8 bits suffice.
    const std::uint8_t sum_mask = (up < up_left) == (left < up_left) ? 255 : 0;
    const std::uint8_t up_left_distance = compute_distance(left_distance, up_distance) | sum_mask;
    const std::uint8_t nearest = left_distance <= up_distance ? left : up;
    const std::uint8_t predictor = std::min(left_distance, up_distance) <= up_left_distance ? nearest : up_left;
    output[i] = static_cast<char>(row[i + texel_bytes] - predictor);
  }
}

void filter_png_strip(const PngRows& rows, char* output) {
  constexpr char kPaethFilter = 4;
  const auto pack_row = rows.format.depth == Depth::kUint8 ? pack_png_row<std::uint8_t> : pack_png_row<std::uint16_t>;
  const std::size_t texel_bytes = std::size_t{1} * rows.format.channels * get_bytes_per_channel(rows.format.depth);
  const std::size_t row_bytes = texel_bytes * rows.width;
  std::vector<std::uint8_t> above(texel_bytes + row_bytes), current = above;
  if (rows.top > 0) pack_row(rows.get_row(rows.top - 1), rows.width, rows.format.channels, &above[texel_bytes]);
  for (int y = rows.top; y < rows.end; ++y, output += row_bytes + 1) {
    pack_row(rows.get_row(y), rows.width, rows.format.channels, &current[texel_bytes]);
    output[0] = kPaethFilter;
    filter_paeth(above.data(), current.data(), texel_bytes, row_bytes, output + 1);
    above.swap(current);
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(filter_png_strip);

void filter_png_rows(const PngRows& rows, char* output, Simd simd) {
  TEXKILN_KERNEL(filter_png_strip, simd)(rows, output);
}

}  // namespace texkiln
#endif
