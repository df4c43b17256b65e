// Run-length encodes each row by island, and compares rows at increasing distances until no smaller gap is possible.
#include "gutter.h"

#include <algorithm>

#include "atlas/overlap.h"

namespace texkiln {
namespace {

struct Run {
  int first, end;
  std::uint32_t island, first_triangle, last_triangle;
};
using Row = std::vector<Run>;

std::vector<Row> encode_island_runs(const TileBinner& binner, const std::vector<std::uint32_t>& islands,
                                    const Compute& compute) {
  constexpr std::uint32_t kEmpty = UINT32_MAX;
  std::vector<Row> rows(binner.get_viewport().size.height);
  for_each_tile(binner, compute, [&](TileRasterizer& rasterizer, TileCoverage& coverage) {
    compute_coverage(rasterizer, Coverage::kConservative, coverage);
    std::array<std::uint32_t, kTileTexels> covering_triangles;
    covering_triangles.fill(kEmpty);
    for (const Fragment& fragment : coverage.fragments) {
      for_each_bit(fragment.lanes, [&](int lane) {
        const Texel texel = Tile{}.texel(fragment.block, lane);
        covering_triangles[texel.y * kTileSide + texel.x] = rasterizer.get_entries()[fragment.slot].triangle;
      });
    }
    for (int k = 0; k < kTileTexels; ++k) {
      const std::uint32_t triangle = covering_triangles[k];
      if (triangle == kEmpty) continue;
      const int x = rasterizer.get_tile().origin.x + k % kTileSide;
      Row& row = rows[rasterizer.get_tile().origin.y + k / kTileSide];
      if (row.empty() || row.back().end != x || row.back().island != islands[triangle]) {
        row.push_back({x, x, islands[triangle], triangle});
      }
      row.back().end = x + 1, row.back().last_triangle = triangle;
    }
  });
  return rows;
}

/// Updates `gutter` with the smallest gap between `row`, at `y`, and `other`, which is offset by (`dx`, `dy`).
void compare_rows(const Row& row, int y, const Row& other, int dy, int dx, Gutter& gutter) {
  auto first_candidate = other.begin();
  for (const Run& a : row) {
    while (first_candidate != other.end() && first_candidate->end + dx + gutter.texels <= a.first) ++first_candidate;
    for (auto b = first_candidate; b != other.end() && b->first + dx < a.end + gutter.texels; ++b) {
      const int gap_right = b->first + dx - a.end, gap_left = a.first - b->end - dx;
      const int gap = std::max({gap_right, gap_left, dy - 1, 0});
      if (b->island == a.island || gap >= gutter.texels) continue;
      const bool is_right = gap_right >= gap_left;
      gutter = {gap,
                is_right ? a.last_triangle : a.first_triangle,
                is_right ? b->first_triangle : b->last_triangle,
                {std::clamp(b->first + dx, a.first, a.end - 1), y}};
    }
  }
}

}  // namespace

std::optional<Gutter> find_narrowest_gutter(const TileBinner& binner, const std::vector<std::uint32_t>& islands,
                                            const Compute& compute) {
  const std::vector<Row> rows = encode_island_runs(binner, islands, compute);
  const UvViewport& viewport = binner.get_viewport();
  const auto [width, height] = viewport.size;
  Gutter gutter = {kWidestGutter + 1};
  for (int dy = 0; dy <= gutter.texels && dy < height; ++dy) {
    compute.throw_if_cancelled();
    for (int y = 0; y < (viewport.repeat ? height : height - dy); ++y) {
      const Row& other = rows[(y + dy) % height];
      compare_rows(rows[y], y, other, dy, 0, gutter);
      if (!viewport.repeat) continue;
      for (const int dx : {-width, width}) compare_rows(rows[y], y, other, dy, dx, gutter);
    }
  }
  gutter.square = viewport.square;
  return gutter.texels <= kWidestGutter ? std::optional(gutter) : std::nullopt;
}

// A bilinear footprint extends 1.5 texels of the mip level, minus the sampled base texel, and at least into the
// adjacent texel. Each island's margin fills half of the gutter.
int Gutter::last_mip_level() const {
  int level = -1;
  while (texels >= std::max(2, (3 << (level + 1)) - 2)) ++level;
  return level;
}

}  // namespace texkiln
