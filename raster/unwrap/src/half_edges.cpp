// Finds the adjacency of a patch from its positions.
#include <algorithm>
#include <utility>

#include "geometry/mesh_adjacency.h"
#include "patch.h"
#include "rotation.h"

namespace texkiln::unwrapping {
namespace {

/// Limits the search among adjacent points in sort order, and among the faces of a non-manifold edge.
constexpr std::size_t kMaxCandidates = 16;

using Indices = UninitializedVector<std::uint32_t>;

/// A distinct position.
struct Point {
  double sort_key;
  std::uint32_t index;
  Vec3 position;
  double tolerance = kInfinity;
};

/// Returns a distance of a few ULPs, which is too small to merge two corners of `face`.
double compute_weld_tolerance(const Face& face) {
  const double a = length(face.get_edge(0)), b = length(face.get_edge(1)), c = length(face.get_edge(2));
  const double rounding_error = 0x1p-19 * (length(to_double(face.corners[0])) + a + b + c);
  return std::min(rounding_error, std::min({a, b, c}) / 8);
}

/// Returns, per point, the index of an earlier one in `sorted` that is within its tolerance, or else its own index.
Indices merge_near_points(const UninitializedVector<Point>& sorted) {
  Indices merged = tabulate_in_parallel(sorted.size(), [](std::uint32_t index) { return index; });
  UninitializedVector<std::uint32_t> kept(sorted.size());
  std::size_t kept_count = 0;
  for (std::uint32_t rank = 0; rank < sorted.size(); ++rank) {
    const Point& point = sorted[rank];
    const Point* match = nullptr;
    // The key is a distance along a unit axis, so most searches end at the first step.
    const double min_key = point.sort_key - 1.001 * point.tolerance - 1e-14 * std::abs(point.sort_key);
    for (std::size_t step = 1; step <= std::min(kept_count, kMaxCandidates); ++step) {
      const Point& other = sorted[kept[kept_count - step]];
      if (other.sort_key < min_key) break;
      const Double3 offset = to_double(other.position) - to_double(point.position);
      if (dot(offset, offset) <= point.tolerance * point.tolerance) match = &other;
    }
    if (match != nullptr) {
      merged[point.index] = match->index;
    } else {
      kept[kept_count++] = rank;
    }
  }
  return merged;
}

struct WeldedCorners {
  Indices points;  // Per corner.
  std::size_t point_count = 0;
};

WeldedCorners weld_positions(const Patch& patch) {
  constexpr Double3 kSortAxis = {0.4472135955, 0.5773502692, 0.6831300511};  // Oblique to common modelling grids.
  const auto get_position = [&](std::uint32_t corner) { return patch[corner / 3].corners[corner % 3]; };
  const Indices firsts = find_first_occurrences(3 * patch.size(), [&](std::uint32_t corner) {
    const auto [x, y, z] = get_position(corner);
    return to_comparable_bits(x, y, z);
  });
  const Indices distinct = filter_indices(firsts.size(), [&](std::size_t corner) { return firsts[corner] == corner; });
  Indices corner_points(firsts.size());
  UninitializedVector<Point> points = tabulate_in_parallel(distinct.size(), [&](std::uint32_t index) {
    corner_points[distinct[index]] = index;
    const Vec3 position = get_position(distinct[index]);
    return Point{dot(to_double(position), kSortAxis), index, position};
  });
  parallel_for_indices(patch.size(), [&](std::size_t face) {
    const double tolerance = compute_weld_tolerance(patch[face]);
    for (int k = 0; k < 3; ++k) store_atomic_min(points[corner_points[firsts[3 * face + k]]].tolerance, tolerance);
  });
  sort_in_parallel(std::span(points), [](const Point& point) { return std::pair(point.sort_key, point.index); });
  const Indices merged = merge_near_points(points);
  return {
      tabulate_in_parallel(firsts.size(), [&](std::size_t corner) { return merged[corner_points[firsts[corner]]]; }),
      points.size()};
}

/// Pairs the consistently wound half-edges of one edge, the most nearly coplanar faces first.
void pair_half_edges(Patch& patch, std::span<const std::uint64_t> edges, const Indices& welded) {
  const auto get_twin = [&](std::uint32_t edge) -> std::uint32_t& { return patch[edge / 3].twins[edge % 3]; };
  for (std::size_t pair_count = edges.size() / 2; pair_count > 0; --pair_count) {
    double max_cosine = -kInfinity;
    std::uint32_t first = kNoTwin, second = kNoTwin;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      for (std::size_t j = i + 1; j < edges.size(); ++j) {
        const auto a = static_cast<std::uint32_t>(edges[i]), b = static_cast<std::uint32_t>(edges[j]);
        if (welded[a] == welded[b] || get_twin(a) != kNoTwin || get_twin(b) != kNoTwin) continue;
        const double cosine = compute_normal_cosine(patch[a / 3], patch[b / 3]);
        if (cosine > max_cosine) max_cosine = cosine, first = a, second = b;
      }
    }
    if (first == kNoTwin) return;
    get_twin(first) = second, get_twin(second) = first;
  }
}

}  // namespace

void link_half_edges(Patch& patch) {
  const WeldedCorners welded = weld_positions(patch);
  const auto get_endpoints = [&](std::uint32_t edge) {
    return std::minmax(welded.points[edge], welded.points[get_next_corner(edge)]);
  };
  const auto lower_endpoints = tabulate_in_parallel(patch.size(), [&](std::uint32_t face) {
    return Triangle{get_endpoints(3 * face).first, get_endpoints(3 * face + 1).first,
                    get_endpoints(3 * face + 2).first};
  });
  VertexCorners edges_by_point(lower_endpoints, welded.point_count);
  parallel_for_blocks(welded.point_count, [&](ArrayBlock block) {
    std::vector<std::uint64_t> edges;  // The upper endpoint in the high 32 bits, the half-edge in the low.
    for (std::size_t point = block.begin; point < block.end; ++point) {
      edges.clear();
      for (const std::uint32_t edge : edges_by_point.get_corners(point))
        edges.push_back(std::uint64_t{get_endpoints(edge).second} << 32 | edge);
      std::ranges::sort(edges);
      for (std::size_t first = 0, end = 0; first < edges.size(); first = end) {
        while (end < edges.size() && edges[end] >> 32 == edges[first] >> 32 && end - first < kMaxCandidates) ++end;
        pair_half_edges(patch, std::span(edges).subspan(first, end - first), welded.points);
      }
    }
  });
}

}  // namespace texkiln::unwrapping
