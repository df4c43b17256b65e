#include "base/text.h"
#include "bvh/bvh.h"
#include "texkiln/bake_probes.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr int kAutoProbeCount = 512;

std::array<int, 3> choose_grid_counts(const std::array<double, 3>& extents) {
  std::array<int, 3> counts = {1, 1, 1};
  while (counts[0] * counts[1] * counts[2] < kAutoProbeCount)
    ++counts[std::ranges::max({0, 1, 2}, {}, [&](int axis) { return extents[axis] / counts[axis]; })];
  return counts;
}

/// Probes are at the centres of the cells, so that none is in an outer wall.
ProbeGrid make_grid(const Scene& scene, const std::optional<std::array<int, 3>>& counts) {
  const Bounds bounds = compute_bounds(scene.mesh);
  const Double3 low = to_double(bounds.min) + to_double(scene.origin),
                size = to_double(bounds.max) - to_double(bounds.min);
  std::array extents = {size.x, size.y, size.z};
  // A flat scene gets a layer of probes above it.
  for (double& extent : extents) extent = std::max({extent, length(size) / 32, 1e-20});
  ProbeGrid grid = {counts ? *counts : choose_grid_counts(extents), {low.x, low.y, low.z}};
  for (int axis = 0; axis < 3; ++axis) {
    grid.spacing[axis] = extents[axis] / grid.counts[axis];
    grid.origin[axis] += grid.spacing[axis] / 2;
  }
  return grid;
}

void check_probe_options(const Scene& scene, const ProbeOptions& options) {
  const auto [x, y, z] = options.grid_counts.value_or(std::array{1, 1, 1});
  if (std::min({x, y, z}) < 1 || 1.0 * x * y * z + static_cast<double>(options.points.size()) > kMaxProbes)
    throw InputError("--grid must be at least 1 each way, and give at most {} probes.", kMaxProbes);
  const int size = options.cube_size;
  if (size < 0 || size > kMaxCubeSize || (size & (size - 1)) != 0)
    throw InputError("--cube must be a power of 2, up to {}.", kMaxCubeSize);
  if (size > 0 && options.points.empty()) throw InputError("--cube needs --at: the probes of a grid get no cube maps.");
  for (const Double3 point : options.points) {
    if (!(length(point - to_double(scene.origin)) <= rays::kMaxCoordinate))
      throw InputError("--at {},{},{} is too far from the scene.", point.x, point.y, point.z);
  }
}

}  // namespace

ProbeSet plan_probes(const Scene& scene, const ProbeOptions& options) {
  check_probe_options(scene, options);
  ProbeSet set;
  if (options.has_grid || options.grid_counts || options.points.empty()) {
    const ProbeGrid& grid = set.grid.emplace(make_grid(scene, options.grid_counts));
    for (int index = 0; index < grid.get_count(); ++index) {
      const auto get_coordinate = [&](int axis, int stride) {
        const int step = index / stride % grid.counts[axis];
        return grid.origin[axis] + step * grid.spacing[axis];
      };
      set.probes.push_back({{get_coordinate(0, 1), get_coordinate(1, grid.counts[0]),
                             get_coordinate(2, grid.counts[0] * grid.counts[1])}});
    }
  }
  for (const Double3 point : options.points) set.probes.push_back({point});
  return set;
}

}  // namespace texkiln
