#include "scene/rig.h"

namespace texkiln {

Matrix Rig::compute_world_from_vertex(std::uint32_t part, std::uint32_t vertex) const {
  const RigBinding& binding = bindings[part];
  if (binding.kind != RigBinding::Kind::kSkinned)
    return binding.kind == RigBinding::Kind::kRigid ? binding.world_from_node : Matrix{};
  Matrix sum = {{}};
  for (int k = 0; k < 4; ++k) {
    const Matrix& matrix = skins[binding.skin][weights[vertex].joints[k]].world_from_bind;
    for (int i = 0; i < 16; ++i) sum.values[i] += weights[vertex].weights[k] * matrix.values[i];
  }
  return sum;
}

}  // namespace texkiln
