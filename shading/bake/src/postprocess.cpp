#include "postprocess.h"

#include "baker_state.h"
#include "page_blender.h"
#include "runtime/float_page.h"
#include "texkiln/mips.h"

namespace texkiln {
namespace {

FloatPage make_float_page(const BakerState& state, std::size_t map, BakedMap& baked, TexelMask& filled) {
  return {state.options.maps[map], baked, filled, state.scene_cache, state.binner, state.options, state.compute};
}

void pack_and_quantize(BakerState& state, FloatPage page) {
  if (page.request.map->pack) page.request.map->pack(page);
  quantize_page(page, state.scratch_image);
  std::swap(page.baked.image, state.scratch_image);
}

}  // namespace

bool is_stitched(const Map& map, const BakeOptions& options) {
  if (!options.stitch) return map.stitching == Stitching::kByDefault;
  // The values of the other maps are not comparable across a seam.
  return *options.stitch && map.is_averaged() && map.kind != MapKind::kDirection && map.stitching != Stitching::kNever;
}

bool is_postprocessed(const Map& map, const BakeOptions& options) {
  return map.has_stages() || options.mips || options.over.earlier || is_stitched(map, options);
}

bool needs_per_map_mask(const Map& map, const BakeOptions& options) {
  return map.needs(Map::kOwnMask) || is_postprocessed(map, options);
}

TexelFormat get_shaded_format(const MapRequest& request, const BakeOptions& options) {
  return {request.map->channels, is_postprocessed(*request.map, options) ? Depth::kFloat : request.depth};
}

void refine_and_dilate_page(BakerState& state, const BakePlan& plan, PageJob& job) {
  Stopwatch stopwatch;
  const BakeOptions& options = state.options;
  auto& [page, result, masks] = job;
  masks.shaded.resize(result.maps.size());
  std::vector<Image*> shared_mask_images;
  std::size_t first_feature = 0;
  for (std::size_t k = 0; k < result.maps.size(); ++k) {
    const Map& map = *options.maps[k].map;
    const int margin = map.kind == MapKind::kMask ? 0 : options.margin;
    if (!needs_per_map_mask(map, options)) {
      if (margin > 0) shared_mask_images.push_back(&result.maps[k].image);
      continue;
    }
    FloatPage float_page = make_float_page(state, k, result.maps[k], masks.filled[k]);
    if (map.denoise && options.rays.is_denoised()) {
      float_page.features = std::span(state.features).subspan(first_feature, map.features.size());
      first_feature += map.features.size();
      map.denoise(float_page);
      result.times.add("refine", stopwatch.measure_lap());
    }
    std::optional<PageBlender> blender;
    if (options.over.earlier) {
      blender.emplace(float_page, options.over.earlier(page, map), masks.covered, plan.atlas.sets[page.set]);
      const StorableRange range = get_storable_range(options.maps[k].depth);
      if (can_clip(options.maps[k])) count_clipped(float_page, range.min, range.max);
      result.times.add("over", stopwatch.measure_lap());
    }
    if (map.refine) {
      map.refine(float_page);
      result.times.add("refine", stopwatch.measure_lap());
    }
    if (options.mips || is_stitched(map, options)) masks.shaded[k] = copy_of(masks.filled[k]);
    blender ? blender->dilate_margins(margin, page.canvas.repeat)
            : dilate(std::array{&result.maps[k].image}, masks.filled[k], margin, page.canvas.repeat, state.compute);
    result.times.add("dilate", stopwatch.measure_lap());
  }
  dilate(shared_mask_images, masks.covered, options.margin, page.canvas.repeat, state.compute);
  result.times.add("dilate", stopwatch.measure_lap());
}

void stitch_pages(BakerState& state, const BakePlan& plan, std::span<PageJob> pages) {
  for (std::size_t k = 0; k < state.get_requested_maps().size(); ++k) {
    if (!is_stitched(*state.options.maps[k].map, state.options)) continue;
    Stopwatch stopwatch;
    std::vector<StitchPage> images;
    for (const auto& [page, result, masks] : pages) {
      images.push_back({page.set, page.canvas, &result.maps[k].image, &masks.shaded[k], &masks.filled[k]});
    }
    std::vector<Seam> seams = plan.seams;
    if (state.options.maps[k].map->stitching != Stitching::kByDefault) std::erase_if(seams, crosses_materials);
    stitch(seams, images, state.compute);
    pages[0].result.times.add("stitch", stopwatch.measure_lap());
  }
}

void finalize_page(BakerState& state, BakedPage& result, PageMasks& masks) {
  Stopwatch stopwatch;
  const BakeOptions& options = state.options;
  for (std::size_t k = 0; k < result.maps.size(); ++k) {
    const Map& map = *options.maps[k].map;
    if (!is_postprocessed(map, options)) continue;
    BakedMap& baked = result.maps[k];
    if (options.mips) {
      const MipOptions mip_options = {map.kind, options.margin, state.binner.get_viewport().repeat};
      for (MipLevel& level : make_mips(baked.image, masks.shaded[k], mip_options, state.compute)) {
        BakedMap mip = {std::move(level.image)};
        pack_and_quantize(state, make_float_page(state, k, mip, level.filled));
        baked.mips.push_back(std::move(mip.image));
      }
      result.times.add("mips", stopwatch.measure_lap());
    }
    // Outside the baked texels and their margin, the destination image is preserved.
    if (options.over.earlier) fill_mask(masks.filled[k]);
    pack_and_quantize(state, make_float_page(state, k, baked, masks.filled[k]));
    result.times.add("store", stopwatch.measure_lap());
  }
}

void postprocess_region(BakerState& state, BakedPage& result, PageMasks& masks) {
  for (std::size_t k = 0; k < result.maps.size(); ++k) {
    FloatPage float_page = make_float_page(state, k, result.maps[k], masks.filled[k]);
    if (float_page.request.map->refine) float_page.request.map->refine(float_page);
  }
  finalize_page(state, result, masks);
}

}  // namespace texkiln
