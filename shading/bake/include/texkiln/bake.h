#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "texkiln/bake_options.h"
#include "texkiln/baked_map.h"
#include "texkiln/compute.h"
#include "texkiln/stitch.h"
#include "texkiln/stopwatch.h"

namespace TEXKILN_API texkiln {

/// Throws InputError if `destination` has colour or alpha that blending `map` onto it would discard.
/// Call it within run_in_task_arena().
void check_blendable(const Image& destination, const Map& map);

struct BakePlan {
  Atlas atlas;
  std::vector<Page> pages;
  std::vector<Seam> seams;  // Only if a map is stitched.

  /// Returns the index of the first page after `page` that belongs to another group.
  std::size_t end_of_group(std::size_t page) const {
    const std::size_t group = pages[page].group;
    while (page < pages.size() && pages[page].group == group) ++page;
    return page;
  }
};

/// Throws InputError for options that are invalid for every scene.
void check_options(const BakeOptions& options);

/// Validates `options` against `scene` and returns the pages to bake. UV set 1 is preferred if all the maps are
/// lightmaps. Throws InputError.
BakePlan plan_bake(const Scene& scene, const BakeOptions& options, const Compute& compute = {});

/// A subset of a job's maps, with its plan.
struct BakePass {
  BakeOptions options;
  BakePlan plan;
};

/// As plan_bake(), but returns a separate pass for lightmaps if they select a different UV set from the other maps, and
/// one for the maps whose image instances can share.
std::vector<BakePass> plan_passes(const Scene& scene, const BakeOptions& options, const Compute& compute = {});

struct BakedPage {
  std::vector<BakedMap> maps;   // In the order of BakeOptions::maps.
  std::int64_t covered = 0;     // Texels, before dilation.
  std::int64_t overlapped = 0;  // Texels whose centre is covered by two or more triangles.
  std::uint32_t skipped = 0;    // Triangles of the set that are degenerate or have a non-finite value.
  std::int64_t missed = 0;      // Covered texels whose projection rays missed the high-poly model.
  RayChoices choices;
  StageTimes times;
};

/// The interface of a bake back end: the CPU or an OpenGL driver.
class PageBaker {
 public:
  virtual ~PageBaker() = default;

  /// Bakes `page` into `result`, reusing its memory.
  virtual void bake(const BakePlan& plan, const Page& page, BakedPage& result) = 0;

  /// As bake() for each page, and also stitches the seams between them. `pages` must consist of complete groups.
  virtual void bake_together(const BakePlan& plan, std::span<const Page> pages, std::span<BakedPage> results) {
    for (std::size_t k = 0; k < pages.size(); ++k) bake(plan, pages[k], results[k]);
  }
};

struct BakerState;

/// The CPU back end. Scratch memory and decoded textures, within a budget, are cached across pages.
class Baker : public PageBaker {
 public:
  /// `scene` must outlive the baker. It and any high-poly scene must have normals if a map uses them; see
  /// set_normals().
  Baker(const Scene& scene, BakeOptions options, Compute compute = {});
  ~Baker() override;

  /// Under Overlap::kStop, throws InputError if overlapping surfaces shade visibly differently.
  void check_overlap(const BakePlan& plan);
  /// Throws the InputError that bake() would throw for a texture, an occluder or a high-poly model. Does not shade.
  void check_resources(const BakePlan& plan);

  void bake(const BakePlan& plan, const Page& page, BakedPage& result) override;
  void bake_together(const BakePlan& plan, std::span<const Page> pages, std::span<BakedPage> results) override;

  /// Releases data derived from the mesh, such as tangents, so that a benchmark times it again. Keeps the textures.
  void forget();

 private:
  friend struct BakerState;
  std::unique_ptr<BakerState> state_;
};

/// Plans, checks and bakes every page.
std::vector<BakedPage> bake(const Scene& scene, const BakeOptions& options, const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
