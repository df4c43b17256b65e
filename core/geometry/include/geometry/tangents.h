#pragma once

#include <vector>

#include "texkiln/scene.h"

namespace texkiln {

/// Returns per-corner MikkTSpace tangents (green up) for `uv_set`, in the format of Mesh::tangents: corner k of
/// triangle t has index 3 * t + k. Ignores imported tangents. Requires normals. Submeshes without `uv_set` get an
/// arbitrary unit tangent.
std::vector<Vec4> make_tangents(const Scene& scene, int uv_set);

}  // namespace texkiln
