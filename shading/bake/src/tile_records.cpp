#include "texkiln/tile_records.h"

#include <algorithm>

#include "baker_state.h"

namespace texkiln {
namespace {

/// Interleaves the bits of the tile's column and row. Round-robin in this order spreads each shard over the image.
std::uint32_t compute_morton_code(int tile, int column_count) {
  std::uint32_t code = 0;
  for (int bit = 0; bit < kSizeBits - kTileBits; ++bit) {
    code |= (tile % column_count >> bit & 1) << 2 * bit | (tile / column_count >> bit & 1) << (2 * bit + 1);
  }
  return code;
}

std::vector<int> assign_shard_tiles(const TileBinner& binner, Share& shard) {
  std::vector<std::uint8_t> has_triangles(binner.get_grid().count());
  parallel_for_ranges(has_triangles.size(), 256, [&](int begin, int end) {
    std::vector<BinEntry> bin_entries;
    for (int tile = begin; tile < end; ++tile) {
      binner.collect_entries(tile, bin_entries);
      has_triangles[tile] = bin_entries.empty() ? 0 : 1;
    }
  });
  std::vector<std::pair<std::uint32_t, int>> order;
  for (int tile = 0; tile < binner.get_grid().count(); ++tile) {
    if (has_triangles[tile] != 0) order.emplace_back(compute_morton_code(tile, binner.get_grid().across()), tile);
  }
  std::ranges::sort(order);
  std::vector<int> shard_tiles;
  for (const auto& [code, tile] : order) {
    if (shard.dealt++ % shard.count == shard.index) shard_tiles.push_back(tile);
  }
  return shard_tiles;
}

}  // namespace

void shade_share(Baker& baker, const BakePlan& plan, const Page& page, Share& shard,
                 const std::function<void(int tile, std::string_view record)>& on_record) {
  BakerState& state = BakerState::get_from(baker);
  run_in_task_arena(state.compute, [&] {
    BakedPage unused;
    state.begin_page(plan, page, unused);
    const std::vector<int> tiles = assign_shard_tiles(state.binner, shard);
    state.workers.resize(get_thread_count());
    std::vector<std::string> records;
    for (std::size_t first = 0; first < tiles.size(); first += records.size()) {
      records.resize(std::min<std::size_t>(64 * get_thread_count(), tiles.size() - first));
      parallel_for_workers(records.size(), [&](std::size_t worker, std::size_t k) {
        state.compute.throw_if_cancelled();
        records[k] = state.get_worker(worker).record_tile(state.binner, state.binner.get_grid().tile(tiles[first + k]));
      });
      for (std::size_t k = 0; k < records.size(); ++k) on_record(tiles[first + k], records[k]);
      if (state.compute.progress)
        state.compute.progress("baking",
                               static_cast<double>(first + records.size()) / static_cast<double>(tiles.size()));
    }
    state.workers.clear();  // Discards their counts, which belong to no page.
  });
}

void replay_records(Baker& baker, RecordSource source) {
  BakerState::get_from(baker).record_source = std::move(source);
}

bool records_follow_depth(const Map& map) {
  return map.greatest && map.kind != MapKind::kColor && map.semantic != MapSemantic::kUv;
}

}  // namespace texkiln
