// Bounds the output of a user shader by sensitivity analysis: runs it with each permitted error in turn, and sums the
// deviations of independent errors. Monte Carlo arithmetic (Parker, 1997) then adds the shader's own rounding errors.
#include "binding/resolved_bindings.h"
#include "interval_shader.h"

namespace texkiln::conformance {
namespace {

/// The error that GLSL allows for sin and cos, its least precise functions. Relative for values above 1.
constexpr float kFunctionError = 0x1p-11F;

constexpr int kArithmeticRunCount = 24, kJointRunCount = 32;
/// Odd, and without kDerivativeSignatureBit.
constexpr std::uint32_t kFirstSeed = 0x9E3779B1, kSecondSeed = 0x85EBCA65;
constexpr float kShortStepBits = 6;
/// A driver's result is one more draw from the distribution that the runs sample, so it may lie beyond them.
constexpr float kArithmeticMargin = 2, kJointMargin = 1.25F;
/// Rounding alone moves a chaotic output by more than this. Relative for values above 1.
constexpr float kMaxStableDeviation = 0.125F;

}  // namespace

void IntervalShader::run_perturbed_shader(const Kernel& kernel, const Perturbation& perturbation,
                                          std::span<const std::uint32_t> indices) {
  // Shadertoy's prelude makes y point up, wherever the origin is.
  const bool is_y_up = draw_list_.driver.origin == Origin::kBottomLeft && !kernel.bindings->interface.is_shadertoy;
  const bool counts_from_bottom = is_y_up && !kernel.bindings->interface.has_upper_left_origin;
  const bool has_offset = perturbation.offset != Vec2d{};
  if (has_offset) load_samples(indices, perturbation.offset);
  for (const std::uint32_t index : indices) {
    const FragmentCandidate& candidate = layer_.candidates[index];
    const int offset = candidate.tile_offset;
    BarycentricSample& sample = layer_.samples[offset];
    if (!has_offset)
      sample = perturbation.corner < 0 ? nominal_samples_[offset] : regions_[offset].corners[perturbation.corner];
    const auto take_step = [&, ddx = sample.ddx, ddy = sample.ddy](Vec2d step) {
      return to_vec2(Vec2d{ddx.x, ddx.y} * step.x + Vec2d{ddy.x, ddy.y} * (is_y_up ? -step.y : step.y));
    };
    sample.ddx = take_step(perturbation.steps.x);
    sample.ddy = take_step(perturbation.steps.y);
    const Vec2d position = candidate.frag_coord + perturbation.offset;
    frag_coords_[offset] = to_vec2({position.x, counts_from_bottom ? draw_list_.size.height - position.y : position.y});
  }
  ErrorInjection injection = perturbation.injection;
  injection.frag_coords = frag_coords_.data();
  const double y_sign = is_y_up != counts_from_bottom ? -1 : 1;
  injection.frag_coord_ddx = to_vec2({perturbation.steps.x.x, perturbation.steps.x.y * y_sign});
  injection.frag_coord_ddy = to_vec2({perturbation.steps.y.x, perturbation.steps.y.y * y_sign});
  injection.chaos_signatures = chaos_signatures_.data();
  batch_.error_injection = &injection;
  for_each_batch(kernel, [&](std::span<const Lane> lanes) {
    const Channels values = kernel.shade(batch_);
    for (const Lane& lane : lanes) {
      std::array<float, 4>& output = outputs_[layer_.candidates[lane.candidate].tile_offset];
      for (int k = 0; k < 4; ++k) output[k] = k < kernel.channels ? values[k][lane.index] : 1;
    }
  });
  batch_.error_injection = nullptr;
}

std::vector<Interval4> IntervalShader::measure_deviations(const Kernel& kernel,
                                                          std::span<const Perturbation> perturbations,
                                                          std::span<const std::uint32_t> indices,
                                                          std::span<const BoundedValue> out,
                                                          const std::function<void()>& after_run) {
  std::vector<Interval4> deviations(indices.size(), {{{0, 0}, {0, 0}, {0, 0}, {0, 0}}});
  for (const Perturbation& perturbation : perturbations) {
    run_perturbed_shader(kernel, perturbation, indices);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const std::array<float, 4>& output = outputs_[layer_.candidates[indices[i]].tile_offset];
      for (int k = 0; k < 4; ++k) deviations[i][k].extend_to(output[k] - out[indices[i]].nominal[k]);
    }
    if (after_run) after_run();
  }
  return deviations;
}

