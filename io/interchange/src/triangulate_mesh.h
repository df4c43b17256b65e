#pragma once

#include "source_model.h"

namespace texkiln::interchange {

struct WeightedMesh : Mesh {
  std::vector<JointWeights> weights;
};

/// Returns the triangles of `source`, with equal vertices welded, unused ones removed, and linear colours. Skips faces
/// of fewer than three corners. Throws InputError, without the file's name.
WeightedMesh triangulate_mesh(const SourceMesh& source);

/// Throws InputError unless `index` is less than `vertex_count`.
void check_vertex_index(std::uint32_t index, std::size_t vertex_count);

}  // namespace texkiln::interchange
