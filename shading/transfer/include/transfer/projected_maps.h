#pragma once

#include <deque>

#include "texkiln/bake_options.h"

namespace texkiln::rays {

Map make_height_map();
Map make_misses_map();

/// Returns a map that evaluates `map` on the high-poly model. `map` must outlive the result.
Map make_projected_map(const Map& map);

/// If `options` has a high-poly model, replaces its maps by projected ones, owned by `storage`, and appends a mask that
/// is unfilled where projection rays miss.
void project_maps(const Scene& low, BakeOptions& options, std::deque<Map>& storage);

}  // namespace texkiln::rays
