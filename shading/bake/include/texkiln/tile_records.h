// Distributed baking. A record holds one tile's shaded floats for all maps, before post-processing.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "texkiln/bake.h"

namespace TEXKILN_API texkiln {

/// One of `count` equal shards of the non-empty tiles. Use one object for all pages, in order.
struct Share {
  int index = 0, count = 1;  // `index` is zero-based.
  std::int64_t dealt = 0;    // Tiles assigned so far, over all shards.
};

/// Shades the tiles of `page` that belong to `shard`. `on_record` is called on one thread, in a deterministic order.
void shade_share(Baker& baker, const BakePlan& plan, const Page& page, Share& shard,
                 const std::function<void(int tile, std::string_view record)>& on_record);

/// Returns the record of `tile`, or an empty string if no shard contained it. `page` is the object that was passed to
/// the baker. Called concurrently.
using RecordSource = std::function<std::string(const Page& page, int tile)>;

/// Makes `baker` load tiles from `source` instead of shading them. A record that does not match its maps causes an
/// InputError.
void replay_records(Baker& baker, RecordSource source);

/// Returns whether the records of `map` depend on its storage depth.
bool records_follow_depth(const Map& map);

}  // namespace TEXKILN_API texkiln
