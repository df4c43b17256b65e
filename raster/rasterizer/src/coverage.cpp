// Triangles arrive in descending priority, so the first that passes the coverage test at a texel covers it.
#include "rasterizer/coverage.h"

#include <algorithm>

namespace texkiln {
namespace {

/// Assigns the uncovered `texels` to the triangles that pass `test`. Except with kOverlapsTexel, a texel that passes
/// again is marked as overlapped.
void assign_texels(TileRasterizer& rasterizer, const CoverageTest& test, const BlockMasks& texels,
                   TileCoverage& coverage) {
  const bool is_conservative = test.kind == CoverageTest::Kind::kOverlapsTexel;
  std::vector<Fragment>& fragments = coverage.fragments;
  BlockMasks uncovered;
  for (int block = 0; block < kTileBlocks; ++block) uncovered[block] = texels[block] & ~coverage.covered_mask[block];

  const std::size_t count = rasterizer.get_entries().size();
  for (std::uint32_t first = 0; first < count; first += TileRasterizer::kGroupSize) {
    if (is_conservative ? uncovered == BlockMasks{} : !coverage.record_hidden && coverage.overlap_mask == texels) break;
    const std::span<const Fragment> candidates =
        rasterizer.generate_fragments(first, test, is_conservative ? &uncovered : nullptr);
    // Most candidates touch only uncovered texels, so copy all of them and then mask the exceptions.
    std::size_t disjoint_count = 0;
    for (; disjoint_count < candidates.size() &&
           (candidates[disjoint_count].lanes & ~uncovered[candidates[disjoint_count].block]) == 0;
         ++disjoint_count) {
      uncovered[candidates[disjoint_count].block] ^= candidates[disjoint_count].lanes;
    }
    const auto first_new = fragments.insert(fragments.end(), candidates.begin(), candidates.end());
    const bool needs_compaction = is_conservative || disjoint_count < candidates.size();
    for (Fragment& fragment : std::span(first_new, fragments.end()).subspan(disjoint_count)) {
      const LaneMask lanes = fragment.lanes, available = uncovered[fragment.block];
      uncovered[fragment.block] = available & ~lanes;
      fragment.lanes = lanes & available;
      const LaneMask hidden_lanes = lanes & ~available & texels[fragment.block];
      if (is_conservative || hidden_lanes == 0) continue;
      coverage.overlap_mask[fragment.block] |= hidden_lanes;
      if (coverage.record_hidden)
        coverage.hidden_fragments.push_back({fragment.slot, hidden_lanes, fragment.block, false});
    }
    if (!needs_compaction) continue;
    for (Fragment& fragment : std::span(first_new, fragments.end())) fragment.is_conservative_only = is_conservative;
    fragments.erase(
        std::remove_if(first_new, fragments.end(), [](const Fragment& fragment) { return fragment.lanes == 0; }),
        fragments.end());
  }
  for (int block = 0; block < kTileBlocks; ++block) coverage.covered_mask[block] = texels[block] & ~uncovered[block];
}

void clear_coverage(TileCoverage& coverage) {
  coverage.fragments.clear();
  coverage.hidden_fragments.clear();
  coverage.covered_mask = coverage.overlap_mask = {};
}

}  // namespace

BlockMasks make_tile_mask(Size tile_size) {
  BlockMasks masks;
  masks.fill(kAllLanes);
  if (tile_size == Size{kTileSide, kTileSide}) return masks;
  for (int block = 0; block < kTileBlocks; ++block) {
    const Texel first = Tile{}.texel(block, 0);
    const int columns = std::clamp(tile_size.width - first.x, 0, kBlockSide);
    const int rows = std::clamp(tile_size.height - first.y, 0, kBlockSide);
    masks[block] = ((1U << columns) - 1) * 0x1111U & ((1U << rows * kBlockSide) - 1);
  }
  return masks;
}

int count_texels(const BlockMasks& masks) {
  // SWAR population count, which compilers vectorize even without a popcount instruction.
  std::uint16_t count = 0;
  for (LaneMask bits : masks) {
    bits -= bits >> 1 & 0x5555;
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
    bits = (bits + (bits >> 4)) & 0x0F0F;
    count += (bits + (bits >> 8)) & 0x1F;
  }
  return count;
}

void compute_sample_coverage(TileRasterizer& rasterizer, SampleOffset sample, const BlockMasks& texels,
                             TileCoverage& coverage) {
  clear_coverage(coverage);
  assign_texels(rasterizer, {CoverageTest::Kind::kContainsSample, sample}, texels, coverage);
}

void compute_coverage(TileRasterizer& rasterizer, Coverage mode, TileCoverage& coverage) {
  const BlockMasks texels = make_tile_mask(rasterizer.get_tile().size);
  compute_sample_coverage(rasterizer, {}, texels, coverage);
  if (mode == Coverage::kConservative)
    assign_texels(rasterizer, {CoverageTest::Kind::kOverlapsTexel}, texels, coverage);
  if (mode != Coverage::kInner) return;

  const BlockMasks overlap_mask = coverage.overlap_mask;
  clear_coverage(coverage);
  assign_texels(rasterizer, {CoverageTest::Kind::kContainsTexel}, texels, coverage);
  coverage.overlap_mask = overlap_mask;
}

}  // namespace texkiln
