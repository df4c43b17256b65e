#pragma once

#include "source_model.h"

namespace texkiln::interchange {

/// Triangulates, welds and instantiates the meshes of `model`, which it consumes. Submeshes without a material get the
/// index model.materials.size(). Sets the bindings and weights of its rig, if it has one.
/// Throws InputError, without the file's name.
void build_geometry(SourceModel& model, Scene& scene);

}  // namespace texkiln::interchange
