#pragma once

#include "export/merged_model.h"
#include "texkiln/optimize.h"

namespace texkiln {

/// Simplifies and unwraps `source`, and bakes its maps and layers. Fills in the counts, maps and times of `report`.
exporter::MergeBake bake_merged_atlas(const OptimizeJob& job, exporter::MergeSource source, OptimizedModel& report);

}  // namespace texkiln