void IntervalShader::add_arithmetic_errors(const Kernel& kernel, std::span<const PerturbationGroup> groups,
                                           std::span<const std::uint32_t> indices, std::span<BoundedValue> out) {
  const ResolvedBindings& bindings = *kernel.bindings;
  const auto run_shader = [&](const Perturbation& perturbation) {
    run_perturbed_shader(kernel, perturbation, indices);
    std::vector<std::array<double, 4>> outputs(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i)
      std::ranges::copy(outputs_[layer_.candidates[indices[i]].tile_offset], outputs[i].begin());
    return outputs;
  };
  std::vector<bool> is_chaotic(indices.size());
  const std::vector<bool> has_arbitrary_lod =
      bindings.reads_textures() ? find_arbitrary_lods(indices.size(), run_shader) : std::vector<bool>(indices.size());
  const auto measure_runs = [&](std::span<const PerturbationGroup> run_groups, int run_count) {
    std::vector<std::uint32_t> last_signatures(indices.size());
    std::vector<int> jump_counts(indices.size());
    return measure_deviations(kernel, make_random_perturbations(run_groups, run_count), indices, out, [&] {
      for (std::size_t i = 0; i < indices.size(); ++i) {
        const std::uint32_t signature = chaos_signatures_[layer_.candidates[indices[i]].tile_offset];
        jump_counts[i] += is_chaotic_change(std::exchange(last_signatures[i], signature), signature) ? 1 : 0;
        // A change of control flow alters the signature too, but between few values.
        if (3 * jump_counts[i] > 2 * run_count) is_chaotic[i] = true;
      }
    });
  };
  const std::vector<Interval4> rounding = measure_runs({}, kArithmeticRunCount);
  // Errors that are each too small to cross a threshold may do so together.
  const std::vector<Interval4> joint = measure_runs(groups, kJointRunCount);
  // Derivatives are as chaotic as any texel of the quad.
  for (int k = 0; k < 9 && (bindings.reads_textures() || bindings.interface.uses_derivative_functions); ++k) {
    const Vec2d offset = {k % 3 - 1.0, std::floor(k / 3.0) - 1};
    run_perturbed_shader(kernel, {.injection = {.rounding_seed = kFirstSeed}, .offset = offset}, indices);
    const auto first_signatures = chaos_signatures_;
    run_perturbed_shader(kernel, {.injection = {.rounding_seed = kSecondSeed}, .offset = offset}, indices);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const int lane = layer_.candidates[indices[i]].tile_offset;
      if (is_chaotic_change(first_signatures[lane], chaos_signatures_[lane])) is_chaotic[i] = true;
    }
  }
  // A quad's differences may miss a discontinuity that surrounds this texel, as short steps with an LOD bias do. An
  // output that the bias alone explains has explicit gradients.
  const Perturbation biased = {{.lod_bias = kShortStepBits}};
  Perturbation shortened = biased;
  shortened.steps = {{std::exp2(-kShortStepBits), 0}, {0, std::exp2(-kShortStepBits)}};
  const std::vector<Interval4> by_bias = measure_deviations(kernel, {&biased, 1}, indices, out);
  const std::vector<Interval4> by_short_steps = measure_deviations(kernel, {&shortened, 1}, indices, out);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    BoundedValue& value = out[indices[i]];
    for (int k = 0; k < kernel.channels && !bindings.interface.uses_derivative_functions; ++k) {
      const Interval change = by_short_steps[i][k];
      if (change.low == by_bias[i][k].low && change.high == by_bias[i][k].high) continue;
      value.bounds[k] = {value.bounds[k].low + change.low, value.bounds[k].high + change.high};
    }
    value.is_chaotic = is_chaotic[i];
    value.has_arbitrary_lod = has_arbitrary_lod[i];
    for (int k = 0; k < kernel.channels; ++k) {
      const float deviation = rounding[i][k].get_max_magnitude(), nominal = value.nominal[k];
      Interval& bounds = value.bounds[k];
      bounds.extend_to(Interval{nominal + kJointMargin * joint[i][k].low, nominal + kJointMargin * joint[i][k].high});
      bounds = bounds.widen_by(kArithmeticMargin * deviation);
      value.is_chaotic |= deviation > kMaxStableDeviation * std::max(1.0F, std::abs(nominal));
    }
  }
}

void IntervalShader::shade_user_shader(const Kernel& kernel, std::span<const std::uint32_t> indices,
                                       std::span<BoundedValue> out) {
  for (const std::uint32_t index : indices) {
    const int offset = layer_.candidates[index].tile_offset;
    nominal_samples_[offset] = layer_.samples[offset];
  }
  run_perturbed_shader(kernel, {{.uv_offset = errors_.uv_offset, .lod_bias = errors_.lod_bias}}, indices);
  for (const std::uint32_t index : indices) {
    BoundedValue& value = out[index];
    value = {};
    for (int k = 0; const float output : outputs_[layer_.candidates[index].tile_offset]) {
      value.bounds[k].extend_to(output);
      value.nominal[k] = std::isfinite(output) ? output : 0;
      value.is_finite &= std::isfinite(output);
      if (k < kernel.channels && kernel.kind != MapKind::kMask)
        value.bounds[k] = value.bounds[k].widen_by(kFunctionError * std::max(1.0F, std::abs(value.nominal[k])));
      ++k;
    }
  }
  if (!errors_.has_input_errors) return;

  const std::vector<PerturbationGroup> groups =
      make_perturbation_groups(kernel.bindings->interface, draw_list_.driver, errors_.is_systematic);
  for (const PerturbationGroup& group : groups) {
    const std::vector<Interval4> deviations = measure_deviations(kernel, group.members, indices, out);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      for (int k = 0; k < 4; ++k) {
        const Interval range = deviations[i][k];
        const Interval deviation = group.padding ? range.widen_by(*group.padding * (range.high - range.low))
                                                 : Interval{0, 0}.widen_by(range.get_max_magnitude());
        out[indices[i]].bounds[k].low += deviation.low;
        out[indices[i]].bounds[k].high += deviation.high;
      }
    }
  }
  if (errors_.has_arithmetic_errors) add_arithmetic_errors(kernel, groups, indices, out);
}

}  // namespace texkiln::conformance
