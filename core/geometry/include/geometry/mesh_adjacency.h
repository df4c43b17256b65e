// Vertex welding and one-ring adjacency, shared by normal and tangent generation.
// Corner k of triangle t has the index 3 * t + k.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "geometry/disjoint_sets.h"
#include "geometry/first_occurrences.h"
#include "texkiln/compute.h"
#include "texkiln/scene.h"

namespace texkiln {

inline constexpr std::size_t kMeshGrainSize = 8192;

/// Returns bit patterns that are equal for equal floats, including 0 and -0, and totally ordered even for NaN.
template <typename... Floats>
std::array<std::uint32_t, sizeof...(Floats)> to_comparable_bits(Floats... values) {
  return {std::bit_cast<std::uint32_t>(values + 0.0F)...};
}

/// Returns the triangles of `mesh`, with each vertex replaced by the first that has the same `get_key(vertex)`.
template <typename GetKey>
std::vector<Triangle> weld_vertices(const Mesh& mesh, const GetKey& get_key) {
  const UninitializedVector<std::uint32_t> firsts = find_first_occurrences(mesh.positions.size(), get_key);
  std::vector<Triangle> welded = make_large_vector<Triangle>(mesh.triangles.size());
  parallel_for_indices(welded.size(), [&](std::size_t triangle) {
    const auto [a, b, c] = mesh.triangles[triangle];
    welded[triangle] = {firsts[a], firsts[b], firsts[c]};
  });
  return welded;
}

/// Returns the vertex index at `corner`, advanced by `offset` corners within its triangle.
inline std::uint32_t get_corner_vertex(std::span<const Triangle> triangles, std::uint32_t corner,
                                       std::uint32_t offset = 0) {
  return triangles[corner / 3][(corner + offset) % 3];
}

/// Vertex-to-corner adjacency in CSR form. Each vertex's corners are in ascending order.
class VertexCorners {
 public:
  VertexCorners(std::span<const Triangle> triangles, std::size_t vertex_count);
  std::span<std::uint32_t> get_corners(std::size_t vertex) {
    return {corners_.data() + offsets_[vertex], corners_.data() + offsets_[vertex + 1]};
  }

 private:
  UninitializedVector<std::uint32_t> offsets_, corners_;
};

/// The submesh of each triangle.
using TriangleSubmeshes = UninitializedVector<const Submesh*>;
TriangleSubmeshes map_triangles_to_submeshes(const Scene& scene);

/// Sorts `corners` by object, and calls `visit` with the corners of each object.
template <typename Visit>
void for_each_object_run(std::span<std::uint32_t> corners, const TriangleSubmeshes& submeshes, const Visit& visit) {
  const auto get_object = [&](std::uint32_t corner) { return submeshes[corner / 3]->object; };
  if (corners.empty()) return;
  // Corners are in ascending order, and a submesh is contiguous.
  if (submeshes[corners.front() / 3] == submeshes[corners.back() / 3]) return visit(corners);
  if (!std::ranges::is_sorted(corners, {}, get_object)) std::ranges::stable_sort(corners, {}, get_object);
  for (auto first = corners.begin(); first != corners.end();) {
    const auto last = std::ranges::upper_bound(first, corners.end(), get_object(*first), {}, get_object);
    visit(std::span(first, last));
    first = last;
  }
}

/// The corners of one object that share a welded vertex. A union-find merges them into fans, each of which gets one
/// normal or tangent. `index` parameters are local to the one-ring.
class VertexOneRing {
 public:
  /// Initializes the one-ring with one fan per corner.
  void assign_corners(std::span<const std::uint32_t> corners, const std::vector<Triangle>& welded);

  std::uint32_t size() const { return static_cast<std::uint32_t>(corners_.size()); }
  std::uint32_t get_corner(std::uint32_t index) const { return corners_[index]; }
  std::uint32_t get_triangle(std::uint32_t index) const { return corners_[index] / 3; }
  /// Returns the corner pairs whose triangles share an edge in opposite directions (consistent winding).
  const std::vector<std::array<std::uint32_t, 2>>& get_adjacent_pairs() const { return adjacent_pairs_; }

  /// Returns the representative, which is the lowest index, of the fan that contains `index`.
  std::uint32_t find_fan(std::uint32_t index) { return fans_.find_root(index); }
  void merge_fans(std::uint32_t a, std::uint32_t b) { fans_.merge_sets(a, b); }

 private:
  std::span<const std::uint32_t> corners_;
  // Half-edges: the other vertex in the high 32 bits, the index in the low.
  std::vector<std::uint64_t> outgoing_, incoming_;
  std::vector<std::array<std::uint32_t, 2>> adjacent_pairs_;
  DisjointSets fans_;
};

/// Calls `visit` on every one-ring in parallel. Each task reuses its own copy, which may hold scratch memory.
void for_each_one_ring(const std::vector<Triangle>& welded, std::size_t vertex_count,
                       const TriangleSubmeshes& submeshes, const std::function<void(VertexOneRing&)>& visit);

/// `normal` must have unit length.
inline Double3 project_onto_plane(Double3 v, Double3 normal) { return v - normal * dot(normal, v); }

/// Returns the cosine of the angle between `a` and `b`; 1 if either is degenerate.
inline double compute_cosine(Double3 a, Double3 b) {
  const double length_product = std::sqrt(dot(a, a) * dot(b, b));
  return length_product > 0 && std::isfinite(length_product) ? dot(a, b) / length_product : 1;
}

/// Returns the normalized projection of `v` onto the plane with the unit `normal`; zero if it is degenerate.
inline Double3 project_and_normalize(Double3 v, Double3 normal) { return normalize(project_onto_plane(v, normal)); }

/// Returns the angle between `a` and `b` projected onto the plane with the unit `normal`; 0 if degenerate.
double compute_projected_angle(Double3 a, Double3 b, Double3 normal);

}  // namespace texkiln
