#pragma once

#include "binding/bound_shader.h"

namespace texkiln {

/// Returns the tangent-space normals of a surface that is displaced by the first channel of `height`, an output of
/// `shader` in scene units.
Map make_normal_map_from_height(BoundShader& shader, const Map& height);

}  // namespace texkiln
