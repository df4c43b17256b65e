#include "image/derived_images.h"

namespace texkiln {

bool lacks_normal_z(const Image& image) {
  if (image.format().channels == 1) return false;
  // Lossy compression leaves noise in blue, far below the minimum of 0.5 of a tangent-space normal.
  constexpr float kMaxNoise = 0.25F;
  constexpr double kMaxMeanNoise = 0.025;
  double blue_sum = 0;
  bool has_xy = false;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const Vec4 texel = image.texel(x, y);
      if (texel.z > kMaxNoise) return false;
      blue_sum += texel.z;
      has_xy |= texel.x > kMaxNoise && texel.y > kMaxNoise;
    }
  }
  return has_xy && blue_sum <= kMaxMeanNoise * image.width() * image.height();
}

Image rebuild_normal_z(const Image& image) {
  return generate_image(image.size(), {3, Depth::kUint16}, [&](int x, int y) {
    Vec4 texel = image.texel(x, y);
    const float normal_x = 2 * texel.x - 1;
    const float normal_y = 2 * texel.y - 1;
    texel.z = 0.5F + 0.5F * std::sqrt(std::max(0.0F, 1 - normal_x * normal_x - normal_y * normal_y));
    return texel;
  });
}

Image transform_normals(const Image& image, Vec2 x_axis, Vec2 y_axis) {
  return generate_image(image.size(), {3, Depth::kUint16}, [&](int x, int y) {
    const Vec4 texel = image.texel(x, y);
    const Vec2 offset = {texel.x - 0.5F, texel.y - 0.5F};
    return Vec4{0.5F + offset.x * x_axis.x + offset.y * y_axis.x, 0.5F + offset.x * x_axis.y + offset.y * y_axis.y,
                texel.z};
  });
}

}  // namespace texkiln
