#include "png_conversion.h"

#include <cmath>

#include "base/parallel_arrays.h"
#include "texkiln/exact_math.h"
#include "texkiln/image_file.h"
#include "texkiln/light_encoding.h"

namespace texkiln::exporter {
namespace {

/// Linear 8-bit light is clamped at this multiple of the 99th percentile of its nonzero texels; otherwise a hot spot
/// next to a light source would leave too few 8-bit levels for the rest. The limit is at least 1, which preserves a
/// small lit area in a dark scene.
constexpr float kLightHeadroom = 8;

template <typename Level>
Level quantize_value(float value, bool srgb) {
  constexpr int kMax = std::numeric_limits<Level>::max();
  static const std::vector<float> srgb_thresholds = [] {
    std::vector<float> thresholds(kMax);
    for (int i = 0; i < kMax; ++i) thresholds[i] = static_cast<float>(exact::srgb_to_linear((i + 0.5) / kMax));
    return thresholds;
  }();
  value = saturate_value(value);
  return srgb ? std::ranges::upper_bound(srgb_thresholds, value) - srgb_thresholds.begin() : std::lround(value * kMax);
}

std::string generate_png(Size size, int channels, bool srgb, bool is_16_bit,
                         const std::function<Vec4(int x, int y)>& get_texel) {
  Image image(size, {channels, is_16_bit ? Depth::kUint16 : Depth::kUint8});
  const int channel_count = image.format().stored_channels();
  parallel_for_each(size.height, [&](int y) {
    for (int x = 0; x < size.width; ++x) {
      const Vec4 v = get_texel(x, y);
      const std::array values = {v.x, v.y, v.z, v.w};
      for (int k = 0; k < channel_count; ++k) {
        if (is_16_bit) {
          image.row<std::uint16_t>(y)[x * channel_count + k] = quantize_value<std::uint16_t>(values[k], srgb && k < 3);
        } else {
          image.row<std::uint8_t>(y)[x * channel_count + k] = quantize_value<std::uint8_t>(values[k], srgb && k < 3);
        }
      }
    }
  });
  return encode_image(image, {FileFormat::kPng, srgb});
}

bool needs_16_bits(const LinearTexels& texels) { return texels.get_format().depth != Depth::kUint8; }

bool is_scaled(const ExportImage& baked) { return baked.map == "light" || baked.map == "emissive"; }

/// Emissive defaults to float for dynamic range, not for precision.
bool needs_16_bits(const ExportImage& baked, const LinearTexels& texels) {
  return needs_16_bits(texels) && (!is_scaled(baked) || baked.keeps_depth || is_integer(texels.get_format().depth));
}

bool is_color(const ExportImage& baked) {
  return baked.map == "basecolor" || baked.map == "emissive" || baked.map == "light";
}

bool is_png(const ExportImage& baked) { return baked.bytes.starts_with("\x89PNG"); }

Image decode_baked_image(const ExportImage& baked) {
  return decode_image(baked.bytes, "the baked " + baked.map, kMaxImageTexels,
                      is_color(baked) ? ImageRole::kColor : ImageRole::kData);
}

Size get_max_size(Size a, Size b) { return {std::max(a.width, b.width), std::max(a.height, b.height)}; }

}  // namespace

LinearTexels decode_texels(const ExportImage& baked) { return {decode_baked_image(baked), is_color(baked)}; }

IntensityScale compute_intensity_scale(const ExportImage& baked) {
  const bool has_slot =
      is_color(baked) || std::ranges::contains(std::array{"roughness", "metallic", "orm", "ao"}, baked.map);
  if (!has_slot || is_png(baked)) return {};
  const LinearTexels texels = decode_texels(baked);
  const auto collect_maxima = [&](ArrayBlock rows) {
    std::vector<float> values;
    for (int y = rows.begin; y < static_cast<int>(rows.end); ++y) {
      for (int x = 0; x < texels.get_size().width; ++x) {
        const Vec4 v = texels.fetch_texel(x, y);
        const float max_channel = std::max({v.x, v.y, v.z});
        if (max_channel > 0 && std::isfinite(max_channel)) values.push_back(max_channel);
      }
    }
    return values;
  };
  UninitializedVector<float> maxima = concatenate_in_parallel(map_blocks(texels.get_size().height, collect_maxima, 16));
  if (maxima.empty()) return {};
  if (!is_scaled(baked)) return {1, std::ranges::count_if(maxima, [](float value) { return value > 1.001F; })};
  const float max_value = std::ranges::max(maxima);
  if (baked.map == "emissive") return {std::max(max_value, 1.0F)};
  const auto percentile_99 = maxima.begin() + maxima.size() * 99 / 100;
  std::nth_element(maxima.begin(), percentile_99, maxima.end());
  const float intensity = std::min(max_value, std::max(kLightHeadroom * *percentile_99, 1.0F));
  return {intensity, std::ranges::count_if(maxima, [&](float value) { return value > intensity; })};
}

std::string encode_baked_png(const ExportImage& baked, float intensity) {
  const bool invert_green = baked.green_down && baked.map == "normal";
  if (is_png(baked) && !invert_green) return std::string(baked.bytes);
  const LinearTexels texels = decode_texels(baked);
  return generate_png(
      texels.get_size(), texels.get_format().channels, is_color(baked), needs_16_bits(baked, texels),
      [&](int x, int y) {
        const Vec4 v = texels.fetch_texel(x, y);
        // In integer formats, the neutral value is the same for both green conventions.
        const float neutral = texels.get_format().depth == Depth::kUint8 ? 128.0F / 255 : 32768.0F / 65535;
        const float twice_pivot = v.y == neutral ? 2 * v.y : 1;
        return Vec4{v.x / intensity, invert_green ? twice_pivot - v.y : v.y / intensity, v.z / intensity, v.w};
      });
}

std::string encode_rgbe_png(const ExportImage& light) {
  const LinearTexels texels = decode_texels(light);
  return generate_png(texels.get_size(), 4, false, false, [&](int x, int y) {
    const Vec4 v = texels.fetch_texel(x, y);
    return encode_light({v.x, v.y, v.z}, LightEncoding::kRgbe);
  });
}

std::string encode_linear_png(const ExportImage& light, float intensity) {
  const LinearTexels texels = decode_texels(light);
  return generate_png(texels.get_size(), 3, false, false, [&](int x, int y) {
    const Vec4 v = texels.fetch_texel(x, y);
    return Vec4{v.x / intensity, v.y / intensity, v.z / intensity, 1};
  });
}

std::string encode_unlit_png(const ExportImage& base_color, const ExportImage& light, const ExportImage* relief,
                             const ExportImage* emissive, float exposure) {
  const LinearTexels colors = decode_texels(base_color), lights = decode_texels(light);
  const auto decode_optional = [](const ExportImage* image) {
    return image != nullptr ? std::optional(decode_texels(*image)) : std::nullopt;
  };
  const std::optional<LinearTexels> emission = decode_optional(emissive), factors = decode_optional(relief);
  const Size size = get_max_size(colors.get_size(), lights.get_size());
  return generate_png(size, 4, true, needs_16_bits(base_color, colors), [&](int x, int y) {
    const Vec4 c = colors.sample_bilinear(x, y, size), l = lights.sample_bilinear(x, y, size),
               e = emission ? emission->sample_bilinear(x, y, size) : Vec4{};
    const float factor = factors ? factors->sample_bilinear(x, y, size).x : 1;
    const auto shade_channel = [&](float Vec4::* k) { return (c.*k * l.*k * factor + e.*k) * exposure; };
    return Vec4{shade_channel(&Vec4::x), shade_channel(&Vec4::y), shade_channel(&Vec4::z), c.w};
  });
}

std::string encode_roughness_metallic_png(const std::optional<TexelChannel>& roughness,
                                          const std::optional<TexelChannel>& metallic) {
  const Size size =
      get_max_size(roughness ? roughness->texels.get_size() : Size{}, metallic ? metallic->texels.get_size() : Size{});
  return generate_png(size, 3, false,
                      (roughness && needs_16_bits(roughness->texels)) || (metallic && needs_16_bits(metallic->texels)),
                      [&](int x, int y) {
                        const auto read_channel = [&](const std::optional<TexelChannel>& channel) {
                          if (!channel) return 1.0F;
                          const Vec4 v = channel->texels.sample_bilinear(x, y, size);
                          return std::array{v.x, v.y, v.z, v.w}[channel->index];
                        };
                        return Vec4{1, read_channel(roughness), read_channel(metallic), 1};
                      });
}

std::string encode_color_png(const std::optional<LinearTexels>& color, const std::optional<LinearTexels>& opacity,
                             float intensity) {
  const Size size = get_max_size(color ? color->get_size() : Size{}, opacity ? opacity->get_size() : Size{});
  return generate_png(size, 4, true, color && needs_16_bits(*color), [&](int x, int y) {
    Vec4 value = color ? color->sample_bilinear(x, y, size) : Vec4{1, 1, 1, 1};
    if (opacity) {
      const Vec4 factor = opacity->sample_bilinear(x, y, size);
      value.w *= opacity->get_format().channels == 4 ? factor.w : factor.x;
    }
    return Vec4{value.x / intensity, value.y / intensity, value.z / intensity, value.w};
  });
}

std::string encode_data_png(const Image& image) {
  if (is_integer(image.format().depth)) return encode_image(image, {});
  return generate_png(image.size(), image.format().channels, false, true,
                      [&](int x, int y) { return image.texel(x, y); });
}

}  // namespace texkiln::exporter
