#include "cutouts.h"

#include <algorithm>

#include "texkiln/error.h"

namespace texkiln::exporter {
namespace {

/// Ordered, so that the maximum describes a product.
enum class AlphaContent : std::uint8_t { kOpaque, kCutout, kTranslucent };

AlphaContent classify_alpha(const Image& image, float Vec4::* channel) {
  constexpr float kTolerance = 0.1F;
  constexpr int kEdgeRadius = 3;
  const auto get_alpha = [&](int x, int y) {
    return image.texel(std::clamp(x, 0, image.width() - 1), std::clamp(y, 0, image.height() - 1)).*channel;
  };
  std::int64_t visible_count = 0, translucent_count = 0;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const float alpha = get_alpha(x, y);
      if (alpha < kTolerance) continue;
      ++visible_count;
      if (alpha > 1 - kTolerance) continue;
      // An antialiased edge has a transparent side.
      const float lowest = std::min({get_alpha(x - kEdgeRadius, y), get_alpha(x + kEdgeRadius, y),
                                     get_alpha(x, y - kEdgeRadius), get_alpha(x, y + kEdgeRadius)});
      translucent_count += lowest < kTolerance ? 0 : 1;
    }
  }
  if (100 * translucent_count >= visible_count) return AlphaContent::kTranslucent;
  return visible_count < std::int64_t{image.width()} * image.height() ? AlphaContent::kCutout : AlphaContent::kOpaque;
}

AlphaContent classify_texture(const Scene& scene, const std::optional<TextureRef>& texture, bool is_opacity) {
  if (!texture) return AlphaContent::kOpaque;
  try {
    const Image image = scene.images[texture->image].decode();
    const bool has_alpha = image.format().channels % 2 == 0;
    return has_alpha || is_opacity ? classify_alpha(image, has_alpha ? &Vec4::w : &Vec4::x) : AlphaContent::kOpaque;
  } catch (const InputError&) {  // Whatever uses the texture reports this.
    return AlphaContent::kTranslucent;
  }
}

}  // namespace

void convert_cutout(const Scene& scene, Material& material) {
  if (material.alpha_mode != AlphaMode::kBlend || material.base_color.w < 1 ||
      std::ranges::any_of(
          scene.mesh.colors, [](Vec4 color) { return color.w < 1; }) ||
      std::max(classify_texture(scene, material.base_color_texture, false),
               classify_texture(scene, material.opacity_texture, true)) != AlphaContent::kCutout)
    return;
  material.alpha_mode = AlphaMode::kMask;
  material.double_sided = true;
}

}  // namespace texkiln::exporter
