#include "block_coverage.h"

namespace texkiln::conformance {
namespace {

/// Above this, the exact test is faster, since it stops at the first occluder.
constexpr std::size_t kMaxBlockPrimitiveCount = 32;
/// In texels. Exceeds the rounding error of the edge functions here.
constexpr double kEdgeMargin = 0x1p-16;

/// The lanes at which a primitive must contain the centre, may contain it, and may overlap the texel.
struct LaneClasses {
  unsigned inside = kAllLanes, near_center = kAllLanes, near_texel = kAllLanes;
};

LaneClasses classify_lanes(const Primitive& primitive, Vec2d first_center, double overlap_distance) {
  const Vec2d slack = primitive.get_snap_error() + Vec2d{kEdgeMargin, kEdgeMargin};
  const double area = primitive.get_snapped_area();
  LaneClasses lanes;
  for (int k = 0; k < 3 && lanes.near_texel != 0; ++k) {
    const auto [from, to] = primitive.get_edge(k, area);
    const Vec2d edge = to.snapped - from.snapped;
    const double first_side = cross(edge, first_center - from.snapped);
    const double center_bound = bound_edge_change(edge, slack);
    if (first_side + 3 * (std::min(edge.x, 0.0) - std::max(edge.y, 0.0)) > center_bound) continue;
    const double texel_bound = center_bound + bound_edge_change(edge, {overlap_distance, overlap_distance});
    LaneClasses passing = {0, 0, 0};
    for (int y = 0, lane = 0; y < kBlockSide; ++y) {
      for (int x = 0; x < kBlockSide; ++x, ++lane) {
        const double side = first_side + edge.x * y - edge.y * x;
        passing.inside |= static_cast<unsigned>(side > center_bound) << lane;
        passing.near_center |= static_cast<unsigned>(side >= -center_bound) << lane;
        passing.near_texel |= static_cast<unsigned>(side >= -texel_bound) << lane;
      }
    }
    lanes = {lanes.inside & passing.inside, lanes.near_center & passing.near_center,
             lanes.near_texel & passing.near_texel};
  }
  return lanes;
}

}  // namespace

BlockCoverage compute_block_coverage(const DrawList& draw_list, Texel origin, bool is_conservative) {
  const std::span<const std::uint32_t> nearby = draw_list.get_nearby_primitives(origin);
  if (nearby.size() > kMaxBlockPrimitiveCount) return {origin, kAllLanes};
  BlockCoverage block = {origin};
  unsigned covered_lanes = 0, overlapped_lanes = 0;
  for (const std::uint32_t index : nearby) {
    const LaneClasses lanes =
        classify_lanes(draw_list[index], get_texel_center(origin), 0.5 + draw_list.driver.overestimate);
    block.uncertain_lanes |= lanes.near_center & ~lanes.inside;
    for_each_bit(lanes.inside, [&](int lane) {
      if (block.hit_counts[lane]++ == 0) block.top_primitives[lane] = index;
    });
    covered_lanes |= lanes.inside;
    overlapped_lanes |= lanes.near_texel;
  }
  if (is_conservative) block.uncertain_lanes |= overlapped_lanes & ~covered_lanes;
  return block;
}

}  // namespace texkiln::conformance
