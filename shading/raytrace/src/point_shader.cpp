#include "raytrace/point_shader.h"

#include "bvh/ray_math.h"

namespace texkiln::rays {

void PointShader::shade_points(const Map& map, Depth depth, const Points& points, const std::array<float*, 4>& out) {
  entries_.clear();
  fragments_.clear();
  for (std::size_t entry = 0; entry < points.blocks.size(); ++entry) {
    entry_of_block_[points.blocks[entry]] = entry;
    const std::uint32_t* const triangles = points.triangles + entry * kPacketWidth;
    for (LaneMask remaining = std::exchange(points.lanes[entry], 0); remaining != 0;
         remaining &= ~fragments_.back().lanes) {
      const std::uint32_t triangle = triangles[std::countr_zero(remaining)];
      const LaneMask lanes = filter_lanes(remaining, [&](int lane) { return triangles[lane] == triangle; });
      fragments_.push_back({static_cast<std::uint32_t>(entries_.size()), lanes, points.blocks[entry], false});
      entries_.push_back({triangle});
    }
  }

  const auto load_barycentrics = [&](std::span<const Fragment> fragments, Derivative derivative,
                                     BlockBarycentrics* weights) {
    const Vec2* const barycentrics = points.get_barycentrics(derivative);
    for (const Fragment& fragment : fragments) {
      const Vec2* const block = barycentrics + entry_of_block_[fragment.block] * kPacketWidth;
      for (int lane = 0; lane < kPacketWidth; ++lane)
        weights->second[lane] = block[lane].x, weights->third[lane] = block[lane].y;
      ++weights;
    }
  };
  batch_.for_each_batch({entries_, load_barycentrics, points.location}, fragments_, nullptr, map.textures != nullptr,
                        [&] {
                          const ShadingResult shaded = batch_.run_kernel(map, depth);
                          for (int source = 0; source < shaded.filled.count; ++source) {
                            const int target = entry_of_block_[shaded.filled.blocks[source]];
                            points.lanes[target] |= shaded.filled.lanes[source];
                            for (int k = 0; k < map.channels; ++k) {
                              for_each_bit(shaded.filled.lanes[source], [&](int lane) {
                                out[k][target * kPacketWidth + lane] = shaded.values[k][source * kPacketWidth + lane];
                              });
                            }
                          }
                        });
}

}  // namespace texkiln::rays
