#include "obj/conventions.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "base/parallel_arrays.h"
#include "texkiln/exact_math.h"

namespace texkiln::obj {
namespace {

/// Returns 255 if all values of `channels` are integers and some exceed 1; otherwise 1.
double detect_channel_range(const std::vector<Vec4>& colors, std::initializer_list<float Vec4::*> channels) {
  constexpr unsigned kExceedsOne = 1, kHasFraction = 2;
  const auto classify_block = [&](ArrayBlock block) {
    unsigned flags = 0;
    for (std::size_t i = block.begin; i < block.end && flags < kHasFraction; ++i) {
      for (const auto channel : channels) {
        const float value = colors[i].*channel;
        flags |= (value > std::floor(value) ? kHasFraction : 0) | (value > 1 ? kExceedsOne : 0);
      }
    }
    return flags;
  };
  return std::ranges::fold_left(map_blocks(colors.size(), classify_block), 0U, std::bit_or()) == kExceedsOne ? 255 : 1;
}

}  // namespace

void decode_colors(std::vector<Vec4>& colors) {
  const double color_range = detect_channel_range(colors, {&Vec4::x, &Vec4::y, &Vec4::z}),
               alpha_range = detect_channel_range(colors, {&Vec4::w});
  const auto to_linear = [&](float value) {
    return std::isnan(value) ? 1 : static_cast<float>(exact::srgb_to_linear(value / color_range));
  };
  parallel_for_indices(colors.size(), [&](std::size_t i) {
    Vec4& c = colors[i];
    c = {to_linear(c.x), to_linear(c.y), to_linear(c.z), std::isnan(c.w) ? 1 : static_cast<float>(c.w / alpha_range)};
  });
}

float convert_exponent_to_roughness(double exponent) {
  return static_cast<float>(1 - std::sqrt(std::clamp(exponent / 1000, 0.0, 1.0)));
}

UvTransform convert_uv_transform(Vec2 scale, Vec2 offset) {
  return {{scale.x, 0, offset.x}, {0, scale.y, static_cast<float>(1.0 - scale.y - offset.y)}};
}

BumpContent classify_bump_map(const Image& image) {
  constexpr int kSamplesPerSide = 256;
  const int column_count = std::min(image.width(), kSamplesPerSide),
            row_count = std::min(image.height(), kSamplesPerSide);
  int colored_count = 0, normal_count = 0;
  for (int row = 0; row < row_count; ++row) {
    for (int column = 0; column < column_count; ++column) {
      const Vec4 c = image.texel(column * image.width() / column_count, row * image.height() / row_count);
      // Skip grey, which is also the background of many normal maps. The tolerance covers JPEG noise.
      if (std::max({c.x, c.y, c.z}) - std::min({c.x, c.y, c.z}) < 0.05F) continue;
      ++colored_count;
      const Double3 normal = Double3{c.x, c.y, c.z} * 2 - Double3{1, 1, 1};
      if (normal.z > 0.5 && std::abs(length(normal) - 1) < 0.25) ++normal_count;
    }
  }
  if (colored_count == 0) return BumpContent::kHeights;
  return normal_count * 2 < colored_count ? BumpContent::kColors : BumpContent::kNormals;
}

}  // namespace texkiln::obj
