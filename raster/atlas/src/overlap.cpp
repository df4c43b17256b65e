#include "atlas/overlap.h"

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "atlas/bin_texture_set.h"
#include "face_error.h"

namespace texkiln {
namespace {

/// Counts texel-centre coverage per viewport, and calls `on_overlap` for each tile that has overlapped texels.
std::vector<OverlapCount> count_overlap(
    const Scene& scene, const TextureSet& set, Size size, const Compute& compute,
    const std::function<void(TileRasterizer&, TileCoverage&)>& on_overlap = nullptr) {
  std::vector<OverlapCount> counts;
  run_in_task_arena(compute, [&] {
    TileBinner binner;
    for (const UvViewport& viewport : make_viewports(scene, set, size)) {
      std::atomic<std::int64_t> covered_texels = 0, overlapped_texels = 0;
      bin_texture_set(binner, scene, set, viewport, compute.simd);
      for_each_tile(binner, compute, [&](TileRasterizer& rasterizer, TileCoverage& coverage) {
        coverage.record_hidden = false;
        compute_coverage(rasterizer, Coverage::kCenter, coverage);
        covered_texels += count_texels(coverage.covered_mask);
        const int texel_count = count_texels(coverage.overlap_mask);
        overlapped_texels += texel_count;
        if (texel_count > 0 && on_overlap) on_overlap(rasterizer, coverage);
      });
      counts.push_back({covered_texels, overlapped_texels});
    }
  });
  return counts;
}

/// Adds a tile's overlaps to `faces`. The result is independent of the tile order.
void accumulate_overlaps(TileRasterizer& rasterizer, const TileCoverage& coverage, std::mutex& mutex,
                         std::map<std::uint32_t, FaceOverlap>& faces, std::set<std::uint32_t>& involved_triangles) {
  const std::span<const BinEntry> entries = rasterizer.get_entries();
  std::array<std::uint32_t, kTileTexels> covering_triangles;
  std::vector<bool> is_covering(entries.size());
  for (const Fragment& fragment : coverage.fragments) {
    const LaneMask lanes = fragment.lanes & coverage.overlap_mask[fragment.block];
    if (lanes != 0) is_covering[fragment.slot] = true;
    for_each_bit(lanes, [&](int lane) {
      covering_triangles[fragment.block * kBlockTexels + lane] = entries[fragment.slot].triangle;
    });
  }
  std::vector<FaceOverlap> slot_overlaps(entries.size());
  for (const Fragment& hidden : coverage.hidden_fragments) {
    slot_overlaps[hidden.slot].texels += std::popcount(hidden.lanes);
    slot_overlaps[hidden.slot].owner = covering_triangles[hidden.block * kBlockTexels + std::countr_zero(hidden.lanes)];
  }
  const std::lock_guard lock(mutex);
  for (std::size_t slot = 0; slot < slot_overlaps.size(); ++slot) {
    const std::uint32_t triangle = entries[slot].triangle;
    if (is_covering[slot] || slot_overlaps[slot].texels > 0) involved_triangles.insert(triangle);
    if (slot_overlaps[slot].texels == 0) continue;
    FaceOverlap& face = faces[triangle];
    face = {triangle, std::max(face.owner, slot_overlaps[slot].owner), face.texels + slot_overlaps[slot].texels};
  }
}

}  // namespace

void bin_texture_set(TileBinner& binner, const Scene& scene, const TextureSet& set, const UvViewport& viewport,
                     Simd simd) {
  run_with_face_errors(scene, [&] { binner.bin_triangles(set.layout(scene.mesh), viewport, simd); });
}

void for_each_tile(const TileBinner& binner, const Compute& compute,
                   const std::function<void(TileRasterizer&, TileCoverage&)>& visit) {
  const TileGrid grid = binner.get_grid();
  parallel_for_ranges(grid.down(), 2, [&](std::size_t begin, std::size_t end) {
    TileRasterizer rasterizer(compute.simd);
    TileCoverage coverage;
    for (std::size_t tile = begin * grid.across(); tile < end * grid.across(); ++tile) {
      compute.throw_if_cancelled();
      rasterizer.load_tile(binner, grid.tile(tile));
      if (!rasterizer.get_entries().empty()) visit(rasterizer, coverage);
    }
  });
}

OverlapCount measure_overlap(const Scene& scene, const TextureSet& set, const Compute& compute) {
  if (const Size reduced_size = limit_raster_size(scene, set, kOverlapTestSize); reduced_size != kOverlapTestSize) {
    const OverlapCount estimate = count_overlap(scene, set, reduced_size, compute)[0];
    if (estimate.overlapped * 5 > estimate.covered) return estimate;  // 20 times the threshold is not sampling error.
  }
  return std::ranges::max(count_overlap(scene, set, kOverlapTestSize, compute), {}, [](const OverlapCount& count) {
    return count.covered == 0 ? -1 : static_cast<double>(count.overlapped) / static_cast<double>(count.covered);
  });
}

OverlapReport find_overlaps(const Scene& scene, const TextureSet& set, Size size, const Compute& compute) {
  std::mutex mutex;
  std::map<std::uint32_t, FaceOverlap> faces;
  std::set<std::uint32_t> involved_triangles;
  OverlapReport overlaps;
  const auto collect_faces = [&](TileRasterizer& rasterizer, TileCoverage& coverage) {
    coverage.record_hidden = true;
    compute_coverage(rasterizer, Coverage::kCenter, coverage);
    accumulate_overlaps(rasterizer, coverage, mutex, faces, involved_triangles);
  };
  for (const OverlapCount& count : count_overlap(scene, set, size, compute, collect_faces)) {
    overlaps.count.covered += count.covered, overlaps.count.overlapped += count.overlapped;
  }
  for (const auto& face : faces) overlaps.faces.push_back(face.second);
  overlaps.involved_count = involved_triangles.size();
  return overlaps;
}

}  // namespace texkiln
