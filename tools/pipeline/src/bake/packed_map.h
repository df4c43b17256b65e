// Channel packing. A pack is planned, named and reported as one map. Its sources are baked instead of it, each with its
// own denoising, stitching and mips, and their stored values are then copied.
#pragma once

#include <functional>
#include <vector>

#include "texkiln/settings.h"

namespace texkiln {

struct PackedChannel {
  const Map* source = nullptr;  // Null: the constant 0.
  int source_channel = 0;
  bool is_inverted = false;  // Stores 1 - x.
};

struct PackedMap {
  Map map;  // Has the requirements of its sources, but no `shade`.
  std::vector<PackedChannel> channels;

  std::vector<const Map*> list_sources() const;
};

/// Parses the sources of `pack`, whose map names `resolve_map` looks up. Throws InputError.
PackedMap make_packed_map(const ChannelPack& pack, const std::function<const Map&(const std::string&)>& resolve_map);

/// Returns the pack that `map` stands for, or null.
const PackedMap* find_pack(const OpenModel& model, const Map& map);

/// Returns `options` with each pack replaced by its sources, as a baker needs them.
BakeOptions expand_packs(const OpenModel& model, BakeOptions options);

/// Converts `maps`, baked with expand_packs() of `options`, to one for each of `options.maps`.
void assemble_packs(const OpenModel& model, const BakeOptions& options, std::vector<BakedMap>& maps);

}  // namespace texkiln
