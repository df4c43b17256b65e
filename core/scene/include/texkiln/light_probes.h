// Light probes: the radiance around a point, as spherical harmonics. docs/probes.md gives the conventions.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "texkiln/linear.h"

namespace TEXKILN_API texkiln {

/// RGB coefficients of the first three bands, for 1, y, z, x, xy, yz, 3z² - 1, xz and x² - y².
using SphericalHarmonics = std::array<Vec3, 9>;

/// Returns the orthonormal basis functions in the unit `direction`.
std::array<float, 9> evaluate_sh_basis(Vec3 direction);

/// Returns the coefficients of irradiance / pi for `radiance`, with the constants of the basis multiplied in.
SphericalHarmonics to_light_polynomial(const SphericalHarmonics& radiance);

struct LightProbe {
  Double3 position;  // In world space.
  SphericalHarmonics sh;
  bool is_valid = true;  // False inside geometry.
};

/// The probe (i, j, k) is at `origin` + (i, j, k) * `spacing`, unless it was moved. i varies fastest in the list.
struct ProbeGrid {
  std::array<int, 3> counts = {1, 1, 1};
  std::array<double, 3> origin{}, spacing{};

  int get_count() const { return counts[0] * counts[1] * counts[2]; }
};

struct ProbeSet {
  std::vector<LightProbe> probes;
  std::optional<ProbeGrid> grid;  // Of the first probes.
};

/// Blends the valid probes around `position`: trilinearly on the grid, and otherwise the nearest four, by inverse
/// squared distance.
SphericalHarmonics interpolate_probes(const ProbeSet& set, Double3 position);

}  // namespace TEXKILN_API texkiln
