// A half-edge triangle mesh. Half-edge k of face f runs from corner k to the next corner; both have the index 3 * f +
// k.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/parallel_arrays.h"
#include "geometry/disjoint_sets.h"
#include "texkiln/scene.h"

namespace texkiln::unwrapping {

inline constexpr std::uint32_t kNoTwin = UINT32_MAX;

struct Face {
  std::uint32_t triangle = 0;
  std::array<Vec3, 3> corners;
  Vec3 normal;
  double area = 0;
  std::array<std::uint32_t, 3> twins = {kNoTwin, kNoTwin, kNoTwin};  // Opposite half-edges in the adjacent faces.

  Double3 get_edge(std::uint32_t k) const { return to_double(corners[(k + 1) % 3]) - to_double(corners[k]); }
  Double3 get_centroid() const {
    return (to_double(corners[0]) + to_double(corners[1]) + to_double(corners[2])) * (1.0 / 3);
  }
};

using Patch = UninitializedVector<Face>;

/// The side of a cut, 0 or 1, of each face of a patch.
using Partition = std::vector<std::uint8_t>;

constexpr std::uint32_t get_next_corner(std::uint32_t corner) { return corner - corner % 3 + (corner + 1) % 3; }

inline double compute_normal_cosine(const Face& a, const Face& b) {
  return dot(to_double(a.normal), to_double(b.normal));
}

/// Returns whether the normals differ by more than 70 degrees. Lighting is discontinuous there, so charts end.
inline bool is_crease(const Face& a, const Face& b) { return compute_normal_cosine(a, b) < 0.342; }

/// Sets Face::twins from positions only, ignoring vertex indices and existing seams.
void link_half_edges(Patch& patch);

/// Labels the connected components of `patch`, treating creases and the cut in `sides` as boundaries.
DisjointSets::Labeling label_regions(const Patch& patch, const Partition& sides);

/// Returns one patch per region.
std::vector<Patch> split_regions(const Patch& patch, const DisjointSets::Labeling& regions);

/// Bisects a connected patch of two or more faces along a short cut that makes both sides flatter. Returns
/// label_regions() of that cut.
DisjointSets::Labeling bisect_patch(const Patch& patch);

}  // namespace texkiln::unwrapping
