// Visits triangles front to back, and keeps one bit per sample that says whether it can still be seen.
#include "atlas/occlusion_culling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/vec2d.h"
#include "rasterizer/tile_rasterizer.h"
#include "texkiln/limits.h"

namespace texkiln {
namespace {

constexpr double kMaxUnculledOverdraw = 4;

using Corners = std::array<Vec2d, 3>;

/// The integers from `first` to `last`.
struct Span {
  int first = 0, last = -1;
};

Span intersect_span(Span span, double low, double high) {
  return {static_cast<int>(std::ceil(std::clamp<double>(low, span.first, span.last + 1))),
          static_cast<int>(std::floor(std::clamp<double>(high, span.first - 1, span.last)))};
}

/// Enumerates the integer points at which a box of `half_size` intersects a triangle. With a negative size, the box
/// of that magnitude must lie inside the triangle.
class SpanRasterizer {
 public:
  SpanRasterizer(const Corners& corners, double half_size)
      : low_(component_min(corners[0], component_min(corners[1], corners[2])) - Vec2d{half_size, half_size}),
        high_(component_max(corners[0], component_max(corners[1], corners[2])) + Vec2d{half_size, half_size}) {
    const double winding = cross(corners[1] - corners[0], corners[2] - corners[0]) < 0 ? -1 : 1;
    for (int k = 0; k < 3; ++k) {
      const Vec2d edge = (corners[(k + 1) % 3] - corners[k]) * winding;
      if (edge.y == 0) continue;  // The AABB has the same bound.
      const double slope = edge.x / edge.y;
      const double shift = std::copysign(1 + std::abs(slope), edge.y) * half_size;
      edges_[edge_count_++] = {corners[k].x + shift, corners[k].y, slope, edge.y > 0};
    }
  }

  Span get_rows(Span limits) const { return intersect_span(limits, low_.y, high_.y); }
  Span get_columns(int y, Span limits) const {
    double low = low_.x, high = high_.x;
    for (const Edge& edge : std::span(edges_).first(edge_count_)) {
      const double x = edge.x + edge.slope * (y - edge.y);
      if (edge.is_right) {
        high = std::min(high, x);
      } else {
        low = std::max(low, x);
      }
    }
    return y < low_.y || y > high_.y ? Span() : intersect_span(limits, low, high);
  }

 private:
  struct Edge {
    double x, y, slope;
    bool is_right;
  };
  Vec2d low_, high_;
  std::array<Edge, 3> edges_{};
  int edge_count_ = 0;
};

/// The occlusion of one sample position, or of the area, of each texel.
class OcclusionMask {
 public:
  OcclusionMask(Size size, Vec2d position, double half_size, int layer_count)
      : size_(size),
        position_(position),
        half_size_(half_size),
        row_word_count_((size.width + 63) / 64),
        visible_bits_(static_cast<std::size_t>(row_word_count_) * size.height, ~std::uint64_t{0}),
        remaining_layers_(static_cast<std::size_t>(size.width) * size.height, layer_count),
        visible_count_(std::ssize(remaining_layers_)) {}

  bool is_fully_occluded() const { return visible_count_ == 0; }

  /// Returns whether the triangle may be visible, with its vertices anywhere within `slack` texels of `corners`.
  bool add_triangle(Corners corners, double slack, bool is_occluder) {
    if (is_fully_occluded()) return false;
    for (Vec2d& corner : corners) corner = corner - position_;
    const SpanRasterizer outer(corners, half_size_ + slack), inner(corners, half_size_ - slack);
    const Span rows = outer.get_rows({0, size_.height - 1}), all_columns = {0, size_.width - 1};
    bool is_visible = false;
    for (int y = rows.first; y <= rows.last; ++y) {
      bool is_row_visible = false;
      for_each_word(y, outer.get_columns(y, all_columns), [&](int, std::uint64_t) { is_row_visible = true; });
      is_visible |= is_row_visible;
      if (is_row_visible && is_occluder) occlude_span(y, inner.get_columns(y, all_columns));
    }
    return is_visible;
  }

