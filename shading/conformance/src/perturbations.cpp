#include "perturbations.h"

#include <algorithm>
#include <random>

#include "compiler/rounding_seed.h"
#include "draw_list.h"

namespace texkiln::conformance {
namespace {

/// 8 roundings, for interpolation and the subsequent arithmetic.
constexpr float kInputError = 8 * kFloatRoundoff;
/// Relative to the footprint's major axis, Vulkan allows an LOD error of -0.5 to 1, plus 1/16 for rounding.
constexpr float kLevelError = 1.0F / 16;
constexpr std::array kLodErrors = {-0.5F - kLevelError, -0.25F, 0.25F, 0.5F, 0.75F, 1 + kLevelError};

PerturbationGroup make_lod_group(const ShaderInterface& interface, int max_anisotropy, bool is_systematic) {
  PerturbationGroup group = {.padding = max_anisotropy > 1 ? kAnisotropyPadding : 0.1F};
  for (const AnisotropicFilter& filter : list_anisotropic_filters(max_anisotropy))
    group.members.push_back({{.anisotropy = filter}});
  if (is_systematic) return group;
  for (const float lod_error : kLodErrors)
    group.members.push_back({{.lod_bias = lod_error, .explicit_lod_bias = std::copysign(kLevelError, lod_error)}});
  if (interface.uses_derivative_functions ||
      (!interface.uses_frag_coord &&
       std::ranges::none_of(interface.inputs, &ShaderInterface::Input::needs_derivatives)))
    return group;
  // A discontinuity of the coordinates anywhere in the quad selects a coarse level for all of it.
  for (int k = 1; k < 8; ++k) {
    const double x_sign = k % 2 == 0 ? 1 : -1, y_sign = k % 4 < 2 ? 1 : -1;
    group.members.push_back({.steps = {{x_sign, k >= 4 ? y_sign : 0}, {0, y_sign}}});
  }
  return group;
}

/// Each source of error sets its own members.
void add_perturbation(const Perturbation& term, Perturbation& sum) {
  ErrorInjection& injection = sum.injection;
  for (int k = 0; k < 4; ++k) {
    injection.sample_error[k] += term.injection.sample_error[k];
    injection.input_error[k] += term.injection.input_error[k];
  }
  injection.uv_offset = {injection.uv_offset.x + term.injection.uv_offset.x,
                         injection.uv_offset.y + term.injection.uv_offset.y};
  injection.is_systematic |= term.injection.is_systematic;
  injection.lod_bias += term.injection.lod_bias;
  injection.explicit_lod_bias += term.injection.explicit_lod_bias;
  if (term.injection.anisotropy.max_ratio > 1) injection.anisotropy = term.injection.anisotropy;
  sum.corner = std::max(sum.corner, term.corner);
  sum.offset = sum.offset + term.offset;
  if (term.steps != DerivativeSteps()) sum.steps = term.steps;
}

}  // namespace

std::vector<PerturbationGroup> make_perturbation_groups(const ShaderInterface& interface, const DriverModel& driver,
                                                        bool is_systematic) {
  std::vector<PerturbationGroup> groups(2);
  for (int k = 0; k < 4; ++k) {
    const float first = k % 2 == 0 ? -kInputError : kInputError, second = k < 2 ? -kInputError : kInputError;
    groups[0].members.push_back({.corner = k});
    groups[1].members.push_back({{.input_error = {first, second, first * second > 0 ? first : second, second}}});
  }
  if (interface.uses_derivative_functions) {
    // The derivatives of a quad are those of one of the neighbouring texels.
    std::vector<Perturbation>& neighbours = groups.emplace_back().members;
    for (int k = 0; k < 9; ++k) neighbours.push_back({.offset = {k % 3 - 1.0, std::floor(k / 3.0) - 1}});
  }
  if (std::ranges::none_of(interface.samplers, &ShaderInterface::SamplerUniform::is_used)) return groups;

  if (PerturbationGroup group = make_lod_group(interface, driver.max_anisotropy, is_systematic); !group.members.empty())
    groups.push_back(std::move(group));
  if (const float step = get_subtexel_step(driver); !is_systematic) {
    groups.push_back({{{{.uv_offset = {-step, 0}}}, {{.uv_offset = {step, 0}}}}});
    groups.push_back({{{{.uv_offset = {0, -step}}}, {{.uv_offset = {0, step}}}}});
  }
  for (int channel = 0; channel < 4; ++channel) {
    // Equal signs bound the error of a sum of reads, and mixed signs that of a difference.
    std::vector<Perturbation>& reads = groups.emplace_back().members;
    for (int k = 0; k < 8; ++k) {
      ErrorInjection& injection = reads.emplace_back().injection;
      injection.sample_error[channel] = k % 2 == 0 ? -1 : 1;
      injection.is_systematic = is_systematic;
      injection.sign_flip_mask = 1U << (k / 2) >> 1;
    }
  }
  return groups;
}

std::vector<Perturbation> make_random_perturbations(std::span<const PerturbationGroup> groups, int count) {
  std::mt19937 random(count);
  std::vector<Perturbation> perturbations(count);
  for (int run = 0; run < count; ++run) {
    Perturbation& perturbation = perturbations[run];
    perturbation.injection.rounding_seed = random() | 1 | kDerivativeSignatureBit;
    if (groups.empty()) perturbation.injection.rounding_seed &= ~kDerivativeSignatureBit;
    // In every other run the errors of all channels and reads have one sign, as they do if a driver truncates.
    const bool is_coherent = run % 2 == 0;
    if (!is_coherent) perturbation.injection.sign_flip_mask = random() % 64;
    for (const std::size_t shared_index = random(); const PerturbationGroup& group : groups)
      add_perturbation(group.members[(is_coherent ? shared_index : random()) % group.members.size()], perturbation);
  }
  return perturbations;
}

std::vector<bool> find_arbitrary_lods(std::size_t texel_count, const RunShader& run_shader) {
  std::vector<bool> is_arbitrary(texel_count);
  const auto probe_direction = [&](Vec2d step, float sample_error, bool new_value) {
    Perturbation probe = {.steps = {step, step * -1}};
    probe.injection.sample_error.fill(sample_error);
    const std::vector unmarked = run_shader(probe);
    probe.injection.marks_nonlinear_reads = true;
    const std::vector marked = run_shader(probe);
    for (std::size_t i = 0; i < texel_count; ++i) {
      if (marked[i] != unmarked[i]) is_arbitrary[i] = new_value;
    }
  };
  // The error of an earlier read may move a discontinuity onto a neighbour.
  for (const float sample_error : {0.0F, -1.0F, 1.0F}) {
    for (const Vec2d step : {Vec2d{1, 0}, {0, 1}, {1, 1}, {1, -1}}) probe_direction(step, sample_error, true);
  }
  // Gradients that differ even without a step are explicit.
  probe_direction({}, 0, false);
  return is_arbitrary;
}

}  // namespace texkiln::conformance
