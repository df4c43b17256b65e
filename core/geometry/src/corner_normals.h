#pragma once

#include <functional>

#include "geometry/mesh_adjacency.h"

namespace texkiln {

/// An edge is smooth if its faces have the same nonzero group and their normals differ by at most `max_degrees`.
struct SmoothingRule {
  double max_degrees;
  std::function<std::uint32_t(std::uint32_t triangle, const Submesh& submesh)> get_group = [](auto...) { return 1; };
};

struct CornerNormal {
  std::uint32_t corner, vertex;
  Vec3 normal;  // Zero on a degenerate face.
};

/// Receives all corners of one or more vertices, and may modify the array. Calls with the same `block` are sequential,
/// and `block` is less than count_blocks() of the vertex count.
using CornerNormalVisitor = std::function<void(std::size_t block, std::span<CornerNormal> corners)>;

/// Computes one angle-weighted normal per corner, in parallel.
void for_each_corner_normal(const Mesh& mesh, const TriangleSubmeshes& submeshes, const SmoothingRule& smoothing,
                            const CornerNormalVisitor& visit);

}  // namespace texkiln
