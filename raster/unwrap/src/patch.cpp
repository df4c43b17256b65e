#include "patch.h"

#include <utility>

namespace texkiln::unwrapping {

DisjointSets::Labeling label_regions(const Patch& patch, const Partition& sides) {
  DisjointSets sets(patch.size());
  // A block merges only its own faces, so blocks touch disjoint parts of `sets`.
  const auto crossing_edges = map_blocks(patch.size(), [&](ArrayBlock block) {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> crossing;
    for (std::uint32_t face = block.begin; face < block.end; ++face) {
      for (const std::uint32_t twin : patch[face].twins) {
        const std::uint32_t neighbor = twin / 3;
        if (neighbor >= face || sides[neighbor] != sides[face] || is_crease(patch[face], patch[neighbor])) continue;
        if (neighbor >= block.begin) {
          sets.merge_sets(face, neighbor);
        } else {
          crossing.emplace_back(face, neighbor);
        }
      }
    }
    return crossing;
  });
  for (const auto& edges : crossing_edges) {
    for (const auto& [face, neighbor] : edges) sets.merge_sets(face, neighbor);
  }
  return std::move(sets).label_sets();
}

std::vector<Patch> split_regions(const Patch& patch, const DisjointSets::Labeling& regions) {
  std::vector<std::uint32_t> sizes(regions.count);
  UninitializedVector<std::uint32_t> new_indices(patch.size());
  for (std::size_t face = 0; face < patch.size(); ++face) new_indices[face] = sizes[regions.labels[face]]++;
  std::vector<Patch> patches(regions.count);
  for (std::size_t k = 0; k < patches.size(); ++k) patches[k].resize(sizes[k]);
  parallel_for_indices(patch.size(), [&](std::size_t face) {
    Face& copy = patches[regions.labels[face]][new_indices[face]];
    copy = patch[face];
    for (std::uint32_t& twin : copy.twins) {
      const bool is_internal = twin != kNoTwin && regions.labels[twin / 3] == regions.labels[face];
      twin = is_internal ? 3 * new_indices[twin / 3] + twin % 3 : kNoTwin;
    }
  });
  return patches;
}

}  // namespace texkiln::unwrapping
