#include "texkiln/light_probes.h"

#include <algorithm>

namespace texkiln {
namespace {

constexpr std::array<float, 9> kBasisScales = {0.2820948F, 0.4886025F, 0.4886025F, 0.4886025F, 1.0925484F,
                                               1.0925484F, 0.3153916F, 1.0925484F, 0.5462742F};

struct WeightedProbe {
  double weight;
  const LightProbe* probe;
};

std::vector<WeightedProbe> find_cell_probes(const ProbeSet& set, const ProbeGrid& grid, Double3 position) {
  const std::array coordinates = {position.x, position.y, position.z};
  std::vector<WeightedProbe> probes;
  for (int corner = 0; corner < 8; ++corner) {
    double weight = 1;
    int index = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const double offset = (coordinates[axis] - grid.origin[axis]) / grid.spacing[axis];
      const double cell = offset > 0 ? std::min(offset, grid.counts[axis] - 1.0) : 0;
      const int lower = static_cast<int>(cell), step = corner >> axis & 1;
      weight *= step == 1 ? cell - lower : 1 - (cell - lower);
      index = index * grid.counts[axis] + std::min(lower + step, grid.counts[axis] - 1);
    }
    if (weight > 0 && set.probes[index].is_valid) probes.push_back({weight, &set.probes[index]});
  }
  return probes;
}

std::vector<WeightedProbe> find_nearest_probes(const ProbeSet& set, Double3 position) {
  std::vector<WeightedProbe> probes;
  for (const LightProbe& probe : set.probes) {
    if (!probe.is_valid) continue;
    const double weight = 1 / (dot(probe.position - position, probe.position - position) + 1e-20);
    probes.insert(std::ranges::upper_bound(probes, weight, std::greater(), &WeightedProbe::weight), {weight, &probe});
    if (probes.size() > 4) probes.pop_back();
  }
  return probes;
}

}  // namespace

std::array<float, 9> evaluate_sh_basis(Vec3 direction) {
  const auto [x, y, z] = direction;
  std::array<float, 9> basis = {1, y, z, x, x * y, y * z, 3 * z * z - 1, x * z, x * x - y * y};
  for (int k = 0; k < 9; ++k) basis[k] *= kBasisScales[k];
  return basis;
}

// Ramamoorthi and Hanrahan, "An Efficient Representation for Irradiance Environment Maps" (2001).
SphericalHarmonics to_light_polynomial(const SphericalHarmonics& radiance) {
  SphericalHarmonics light;
  for (int k = 0; k < 9; ++k)
    light[k] = to_float(to_double(radiance[k]) * (kBasisScales[k] * (k == 0 ? 1 : k < 4 ? 2.0 / 3 : 0.25)));
  return light;
}

SphericalHarmonics interpolate_probes(const ProbeSet& set, Double3 position) {
  std::vector<WeightedProbe> probes;
  if (set.grid) probes = find_cell_probes(set, *set.grid, position);
  if (probes.empty()) probes = find_nearest_probes(set, position);
  double total_weight = 0;
  for (const WeightedProbe& probe : probes) total_weight += probe.weight;
  SphericalHarmonics sh;
  for (const auto& [weight, probe] : probes) {
    for (int k = 0; k < 9; ++k) sh[k] = to_float(to_double(sh[k]) + to_double(probe->sh[k]) * (weight / total_weight));
  }
  return sh;
}

}  // namespace texkiln