 private:
  std::uint64_t& get_word(int y, int word) {
    return visible_bits_[static_cast<std::size_t>(y) * row_word_count_ + word];
  }

  /// Calls `visit(word, bits)` with the visible texels of `columns`.
  template <typename Visit>
  void for_each_word(int y, Span columns, const Visit& visit) {
    if (columns.first > columns.last) return;
    for (int word = columns.first / 64; word <= columns.last / 64; ++word) {
      std::uint64_t bits = get_word(y, word);
      if (bits == 0) continue;
      if (word == columns.first / 64) bits &= ~std::uint64_t{0} << columns.first % 64;
      if (word == columns.last / 64) bits &= ~std::uint64_t{0} >> (63 - columns.last % 64);
      if (bits != 0) visit(word, bits);
    }
  }

  void occlude_span(int y, Span columns) {
    std::uint8_t* const layers = &remaining_layers_[static_cast<std::size_t>(y) * size_.width];
    for_each_word(y, columns, [&](int word, std::uint64_t bits) {
      for_each_bit(bits, [&](int bit) {
        if (--layers[64 * word + bit] > 0) return;
        get_word(y, word) &= ~(std::uint64_t{1} << bit);
        --visible_count_;
      });
    });
  }

  Size size_;
  Vec2d position_;
  double half_size_;
  int row_word_count_;
  std::vector<std::uint64_t> visible_bits_;
  std::vector<std::uint8_t> remaining_layers_;
  std::int64_t visible_count_;
};

std::optional<Corners> get_finite_corners(const Layout& layout, std::uint32_t triangle) {
  Corners corners;
  for (int k = 0; const Vec2 uv : layout.corners(triangle)) {
    if (!(std::abs(uv.x) <= kMaxUv && std::abs(uv.y) <= kMaxUv)) return std::nullopt;
    corners[k++] = {uv.x, uv.y};
  }
  return corners;
}

class OcclusionCuller {
 public:
  OcclusionCuller(const UvViewport& viewport, const OcclusionCullingOptions& options, const Compute& compute)
      : viewport_(viewport), options_(options), compute_(compute) {
    const auto add_mask = [&](SampleOffset offset, double half_size) {
      const Vec2d position = Vec2d{0.5, 0.5} + Vec2d{1.0 * offset.x, 1.0 * offset.y} * (1.0 / kSubpixels);
      masks_.emplace_back(viewport.size, position, half_size, options.layer_count);
    };
    add_mask({}, 0);
    if (options.coverage != Coverage::kCenter) add_mask({}, options.coverage == Coverage::kInner ? -0.5 : 0.5);
    if (options.sample_count == 1) return;
    for (const SampleOffset offset : get_standard_samples(options.sample_count)) add_mask(offset, 0);
  }

  void add_copies(std::uint32_t triangle, const Corners& uvs, bool is_wrapped) {
    const double slack = compute_slack(uvs);
    if (!is_wrapped) return add_copy({triangle, viewport_.square}, uvs, slack);
    constexpr Span kAllTiles = {-2 * static_cast<int>(kMaxUv), 2 * static_cast<int>(kMaxUv)};
    const Vec2d center = {0.5, 0.5};
    const SpanRasterizer tiles({uvs[0] - center, uvs[1] - center, uvs[2] - center},
                               0.5 + slack / std::min(viewport_.size.width, viewport_.size.height));
    const Span rows = tiles.get_rows(kAllTiles);
    for (int v = rows.last; v >= rows.first && !is_fully_occluded(); --v) {
      const Span columns = tiles.get_columns(v, kAllTiles);
      for (int u = columns.last; u >= columns.first && !is_fully_occluded(); --u) {
        if (UvTile{u, v} != viewport_.square) add_copy({triangle, {u, v}}, uvs, slack);
      }
    }
  }

  bool is_fully_occluded() const { return std::ranges::all_of(masks_, &OcclusionMask::is_fully_occluded); }

