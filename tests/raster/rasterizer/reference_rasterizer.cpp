#include "raster/rasterizer/reference_rasterizer.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace texkiln::test {
namespace {

struct Point {
  Int128 x, y;
};
using Corners = std::array<Point, 3>;

Int128 orient_2d(Point from, Point to, Point p) {
  return (to.x - from.x) * (p.y - from.y) - (to.y - from.y) * (p.x - from.x);
}

/// Returns the edge function of the edge that starts at corner `k`, positive inside the triangle.
Int128 evaluate_edge(const Corners& t, int k, Point p) {
  return orient_2d(t[k], t[(k + 1) % 3], p) * (orient_2d(t[0], t[1], t[2]) > 0 ? 1 : -1);
}

/// Applies the top-left rule as a symbolic perturbation of `p` by (epsilon, epsilon^2).
bool contains_point(const Corners& t, Point p) {
  for (int k = 0; k < 3; ++k) {
    const std::tuple perturbed = {evaluate_edge(t, k, p), evaluate_edge(t, k, {p.x + 1, p.y}),
                                  evaluate_edge(t, k, {p.x, p.y + 1})};
    if (perturbed <= std::tuple<Int128, Int128, Int128>(0, 0, 0)) return false;
  }
  return true;
}

std::array<Point, 4> get_texel_corners(Point p) {
  return {p, {p.x + 256, p.y}, {p.x, p.y + 256}, {p.x + 256, p.y + 256}};
}

bool overlaps_texel(const Corners& t, Point low) {
  const auto all = [](const auto& points, const auto& test) { return std::all_of(points.begin(), points.end(), test); };
  if (all(t, [&](Point p) { return p.x <= low.x; }) || all(t, [&](Point p) { return p.x >= low.x + 256; }))
    return false;
  if (all(t, [&](Point p) { return p.y <= low.y; }) || all(t, [&](Point p) { return p.y >= low.y + 256; }))
    return false;
  for (int k = 0; k < 3; ++k) {
    if (all(get_texel_corners(low), [&](Point p) { return evaluate_edge(t, k, p) <= 0; })) return false;
  }
  return true;
}

bool contains_texel(const Corners& t, Point low) {
  for (int k = 0; k < 3; ++k) {
    for (const Point p : get_texel_corners(low)) {
      if (evaluate_edge(t, k, p) < 0) return false;
    }
  }
  return true;
}

void compute_weights(const Corners& t, Point p, ReferenceTexel& texel) {
  const auto to_real = [](Int128 value) { return static_cast<long double>(value); };
  if (!texel.is_conservative_only) {
    texel.second = to_real(orient_2d(t[2], t[0], p)) / to_real(orient_2d(t[0], t[1], t[2]));
    texel.third = to_real(orient_2d(t[0], t[1], p)) / to_real(orient_2d(t[0], t[1], t[2]));
    return;
  }
  long double min_distance = INFINITY;
  for (int k = 0; k < 3; ++k) {
    const Point from = t[k], to = t[(k + 1) % 3], d = {to.x - from.x, to.y - from.y};
    const long double fraction =
        std::clamp(to_real((p.x - from.x) * d.x + (p.y - from.y) * d.y) / to_real(d.x * d.x + d.y * d.y), 0.0L, 1.0L);
    const long double distance =
        std::hypot(to_real(from.x - p.x) + fraction * to_real(d.x), to_real(from.y - p.y) + fraction * to_real(d.y));
    if (distance >= min_distance) continue;
    min_distance = distance;
    std::array<long double, 3> weights{};
    weights[k] = 1 - fraction, weights[(k + 1) % 3] = fraction;
    texel.second = weights[1], texel.third = weights[2];
  }
}

struct TriangleCopy {
  int triangle;
  Corners corners;
};

/// Returns the triangles and their wrapped copies in ascending priority.
std::vector<TriangleCopy> make_wrapped_copies(const std::vector<UvTriangle>& triangles, const UvViewport& viewport) {
  std::vector<TriangleCopy> wrapped, unwrapped;
  const Int128 width = viewport.size.width * 256, height = viewport.size.height * 256;
  for (int index = 0; index < static_cast<int>(triangles.size()); ++index) {
    const UvTriangle& uv = triangles[index];
    if (!is_finite(uv[0]) || !is_finite(uv[1]) || !is_finite(uv[2])) continue;
    Corners t{};
    for (int k = 0; k < 3; ++k) {
      t[k] = {static_cast<Int128>(std::nearbyint(double{uv[k].x} * viewport.size.width * 256)),
              static_cast<Int128>(std::nearbyint(double{uv[k].y} * viewport.size.height * 256))};
    }
    if (orient_2d(t[0], t[1], t[2]) == 0) continue;
    const auto translate = [&](int u, int v) {
      TriangleCopy copy = {index, t};
      for (Point& p : copy.corners) p = {p.x - u * width, p.y - v * height};
      return copy;
    };
    unwrapped.push_back(translate(viewport.square.u, viewport.square.v));
    if (!viewport.repeat) continue;
    const auto [left, right] = std::minmax({uv[0].x, uv[1].x, uv[2].x});
    const auto [top, bottom] = std::minmax({uv[0].y, uv[1].y, uv[2].y});
    for (int v = std::floor(top); v <= std::floor(bottom); ++v) {
      for (int u = std::floor(left); u <= std::floor(right); ++u) {
        if (u != 0 || v != 0) wrapped.push_back(translate(u, v));
      }
    }
  }
  wrapped.insert(wrapped.end(), unwrapped.begin(), unwrapped.end());
  return wrapped;
}

}  // namespace

