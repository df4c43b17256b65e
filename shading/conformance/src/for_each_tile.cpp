#include "for_each_tile.h"

#include <atomic>

namespace texkiln::conformance {
namespace {

/// Bounds a thread's memory, and the time between two tests for cancellation.
constexpr std::size_t kMaxCandidateCount = 1 << 18;

std::vector<BlockMasks> make_tile_masks(const TileGrid& grid, std::span<const std::size_t> indices) {
  std::vector<BlockMasks> masks(grid.count());
  for (const std::size_t index : indices) {
    const Texel texel = {static_cast<int>(index % grid.image.width), static_cast<int>(index / grid.image.width)};
    const int offset = get_tile_offset(texel);
    masks[texel.y / kTileSide * grid.across() + texel.x / kTileSide][offset / kBlockTexels] |= 1
                                                                                               << offset % kBlockTexels;
  }
  return masks;
}

}  // namespace

void for_each_tile(const DrawSetup& setup, std::span<const ImageCheck> checks, const VerifyContext& context,
                   const Compute& compute, TexelSelection selection,
                   const std::function<void(TileVerifier&, std::span<const TexelCoverage>)>& visit) {
  const TileGrid grid = {setup.draw_list.size};
  const std::vector<BlockMasks> masks = selection ? make_tile_masks(grid, *selection) : std::vector<BlockMasks>();
  std::vector<std::unique_ptr<TileVerifier>> verifiers(get_thread_count());
  parallel_for_workers(grid.count(), [&](std::size_t worker, int index) {
    const Tile tile = grid.tile(index);
    const BlockMasks lanes = selection ? masks[index] : make_tile_mask(tile.size);
    std::vector<Texel> texels;
    for (int block = 0; block < kTileBlocks; texels.clear()) {
      compute.throw_if_cancelled();
      for (std::size_t candidate_count = 0; block < kTileBlocks && candidate_count < kMaxCandidateCount; ++block) {
        if (lanes[block] == 0) continue;
        for_each_bit(lanes[block], [&](int lane) { texels.push_back(tile.texel(block, lane)); });
        candidate_count +=
            setup.draw_list.get_nearby_primitives(texels.back()).size() * std::popcount(lanes[block]) * setup.samples;
      }
      if (texels.empty()) return;
      if (!verifiers[worker]) verifiers[worker] = std::make_unique<TileVerifier>(setup, checks);
      visit(*verifiers[worker], verifiers[worker]->load_texels(tile, texels, context));
    }
  });
}

std::size_t count_failures(const DrawSetup& setup, const ImageCheck& check, const VerifyContext& context,
                           const Compute& compute, TexelSelection selection) {
  std::atomic<std::size_t> failure_count = 0;
  for_each_tile(setup, {&check, 1}, context, compute, selection, [&](TileVerifier& verifier, auto /*texels*/) {
    for (const TileVerifier::Result& result : verifier.verify_texels(check))
      failure_count += result.finding.mark != Mark::kRight ? 1 : 0;
  });
  return failure_count;
}

std::vector<std::size_t> find_failed_texels(const Ruling& page_result, const Verdict& image_result, Duty min_duty) {
  std::vector<std::size_t> failures;
  for (std::size_t k = 0; k < image_result.marks.size(); ++k) {
    if (image_result.marks[k] != Mark::kRight && page_result.duties[k] >= min_duty) failures.push_back(k);
  }
  return failures;
}

std::vector<std::size_t> select_subset(std::span<const std::size_t> indices, std::size_t max_count) {
  std::vector<std::size_t> subset(std::min(indices.size(), max_count));
  for (std::size_t k = 0; k < subset.size(); ++k) subset[k] = indices[k * indices.size() / subset.size()];
  return subset;
}

}  // namespace texkiln::conformance
