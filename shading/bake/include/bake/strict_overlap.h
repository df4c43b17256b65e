#pragma once

#include "texkiln/bake.h"

namespace texkiln {

/// As Baker::check_overlap(), but also throws for the small folds that that accepts.
void check_overlap_strictly(Baker& baker, const BakePlan& plan);

}  // namespace texkiln
