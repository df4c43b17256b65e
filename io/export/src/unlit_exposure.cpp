#include "unlit_exposure.h"

#include "png_conversion.h"

namespace texkiln::exporter {
namespace {

/// Each image is sampled on a grid of this side.
constexpr int kGridSide = 192;
/// The upper limit allows for the noise on a white surface under a white sky.
constexpr float kMaxColor = 1.02F, kMinLight = 1.0F / 16;

float find_percentile_99(std::vector<float>& values) {
  std::erase_if(values, [](float value) { return !std::isfinite(value) || value <= 0; });
  if (values.empty()) return 1;
  const auto percentile = values.begin() + std::ssize(values) * 99 / 100;
  std::ranges::nth_element(values, percentile);
  return *percentile;
}

}  // namespace

float choose_unlit_exposure(const Scene& scene, std::span<const ExportImage> images) {
  std::vector<float> lights, colors;
  const auto add_sample = [&](Vec4 light, Vec4 color) {
    lights.push_back(std::max({light.x, light.y, light.z}));
    colors.push_back(std::max({light.x * color.x, light.y * color.y, light.z * color.z}));
  };
  for (const ExportImage& light : images) {
    if (light.map != "light" || light.parts.empty()) continue;
    const auto color = std::ranges::find_if(images, [&](const ExportImage& image) {
      return image.map == "basecolor" && std::ranges::contains(image.parts, light.parts[0]);
    });
    if (color == images.end()) continue;
    const LinearTexels light_texels = decode_texels(light), color_texels = decode_texels(*color);
    for (int k = 0; k < kGridSide * kGridSide; ++k) {
      add_sample(light_texels.sample_bilinear(k % kGridSide, k / kGridSide, {kGridSide, kGridSide}),
                 color_texels.sample_bilinear(k % kGridSide, k / kGridSide, {kGridSide, kGridSide}));
    }
  }
  for (const Submesh& part : scene.parts) {
    for (std::uint32_t face = part.first_triangle; part.has_vertex_light && face < part.end_triangle(); ++face) {
      const auto [r, g, b] = scene.mesh.vertex_light[scene.mesh.triangles[face][0]];
      add_sample({r, g, b}, scene.materials[part.material].base_color);
    }
  }
  const float color = find_percentile_99(colors), light = find_percentile_99(lights);
  return color > kMaxColor ? 1 / color : light < kMinLight ? 1 / light : 1;
}

}  // namespace texkiln::exporter
