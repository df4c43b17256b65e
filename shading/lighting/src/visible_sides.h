#pragma once

#include <cstdint>
#include <vector>

namespace texkiln::rays {

class LightSet;

/// Whose light a face's texels hold.
enum class VisibleSide : std::uint8_t {
  kFront,
  kBack,
  kBoth,     // The mean of the two.
  kThrough,  // The hemisphere around the vertex normals, on either side of the face: a card with bent normals.
};

/// A double-sided face has one lightmap for two sides. This infers which of them is meant to be seen.
class VisibleSides {
 public:
  VisibleSides() = default;
  /// Reads the scene and its suns, lamps and emissive surfaces. Call it within run_in_task_arena().
  explicit VisibleSides(const LightSet& lights);

  VisibleSide get_side(std::uint32_t face) const { return face < sides_.size() ? sides_[face] : VisibleSide::kFront; }
  float get_sign(std::uint32_t face) const { return get_side(face) == VisibleSide::kBack ? -1 : 1; }

 private:
  std::vector<VisibleSide> sides_;  // By face of the shaded scene; empty if none is double-sided.
};

}  // namespace texkiln::rays
