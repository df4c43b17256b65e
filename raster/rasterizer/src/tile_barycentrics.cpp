// Barycentric weights from the exact edge values, so that slivers are as accurate as any triangle.
#include <algorithm>
#include <limits>

#include "tile_state.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tile_barycentrics.cpp"
#include <hwy/foreach_target.h>

#include "barycentric_plane-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

template <bool kCentered>
HWY_INLINE void evaluate_planes(const TriangleGroup* groups, std::span<const Fragment> fragments, SampleOffset sample,
                                BlockBarycentrics* out) {
  for (const Fragment *next = fragments.data(), *end = next + fragments.size(); next != end;) {
    const std::uint32_t slot = next->slot;
    const BarycentricPlanes planes = load_planes<kCentered>(groups, slot, sample);
    do {
      const Barycentrics weights = planes.evaluate_block(next->block);
      HWY_UNROLL(4)
      for (int v = 0; v < kBlockVectors; ++v) {
        store(weights.second[v], &out->second[v * kLanes]);
        store(weights.third[v], &out->third[v * kLanes]);
      }
      ++next, ++out;
    } while (next != end && next->slot == slot);
  }
}

void compute_plane_barycentrics(const TriangleGroup* groups, std::span<const Fragment> fragments, SampleOffset sample,
                                Derivative derivative, BlockBarycentrics* out) {
  if (derivative == Derivative::kNone) {
    if (sample.x != 0 || sample.y != 0) return evaluate_planes<false>(groups, fragments, sample, out);
    return evaluate_planes<true>(groups, fragments, sample, out);
  }
  for (const Fragment fragment : fragments) {
    const TriangleGroup& group = groups[fragment.slot / TileRasterizer::kGroupSize];
    const std::uint32_t i = fragment.slot % TileRasterizer::kGroupSize;
    const auto& step = derivative == Derivative::kX ? group.a : group.b;
    const Floats second = splat(static_cast<float>(step[1][i]) * group.scale[1][i]);
    const Floats third = splat(static_cast<float>(step[2][i]) * group.scale[2][i]);
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      store(second, &out->second[lane]);
      store(third, &out->third[lane]);
    }
    ++out;
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {
namespace {

HWY_EXPORT(compute_plane_barycentrics);

/// A triangle's edges, for closest-point queries from outside the triangle.
class TriangleBoundary {
 public:
  TriangleBoundary() = default;
  explicit TriangleBoundary(const SnappedTriangle& triangle) {
    for (int k = 0; k < 3; ++k) {
      const SubpixelPoint from = triangle.vertices[k], to = triangle.vertices[(k + 1) % 3];
      Edge& edge = edges_[k];
      edge.x = static_cast<double>(from.x), edge.y = static_cast<double>(from.y);
      edge.dx = static_cast<double>(to.x - from.x), edge.dy = static_cast<double>(to.y - from.y);
      edge.inverse_length_squared = 1 / (edge.dx * edge.dx + edge.dy * edge.dy);
    }
  }

  /// Returns the barycentric weights of the second and third corner at the boundary point closest to (x, y).
  Vec2 find_closest_point(double x, double y) const {
    double min_distance = std::numeric_limits<double>::max();
    Vec2 weights;
    for (int k = 0; k < 3; ++k) {
      const Edge& edge = edges_[k];
      const double px = x - edge.x, py = y - edge.y;
      const double t = std::clamp((px * edge.dx + py * edge.dy) * edge.inverse_length_squared, 0.0, 1.0);
      const double offset_x = px - t * edge.dx, offset_y = py - t * edge.dy;
      const double distance = offset_x * offset_x + offset_y * offset_y;
      if (distance >= min_distance) continue;
      min_distance = distance;
      const auto to = static_cast<float>(t), from = static_cast<float>(1 - t);
      weights = k == 0 ? Vec2{to, 0} : k == 1 ? Vec2{from, to} : Vec2{0, from};
    }
    return weights;
  }

 private:
  struct Edge {
    double x = 0, y = 0, dx = 0, dy = 0, inverse_length_squared = 0;
  };
  std::array<Edge, 3> edges_;
};

void compute_exact_barycentrics(const SnappedTriangle& triangle, int block, SampleOffset sample,
                                BlockBarycentrics& out) {
  const EdgeFunction second = triangle.get_edge_function(1), third = triangle.get_edge_function(2);
  const double area = std::abs(static_cast<double>(triangle.compute_twice_area()));
  for (int lane = 0; lane < kBlockTexels; ++lane) {
    const Texel texel = Tile{}.texel(block, lane);
    const SubpixelPoint point = {texel.x * kSubpixels + sample.x, texel.y * kSubpixels + sample.y};
    out.second[lane] = static_cast<float>(static_cast<double>(second.evaluate_at(point)) / area);
    out.third[lane] = static_cast<float>(static_cast<double>(third.evaluate_at(point)) / area);
  }
}

}  // namespace

void TileRasterizer::compute_barycentrics(std::span<const Fragment> fragments, SampleOffset sample,
                                          Derivative derivative, BlockBarycentrics* out) const {
  TEXKILN_KERNEL(compute_plane_barycentrics, state_->simd)(state_->groups.data(), fragments, sample, derivative, out);
  if (derivative != Derivative::kNone) return;

  for (std::size_t k = 0; state_->has_wide && k < fragments.size(); ++k) {
    const std::uint32_t slot = fragments[k].slot;
    if (state_->groups[slot / kGroupSize].wide[slot % kGroupSize] != TriangleGroup::kWideSliver) continue;
    compute_exact_barycentrics(state_->get_snapped_triangle(slot), fragments[k].block, sample, out[k]);
  }

  TriangleBoundary boundary;
  std::uint32_t boundary_slot = std::numeric_limits<std::uint32_t>::max();
  for (std::size_t k = fragments.size(); k-- > 0 && fragments[k].is_conservative_only;) {
    const Fragment& fragment = fragments[k];
    if (fragment.slot != boundary_slot)
      boundary = TriangleBoundary(state_->get_snapped_triangle(boundary_slot = fragment.slot));
    for_each_bit(fragment.lanes, [&](int lane) {
      const Texel texel = Tile{}.texel(fragment.block, lane);
      const Vec2 weights = boundary.find_closest_point(texel.x * kSubpixels, texel.y * kSubpixels);
      out[k].second[lane] = weights.x, out[k].third[lane] = weights.y;
    });
  }
}

std::span<const SampleOffset> get_standard_samples(int count) {
  // The patterns of 1, 2, 4, 8 and 16 samples, concatenated.
  static constexpr std::array<SampleOffset, 31> kSamples = [] {
    std::array<SampleOffset, 31> sixteenths = {
        {{0, 0},  {4, 4},   {-4, -4}, {-2, -6}, {6, -2}, {-6, 2},  {2, 6},  {1, -3}, {-1, 3},  {5, 1}, {-3, -5},
         {-5, 5}, {-7, -1}, {3, 7},   {7, -7},  {1, 1},  {-1, -3}, {-3, 2}, {4, -1}, {-5, -2}, {2, 5}, {5, 3},
         {3, -5}, {-2, 6},  {0, -7},  {-4, -6}, {-6, 4}, {-8, 0},  {7, -4}, {6, 7},  {-7, -8}}};
    for (SampleOffset& sample : sixteenths) sample = {sample.x * kSubpixels / 16, sample.y * kSubpixels / 16};
    return sixteenths;
  }();
  if (count < 1 || count > 16 || !std::has_single_bit(static_cast<unsigned>(count))) return {};
  return std::span(kSamples).subspan(count - 1, count);
}

}  // namespace texkiln
#endif
