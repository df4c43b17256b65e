// Edge functions after Pineda, "A Parallel Algorithm for Polygon Rasterization" (1988), relative to one tile.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "prefetch.h"
#include "tile_state.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tile_setup.cpp"
#include <hwy/foreach_target.h>

#include "snap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

HWY_INLINE void store_clamped(Doubles value, double limit, std::int32_t* destination) {
  store_narrowed(clamp_max(clamp_min(value, splat_double(-limit)), splat_double(limit)), destination);
}

/// Runs triangle setup and returns whether any triangle is wide. For those, only the bounding box and `wide` are valid.
bool set_up_group(const TileRasterizer::State& state, std::uint32_t first_slot, TriangleGroup& group) {
  const Size size = state.binner->get_viewport().size;
  const Layout layout = state.binner->get_layout();
  const std::uint32_t count = std::min<std::uint32_t>(TileRasterizer::kGroupSize, state.entries.size() - first_slot);
  TriangleUvBatch batch;
  TriangleGroup::Column<std::int32_t> tile_u, tile_v;
  // Pads the last vector by repeating the last triangle.
  for (std::uint32_t k = 0; k < hwy::RoundUpTo(count, kBlockTexels); ++k) {
    const BinEntry& entry = state.entries[first_slot + std::min(k, count - 1)];
    batch.set_triangle(k, layout.corners(entry.triangle));
    tile_u[k] = entry.square.u, tile_v[k] = entry.square.v;
  }

  const Doubles center_x = splat_double(state.tile.origin.x * kSubpixels + kSubpixels / 2.0);
  const Doubles center_y = splat_double(state.tile.origin.y * kSubpixels + kSubpixels / 2.0);
  bool any_wide = false;
  for (std::uint32_t i = 0; i < hwy::RoundUpTo(count, kBlockTexels); i += kDoubleLanes) {
    const SnappedAxis x =
        snap_axis(batch.u, i, size.width, load_widened(&tile_u[i]) * splat_double(size.width * kSubpixels) + center_x);
    const SnappedAxis y = snap_axis(batch.v, i, size.height,
                                    load_widened(&tile_v[i]) * splat_double(size.height * kSubpixels) + center_y);
    constexpr double kMaxBoxOffset = 2 * kTileSide * kSubpixels;
    store_clamped(x.get_min(), kMaxBoxOffset, &group.left[i]);
    store_clamped(x.get_max(), kMaxBoxOffset, &group.right[i]);
    store_clamped(y.get_min(), kMaxBoxOffset, &group.top[i]);
    store_clamped(y.get_max(), kMaxBoxOffset, &group.bottom[i]);

    const auto is_narrow = hn::And(x.is_narrow(), y.is_narrow());
    any_wide |= !hn::AllTrue(DoubleTag(), is_narrow);
    store_narrowed(hn::IfThenZeroElse(is_narrow, splat_double(1)), &group.wide[i]);

    const Doubles area = compute_twice_area(x, y);
    const Doubles sign = hn::IfThenElseZero(is_narrow, hn::CopySign(splat_double(1), area));
    const Doubles scale = splat_double(kSubpixels) / clamp_min(hn::Abs(area), splat_double(1));
    for (int k = 0; k < 3; ++k) {
      const int from = (k + 1) % 3, to = (k + 2) % 3;
      const Doubles a = sign * (y.coords[from] - y.coords[to]), b = sign * (x.coords[to] - x.coords[from]);
      const Doubles value = (a * x.coords[from] + b * y.coords[from]) * splat_double(-1.0 / kSubpixels);
      const Doubles quotient = hn::Floor(value);
      const Doubles clamped = clamp_max(clamp_min(quotient, splat_double(-kMaxEdgeValue)), splat_double(kMaxEdgeValue));
      store_narrowed(a, &group.a[k][i]);
      store_narrowed(b, &group.b[k][i]);
      store_narrowed(clamped, &group.quotient[k][i]);
      store_narrowed((value - quotient) * splat_double(kSubpixels), &group.remainder[k][i]);
      store_narrowed(value - clamped, &group.residual[k][i]);
      store_narrowed(scale, &group.scale[k][i]);
    }
  }
  return any_wide;
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {
namespace {

HWY_EXPORT(set_up_group);

/// Shifts each edge's coefficients into the narrow range. Within a tile, this moves the edge by under 1e-4 texels.
void set_up_wide(const SnappedTriangle& triangle, TriangleGroup& group, std::uint32_t i) {
  const double area = std::abs(static_cast<double>(triangle.compute_twice_area()));
  for (int k = 0; k < 3; ++k) {
    const EdgeFunction edge = triangle.get_edge_function(k);
    const int bits = std::bit_width(static_cast<std::uint64_t>(std::max(std::abs(edge.a), std::abs(edge.b))));
    const int shift = std::max(bits - kNarrowBits, 0);
    const auto step = static_cast<double>(std::int64_t{kSubpixels} << shift);
    group.a[k][i] = static_cast<std::int32_t>(edge.a >> shift);
    group.b[k][i] = static_cast<std::int32_t>(edge.b >> shift);
    group.quotient[k][i] =
        static_cast<std::int32_t>(std::clamp<Int128>(edge.c >> (kSubpixelBits + shift), -kMaxEdgeValue, kMaxEdgeValue));
    group.residual[k][i] = static_cast<float>(static_cast<double>(edge.c) / step - group.quotient[k][i]);
    group.scale[k][i] = static_cast<float>(step / area);
    if (shift > 0 && 2 * kTileSide * step / area > 0x1p-24) group.wide[i] = TriangleGroup::kWideSliver;
  }
}

}  // namespace

SnappedTriangle TileRasterizer::State::get_snapped_triangle(std::uint32_t slot) const {
  const BinEntry& entry = entries[slot];
  const Size size = binner->get_viewport().size;
  const std::int64_t x = (std::int64_t{entry.square.u} * size.width + tile.origin.x) * kSubpixels + kSubpixels / 2;
  const std::int64_t y = (std::int64_t{entry.square.v} * size.height + tile.origin.y) * kSubpixels + kSubpixels / 2;
  const std::array<Vec2, 3> uvs = binner->get_layout().corners(entry.triangle);
  SnappedTriangle triangle;
  for (int k = 0; k < 3; ++k) {
    const SubpixelPoint corner = snap_uv(uvs[k], size);
    triangle.vertices[k] = {corner.x - x, corner.y - y};
  }
  return triangle;
}

TileRasterizer::TileRasterizer(Simd simd) : state_(std::make_unique<State>()) { state_->simd = simd; }
TileRasterizer::~TileRasterizer() = default;
TileRasterizer::TileRasterizer(TileRasterizer&& other) noexcept = default;

const Tile& TileRasterizer::get_tile() const { return state_->tile; }
std::span<const BinEntry> TileRasterizer::get_entries() const { return state_->entries; }

void TileRasterizer::load_tile(const TileBinner& binner, const Tile& tile) {
  State& state = *state_;
  state.binner = &binner;
  state.tile = tile;
  state.has_wide = false;
  binner.collect_entries(tile.index, state.entries);
  const std::uint32_t count = state.entries.size();
  prefetch_vertices(state.entries, binner.get_layout().triangles.data(), binner.get_layout().uvs.data(), sizeof(Vec2));
  state.groups.resize(std::max<std::size_t>(state.groups.size(), (count + kGroupSize - 1) / kGroupSize));
  for (std::uint32_t first = 0; first < count; first += kGroupSize) {
    TriangleGroup& group = state.groups[first / kGroupSize];
    if (!TEXKILN_KERNEL(set_up_group, state.simd)(state, first, group)) continue;
    state.has_wide = true;
    for (std::uint32_t i = 0; i < std::min(kGroupSize, count - first); ++i) {
      if (group.wide[i] != 0) set_up_wide(state.get_snapped_triangle(first + i), group, i);
    }
  }
}

}  // namespace texkiln
#endif
