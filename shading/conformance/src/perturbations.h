// The errors that a conformant driver may make in a user shader, as runs of that shader.
#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "base/vec2d.h"
#include "binding/error_injection.h"
#include "texkiln/judge.h"

namespace texkiln::conformance {

/// The fraction of their range by which a driver's anisotropic filter may lie outside list_anisotropic_filters().
inline constexpr float kAnisotropyPadding = 0.25F;

/// At most 1 in this many covered texels may be a chaotic one outside its bounds.
inline constexpr std::int64_t kMaxOutlierRatio = 4;

/// The neighbours that the finite differences along x and along y read, in texels.
struct DerivativeSteps {
  Vec2d x = {1, 0}, y = {0, 1};

  bool operator==(const DerivativeSteps&) const = default;
};

/// The errors of one run.
struct Perturbation {
  ErrorInjection injection;
  int corner = -1;  // Index of the ShadingRegion corner; -1 for the nominal position.
  Vec2d offset;     // In texels, on the primitive's plane.
  DerivativeSteps steps;
};

/// The extremes of one source of error.
struct PerturbationGroup {
  std::vector<Perturbation> members;
  /// Between two members, an output may turn around, as abs() does at 0. If the members sample the error's range
  /// densely, this fraction of the outputs' range bounds that. Otherwise the greatest deviation applies to both sides.
  std::optional<float> padding;
};

/// Returns the greatest error of a texture coordinate, in texels.
inline float get_subtexel_step(const DriverModel& driver) { return std::ldexp(1.0F, -driver.subtexel_bits); }

/// Returns independent sources of error. For `is_systematic`, see ErrorModel.
std::vector<PerturbationGroup> make_perturbation_groups(const ShaderInterface& interface, const DriverModel& driver,
                                                        bool is_systematic);

/// Returns runs with random errors in the shader's arithmetic, each with a random member of every one of `groups`.
std::vector<Perturbation> make_random_perturbations(std::span<const PerturbationGroup> groups, int count);

/// Runs a shader, and returns the output of each of a fixed list of texels.
using RunShader = std::function<std::vector<std::array<double, 4>>(const Perturbation&)>;

/// Returns whether each texel depends on a read with an arbitrary LOD. A driver may take a quad's derivatives from any
/// of its texels, so the LOD is arbitrary where the coordinates are far from linear over the 3x3 neighbourhood.
std::vector<bool> find_arbitrary_lods(std::size_t texel_count, const RunShader& run_shader);

}  // namespace texkiln::conformance