  std::vector<TriangleCopy> copies;  // Front to back.

 private:
  /// Clipping snaps an edge twice, and each time follows the float operations of the viewport transform.
  double compute_slack(const Corners& uvs) const {
    double magnitude = 1;
    for (const Vec2d uv : uvs) magnitude = std::max({magnitude, std::abs(uv.x), std::abs(uv.y)});
    return std::ldexp(2, -options_.subpixel_bits) + options_.overestimate +
           0x1p-20 * magnitude * std::max(viewport_.size.width, viewport_.size.height);
  }

  void add_copy(TriangleCopy copy, Corners corners, double slack) {
    compute_.throw_if_cancelled();
    for (Vec2d& corner : corners)
      corner = {(corner.x - copy.uv_tile.u) * viewport_.size.width,
                (corner.y - copy.uv_tile.v) * viewport_.size.height};
    // Equal triangles have equal coverage, even at the samples on their edges, which no mask ever marks as occluded.
    const auto duplicate = duplicate_counts_.find(corners);
    if (duplicate != duplicate_counts_.end() && duplicate->second == options_.layer_count) return;

    double perimeter = 0;
    for (int k = 0; k < 3; ++k)
      perimeter += std::abs(corners[k].x - corners[(k + 1) % 3].x) + std::abs(corners[k].y - corners[(k + 1) % 3].y);
    const bool has_area = std::abs(cross(corners[1] - corners[0], corners[2] - corners[0])) > slack * perimeter;
    bool is_visible = false;
    for (OcclusionMask& mask : masks_) is_visible |= mask.add_triangle(corners, slack, has_area);
    if (!is_visible) return;
    copies.push_back(copy);
    ++duplicate_counts_[corners];
  }

  const UvViewport& viewport_;
  const OcclusionCullingOptions& options_;
  const Compute& compute_;
  std::vector<OcclusionMask> masks_;
  std::map<Corners, int> duplicate_counts_;
};

}  // namespace

bool has_high_overdraw(const Layout& layout, const UvViewport& viewport) {
  const Vec2d origin = {1.0 * viewport.square.u, 1.0 * viewport.square.v};
  double overdraw = 0;
  for (const TriangleRange range : layout.ranges) {
    for (std::uint32_t triangle = range.first; triangle < range.end; ++triangle) {
      const std::optional<Corners> corners = get_finite_corners(layout, triangle);
      if (!corners) continue;
      const auto& [p, q, r] = *corners;
      const Vec2d low = component_min(p, component_min(q, r)), high = component_max(p, component_max(q, r));
      const Vec2d clipped =
          component_max(component_min(high, origin + Vec2d{1, 1}) - component_max(low, origin), Vec2d{});
      const double area = std::abs(cross(q - p, r - p)) / 2;
      // The AABB of a long, thin triangle also has many UV tiles.
      overdraw += viewport.repeat ? std::max(area, std::floor(high.x - low.x) * std::floor(high.y - low.y) / 2)
                                  : std::min(area, clipped.x * clipped.y);
    }
  }
  return overdraw > kMaxUnculledOverdraw;
}

std::optional<std::vector<TriangleCopy>> cull_occluded_triangles(const Layout& layout, const UvViewport& viewport,
                                                                 const OcclusionCullingOptions& options,
                                                                 const Compute& compute) {
  if (!has_high_overdraw(layout, viewport)) return std::nullopt;
  OcclusionCuller culler(viewport, options, compute);
  for (const bool is_wrapped : {false, true}) {
    if (is_wrapped && !viewport.repeat) break;
    for (const TriangleRange range : layout.ranges | std::views::reverse) {
      for (std::uint32_t end = range.end; end > range.first && !culler.is_fully_occluded(); --end) {
        if (const std::optional<Corners> uvs = get_finite_corners(layout, end - 1))
          culler.add_copies(end - 1, *uvs, is_wrapped);
      }
    }
  }
  std::ranges::reverse(culler.copies);
  return std::move(culler.copies);
}

}  // namespace texkiln
