#include "texkiln/retained.h"

#include <cstring>
#include <set>

#include "strip_cache.h"
#include "texkiln/error.h"

namespace texkiln {

struct RetainedBaker::Cache {
  BakePlan plan;
  Baker baker;
  std::size_t set = 0;
  BakedPage statistics;
  std::optional<StripCache> strip_cache;
  std::vector<Image> images;

  Cache(const Scene& scene, const BakeOptions& options, const Compute& compute)
      : plan(plan_bake(scene, options, compute)), baker(scene, options, compute) {}

  Region update_tile_row(int row) {
    const int top = row * kTileSide;
    strip_cache->dilate_and_emit_row(row, [&](std::size_t map, const Image& band, int first_row, int row_count) {
      std::memcpy(images[map].row(top), band.row(first_row), row_count * band.stride());
    });
    return {{0, top}, {images[0].width(), std::min(kTileSide, images[0].height() - top)}};
  }
};

RetainedBaker::RetainedBaker(const Scene& scene, const BakeOptions& options, const Compute& compute, std::size_t page) {
  check_bands(options);
  cache_ = std::make_unique<Cache>(scene, options, compute);
  Cache& cache = *cache_;
  if (page >= cache.plan.pages.size())
    throw InputError(scene.name + ": there is no page " + std::to_string(page) + ".");
  cache.baker.check_overlap(cache.plan);
  cache.set = cache.plan.pages[page].set;
  for (const MapRequest& request : options.maps) cache.images.emplace_back(options.size, request.format());
  BakerState& state = BakerState::get_from(cache.baker);
  run_in_task_arena(compute, [&] {
    state.begin_page(cache.plan, cache.plan.pages[page], cache.statistics);
    cache.strip_cache.emplace(state, cache.statistics);
    for (int row = 0; row < state.binner.get_grid().down(); ++row) cache.update_tile_row(row);
  });
}

RetainedBaker::~RetainedBaker() = default;

const Image& RetainedBaker::image(std::size_t map) const { return cache_->images.at(map); }

std::vector<Region> RetainedBaker::update(Region dirty_region) {
  const auto get_tile_range = [](std::int64_t first, std::int64_t count, std::int64_t size) {
    const auto low = static_cast<int>(std::clamp<std::int64_t>(first, 0, size)),
               high = static_cast<int>(std::clamp<std::int64_t>(first + count, 0, size));
    return low < high ? std::pair(low / kTileSide, (high - 1) / kTileSide + 1) : std::pair(0, 0);
  };
  const std::pair columns = get_tile_range(dirty_region.origin.x, dirty_region.size.width, image().width());
  const std::pair rows = get_tile_range(dirty_region.origin.y, dirty_region.size.height, image().height());
  std::vector<Region> updated_regions;
  if (columns.first == columns.second) return updated_regions;
  BakerState& state = BakerState::get_from(cache_->baker);
  run_in_task_arena(state.compute, [&] {
    state.prepare_texture_set(cache_->plan.atlas.sets[cache_->set]);
    std::set<int> affected_rows;
    for (int row = rows.first; row < rows.second; ++row) {
      cache_->strip_cache->reshade_columns(row, columns.first, columns.second);
      for (const int affected_row : cache_->strip_cache->get_rows_within_margin(row))
        affected_rows.insert(affected_row);
    }
    for (const int row : affected_rows) updated_regions.push_back(cache_->update_tile_row(row));
  });
  return updated_regions;
}

}  // namespace texkiln
