// Emission and shader outputs have no known range, so they are baked at 8 bits, and rebaked as float if they clip.
#pragma once

#include <vector>

#include "pipeline/model_job.h"

namespace texkiln {

/// Returns whether `map` may be promoted: `job` specifies no depth for it, and the format supports float.
bool is_promotable(const BakeJob& job, const ModelJob& model_job, const Map& map);

/// Returns the promotable maps that have an integer depth.
std::vector<const Map*> list_promotable_maps(const BakeJob& job, const ModelJob& model_job);

/// Sets the depth of `map`, and updates the format and paths of its outputs.
void set_map_depth(const BakeJob& job, const Map& map, Depth depth, ModelJob& model_job, ModelReport& report);

}  // namespace texkiln
