#include "islands.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "atlas/overlap.h"
#include "atlas/uv_area.h"
#include "base/buckets.h"
#include "base/vec2d.h"
#include "geometry/disjoint_sets.h"
#include "geometry/edge_overlaps.h"

namespace texkiln {
namespace {

struct Corner {
  Vec2 uv;
  Vec3 position;
  std::uint32_t index;

  auto get_sort_key() const { return std::tie(uv.x, uv.y, position.x, position.y, position.z, index); }
};

/// Returns a welded point index per corner. Corners weld if UVs are equal and positions match within rounding error.
std::vector<std::uint32_t> weld_corners(const Mesh& mesh, int uv_set, const std::vector<std::uint32_t>& triangles) {
  constexpr std::size_t kMaxCandidates = 32;
  std::vector<Corner> corners;
  DisjointSets points(3 * triangles.size());
  // Most corners repeat a recently seen vertex; a direct-mapped cache keeps them out of the sort.
  std::vector<std::uint32_t> vertex_cache(std::bit_floor(std::min<std::size_t>(triangles.size() + 1, 1 << 16)));
  const auto get_vertex = [&](std::uint32_t index) { return mesh.triangles[triangles[index / 3]][index % 3]; };
  for (std::uint32_t index = 0; index < 3 * triangles.size(); ++index) {
    const std::uint32_t vertex = get_vertex(index);
    if (!is_finite(mesh.uvs[uv_set][vertex])) continue;
    std::uint32_t& cached_corner = vertex_cache[vertex & (vertex_cache.size() - 1)];
    if (cached_corner != index && get_vertex(cached_corner) == vertex) {
      points.merge_sets(index, cached_corner);
    } else {
      corners.push_back({mesh.uvs[uv_set][vertex], mesh.positions[vertex], cached_corner = index});
    }
  }
  sort_in_parallel(std::span(corners), [](const Corner& corner) { return corner.get_sort_key(); });
  const auto compute_magnitude = [&](const Corner& corner) {
    double magnitude = 0;
    for (const std::uint32_t vertex : mesh.triangles[triangles[corner.index / 3]]) {
      magnitude += length(to_double(mesh.positions[vertex]));
    }
    return magnitude;
  };

  std::vector<const Corner*> candidates;  // Distinct positions with the current UV.
  for (const Corner& corner : corners) {
    if (!candidates.empty() && candidates[0]->uv != corner.uv) candidates.clear();
    if (!candidates.empty() && candidates.back()->position == corner.position) {
      points.merge_sets(corner.index, candidates.back()->index);
      continue;
    }
    for (const Corner* candidate : std::span(candidates).last(std::min(candidates.size(), kMaxCandidates))) {
      const double distance = length(to_double(candidate->position) - to_double(corner.position));
      if (distance <= 0x1p-17 * compute_magnitude(corner)) points.merge_sets(corner.index, candidate->index);
    }
    candidates.push_back(&corner);
  }
  return std::move(points).label_sets().labels;
}

/// Merges the faces whose `boundary` edges, given by their first corners, meet at a T-junction in space and in UV.
void merge_t_junctions(const Mesh& mesh, int uv_set, const std::vector<std::uint32_t>& triangles,
                       std::vector<std::uint32_t> boundary, double uv_tolerance, DisjointSets& faces) {
  const auto get_vertex = [&](std::uint32_t corner, int offset) {
    return mesh.triangles[triangles[corner / 3]][(corner + offset) % 3];
  };
  std::erase_if(boundary, [&](std::uint32_t corner) {
    return !is_finite(mesh.positions[get_vertex(corner, 0)]) || !is_finite(mesh.positions[get_vertex(corner, 1)]);
  });
  std::vector<Segment> segments;
  segments.reserve(boundary.size());
  for (const std::uint32_t corner : boundary)
    segments.push_back({mesh.positions[get_vertex(corner, 0)], mesh.positions[get_vertex(corner, 1)]});
  for (const EdgeOverlap& overlap : find_edge_overlaps(segments, {})) {
    const auto get_uv = [&](int side, int end) {
      const Vec2 a = mesh.uvs[uv_set][get_vertex(boundary[overlap.edges[side]], 0)],
                 b = mesh.uvs[uv_set][get_vertex(boundary[overlap.edges[side]], 1)];
      return Vec2d{a.x, a.y} + Vec2d{b.x - a.x, b.y - a.y} * overlap.intervals[side][end];
    };
    const auto is_continuous = [&](int end) {
      return dot(get_uv(0, end) - get_uv(1, end), get_uv(0, end) - get_uv(1, end)) <= uv_tolerance * uv_tolerance;
    };
    if (is_continuous(0) && is_continuous(1))
      faces.merge_sets(boundary[overlap.edges[0]] / 3, boundary[overlap.edges[1]] / 3);
  }
}

}  // namespace

std::uint32_t label_islands(const Mesh& mesh, const TextureSet& set, Size size, std::vector<std::uint32_t>& islands) {
  std::vector<std::uint32_t> triangles;
  for_each_triangle(set, [&](std::uint32_t triangle) { triangles.push_back(triangle); });
  const std::vector<std::uint32_t> points = weld_corners(mesh, set.uv_set, triangles);
  const auto for_each_edge = [&](const auto& visit) {
    for (std::uint32_t corner = 0; corner < points.size(); ++corner) {
      const auto [low, high] = std::minmax(points[corner], points[corner - corner % 3 + (corner + 1) % 3]);
      if (low != high) visit(low, high, corner);
    }
  };
  // Edges in CSR form: (higher point, corner) pairs grouped by the lower point.
  std::vector<std::uint32_t> offsets(points.size() + 1);
  for_each_edge([&](std::uint32_t low, std::uint32_t /*high*/, std::uint32_t /*corner*/) { ++offsets[low]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges(offsets.back());
  for_each_edge(
      [&](std::uint32_t low, std::uint32_t high, std::uint32_t corner) { edges[--offsets[low]] = {high, corner}; });
  DisjointSets faces(triangles.size());
  std::vector<std::uint32_t> boundary;
  for (std::size_t low = 0; low < points.size(); ++low) {
    std::sort(edges.begin() + offsets[low], edges.begin() + offsets[low + 1]);
    for (std::size_t k = offsets[low]; k < offsets[low + 1]; ++k) {
      if (k > offsets[low] && edges[k - 1].first == edges[k].first) {
        faces.merge_sets(edges[k - 1].second / 3, edges[k].second / 3);
      } else if (k + 1 == offsets[low + 1] || edges[k + 1].first != edges[k].first) {
        boundary.push_back(edges[k].second);
      }
    }
  }
  // A 16th of a texel, at the resolution of the overlap test or below.
  const double uv_tolerance = 1.0 / 16 / std::min({size.width, size.height, kOverlapTestSize.width});
  merge_t_junctions(mesh, set.uv_set, triangles, std::move(boundary), uv_tolerance, faces);

  const DisjointSets::Labeling labeling = std::move(faces).label_sets();
  const Layout layout = set.layout(mesh);
  std::vector<bool> has_area(labeling.count);
  for (std::size_t face = 0; face < triangles.size(); ++face) {
    islands[triangles[face]] = labeling.labels[face];
    if (compute_signed_uv_area(layout.corners(triangles[face])) != 0) has_area[labeling.labels[face]] = true;
  }
  return std::ranges::count(has_area, true);
}

}  // namespace texkiln
