#include <algorithm>
#include <cmath>

#include "atlas/bin_texture_set.h"
#include "atlas/overlap.h"
#include "texkiln/inspect.h"

namespace texkiln {
namespace {

using Color = std::array<std::uint8_t, 4>;
constexpr Color kEmpty = {24, 24, 28, 255}, kValid = {176, 186, 180, 255}, kFlipped = {70, 130, 240, 255},
                kWrapped = {70, 190, 120, 255}, kOverlapped = {235, 45, 45, 255}, kCollapsed = {255, 220, 0, 255},
                kGutterMark = {255, 80, 255, 255};

/// Varies the brightness of `color` strongly by `island` and slightly by `triangle`.
Color vary_brightness(Color color, std::uint32_t island, std::uint32_t triangle) {
  const auto hash = [](std::uint32_t number) { return number * 0x9E3779B1U >> 24; };
  const std::uint32_t brightness = 256 - hash(island) / 3 - hash(triangle) / 10;
  for (int k = 0; k < 3; ++k) color[k] = color[k] * brightness >> 8;
  return color;
}

Image draw_faces(const Scene& scene, const Inspection& inspection, std::size_t set, const UvViewport& viewport,
                 const Compute& compute) {
  Image image(viewport.size, {3, Depth::kUint8});
  for (int y = 0; y < image.height(); ++y) std::fill_n(image.row<Color>(y), image.width(), kEmpty);
  TileBinner binner;
  bin_texture_set(binner, scene, inspection.atlas.sets[set], viewport, compute.simd);
  for_each_tile(binner, compute, [&](TileRasterizer& rasterizer, TileCoverage& coverage) {
    compute_coverage(rasterizer, Coverage::kConservative, coverage);
    for (const Fragment& fragment : coverage.fragments) {
      const std::uint32_t triangle = rasterizer.get_entries()[fragment.slot].triangle;
      const UvTile uv_tile = rasterizer.get_entries()[fragment.slot].square;
      const bool flipped = std::ranges::binary_search(inspection.sets[set].flipped, triangle);
      const Color face_color = flipped ? kFlipped : uv_tile != viewport.square ? kWrapped : kValid;
      for_each_bit(fragment.lanes, [&](int lane) {
        const Texel texel = rasterizer.get_tile().texel(fragment.block, lane);
        const bool overlapped = (coverage.overlap_mask[fragment.block] >> lane & 1) != 0;
        image.row<Color>(texel.y)[texel.x] =
            vary_brightness(overlapped ? kOverlapped : face_color, inspection.islands[triangle], triangle);
      });
    }
  });
  return image;
}

Image upscale_nearest(const Image& source, Size size) {
  Image image(size, source.format());
  for (int y = 0; y < size.height; ++y) {
    const auto* const row = source.row<Color>(y * source.height() / size.height);
    for (int x = 0; x < size.width; ++x) image.row<Color>(y)[x] = row[x * source.width() / size.width];
  }
  return image;
}

/// Draws a square outline centred at the normalized image position (`u`, `v`), unless that is outside the image.
void draw_box(Image& image, double u, double v, int radius, Color color) {
  const bool inside = u >= 0 && u <= 1 && v >= 0 && v <= 1;
  if (!inside) return;
  const int x = static_cast<int>(u * image.width()), y = static_cast<int>(v * image.height());
  for (int row = std::max(0, y - radius); row <= std::min(image.height() - 1, y + radius); ++row) {
    for (int column = std::max(0, x - radius); column <= std::min(image.width() - 1, x + radius); ++column) {
      if (std::max(std::abs(row - y), std::abs(column - x)) >= radius - 1) image.row<Color>(row)[column] = color;
    }
  }
}

}  // namespace

Image draw_layout(const Scene& scene, const Inspection& inspection, std::size_t set, UvViewport viewport, Size size,
                  const Compute& compute) {
  check_image_size(size);
  const TextureSet& texture_set = inspection.atlas.sets[set];
  const SetInspection& result = inspection.sets[set];
  Image image;
  run_in_task_arena(compute, [&] {
    viewport.size = limit_raster_size(scene, texture_set, size);
    image = draw_faces(scene, inspection, set, viewport, compute);
  });
  if (viewport.size != size) image = upscale_nearest(image, size);

  const auto to_viewport = [&](double value, int origin) {
    return viewport.repeat ? value - std::floor(value) : value - origin;
  };
  for (const std::uint32_t triangle : result.collapsed) {
    for (const Vec2& uv : texture_set.layout(scene.mesh).corners(triangle)) {
      draw_box(image, to_viewport(uv.x, viewport.square.u), to_viewport(uv.y, viewport.square.v), 1, kCollapsed);
    }
  }
  if (result.gutter && result.gutter->square == viewport.square) {
    draw_box(image, (result.gutter->at.x + 0.5) / result.drawn_size.width,
             (result.gutter->at.y + 0.5) / result.drawn_size.height, 12, kGutterMark);
  }
  return image;
}

}  // namespace texkiln
