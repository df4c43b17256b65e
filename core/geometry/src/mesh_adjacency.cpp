#include "geometry/mesh_adjacency.h"

#include <numeric>
#include <ranges>

#include "texkiln/exact_math.h"

namespace texkiln {
namespace {

/// Limits the pairs per face on a non-manifold edge, to avoid quadratic cost.
constexpr std::size_t kMaxPairsPerEdge = 8;

}  // namespace

VertexCorners::VertexCorners(std::span<const Triangle> triangles, std::size_t vertex_count)
    : offsets_(vertex_count + 1) {
  // A bucket holds the corners of 2^shift consecutive vertices.
  const int shift = std::bit_width(vertex_count / choose_bucket_count(std::max(vertex_count, 3 * triangles.size())));
  Buckets<std::uint32_t> buckets = sort_into_buckets(
      3 * triangles.size(), count_blocks(vertex_count, std::size_t{1} << shift),
      [&](std::uint32_t corner) { return get_corner_vertex(triangles, corner) >> shift; },
      [](std::uint32_t corner) { return corner; });
  buckets.for_each_bucket([&](std::size_t bucket, std::span<std::uint32_t> corners) {
    const auto first = offsets_.begin() + (bucket << shift);
    const auto last = offsets_.begin() + std::min(vertex_count, (bucket + 1) << shift);
    std::fill(first, last, 0);
    const std::vector<std::uint32_t> unsorted(corners.begin(), corners.end());
    for (const std::uint32_t corner : unsorted) ++offsets_[get_corner_vertex(triangles, corner)];
    std::inclusive_scan(first, last, first, std::plus(), buckets.offsets[bucket]);
    for (const std::uint32_t corner : unsorted | std::views::reverse)
      buckets.items[--offsets_[get_corner_vertex(triangles, corner)]] = corner;
  });
  corners_ = std::move(buckets.items);
  offsets_.back() = corners_.size();
}

TriangleSubmeshes map_triangles_to_submeshes(const Scene& scene) {
  TriangleSubmeshes submeshes(scene.mesh.triangles.size());
  parallel_for_blocks(submeshes.size(), [&](ArrayBlock block) {
    const Submesh* submesh = &scene.parts[find_submesh_index(scene, block.begin)];
    for (std::size_t triangle = block.begin; triangle < block.end; ++triangle) {
      while (triangle >= submesh->end_triangle()) ++submesh;
      submeshes[triangle] = submesh;
    }
  });
  return submeshes;
}

void VertexOneRing::assign_corners(std::span<const std::uint32_t> corners, const std::vector<Triangle>& welded) {
  corners_ = corners;
  fans_.reset_sets(size());
  outgoing_.resize(size());
  incoming_.resize(size());
  for (std::uint32_t index = 0; index < size(); ++index) {
    outgoing_[index] = std::uint64_t{get_corner_vertex(welded, corners[index], 1)} << 32 | index;
    incoming_[index] = std::uint64_t{get_corner_vertex(welded, corners[index], 2)} << 32 | index;
  }
  std::ranges::sort(outgoing_);
  std::ranges::sort(incoming_);

  adjacent_pairs_.clear();
  std::size_t first = 0;
  for (const std::uint64_t edge : outgoing_) {
    while (first < size() && incoming_[first] >> 32 < edge >> 32) ++first;
    std::size_t next = first;
    for (; next < size() && next < first + kMaxPairsPerEdge && incoming_[next] >> 32 == edge >> 32; ++next) {
      adjacent_pairs_.push_back({static_cast<std::uint32_t>(edge), static_cast<std::uint32_t>(incoming_[next])});
    }
    if (next < size() && incoming_[next] >> 32 == edge >> 32) ++first;  // Slides the window over all faces.
  }
}

void for_each_one_ring(const std::vector<Triangle>& welded, std::size_t vertex_count,
                       const TriangleSubmeshes& submeshes, const std::function<void(VertexOneRing&)>& visit) {
  VertexCorners adjacency(welded, vertex_count);
  parallel_for_ranges(vertex_count, kMeshGrainSize, [&](std::size_t begin, std::size_t end) {
    const std::function<void(VertexOneRing&)> local_visit =
        visit;  // NOLINT(performance-unnecessary-copy-initialization)
    VertexOneRing ring;
    for (std::size_t vertex = begin; vertex < end; ++vertex) {
      for_each_object_run(adjacency.get_corners(vertex), submeshes, [&](std::span<const std::uint32_t> corners) {
        ring.assign_corners(corners, welded);
        local_visit(ring);
      });
    }
  });
}

double compute_projected_angle(Double3 a, Double3 b, Double3 normal) {
  return exact::acos(compute_cosine(project_onto_plane(a, normal), project_onto_plane(b, normal)));
}

}  // namespace texkiln
