#pragma once

#include <span>

#include "texkiln/scene.h"

namespace texkiln::exporter {

struct SubmeshTriangle {
  Triangle vertices;  // At finite positions.
  std::uint32_t submesh;
};

/// Returns `positions`, with the vertices of `simplified` moved so that its mean squared distance to `source` is least.
/// Points match only within `max_distance`, and within one submesh. No triangle flips.
std::vector<Vec3> fit_vertices(const std::vector<Vec3>& positions, std::span<const SubmeshTriangle> source,
                               std::span<const SubmeshTriangle> simplified, double max_distance);

}  // namespace texkiln::exporter
