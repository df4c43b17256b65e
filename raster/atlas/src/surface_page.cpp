#include "atlas/surface_page.h"

#include "atlas/bin_texture_set.h"

namespace texkiln {

SurfacePage rasterize_surface_page(const Scene& scene, AtlasOptions options, Size size, Coverage coverage,
                                   bool allows_overlap, const Compute& compute) {
  check_image_size(size);
  if (options.outside == Outside::kUdim) throw InputError("--outside udim needs several images. Use repeat or clip.");
  options.split = Split::kNone;
  Atlas atlas = plan_atlas(scene, options, compute);
  if (atlas.sets.size() != 1) throw InputError("{}: the atlas has {} pages, not one.", scene.name, atlas.sets.size());
  SurfacePage page = {std::move(atlas.sets[0])};
  page.viewport = make_viewports(scene, page.set, size).at(0);
  if (!allows_overlap) {
    const OverlapCount overlap = page.set.overlap ? *page.set.overlap : measure_overlap(scene, page.set, compute);
    if (!overlap.is_fit()) {
      throw InputError(
          "{}: UV set {} overlaps on {:.3g}% of the texels that the model covers. Unwrap the model, select objects "
          "with --only, or accept the overlap with --overlap last.",
          scene.name, page.set.uv_set, 100.0 * overlap.overlapped / overlap.covered);
    }
  }
  TileBinner binner;
  bin_texture_set(binner, scene, page.set, page.viewport, compute.simd);
  std::vector<std::vector<SurfaceTexel>> tiles(binner.get_grid().count());
  rasterize_surface_texels(binner, coverage, compute, [&](const Tile& tile, std::span<const SurfaceTexel> texels) {
    tiles[tile.index].assign_range(texels);
  });
  std::size_t texel_count = 0;
  for (const std::vector<SurfaceTexel>& tile : tiles) texel_count += tile.size();
  if (texel_count == 0) throw InputError(scene.name + ": no texel is covered. The UVs have no area.");
  page.texels.reserve(texel_count);
  for (const std::vector<SurfaceTexel>& tile : tiles) page.texels.append_range(tile);
  return page;
}

}  // namespace texkiln
