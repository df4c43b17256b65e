#pragma once

#include <span>

#include "runtime/shading_batch.h"

namespace texkiln::rays {

/// Evaluates a map's kernel at ray hit points. One instance per thread.
class PointShader {
 public:
  explicit PointShader(const SceneCache& resources) : batch_(resources) {}

  /// The arrays are laid out as the channels of a batch.
  struct Points {
    std::span<const std::uint8_t> blocks;  // Ascending.
    std::span<LaneMask> lanes;             // Lanes that the kernel leaves unfilled are cleared.
    const std::uint32_t* triangles;
    std::function<const Vec2*(Derivative)> get_barycentrics;
    SampleLocation location;
  };
  void shade_points(const Map& map, Depth depth, const Points& points, const std::array<float*, 4>& out);

 private:
  ShadingBatch batch_;
  std::vector<BinEntry> entries_;
  std::vector<Fragment> fragments_;
  std::array<std::uint8_t, kTileBlocks> entry_of_block_{};
};

}  // namespace texkiln::rays
