#pragma once

#include "bvh/bvh.h"
#include "bvh/facet.h"
#include "chart.h"

namespace texkiln::unwrapping {

/// Ray queries against the opaque faces of the objects that are unwrapped. Other objects may move or be absent.
class OcclusionProbe {
 public:
  /// Call it within run_in_task_arena().
  OcclusionProbe(const Scene& scene, const std::vector<FaceGroup>& groups, const Compute& compute);

  /// Returns whether all of `chart` is inside solids or pressed against other faces, sampled about once per
  /// `sample_area`.
  bool is_hidden(const Chart& chart, double sample_area) const;
  /// Returns whether a wall stands on a surface with this `normal`, between `from` and `to`.
  bool has_wall_between(Double3 from, Double3 to, Double3 normal) const;

 private:
  bool is_point_hidden(std::uint32_t triangle, Vec2 barycentrics, float side) const;
  const Material& get_material(std::uint32_t triangle) const {
    return scene_.materials[scene_.parts[find_submesh_index(scene_, triangle)].material];
  }

  const Scene& scene_;
  const Simd simd_;
  const float diagonal_;
  rays::Bvh bvh_;
};

/// Joins planar charts of equal scale that are coplanar and share part of an edge, as at a T-junction or between two
/// materials. Charts of different groups are joined only if `across_groups`. `budget` is from get_page_budget().
void join_coplanar_charts(const Scene& scene, const OcclusionProbe& probe, bool across_groups, double budget,
                          std::vector<Chart>& charts, const Compute& compute);

}  // namespace texkiln::unwrapping
