#pragma once

#include <optional>
#include <span>
#include <vector>

#include "footprint.h"

namespace texkiln::unwrapping {

using ChartList = std::span<const Chart* const>;

/// The placement of charts on one page.
struct Packing {
  double density = 0;
  std::vector<ChartTransform> transforms;  // Per chart.
};

/// Returns nullopt if `charts` do not fit at `density`. `variant` selects the sort order.
std::optional<Packing> pack_charts(ChartList charts, double density, const PackingGrid& grid, int variant,
                                   const Compute& compute);

/// Searches for the highest density that fits, up to `max_density`. Returns nullopt if the gutters alone do not fit.
std::optional<Packing> pack_at_max_density(ChartList charts, double max_density, const PackingGrid& grid,
                                           const Compute& compute);

struct PageAllocation {
  double density = 0;
  int count = 0;
  std::vector<ChartTransform> transforms;  // Per chart.
  std::vector<int> page_by_group;
  std::vector<std::string> warnings;
};

/// Packs all charts onto one page, or onto as many as `options.density` requires. Throws InputError.
PageAllocation allocate_pages(const Scene& scene, const std::vector<FaceGroup>& groups,
                              const std::vector<Chart>& charts, const UnwrapOptions& options, const Compute& compute);

}  // namespace texkiln::unwrapping
