#include "texture/texture.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "texel_layout.h"
#include "texkiln/compute.h"
#include "texkiln/exact_math.h"

namespace texkiln {
namespace {

using Format = Texture::Format;

Format choose_format(Depth depth, bool srgb) {
  if (depth == Depth::kUint8) return srgb ? Format::kSqrt16 : Format::kUint8;
  return depth == Depth::kUint16 && !srgb ? Format::kUint16 : Format::kFloat;
}

int get_row_pitch(const Texture& texture, int level) {
  return texture.get_level_size(level).width + get_row_padding(texture.get_format());
}

/// Decodes the rows of an image to linear floats.
class RowDecoder {
 public:
  RowDecoder(const Image& image, bool srgb) : image_(image) {
    if (!is_integer(image.format().depth)) return;
    const int max_value = image.format().depth == Depth::kUint8 ? 255 : 65535;
    for (int value = 0; value <= max_value; ++value) {
      const double normalized = static_cast<double>(value) / max_value;
      alpha_table_.push_back(static_cast<float>(normalized));
      color_table_.push_back(static_cast<float>(srgb ? exact::srgb_to_linear(normalized) : normalized));
    }
  }

  void decode_row(int y, Vec4* out) const {
    if (image_.format().depth == Depth::kUint8) return decode_integer_row(image_.row<std::uint8_t>(y), out);
    if (image_.format().depth == Depth::kUint16) return decode_integer_row(image_.row<std::uint16_t>(y), out);
    for (int x = 0; x < image_.width(); ++x) out[x] = image_.texel(x, y);
  }

 private:
  template <typename T>
  void decode_integer_row(const T* row, Vec4* out) const {
    const int channel_count = image_.format().channels, width = image_.width();
    for (int x = 0; x < width; ++x) {
      if (channel_count == 1) {
        out[x] = {color_table_[row[x]], color_table_[row[x]], color_table_[row[x]], 1};
      } else {
        const T* const texel = row + 4 * x;
        out[x] = {color_table_[texel[0]], color_table_[texel[1]], color_table_[texel[2]],
                  channel_count == 4 ? alpha_table_[texel[3]] : 1};
      }
    }
  }

  const Image& image_;
  std::vector<float> alpha_table_, color_table_;
};

/// The box filter weights of texels 2k, 2k + 1 and 2k + 2 in texel k of the next level.
struct Footprint {
  int count;
  std::array<float, 3> weights;