std::vector<ReferenceTexel> rasterize_reference(const std::vector<UvTriangle>& triangles, const UvViewport& viewport,
                                                Coverage mode, const Tile& window, SampleOffset sample) {
  const std::vector<TriangleCopy> copies = make_wrapped_copies(triangles, viewport);
  std::vector<ReferenceTexel> texels;
  for (int y = window.origin.y; y < window.origin.y + window.size.height; ++y) {
    for (int x = window.origin.x; x < window.origin.x + window.size.width; ++x) {
      const Point low = {x * 256, y * 256}, point = {low.x + 128 + sample.x, low.y + 128 + sample.y};
      ReferenceTexel& texel = texels.emplace_back();
      const TriangleCopy* covering = nullptr;
      for (const TriangleCopy& copy : copies) {
        if (!overlaps_texel(copy.corners, low)) continue;
        const bool has_sample = contains_point(copy.corners, point);
        texel.hit_count += has_sample ? 1 : 0;
        const bool is_covering = mode == Coverage::kInner
                                     ? contains_texel(copy.corners, low)
                                     : has_sample || (mode == Coverage::kConservative && texel.hit_count == 0);
        if (is_covering) covering = &copy, texel.is_conservative_only = !has_sample;
      }
      if (covering == nullptr) continue;
      texel.triangle = covering->triangle;
      compute_weights(covering->corners, point, texel);
    }
  }
  return texels;
}

void dilate_reference(std::vector<int>& texels, Size size, int pass_count, bool wrap) {
  constexpr std::array<Texel, 8> kNeighbours = {{{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};
  for (int pass = 0; pass < pass_count; ++pass) {
    const std::vector<int> previous = texels;
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        int& texel = texels[y * size.width + x];
        for (const Texel step : kNeighbours) {
          if (texel >= 0) break;
          Texel neighbor = {x + step.x, y + step.y};
          if (wrap) neighbor = {(neighbor.x + size.width) % size.width, (neighbor.y + size.height) % size.height};
          if (neighbor.x < 0 || neighbor.y < 0 || neighbor.x >= size.width || neighbor.y >= size.height) continue;
          texel = previous[neighbor.y * size.width + neighbor.x];
        }
      }
    }
    if (texels == previous) return;
  }
}

}  // namespace texkiln::test
