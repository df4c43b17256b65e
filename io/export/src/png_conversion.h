// Converts images to what glTF supports: PNG or JPEG, with fixed channel assignments and values in [0, 1].
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "image/linear_texels.h"
#include "texkiln/export_model.h"

namespace texkiln::exporter {

/// Clamps `value` to [0, 1]; NaN becomes 0.
inline float saturate_value(float value) { return value > 0 ? std::min(value, 1.0F) : 0; }

LinearTexels decode_texels(const ExportImage& baked);

/// The divisor that maps an image's values into [0, 1].
struct IntensityScale {
  float intensity = 1;
  std::int64_t clipped_count = 0;  // Texels that still exceed 1.
};

/// `intensity` is 1 except for float light and emissive. Of light, only MOZ_lightmap is scaled.
IntensityScale compute_intensity_scale(const ExportImage& baked);

/// Encodes `baked` divided by `intensity`. Returns its bytes unchanged if no conversion is needed.
std::string encode_baked_png(const ExportImage& baked, float intensity);

std::string encode_rgbe_png(const ExportImage& light);
/// Encodes `light` / `intensity` without a transfer function.
std::string encode_linear_png(const ExportImage& light, float intensity);

/// Encodes (`base_color` * `light` * `relief` + `emissive`) * `exposure`, with the alpha of `base_color`. `relief` and
/// `emissive` may be null.
std::string encode_unlit_png(const ExportImage& base_color, const ExportImage& light, const ExportImage* relief,
                             const ExportImage* emissive, float exposure);

/// One channel of an image.
struct TexelChannel {
  LinearTexels texels;
  int index = 0;
};

/// Packs `roughness` into G and `metallic` into B. Either may be unset, and then is 1.
std::string encode_roughness_metallic_png(const std::optional<TexelChannel>& roughness,
                                          const std::optional<TexelChannel>& metallic);

/// Encodes `color` / `intensity`, with its alpha multiplied by `opacity`. Either image may be unset.
std::string encode_color_png(const std::optional<LinearTexels>& color, const std::optional<LinearTexels>& opacity,
                             float intensity = 1);

/// Encodes non-colour data. Integer images keep their bit depth; float images become 16-bit.
std::string encode_data_png(const Image& image);

}  // namespace texkiln::exporter
