#include "draw/draw_errors.h"

#include <algorithm>
#include <deque>

#include "draw/uncertain_edges.h"
#include "shading_region.h"

namespace texkiln::conformance {
namespace {

/// A driver may round the source, the factors and the products of a blend to the target's precision.
constexpr float kBlendError = 1.5F;
constexpr int kArithmeticRunCount = 16;

/// Replaces the derivatives of a batch by those along other steps. DerivativeRule::kQuad mirrors the steps so that they
/// stay within the quad.
class SteppedDerivatives {
 public:
  SteppedDerivatives(const DerivativeSteps& steps, ShaderLanes& lanes)
      : steps_(steps), lane_count_(lanes.active_masks.size() * kBlockTexels), inputs_(std::from_range, lanes.inputs) {
    for (int k = 0; k < 4; ++k) {
      replace_derivatives(lanes.frag_coord_ddx[k], lanes.frag_coord_ddy[k]);
      for (ShaderLanes::Input& input : inputs_) replace_derivatives(input.ddx[k], input.ddy[k]);
    }
    lanes.inputs = inputs_;
  }

 private:
  void replace_derivatives(const float*& ddx, const float*& ddy) {
    if (ddx == nullptr || ddy == nullptr) return;
    // The kernel reads an even number of blocks.
    float* const stepped_x = channels_.emplace_back(lane_count_ + kBlockTexels).data();
    float* const stepped_y = channels_.emplace_back(lane_count_ + kBlockTexels).data();
    for (std::size_t lane = 0; lane < lane_count_; ++lane) {
      const double cross_sign = lane % 2 == lane / kBlockSide % 2 ? 1 : -1;
      stepped_x[lane] = static_cast<float>(steps_.x.x * ddx[lane] + cross_sign * steps_.x.y * ddy[lane]);
      stepped_y[lane] = static_cast<float>(cross_sign * steps_.y.x * ddx[lane] + steps_.y.y * ddy[lane]);
    }
    ddx = stepped_x;
    ddy = stepped_y;
  }

  DerivativeSteps steps_;
  std::size_t lane_count_;
  std::vector<ShaderLanes::Input> inputs_;
  std::deque<std::vector<float>> channels_;
};

}  // namespace

DrawPerturbation to_draw_perturbation(const Perturbation& perturbation, const DriverModel& driver, Simd simd) {
  DrawPerturbation result;
  const Vec2 offset = to_vec2(perturbation.offset);
  if (offset != Vec2()) result = {1, offset};
  if (const int corner = perturbation.corner; corner >= 0)
    result = make_shift_perturbation({corner % 2 == 0 ? -1.0F : 1.0F, corner < 2 ? -1.0F : 1.0F}, driver);
  result.shade_lanes = [injection = perturbation.injection, steps = perturbation.steps, offset, simd](
                           const ShaderKernel& kernel, const ShaderValues& values, ShaderLanes lanes) {
    std::array<std::array<float, kTileTexels>, 3> scratch;
    for (int axis = 0; axis < 2 && offset != Vec2(); ++axis) {
      std::ranges::transform(std::span(lanes.frag_coord[axis], lanes.active_masks.size() * kBlockTexels),
                             scratch[axis].begin(),
                             [&](float coordinate) { return coordinate + (axis == 0 ? offset.x : offset.y); });
      lanes.frag_coord[axis] = scratch[axis].data();
    }
    std::optional<SteppedDerivatives> stepped;
    if (steps != DerivativeSteps()) stepped.emplace(steps, lanes);
    inject_texture_errors(injection, simd, lanes);
    lanes.rounding_seed = injection.rounding_seed;
    lanes.chaos_signatures = scratch[2].data();
    kernel.shade_lanes(values, lanes);
  };
  return result;
}

bool reads_textures(const CommandList& list) {
  return std::ranges::any_of(list.commands, [](const auto& command) {
    const auto* const draw = std::get_if<DrawCommand>(&command);
    return draw != nullptr && std::ranges::any_of(draw->program->fragment.get_interface().samplers,
                                                  &ShaderInterface::SamplerUniform::is_used);
  });
}

std::vector<DrawErrorGroup> make_draw_error_groups(const CommandList& list, const DriverModel& driver,
                                                   bool is_systematic, Simd simd) {
  ShaderInterface combined;
  DriverModel model = driver;
  bool blends = false;
  for (const auto& command : list.commands) {
    const auto* const draw = std::get_if<DrawCommand>(&command);
    if (draw == nullptr) continue;
    const ShaderInterface& interface = draw->program->fragment.get_interface();
    // A centroid may be anywhere in the pixel, and so may an unqualified input under sample shading.
    const bool may_move_inputs =
        draw->state.sample_shading || std::ranges::any_of(interface.inputs, [](const ShaderInterface::Input& input) {
          return input.sampling != ShaderInterface::Sampling() || input.name == "gl_SampleID" ||
                 input.name == "gl_SamplePosition";
        });
    combined.uses_derivative_functions |= interface.uses_derivative_functions || (may_move_inputs && list.samples > 1);
    combined.uses_frag_coord |= interface.uses_frag_coord;
    combined.inputs.append_range(interface.inputs);
    combined.samplers.append_range(interface.samplers);
    for (const TextureBinding& texture : draw->textures)
      model.max_anisotropy = std::max(model.max_anisotropy, texture.sampler.max_anisotropy);
    blends |= draw->state.blend.has_value();
  }
  std::vector<DrawErrorGroup> groups;
  if (blends) groups.push_back({{{.blend_error = -kBlendError}, {.blend_error = kBlendError}}});
  if (list.samples > 1 && std::ranges::any_of(list.targets, &TargetFormat::srgb))
    groups.push_back({{{.averages_encoded_samples = true}}, 0});
  for (const PerturbationGroup& group : make_perturbation_groups(combined, model, is_systematic)) {
    // The error of the position exceeds that of interpolation.
    if (group.members[0].injection.input_error != ErrorInjection().input_error) continue;
    if (is_systematic && group.members[0].corner >= 0) continue;
    groups.push_back({{}, group.padding});
    for (const Perturbation& member : group.members) {
      if (!is_systematic || member.injection.sign_flip_mask == 0)
        groups.back().members.push_back(to_draw_perturbation(member, model, simd));
    }
  }
  return groups;
}

DrawErrorGroup make_arithmetic_error_group(Simd simd) {
  DrawErrorGroup group;
  for (const Perturbation& member : make_random_perturbations({}, kArithmeticRunCount))
    group.members.push_back(to_draw_perturbation(member, {}, simd));
  return group;
}

DrawErrorGroup make_depth_error_group(const DriverModel& driver) {
  const float error = get_snap_error(driver.subpixel_bits);
  return {{{.snap_error = error, .depth_sign = -1}, {.snap_error = error, .depth_sign = 1}}};
}

DrawPerturbation make_shift_perturbation(Vec2 shift, const DriverModel& driver) {
  return {get_snap_error(driver.subpixel_bits), shift};
}

}  // namespace texkiln::conformance
