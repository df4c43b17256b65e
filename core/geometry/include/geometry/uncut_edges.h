// Hard edges without a UV cut. A filtered tangent-space normal map mixes two tangent frames there, and shows a line.
#pragma once

#include <span>

#include "texkiln/scene.h"

namespace texkiln {

struct UncutEdges {
  std::size_t count = 0;
  std::vector<Vec3> smoothed_normals;  // Per corner, the normal that removes the edge. Zero where none is needed.
};

/// `images` holds, for each submesh, the index of the image that it is baked into, or -1. `scene` must have normals.
UncutEdges find_uncut_edges(const Scene& scene, std::span<const int> images, int uv_set);

/// Stores the smoothed normals, and discards the imported tangents of their submeshes. Keeps all indices.
void smooth_uncut_edges(Scene& scene, const UncutEdges& edges);

}  // namespace texkiln
