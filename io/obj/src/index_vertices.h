#pragma once

#include "face_parser.h"
#include "texkiln/scene.h"
#include "vertex_data.h"

namespace texkiln::obj {

/// Sets the triangles and vertex arrays of `scene`, whose submeshes must be set. Corners of one submesh with the same
/// indices share a vertex, and vertices are in order of first use.
void index_vertices(const VertexData& data, CornerArrays corners, Scene& scene);

}  // namespace texkiln::obj
