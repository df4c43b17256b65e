#include "texel_sites.h"

#include "base/parallel_arrays.h"

namespace texkiln::rays {
namespace {

/// Returns the texel's index along a Z-order curve through its tile, with each quad scrambled at random. Lattices that
/// interleave in this order leave blue noise (Ahmed and Wonka, "Screen-Space Blue-Noise Diffusion", 2020).
std::uint32_t compute_scrambled_index(std::uint64_t seed, Texel texel) {
  std::uint32_t index = 0;
  for (int bit = kTileBits - 1; bit >= 0; --bit) {
    const std::uint64_t random = mix_bits(seed + index + (bit << 2 * kTileBits));
    const unsigned x = texel.x >> bit & 1, y = texel.y >> bit & 1;
    index = index << 2 | ((((random & 4) != 0 ? 2 * x + y : 2 * y + x) ^ random) & 3);
  }
  return index;
}

}  // namespace

void RegionScheduler::for_each_region(ShadingBatch& batch,
                                      const std::function<void(TexelSites&, std::span<const int>)>& visit) {
  points_.load_batch(batch);
  const BlockList& list = batch.get_blocks();
  std::array<std::vector<int>, kTileTexels / kRegionSide / kRegionSide> regions;
  for (int entry = 0; entry < list.count; ++entry) {
    const int x = list.blocks[entry] % kBlocksPerRow / kBlockSide, y = list.blocks[entry] / kBlocksPerRow / kBlockSide;
    for_each_bit(list.lanes[entry],
                 [&](int lane) { regions[y * (kTileSide / kRegionSide) + x].push_back(entry * kBlockTexels + lane); });
  }
  const auto run_task = [&](ArrayBlock task) {
    site_pool_.use_object([&](TexelSites& sites) { visit(sites, regions[task.index]); }, lights_, points_);
  };
  parallel_for_blocks(regions.size(), run_task, 1);
}

void TexelSites::seed_site(const ShadingBatch& batch, int element, int round, SampleSite& site) const {
  const SampleLocation& location = batch.get_location();
  const std::uint64_t stream = mix_bits(mix_bits(lights_.scene.options.seed) + location.tile.index);
  site.lattice_seed = mix_bits(stream + (location.trial << 16) + (location.index << 8) + round);
  site.lattice_index = compute_scrambled_index(site.lattice_seed, batch.get_texel(element));
  site.seed = mix_bits(site.lattice_seed + site.lattice_index);
}

void TexelSites::create_sites(const ShadingBatch& batch, PathIntegrator& integrator, std::span<const int> elements,
                              int ray_count) {
  sites.clear();
  texel_indices.clear();
  std::vector<Vec2> sizes;
  SampleSite site = {.scatter_count = ray_count, .source_count = ray_count};
  for (std::size_t k = 0; k < elements.size(); ++k) {
    seed_site(batch, elements[k], 0, site);
    const int side_count = lights_.sides.get_side(points.get_face(elements[k])) == VisibleSide::kBoth ? 2 : 1;
    for (int side = 0; side < side_count && points.set_points(elements[k], side == 1, site); ++side) {
      sites.push_back(site);
      texel_indices.push_back(k);
      sizes.push_back(points.get_texel_size(elements[k]));
    }
  }
  estimates.resize(sites.size());
  for (const std::size_t index : filter_.integrate_visible_points(integrator, sites, sizes, estimates)) {
    const auto remove_element = [index](auto& values) {
      values[index] = values.back();
      values.pop_back();
    };
    remove_element(sites);
    remove_element(estimates);
    remove_element(texel_indices);
  }
}

}  // namespace texkiln::rays