  Footprint(int k, int size) : count(size == 1 ? 1 : 2 + size % 2), weights{size == 1 ? 1 : 0.5F, 0.5F, 0} {
    if (count < 3) return;
    const int half = size / 2;
    const auto get_weight = [&](int numerator) { return static_cast<float>(numerator) / static_cast<float>(size); };
    weights = {get_weight(half - k), get_weight(half), get_weight(k + 1)};
  }
};

void add_scaled(Vec4& sum, const Vec4& value, float weight) {
  sum = {sum.x + value.x * weight, sum.y + value.y * weight, sum.z + value.z * weight, sum.w + value.w * weight};
}

void add_downsampled_row(const Vec4* row, int width, float weight, Vec4* sums) {
  if (width % 2 == 0) {
    for (int x = 0; x < width / 2; ++x) {
      add_scaled(sums[x], row[2 * x], weight / 2);
      add_scaled(sums[x], row[2 * x + 1], weight / 2);
    }
    return;
  }
  for (int x = 0; x < std::max(width / 2, 1); ++x) {
    const Footprint x_footprint(x, width);
    for (int k = 0; k < x_footprint.count; ++k) add_scaled(sums[x], row[2 * x + k], weight * x_footprint.weights[k]);
  }
}

template <typename T, bool kSqrt>
void quantize_row(const Vec4* linear, int count, T* out) {
  static constexpr float kMaxValue = std::numeric_limits<T>::max();
  const auto quantize = [](float value) {
    return static_cast<T>(static_cast<int>(std::min(value * kMaxValue + 0.5F, kMaxValue)));
  };
  const auto quantize_color = [&](float value) { return quantize(kSqrt ? std::sqrt(value) : value); };
  for (int x = 0; x < count; ++x, out += 4) {
    const Vec4 texel = linear[x];
    out[0] = quantize_color(texel.x), out[1] = quantize_color(texel.y), out[2] = quantize_color(texel.z),
    out[3] = quantize(texel.w);
  }
}

}  // namespace

Size Texture::get_level_size(int level) const {
  return {std::max(size_.width >> level, 1), std::max(size_.height >> level, 1)};
}

void Texture::store_row(int level, int y, const Vec4* linear) {
  const int width = get_level_size(level).width;
  std::byte* const out =
      texels_.data() +
      static_cast<std::size_t>(level_offsets_[level] + y * get_row_pitch(*this, level)) * get_texel_bytes(format_);
  switch (format_) {
    case Format::kUint8: return quantize_row<std::uint8_t, false>(linear, width, reinterpret_cast<std::uint8_t*>(out));
    case Format::kUint16:
      return quantize_row<std::uint16_t, false>(linear, width, reinterpret_cast<std::uint16_t*>(out));
    case Format::kSqrt16:
      return quantize_row<std::uint16_t, true>(linear, width, reinterpret_cast<std::uint16_t*>(out));
    case Format::kFloat: std::memcpy(out, linear, width * sizeof(Vec4));
  }
}

int Texture::choose_first_level(const Image& image, bool srgb, std::size_t max_bytes) {
  const std::size_t texel_count = std::size_t{4} * image.width() * image.height() / 3;
  int level = 0;
  while ((texel_count * get_texel_bytes(choose_format(image.format().depth, srgb)) >> 2 * level) > max_bytes) ++level;
  return level;
}

void Texture::allocate_levels() {
  for (int level = first_level_; level < level_count_; ++level) {
    level_offsets_[level + 1] = level_offsets_[level] + get_row_pitch(*this, level) * get_level_size(level).height;
  }
  byte_count_ = static_cast<std::size_t>(level_offsets_[level_count_]) * get_texel_bytes(format_);
  texels_.reserve_bytes(byte_count_);
}

Vec4 Texture::load_texel(int level, int x, int y) const {
  const std::size_t index = level_offsets_[level] + y * get_row_pitch(*this, level) + x;
  if (format_ == Format::kFloat) return reinterpret_cast<const Vec4*>(texels_.data())[index];
  const auto decode_channel = [&](int channel) {
    if (format_ == Format::kUint8) return std::to_integer<int>(texels_.data()[4 * index + channel]) / 255.0F;
    const float value = reinterpret_cast<const std::uint16_t*>(texels_.data())[4 * index + channel] / 65535.0F;
    return format_ == Format::kSqrt16 && channel < 3 ? value * value : value;
  };
  return {decode_channel(0), decode_channel(1), decode_channel(2), decode_channel(3)};
}

Texture::Texture(std::span<const Image* const> levels, bool srgb)
    : format_(choose_format(levels[0]->format().depth, srgb)),
      size_(levels[0]->size()),
      has_alpha_(levels[0]->format().channels == 4),
      level_count_(static_cast<int>(levels.size())),
      first_level_(0) {
  allocate_levels();
  for (int level = 0; level < level_count_; ++level) {
    const RowDecoder decoder(*levels[level], srgb);
    const Size size = get_level_size(level);
    parallel_for_ranges(size.height, std::max(1, (1 << 16) / size.width), [&](int begin, int end) {
      std::vector<Vec4> decoded(size.width);
      for (int y = begin; y < end; ++y) {
        decoder.decode_row(y, decoded.data());
        store_row(level, y, decoded.data());
      }
    });
  }
}

Texture::Texture(const Image& image, bool srgb, int first_level)
    : format_(choose_format(image.format().depth, srgb)),
      size_(image.size()),
      has_alpha_(image.format().channels == 4),
      level_count_(std::bit_width(static_cast<unsigned>(std::max(size_.width, size_.height)))),
      first_level_(std::min(first_level, level_count_ - 1)) {
  allocate_levels();

  // Each level is computed from the unquantized previous level, so that rounding error does not accumulate.
  const RowDecoder decoder(image, srgb);
  Image finer;
  for (int level = 0; level < level_count_; ++level) {
    const Size size = get_level_size(level), next_size = get_level_size(level + 1);
    Image next(next_size, {4, Depth::kFloat});
    parallel_for_ranges(next_size.height, std::max(1, (1 << 15) / size.width), [&](int begin, int end) {
      std::vector<Vec4> decoded(level == 0 ? size.width : 0);
      for (int y = begin; y < end; ++y) {
        std::fill_n(next.row<Vec4>(y), next_size.width, Vec4{});
        const Footprint y_footprint(y, size.height);
        for (int k = 0; k < y_footprint.count; ++k) {
          if (level == 0) decoder.decode_row(2 * y + k, decoded.data());
          const Vec4* const row = level == 0 ? decoded.data() : finer.row<Vec4>(2 * y + k);
          if (level >= first_level_ && (k < 2 || y + 1 == next_size.height)) store_row(level, 2 * y + k, row);
          add_downsampled_row(row, size.width, y_footprint.weights[k], next.row<Vec4>(y));
        }
      }
    });
    finer = std::move(next);
  }
}

}  // namespace texkiln
