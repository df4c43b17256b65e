// Decides where a page's texels go, beyond a uniform density.
#pragma once

#include "occlusion_probe.h"
#include "texkiln/unwrap.h"

namespace texkiln::unwrapping {

double sum_chart_areas(const std::vector<Chart>& charts);

/// Raises the scale of objects that huge ones would leave with hardly any texels.
void enlarge_small_objects(const Scene& scene, std::vector<FaceGroup>& groups);

/// Scales the charts that cannot be seen by `options.hidden_scale`. `density` is an estimate.
void shrink_hidden_charts(const OcclusionProbe& probe, const UnwrapOptions& options, double density,
                          std::vector<Chart>& charts, const Compute& compute);

/// Resolves kAutoGutter.
int choose_gutter(const std::vector<Chart>& charts, double density, int widest);

}  // namespace texkiln::unwrapping
