// Finds the interval of coordinates that a driver snaps to a texel center. Its length is the subpixel step, and its
// offset gives the rounding mode. All coordinates here are exact in float.
#include "draw_list.h"

namespace texkiln {
namespace {

constexpr int kMaxProbedBits = 12;
constexpr double kPrecision = 0x1p-17;

class DriverProber {
 public:
  explicit DriverProber(const DrawTriangles& draw) : draw_(draw) {}

  GlCoverage draw_triangles(std::initializer_list<Vec2d> points, Size size, bool transposed = false) const {
    if (transposed) std::swap(size.width, size.height);
    std::vector<Vec4> corners;
    for (Vec2d point : points) {
      if (transposed) std::swap(point.x, point.y);
      corners.push_back(
          {static_cast<float>(2 * point.x / size.width - 1), static_cast<float>(2 * point.y / size.height - 1), 0, 1});
    }
    return draw_(corners, size);
  }

  /// Bisects for the offset from a center at which a vertex snaps to above `side` / 8192 texels. The far endpoint of
  /// its edge gives a ratio of 512 to 1, so the fill rule has no effect.
  double find_snap_threshold(int side, bool transposed) const {
    double low = -1, high = 1;
    while (high - low > kPrecision) {
      const double offset = (low + high) / 2;
      const GlCoverage coverage =
          draw_triangles({{1.5 + offset, 0}, {1.5 - side / 16.0, 256.5}, {4, 0}}, {4, 512}, transposed);
      (coverage.hits[transposed ? 512 : 1] != 0 ? low : high) = offset;
    }
    return low;
  }

  TieRule find_tie_rule() const {
    constexpr Size kSize = {8, 8};
    const auto owns_edge = [&](Vec2d from, Vec2d to, Vec2d inner) {
      const Vec2d middle = (from + to) * 0.5;
      return draw_triangles({from, to, inner}, kSize)
                 .hits[static_cast<int>(middle.y) * kSize.width + static_cast<int>(middle.x)] != 0;
    };
    const Vec2d a = {1.5, 1.5}, b = {5.5, 1.5}, c = {5.5, 5.5}, d = {1.5, 5.5};
    const bool left = owns_edge(a, d, c), top = owns_edge(a, b, c);
    const bool is_known_rule = owns_edge(b, c, a) != left && owns_edge(d, c, a) != top && owns_edge(a, c, b) == left &&
                               owns_edge(b, d, c) == left;
    if (!is_known_rule) return TieRule::kAny;
    return left ? (top ? TieRule::kTopLeft : TieRule::kBottomLeft) : (top ? TieRule::kTopRight : TieRule::kBottomRight);
  }

 private:
  const DrawTriangles& draw_;
};

}  // namespace

DriverModel probe_driver(const DrawTriangles& draw) {
  const DriverProber prober(draw);
  std::array<DriverModel, 2> axes;
  for (const bool transposed : {false, true}) {
    const double low = prober.find_snap_threshold(-1, transposed), high = prober.find_snap_threshold(1, transposed);
    DriverModel& axis = axes[transposed ? 1 : 0];
    // The interval length is a power of two, to within kPrecision.
    axis.subpixel_bits = std::clamp(-std::ilogb(1.5 * std::max(high - low, kPrecision)), 1, kMaxProbedBits);
    const auto is_zero = [](double offset) { return std::abs(offset) <= 4 * kPrecision; };
    if (axis.subpixel_bits == kMaxProbedBits) continue;
    axis.rounding = is_zero(low + high) ? SnapRule::kNearest : is_zero(low) ? SnapRule::kDown : SnapRule::kAny;
  }
  const bool axes_match = axes[0].subpixel_bits == axes[1].subpixel_bits && axes[0].rounding == axes[1].rounding;
  return {std::min(axes[0].subpixel_bits, axes[1].subpixel_bits), axes_match ? axes[0].rounding : SnapRule::kAny,
          prober.find_tie_rule()};
}

}  // namespace texkiln
