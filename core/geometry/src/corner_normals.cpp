// Normals as the mean of face normals weighted by angle, after Thürmer and Wüthrich, "Computing Vertex Normals from
// Polygonal Facets" (1998).
#include "corner_normals.h"

#include <atomic>
#include <numbers>

#include "base/acos_array.h"
#include "texkiln/exact_math.h"

namespace texkiln {
namespace {

struct SmoothedFace {
  /// Of the source polygon: the sum of area vectors is independent of the triangulation. Zero if it is degenerate.
  Vec3 normal;
  std::uint32_t group;
};

struct FaceTable {
  UninitializedVector<SmoothedFace> faces;  // Per triangle.
  UninitializedVector<double> angles;       // Per corner. Unwritten for a block without smoothing groups.
  bool has_groups = false;
};

std::array<Double3, 3> get_corner_positions(const Mesh& mesh, std::size_t triangle) {
  const auto [a, b, c] = mesh.triangles[triangle];
  return {to_double(mesh.positions[a]), to_double(mesh.positions[b]), to_double(mesh.positions[c])};
}

/// Projected onto the polygon's plane, the corner angles of its triangles sum to the polygon's corner angle.
void compute_corner_angles(const Mesh& mesh, std::size_t begin, std::size_t end, FaceTable& table) {
  for (std::size_t triangle = begin; triangle < end; ++triangle) {
    const auto [a, b, c] = get_corner_positions(mesh, triangle);
    const Double3 normal = to_double(table.faces[triangle].normal);
    const std::array edges = {project_onto_plane(b - a, normal), project_onto_plane(c - b, normal),
                              project_onto_plane(a - c, normal)};
#pragma GCC unroll 3
    for (int k = 0; k < 3; ++k) table.angles[3 * triangle + k] = compute_cosine(edges[k], edges[(k + 2) % 3] * -1);
  }
  exact::apply_acos(std::span(table.angles).subspan(3 * begin, 3 * (end - begin)));
}

FaceTable build_face_table(const Mesh& mesh, const TriangleSubmeshes& submeshes, const SmoothingRule& smoothing) {
  const std::size_t count = mesh.triangles.size();
  const auto continues_face = [&](std::size_t t) {
    return t > 0 && t < count && !mesh.faces.empty() && mesh.faces[t] == mesh.faces[t - 1] &&
           submeshes[t] == submeshes[t - 1];
  };
  const auto get_area_vector = [&](std::size_t t) {
    const auto [a, b, c] = get_corner_positions(mesh, t);
    return cross(b - a, c - a);
  };
  FaceTable table = {UninitializedVector<SmoothedFace>(count), UninitializedVector<double>(3 * count)};
  // A polygon belongs to the block of its first triangle.
  parallel_for_blocks(count, [&](ArrayBlock block) {
    while (block.begin < block.end && continues_face(block.begin)) ++block.begin;
    std::size_t t = block.begin;
    bool has_groups = false;
    while (t < block.end) {
      Double3 sum = get_area_vector(t);
      std::size_t last = t + 1;
      while (continues_face(last)) sum = sum + get_area_vector(last++);
      for (const Vec3 polygon_normal = to_float(normalize(sum)); t < last; ++t) {
        const Vec3 normal = polygon_normal != Vec3{} ? polygon_normal : to_float(normalize(get_area_vector(t)));
        table.faces[t] = {normal, normal == Vec3{} ? 0 : smoothing.get_group(t, *submeshes[t])};
        has_groups |= table.faces[t].group != 0;
      }
    }
    if (!has_groups) return;
    std::atomic_ref(table.has_groups) = true;
    compute_corner_angles(mesh, block.begin, t, table);
  });
  return table;
}

/// Overwrites the normals of the smoothed corners of `ring`. `sums` is scratch memory.
void smooth_one_ring(VertexOneRing& ring, const FaceTable& table, double min_cosine, std::vector<Double3>& sums,
                     std::span<CornerNormal> corners) {
  for (const auto& [a, b] : ring.get_adjacent_pairs()) {
    const SmoothedFace &first = table.faces[ring.get_triangle(a)], &second = table.faces[ring.get_triangle(b)];
    if (first.group != 0 && first.group == second.group &&
        dot(to_double(first.normal), to_double(second.normal)) >= min_cosine)
      ring.merge_fans(a, b);
  }
  sums.assign(ring.size(), {});
  for (std::uint32_t i = 0; i < ring.size(); ++i) {
    const SmoothedFace& face = table.faces[ring.get_triangle(i)];
    if (face.group == 0) continue;
    Double3& sum = sums[ring.find_fan(i)];
    sum = sum + to_double(face.normal) * table.angles[ring.get_corner(i)];
  }
  for (std::uint32_t i = 0; i < ring.size(); ++i) {
    const std::uint32_t fan = ring.find_fan(i);
    if (fan == i) sums[i] = normalize(sums[i]);
    if (sums[fan] != Double3{}) corners[i].normal = to_float(sums[fan]);
  }
}

}  // namespace

void for_each_corner_normal(const Mesh& mesh, const TriangleSubmeshes& submeshes, const SmoothingRule& smoothing,
                            const CornerNormalVisitor& visit) {
  const FaceTable table = build_face_table(mesh, submeshes, smoothing);
  const auto get_position_key = [&](std::uint32_t vertex) {
    const Vec3 p = mesh.positions[vertex];
    return to_comparable_bits(p.x, p.y, p.z);
  };
  const std::vector<Triangle> welded =
      table.has_groups ? weld_vertices(mesh, get_position_key) : std::vector<Triangle>();
  VertexCorners adjacency(table.has_groups ? welded : mesh.triangles, mesh.positions.size());
  const double min_cosine = exact::cos(smoothing.max_degrees * std::numbers::pi / 180);
  parallel_for_blocks(mesh.positions.size(), [&](ArrayBlock block) {
    VertexOneRing ring;
    std::vector<Double3> sums;
    std::vector<CornerNormal> normals;
    for (std::size_t vertex = block.begin; vertex < block.end; ++vertex) {
      normals.resize(adjacency.get_corners(vertex).size());
      std::size_t count = 0;
      for_each_object_run(adjacency.get_corners(vertex), submeshes, [&](std::span<const std::uint32_t> corners) {
        for (const std::uint32_t corner : corners)
          normals[count++] = {corner, get_corner_vertex(mesh.triangles, corner), table.faces[corner / 3].normal};
        if (!table.has_groups) return;
        ring.assign_corners(corners, welded);
        smooth_one_ring(ring, table, min_cosine, sums, std::span(normals).subspan(count - corners.size()));
      });
      if (count > 0) visit(block.index, normals);
    }
  });
}

}  // namespace texkiln
