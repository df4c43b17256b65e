#pragma once

#include <functional>
#include <vector>

#include "bvh/ray_math.h"
#include "texkiln/scene.h"

namespace texkiln::rays {

/// For each triangle, the nearest feature edges within a radius that it reaches without crossing another. An edge is
/// named by its first corner, 3 * triangle + k, and is shared by two triangles of one object.
class NearbyEdges {
 public:
  static constexpr std::size_t kMaxEdgeCount = 8;

  /// `twin` is the same edge in the adjacent triangle, where it runs the other way.
  using IsFeature = std::function<bool(std::uint32_t edge, std::uint32_t twin)>;
  NearbyEdges(const Scene& scene, float radius, const IsFeature& is_feature);

  struct Match {
    std::uint32_t twin;
    float twin_fraction;  // Where the nearest point lies along `twin`.
    float proximity;      // 1 on the edge, and falling linearly to 0 at the radius.
  };
  /// Writes the edges within the radius of `point`, which lies on `triangle`, and returns their count.
  int find_edges(std::uint32_t triangle, Vec3 point, std::array<Match, kMaxEdgeCount>& matches) const;
  /// Returns the highest Match::proximity of those edges, or 0.
  float compute_max_proximity(std::uint32_t triangle, Vec3 point) const;

 private:
  struct EdgeList {
    std::array<std::uint32_t, kMaxEdgeCount> edges;
    std::uint32_t count = 0;
  };
  std::array<Vec3, 2> get_endpoints(std::uint32_t edge) const;
  void link_twins(const Scene& scene);

  const Mesh& mesh_;
  float radius_;
  std::vector<std::uint32_t> twins_;
  std::vector<EdgeList> lists_;
};

}  // namespace texkiln::rays
