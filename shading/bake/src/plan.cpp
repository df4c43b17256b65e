#include <algorithm>
#include <numeric>

#include "atlas/offset_copies.h"
#include "atlas/select_submeshes.h"
#include "geometry/disjoint_sets.h"
#include "lighting/traced_maps.h"
#include "postprocess.h"
#include "runtime/check_inputs.h"
#include "texkiln/bake.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

bool is_lightmap(const MapRequest& request) { return request.map->needs(Map::kLightmapUvs); }

bool is_same_for_instances(const MapRequest& request) { return request.map->needs(Map::kSameForInstances); }

/// Splits `options` into the maps that fail `predicate` and those that pass it. Empty if either has none.
std::vector<BakePass> partition_maps(const BakeOptions& options, bool (*predicate)(const MapRequest&)) {
  std::vector<BakePass> passes = {{options}, {options}};
  std::erase_if(passes[0].options.maps, predicate);
  std::erase_if(passes[1].options.maps, std::not_fn(predicate));
  if (passes[0].options.maps.empty() || passes[1].options.maps.empty()) passes.clear();
  return passes;
}

std::vector<BakePass> plan_by_uv_set(const Scene& scene, const BakeOptions& options, const Compute& compute) {
  std::vector<BakePass> passes = partition_maps(options, is_lightmap);
  if (passes.empty()) return {{options, plan_bake(scene, options, compute)}};
  for (BakePass& pass : passes) pass.plan = plan_bake(scene, pass.options, compute);
  // Lightmaps cannot use a plan in which instances were merged.
  const bool needs_lightmap_plan =
      !passes[1].plan.seams.empty() || std::ranges::all_of(passes[0].options.maps, is_same_for_instances);
  if (passes[0].plan.atlas.uv_set != passes[1].plan.atlas.uv_set) return passes;
  return {{options, std::move(passes[needs_lightmap_plan ? 1 : 0].plan)}};
}

/// Makes the pages of texture sets that are connected by seams contiguous, and assigns their group indices.
void group_pages(BakePlan& plan) {
  DisjointSets connected_sets(plan.atlas.sets.size());
  std::vector<bool> has_seam(plan.atlas.sets.size());
  for (const Seam& seam : plan.seams) {
    has_seam[seam[0].set] = has_seam[seam[1].set] = true;
    connected_sets.merge_sets(seam[0].set, seam[1].set);
  }
  const std::vector<std::uint32_t> labels = std::move(connected_sets).label_sets().labels;
  std::ranges::stable_sort(plan.pages, {}, [&](const Page& page) { return labels[page.set]; });
  for (std::size_t k = 1; k < plan.pages.size(); ++k) {
    const Page& previous = plan.pages[k - 1];
    const bool is_same_group = has_seam[previous.set] && labels[previous.set] == labels[plan.pages[k].set];
    plan.pages[k].group = is_same_group ? previous.group : k;
  }
}

void check_background(Vec4 background, const MapRequest& request) {
  const auto [min_value, max_value] = std::minmax({background.x, background.y, background.z, background.w});
  if (!is_integer(request.depth) || !request.map->is_averaged() || (min_value >= 0 && max_value <= 1)) return;
  throw InputError("--background must be from 0 to 1 for {} at {} bits. Divide 8-bit values by 255.", request.map->name,
                   name(request.depth));
}

void check_blendable_maps(const BakeOptions& options) {
  for (const MapRequest& request : options.maps) {
    if (options.over.earlier && (!request.map->is_averaged() || request.map->pack)) {
      throw InputError("--over cannot blend {}: masks, IDs and encoded light are not blendable.", request.map->name);
    }
  }
}

}  // namespace

void check_options(const BakeOptions& options) {
  if (options.maps.empty()) throw InputError("no map was requested. Use --map.");
  check_image_size(options.size);
  if (options.margin < 0) throw InputError("--margin must be 0 or more, or full.");
  check_sample_count(options.samples);
  check_sample_count(options.high.min_samples);
  rays::check_ray_options(options);
  check_blendable_maps(options);
}

BakePlan plan_bake(const Scene& scene, const BakeOptions& options, const Compute& compute) {
  check_options(options);
  AtlasOptions atlas_options = options.atlas;
  atlas_options.lightmap = std::ranges::all_of(options.maps, is_lightmap);
  // Stitching and projection depend on the instance's transform.
  atlas_options.merge_instances = std::ranges::all_of(options.maps, is_same_for_instances) && !options.high.scene &&
                                  !options.stitch.value_or(false);
  // The copies share the texels of the faces inside the unit square, which are drawn last, so they are no overlap.
  const bool ignores_copies =
      options.high.scene && atlas_options.outside == Outside::kRepeat &&
      !find_offset_copies(scene, select_submeshes(scene, atlas_options), atlas_options.uv_set.value_or(0)).empty();
  if (ignores_copies) atlas_options.outside = Outside::kClip;
  BakePlan plan = {plan_atlas(scene, atlas_options, compute)};
  std::vector<std::uint32_t> submeshes;
  for (std::size_t index = 0; index < plan.atlas.sets.size(); ++index) {
    const TextureSet& set = plan.atlas.sets[index];
    submeshes.insert(submeshes.end(), set.parts.begin(), set.parts.end());
    for (const UvViewport& viewport : make_viewports(scene, set, options.size)) plan.pages.push_back({index, viewport});
  }
  for (Page& page : plan.pages) page.canvas.repeat |= ignores_copies;
  std::vector<std::uint32_t> high_submeshes(options.high.scene ? options.high.scene->parts.size() : 0);
  std::iota(high_submeshes.begin(), high_submeshes.end(), 0);
  if (options.high.scene) check_map(scene, {&find_map("misses")}, submeshes);  // The requirements of any projection.
  for (const MapRequest& request : options.maps) {
    check_background(options.background, request);
    const Scene& shaded_scene = options.shaded_scene(scene, *request.map);
    check_map(shaded_scene, request, &shaded_scene == &scene ? submeshes : high_submeshes);
  }
  if (std::ranges::any_of(options.maps,
                          [&](const MapRequest& request) { return is_stitched(*request.map, options); })) {
    check_map(scene, {&find_map("world-normal")}, submeshes);  // Seams end at hard edges.
    const auto is_lighting = [](const MapRequest& request) { return request.map->stitching == Stitching::kByDefault; };
    plan.seams = find_seams(scene, plan.atlas, compute, std::ranges::any_of(options.maps, is_lighting));
  }
  group_pages(plan);
  return plan;
}

std::vector<BakePass> plan_passes(const Scene& scene, const BakeOptions& options, const Compute& compute) {
  std::vector<BakePass> passes;
  for (BakePass& pass : plan_by_uv_set(scene, options, compute)) {
    const Split split = pass.plan.atlas.split;
    std::vector<BakePass> partition = partition_maps(pass.options, is_same_for_instances);
    if (!partition.empty() && (split == Split::kObject || split == Split::kBoth)) {
      partition[1].options.atlas.uv_set = pass.plan.atlas.uv_set;
      partition[1].plan = plan_bake(scene, partition[1].options, compute);
      if (partition[1].plan.pages.size() < pass.plan.pages.size()) {
        pass.options = partition[0].options;
        passes.push_back(std::move(partition[1]));
      }
    }
    passes.push_back(std::move(pass));
  }
  return passes;
}

}  // namespace texkiln
