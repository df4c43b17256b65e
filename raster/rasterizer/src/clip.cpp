// Sutherland and Hodgman, "Reentrant Polygon Clipping" (1974), in homogeneous coordinates.
#include "rasterizer/clip.h"

#include <algorithm>

#include "texkiln/limits.h"

namespace texkiln {
namespace {

/// In subpixels from the image centre. Triangles within it take the rasterizer's 32-bit path, and a float UV can
/// represent each subpixel.
constexpr double kGuardBand = (1 << 21) - kSubpixels;

/// Takes the inner vertex first, so that the result does not depend on the direction in which the edge is traversed.
ClipVertex intersect_edge(const ClipVertex& inner, const ClipVertex& outer, double inner_distance,
                          double outer_distance) {
  const double t = inner_distance / (inner_distance - outer_distance);
  const double one_minus_t = outer_distance / (outer_distance - inner_distance);
  const auto interpolate = [&](double ClipVertex::* member) {
    const double from = inner.*member, to = outer.*member;
    return t <= 0.5 ? from + t * (to - from) : to + one_minus_t * (from - to);
  };
  return {interpolate(&ClipVertex::x), interpolate(&ClipVertex::y),
          interpolate(&ClipVertex::w), interpolate(&ClipVertex::far_distance),
          interpolate(&ClipVertex::u), interpolate(&ClipVertex::v)};
}

}  // namespace

ClipVolume::ClipVolume(const Matrix& clip_from_world, Size size)
    : matrix_(clip_from_world),
      half_width_(size.width * (kSubpixels / 2.0)),
      half_height_(size.height * (kSubpixels / 2.0)),
      guard_x_(std::max(kGuardBand / half_width_, 1.0)),
      guard_y_(std::max(kGuardBand / half_height_, 1.0)) {
  for (int k = 0; k < 4; ++k) matrix_(2, k) = matrix_(3, k) - matrix_(2, k);
}

ClipVertex ClipVolume::transform_to_clip(Vec3 position) const {
  const auto row = [&](int k) {
    return matrix_(k, 0) * position.x + matrix_(k, 1) * position.y + matrix_(k, 2) * position.z + matrix_(k, 3);
  };
  return {row(0), row(1), row(3), row(2)};
}

std::array<double, 6> ClipVolume::compute_plane_distances(const ClipVertex& vertex) const {
  const double limit_x = guard_x_ * vertex.w, limit_y = guard_y_ * vertex.w;
  return {2 * vertex.w - vertex.far_distance,
          vertex.far_distance,
          limit_x + vertex.x,
          limit_x - vertex.x,
          limit_y + vertex.y,
          limit_y - vertex.y};
}

std::uint16_t ClipVolume::compute_outcode(const ClipVertex& vertex) const {
  if (!std::isfinite(vertex.x + vertex.y + vertex.w + vertex.far_distance)) return kNotFinite;
  const std::array<double, 6> distances = compute_plane_distances(vertex);
  const auto bit = [](bool is_outside, int shift) { return static_cast<int>(is_outside) << shift; };
  // A vertex on all planes at once has w = 0 and cannot be projected.
  return bit(distances[0] < 0 || vertex.w <= 0, 0) | bit(distances[1] < 0, 1) | bit(distances[2] < 0, 2) |
         bit(distances[3] < 0, 3) | bit(distances[4] < 0, 4) | bit(distances[5] < 0, 5) | bit(vertex.x < -vertex.w, 6) |
         bit(vertex.x > vertex.w, 7) | bit(vertex.y < -vertex.w, 8) | bit(vertex.y > vertex.w, 9);
}

ScreenVertex ClipVolume::project_to_screen(const ClipVertex& vertex) const {
  const auto snap = [&](double coordinate, double guard, double half_size) {
    // Doubles of this size have no fraction, so the sum rounds half to even.
    constexpr double kRounder = 0x1.8p52;
    return static_cast<std::int32_t>((std::clamp(coordinate / vertex.w, -guard, guard) + 1) * half_size + kRounder -
                                     kRounder);
  };
  return {snap(vertex.x, guard_x_, half_width_), snap(-vertex.y, guard_y_, half_height_),
          static_cast<float>(std::clamp(vertex.far_distance / (2 * vertex.w), 0.0, 1.0)),
          static_cast<float>(std::clamp(vertex.w, 0x1p-126, 0x1p126))};
}

void ClipVolume::clip_polygon(std::vector<ClipVertex>& polygon) const {
  for (int plane = 0; plane < 6; ++plane) {
    const std::size_t count = polygon.size();
    for (std::size_t k = 0; k < count; ++k) {
      const ClipVertex from = polygon[k], to = polygon[(k + 1) % count];
      const double from_distance = compute_plane_distances(from)[plane],
                   to_distance = compute_plane_distances(to)[plane];
      if (from_distance >= 0) polygon.push_back(from);
      if (from_distance > 0 && to_distance < 0) polygon.push_back(intersect_edge(from, to, from_distance, to_distance));
      if (from_distance < 0 && to_distance > 0) polygon.push_back(intersect_edge(to, from, to_distance, from_distance));
    }
    polygon.erase(polygon.begin(), polygon.begin() + static_cast<std::ptrdiff_t>(count));
  }
  std::erase_if(polygon,
                [&](const ClipVertex& vertex) { return vertex.w <= 0 || compute_outcode(vertex) == kNotFinite; });
}

}  // namespace texkiln
