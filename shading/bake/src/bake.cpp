#include "texkiln/bake.h"

#include "atlas/uv_range.h"
#include "bake/strict_overlap.h"
#include "baker_state.h"
#include "base/text.h"
#include "overlap_conflict.h"
#include "postprocess.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

/// Returns the options that could resolve the overlap in `set`.
std::string format_overlap_remedies(const Scene& scene, const TextureSet& set) {
  bool has_other_uv_sets = false, has_multiple_objects = false, has_multiple_materials = false;
  for (const std::uint32_t index : set.parts) {
    const Submesh& submesh = scene.parts[index];
    has_other_uv_sets |= submesh.uv_sets.count() > 1;
    has_multiple_objects |= submesh.object != scene.parts[set.parts[0]].object;
    has_multiple_materials |= submesh.material != scene.parts[set.parts[0]].material;
  }
  const bool exceeds_unit_square = !are_uvs_in_unit_square(scene, set.parts, set.uv_set);
  return format_text(
      "--unwrap for a new UV set; {}{}{}or --overlap last or mean to accept the overlap",
      has_other_uv_sets ? "--uv N for another existing UV set; " : "",
      has_multiple_objects     ? "--split object or both for more images; "
      : has_multiple_materials ? "--split material for more images; "
                               : "",
      exceeds_unit_square && set.outside == Outside::kRepeat ? "--outside udim if the UVs are in tiles; " : "");
}

std::string format_overlap_error(const Scene& scene, const TextureSet& set, OverlapCount overlap,
                                 const OverlapConflict& conflict) {
  const std::string faces = describe_stacked_faces(scene, conflict.top_triangle, conflict.bottom_triangle);
  return format_text(
      "{}: UV set {} overlaps on {:.3g}% of the texels that {} covers, and the stacked surfaces differ in {}: {}, "
      "{:.0f}% across and {:.0f}% down the image.\n"
      "Remedies: {}.",
      scene.name, set.uv_set, 100.0 * overlap.overlapped / overlap.covered,
      set.name.empty() ? "the model" : format_text("\"{}\"", set.name), conflict.map->name, faces, 100 * conflict.uv.x,
      100 * conflict.uv.y, format_overlap_remedies(scene, set));
}

void check_layers(BakerState& state, const BakePlan& plan, Folds folds) {
  if (state.options.overlap != Overlap::kStop) return;
  const Scene& scene = state.scene_cache.scene;
  run_in_task_arena(state.compute, [&] {
    for (const TextureSet& set : plan.atlas.sets) {
      const OverlapCount overlap = set.overlap ? *set.overlap : measure_overlap(scene, set, state.compute);
      if (overlap.overlapped == 0) continue;
      state.prepare_texture_set(set, true);
      if (const auto conflict = find_overlap_conflict(state.scene_cache, set, overlap, state.get_requested_maps(),
                                                      folds, state.compute)) {
        throw InputError(format_overlap_error(scene, set, overlap, *conflict));
      }
    }
  });
}

}  // namespace

Baker::Baker(const Scene& scene, BakeOptions options, Compute compute)
    : state_(std::make_unique<BakerState>(scene, std::move(options), std::move(compute))) {}

Baker::~Baker() = default;

void Baker::forget() {
  const SceneCache::SharedData& shared = state_->scene_cache.shared;
  if (shared.ray_tracing_scene || shared.projector) state_->workers.clear();  // Their thread state points into these.
  state_->scene_cache.clear_derived_data();
}

void Baker::check_overlap(const BakePlan& plan) { check_layers(*state_, plan, Folds::kAccept); }

void check_overlap_strictly(Baker& baker, const BakePlan& plan) {
  check_layers(BakerState::get_from(baker), plan, Folds::kReject);
}

void Baker::check_resources(const BakePlan& plan) {
  run_in_task_arena(state_->compute, [&] {
    for (const TextureSet& set : plan.atlas.sets) {
      state_->compute.throw_if_cancelled();
      state_->prepare_texture_set(set, true);
    }
  });
}

void Baker::bake(const BakePlan& plan, const Page& page, BakedPage& result) {
  bake_together(plan, {&page, 1}, {&result, 1});
}

void Baker::bake_together(const BakePlan& plan, std::span<const Page> pages, std::span<BakedPage> results) {
  BakerState& state = *state_;
  run_in_task_arena(state.compute, [&] {
    std::vector<PageJob> page_jobs;
    if (state.masks.size() < pages.size()) state.masks.resize(pages.size());
    for (std::size_t k = 0; k < pages.size(); ++k) {
      page_jobs.push_back({pages[k], results[k], state.masks[k]});
      state.begin_page(plan, pages[k], results[k]);
      state.shade_region({{}, pages[k].canvas.size}, results[k], state.masks[k]);
      refine_and_dilate_page(state, plan, page_jobs[k]);
    }
    stitch_pages(state, plan, page_jobs);
    for (PageJob& job : page_jobs) finalize_page(state, job.result, job.masks);
  });
}

std::vector<BakedPage> bake(const Scene& scene, const BakeOptions& options, const Compute& compute) {
  const BakePlan plan = plan_bake(scene, options, compute);
  Baker baker(scene, options, compute);
  baker.check_overlap(plan);
  std::vector<BakedPage> pages(plan.pages.size());
  for (std::size_t first = 0, end = 0; first < pages.size(); first = end) {
    end = plan.end_of_group(first);
    baker.bake_together(plan, std::span(plan.pages).subspan(first, end - first),
                        std::span(pages).subspan(first, end - first));
  }
  return pages;
}

}  // namespace texkiln
