#include "draw/uncertain_edges.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/vec2d.h"
#include "rasterizer/tile_rasterizer.h"

namespace texkiln::conformance {
namespace {

/// In pixels. A driver clips in float, and snaps the new vertices again.
constexpr double kClipError = 1.0 / 32;
/// The diamond-exit rule may add or drop a pixel at each end of a line.
constexpr double kLineEndError = 1;
/// Of a line's width: the sides of a rectangle are up to (sqrt(2) - 1) / 2 outside those of a parallelogram.
constexpr double kLineSideError = 0.21;

class EdgeMarker {
 public:
  EdgeMarker(const CommandList& list, std::vector<std::uint8_t>& pixels) : list_(list), pixels_(pixels) {}

  /// Marks each sample within `error` subpixels, on both axes, of the edge. The arithmetic is exact if that is 0.
  void mark_edge(const RasterVertex& from, const RasterVertex& to, double error) const {
    const bool is_x_major = std::abs(to.x - from.x) >= std::abs(to.y - from.y);
    const auto orient = [&](double x, double y) { return is_x_major ? Vec2d{x, y} : Vec2d{y, x}; };
    const Vec2d start = orient(from.x, from.y), end = orient(to.x, to.y),
                size = orient(list_.size.width, list_.size.height);
    const Vec2d delta = end - start;
    const double radius = delta.x == 0 ? error : error * (1 + std::abs(delta.y / delta.x));
    for (const SampleOffset sample : get_standard_samples(list_.samples)) {
      const Vec2d offset = orient(sample.x + kSubpixels / 2.0, sample.y + kSubpixels / 2.0);
      const auto get_range = [](double low, double high, double shift, double count) {
        return std::pair(static_cast<int>(std::max(std::ceil((low - shift) / kSubpixels), 0.0)),
                         static_cast<int>(std::min(std::floor((high - shift) / kSubpixels), count - 1)));
      };
      const auto [first, last] =
          get_range(std::min(start.x, end.x) - error, std::max(start.x, end.x) + error, offset.x, size.x);
      for (int major = first; major <= last; ++major) {
        const double center =
            start.y + (delta.x == 0 ? 0 : (major * kSubpixels + offset.x - start.x) * delta.y / delta.x);
        const auto [low, high] = get_range(center - radius, center + radius, offset.y, size.y);
        for (int minor = low; minor <= high; ++minor) {
          const std::size_t x = is_x_major ? major : minor, y = is_x_major ? minor : major;
          std::atomic_ref(pixels_[y * list_.size.width + x]).store(1, std::memory_order_relaxed);
        }
      }
    }
  }

  /// A driver may clip the centre of a line to the viewport before widening it, or else clip its pixels. So this marks
  /// the parts of the line's `quad` whose centre is outside.
  void mark_clipped_parts(const RasterVertex* quad, const PixelRectangle& viewport, double error) const {
    const Vec2d start = {(quad[0].x + quad[3].x) / 2.0, (quad[0].y + quad[3].y) / 2.0};
    const Vec2d delta = {1.0 * quad[1].x - quad[0].x, 1.0 * quad[1].y - quad[0].y};
    double entry = 0, exit = 1;
    const auto clip_axis = [&](double origin, double step, int first, int size) {
      const double low = 1.0 * first * kSubpixels - origin, high = low + 1.0 * size * kSubpixels;
      if (step == 0) return;  // A line that lies wholly outside has been culled.
      entry = std::max(entry, (step > 0 ? low : high) / step);
      exit = std::min(exit, (step > 0 ? high : low) / step);
    };
    clip_axis(start.x, delta.x, viewport.x, viewport.width);
    clip_axis(start.y, delta.y, viewport.y, viewport.height);
    const auto get_point = [&](double t) {
      const Vec2d point = start + delta * std::clamp(t, 0.0, 1.0);
      return RasterVertex{static_cast<int>(point.x), static_cast<int>(point.y)};
    };
    const double radius = std::hypot(quad[0].x - quad[3].x, quad[0].y - quad[3].y) / 2 + error;
    if (entry > 0) mark_edge(get_point(0), get_point(entry), radius);
    if (exit < 1) mark_edge(get_point(exit), get_point(1), radius);
  }

 private:
  const CommandList& list_;
  std::vector<std::uint8_t>& pixels_;
};

}  // namespace

// One step of the driver's grid, half a step of ours, and as much again for the vertex shader's rounding.
float get_snap_error(int subpixel_bits) { return std::ldexp(1.0F, -subpixel_bits) + 1.0F / kSubpixels; }

std::vector<std::uint8_t> find_uncertain_pixels(const CommandList& list, const RasterPrimitives& primitives,
                                                int subpixel_bits, bool has_known_ties, const Compute& compute) {
  std::vector<std::uint8_t> pixels(std::size_t{1} * list.size.width * list.size.height);
  const EdgeMarker marker(list, pixels);
  const int step = kSubpixels >> std::min(subpixel_bits, kSubpixelBits);
  const auto is_exact = [&](std::uint32_t index) {
    const RasterVertex& vertex = primitives.vertices[index];
    return vertex.is_on_grid && vertex.x % step == 0 && vertex.y % step == 0;
  };
  const auto mark_primitive = [&](const Triangle& corners, const RasterPrimitive& primitive) {
    const auto get_vertex = [&](std::uint32_t index) { return primitives.vertices[index]; };
    const bool is_exact_triangle = std::ranges::all_of(corners, is_exact);
    if (is_exact_triangle && has_known_ties) return;
    for (int k = 0; k < 3; ++k) {
      const auto [low, high] = std::minmax(corners[k], corners[(k + 1) % 3]);
      double error = is_exact_triangle ? 0 : get_snap_error(subpixel_bits);
      if (primitive.shape == RasterPrimitive::kTriangle && primitive.is_generated) error += kClipError;
      // A point or a line is a quad of consecutive vertices. A line's first and third edge are its sides.
      if (primitive.shape != RasterPrimitive::kTriangle && high - low == 2) continue;
      if (primitive.shape == RasterPrimitive::kLine && list.samples == 1) {
        const RasterVertex first = get_vertex(corners[0]), last = get_vertex(corners[0] + 3);
        const double width = std::max(std::abs(first.x - last.x), std::abs(first.y - last.y)) / double{kSubpixels};
        error += high - low == 1 && low != corners[0] + 1 ? kLineSideError * width : kLineEndError * width;
      }
      marker.mark_edge(get_vertex(low), get_vertex(high), error * kSubpixels);
    }
  };
  std::vector<PixelRectangle> viewports;
  for (const auto& command : list.commands) {
    if (const auto* const draw = std::get_if<DrawCommand>(&command))
      viewports.push_back(draw->state.viewport.value_or(PixelRectangle{0, 0, list.size.width, list.size.height}));
  }
  const double line_end_error = (list.samples == 1 ? kLineEndError : kClipError) + get_snap_error(subpixel_bits);
  parallel_for_ranges(primitives.triangles.size(), 256, [&](std::size_t begin, std::size_t end) {
    compute.throw_if_cancelled();
    for (std::size_t k = begin; k < end; ++k) {
      mark_primitive(primitives.triangles[k], primitives.primitives[k]);
      if (primitives.primitives[k].shape != RasterPrimitive::kLine) continue;
      const auto draw = std::ranges::upper_bound(primitives.draw_ends, k) - primitives.draw_ends.begin();
      marker.mark_clipped_parts(&primitives.vertices[primitives.triangles[k][0]], viewports[draw],
                                line_end_error * kSubpixels);
    }
  });
  return pixels;
}

}  // namespace texkiln::conformance
