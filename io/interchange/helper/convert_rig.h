#pragma once

#include <assimp/scene.h>

#include "source_model.h"

namespace texkiln::interchange {

/// Sets the rig of `model`, the bindings of its objects and the weights of their meshes. `model` must have one object
/// for each node with meshes, in depth-first order. Throws InputError.
void convert_rig(const aiScene& scene, Format format, const Matrix& world_from_root, SourceModel& model);

}  // namespace texkiln::interchange
