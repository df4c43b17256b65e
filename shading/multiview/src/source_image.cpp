#include "source_image.h"

#include "base/aabb.h"
#include "texkiln/exact_math.h"
#include "textured_surface.h"

namespace texkiln::multiview {
namespace {

constexpr std::size_t kRowGrainSize = 16;

/// `encoded` is an 8- or 16-bit value over its maximum.
float decode_srgb(float encoded) {
  static const std::vector<float> table = [] {
    std::vector<float> values;
    for (int value = 0; value <= UINT16_MAX; ++value) values.push_back(exact::srgb_to_linear(value / 65535.0));
    return values;
  }();
  return table[static_cast<std::size_t>(std::floor(encoded * 65535.0 + 0.5))];
}

std::array<float, 4> compute_catmull_rom_weights(float t) {
  return {t * (t * (1 - 0.5F * t) - 0.5F), 1 + t * t * (1.5F * t - 2.5F), t * (0.5F + t * (2 - 1.5F * t)),
          0.5F * t * t * (t - 1)};
}

/// The pixel up and to the left of a position, and the offset from its centre.
struct FilterOrigin {
  explicit FilterOrigin(Vec2d position)
      : x(static_cast<int>(std::floor(position.x - 0.5))),
        y(static_cast<int>(std::floor(position.y - 0.5))),
        offset{static_cast<float>(position.x - 0.5 - x), static_cast<float>(position.y - 0.5 - y)} {}

  int x, y;
  Vec2 offset;
};

}  // namespace

SourceImage::SourceImage(const SourceView& view, bool is_srgb) {
  const Image stored = view.image.decode();
  const std::optional<Image> mask = view.mask ? std::optional(view.mask->decode()) : std::nullopt;
  if (mask && mask->size() != stored.size())
    throw InputError("its mask {} is {}x{}, unlike the image.", view.mask->name, mask->width(), mask->height());
  stored_depth_ = stored.format().depth;
  pixels_.reshape(stored.size(), {4, Depth::kFloat});
  parallel_for_ranges(stored.height(), kRowGrainSize, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < stored.width(); ++x) {
        Vec4 pixel = stored.texel(x, y);
        if (is_srgb && is_integer(stored_depth_))
          pixel = {decode_srgb(pixel.x), decode_srgb(pixel.y), decode_srgb(pixel.z), pixel.w};
        if (mask) pixel.w *= mask->texel(x, y).x;
        pixels_.row<Vec4>(y)[x] = is_finite(rays::to_rgb(pixel)) && std::isfinite(pixel.w) ? pixel : Vec4{};
      }
    }
  });
  if (view.camera.pinhole && view.camera.pinhole->has_distortion())
    remove_distortion(scale_intrinsics(*view.camera.pinhole, get_size()));
}

// The Brown-Conrady model, as in OpenCV.
void SourceImage::remove_distortion(const PinholeCamera& camera) {
  const auto [k1, k2, p1, p2, k3] = camera.distortion;
  const auto [width, height] = get_size();
  Image undistorted(get_size(), pixels_.format());
  parallel_for_ranges(height, kRowGrainSize, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) {
      for (int column = 0; column < width; ++column) {
        const double x = (column + 0.5 - *camera.center_x) / camera.focal_x;
        const double y = (row + 0.5 - *camera.center_y) / camera.focal_y;
        const double r2 = x * x + y * y, radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3));
        const Vec2d source = {
            (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)) * camera.focal_x + *camera.center_x,
            (y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y) * camera.focal_y + *camera.center_y};
        Vec4& pixel = undistorted.row<Vec4>(row)[column] = {};
        if (!(source.x >= 0 && source.x < width && source.y >= 0 && source.y < height)) continue;
        const Vec3 color = sample_bicubic(source);
        pixel = {color.x, color.y, color.z, fetch_pixel(static_cast<int>(source.x), static_cast<int>(source.y)).w};
      }
    }
  });
  pixels_ = std::move(undistorted);
}

Vec3 SourceImage::sample_bilinear(Vec2d position) const {
  const auto [x, y, offset] = FilterOrigin(position);
  const auto sample_row = [&](int row) {
    return rays::to_rgb(fetch_pixel(x, row)) * (1 - offset.x) + rays::to_rgb(fetch_pixel(x + 1, row)) * offset.x;
  };
  return sample_row(y) * (1 - offset.y) + sample_row(y + 1) * offset.y;
}

Vec3 SourceImage::sample_bicubic(Vec2d position) const {
  const auto [x, y, offset] = FilterOrigin(position);
  const std::array column_weights = compute_catmull_rom_weights(offset.x);
  const std::array row_weights = compute_catmull_rom_weights(offset.y);
  Vec3 sum;
  Aabb<Vec3> range;
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column) {
      const Vec3 tap = rays::to_rgb(fetch_pixel(x + column - 1, y + row - 1));
      sum += tap * (column_weights[column] * row_weights[row]);
      range.add_point(tap);
    }
  }
  for (const auto axis : kAxes<Vec3>) sum.*axis = std::clamp(sum.*axis, range.min.*axis, range.max.*axis);
  return sum;
}

}  // namespace texkiln::multiview
