// Post-processing, in the order: denoise, --over, dilate, stitch, mips, quantize. Call within run_in_task_arena().
#pragma once

#include <span>

#include "texkiln/bake.h"

namespace texkiln {

struct PageMasks;

bool is_stitched(const Map& map, const BakeOptions& options);
/// Returns whether the map's image stays in linear floats until the end. Other maps are quantized tile by tile.
bool is_postprocessed(const Map& map, const BakeOptions& options);
bool needs_per_map_mask(const Map& map, const BakeOptions& options);
TexelFormat get_shaded_format(const MapRequest& request, const BakeOptions& options);

struct PageJob {
  const Page& page;
  BakedPage& result;
  PageMasks& masks;
};

/// Denoises, blends and dilates. `state.binner` must still hold this page.
void refine_and_dilate_page(BakerState& state, const BakePlan& plan, PageJob& job);
void stitch_pages(BakerState& state, const BakePlan& plan, std::span<PageJob> pages);
/// Generates mips and quantizes.
void finalize_page(BakerState& state, BakedPage& result, PageMasks& masks);

/// Runs all stages except dilation on a region of a page. Requires can_bake_in_bands().
void postprocess_region(BakerState& state, BakedPage& result, PageMasks& masks);

}  // namespace texkiln
