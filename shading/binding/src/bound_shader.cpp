#include "binding/bound_shader.h"

#include <algorithm>
#include <bit>

#include "binding/error_injection.h"
#include "binding/resolve_bindings.h"
#include "shader_inputs.h"
#include "texkiln/error.h"
#include "texkiln/stopwatch.h"

namespace texkiln {

BoundShader::BoundShader(const Shader& source, const ShaderBindings& bindings, const std::optional<Shader>& vertex)
    : shader(source),
      resolved(resolve_bindings(source, bindings, vertex)),
      input_maps(resolved.inputs.size()),
      by_material_(resolved.reads_materials()) {}

BoundShader::ThreadState::ThreadState(BoundShader& bound_shader, Simd simd)
    : kernel(bound_shader.get_kernel(simd)),
      values(bound_shader.shader),
      inputs(bound_shader.resolved.inputs.size()),
      outputs(bound_shader.resolved.interface.outputs.size()) {
  for (std::size_t k = 0; k < bound_shader.resolved.uniforms.size(); ++k) {
    std::ranges::copy(bound_shader.resolved.uniforms[k].words,
                      values.get_uniform_words(bound_shader.resolved.interface.uniforms[k]).begin());
  }
}

const ShaderKernel& BoundShader::get_kernel(Simd simd) {
  const std::scoped_lock lock(mutex_);
  return kernels_.at(resolve_simd(simd));
}

// Compiles outside the lock, because a thread that waits for subtasks may steal a task that needs the lock.
void BoundShader::compile_kernel(Simd simd) {
  std::unique_lock lock(mutex_);
  if (kernels_.contains(resolve_simd(simd))) return;
  lock.unlock();
  ShaderKernel kernel(shader, simd);
  lock.lock();
  kernels_.emplace(resolve_simd(simd), std::move(kernel));
}

void BoundShader::prepare_resources(const PrepareContext& context) {
  resolved.check_atlas_support();
  resolved.check_uv_sets(context.scene_cache.scene, context.submeshes);
  prepare_inputs(resolved, context.scene_cache);
  for (const Map* map : input_maps) {
    if (map != nullptr) map->prepare(context);
  }
  compile_kernel(context.scene_cache.simd);

  std::unique_lock lock(mutex_);
  if (textures_) return;
  lock.unlock();
  auto textures = std::make_unique<const BoundTextures>(resolved);
  lock.lock();
  if (!textures_) textures_ = std::move(textures);
}

void BoundShader::set_builtin_values(ShadingBatch& batch, ShaderValues& values) const {
  static const Material kDefaultMaterial;
  const Material& material = by_material_ ? batch.get_material() : kDefaultMaterial;
  for (std::size_t k = 0; k < resolved.uniforms.size(); ++k) {
    resolved.uniforms[k].write_builtin_value(material, batch.scene_cache.image_size,
                                             values.get_uniform_words(resolved.interface.uniforms[k]));
  }
  for (std::size_t k = 0; k < resolved.samplers.size(); ++k) {
    const ResolvedBindings::SamplerSource& source = resolved.samplers[k];
    if (const std::optional<TextureUse> use = source.get_material_texture(material)) {
      values.set_texture(k, batch.get_texture(*use), use->ref.sampler);
    } else {
      textures_->bind_texture(k, values);
    }
  }
}

const BoundShader::ThreadState& BoundShader::shade_batch(ShadingBatch& batch) {
  auto& state = batch.get_thread_state(thread_slot_, *this, batch.scene_cache.simd);
  if (state.batch_serial == batch.get_serial_number()) return state;
  state.unfilled_lanes = {};
  for (std::size_t k = 0; k < state.inputs.size(); ++k) {
    const std::optional<Attribute>& input = resolved.inputs[k];
    if (input) state.inputs[k] = interpolate_input(batch, resolved, k, resolved.interface.inputs[k].needs_derivatives);
    if (input_maps[k] == nullptr) continue;
    const ShadingResult traced = batch.run_kernel(*input_maps[k], Depth::kFloat);
    state.inputs[k].value[0] = traced.values[0];
    for (int entry = 0; entry < traced.filled.count; ++entry)
      state.unfilled_lanes[entry] |= ~traced.filled.lanes[entry];
  }
  run_shader(batch, {}, state);
  return state;
}

std::vector<std::array<float*, 4>> BoundShader::shade_shifted(ShadingBatch& batch, Vec2 shift) {
  auto& state = batch.get_thread_state(shifted_slot_, *this, batch.scene_cache.simd);
  state.inputs = shade_batch(batch).inputs;
  for (std::size_t k = 0; k < state.inputs.size(); ++k) {
    if (!resolved.inputs[k] || input_maps[k] != nullptr) continue;
    state.inputs[k] = interpolate_input(batch, resolved, k, true);
    shift_input(batch, shift, state.inputs[k]);
  }
  run_shader(batch, shift, state);
  return state.outputs;
}

void BoundShader::convert_integer_outputs(const ShadingBatch& batch, const ThreadState& state) const {
  for (std::size_t index = 0; index < state.outputs.size(); ++index) {
    const ShaderInterface::Output& output = resolved.interface.outputs[index];
    for (int k = 0; k < output.type.row_count && output.type.scalar != ShaderType::Scalar::kFloat; ++k) {
      for (int entry = 0; entry < batch.get_blocks().count; ++entry) {
        for_each_bit(state.surviving_lanes[entry], [&](int lane) {
          float& value = state.outputs[index][k][entry * kBlockTexels + lane];
          const double exact = output.type.scalar == ShaderType::Scalar::kInt
                                   ? static_cast<double>(std::bit_cast<std::int32_t>(value))
                                   : static_cast<double>(std::bit_cast<std::uint32_t>(value));
          value = static_cast<float>(exact);
          if (value == exact || batch.error_injection != nullptr) return;
          throw InputError(
              "{}: output {} has the value {}, which a float image cannot store: above 2^24, integers are rounded. "
              "Split it into two channels, or use `texkiln draw` with a 32-bit integer target.",
              resolved.name, output.name, exact);
        });
      }
    }
  }
}

void BoundShader::run_shader(ShadingBatch& batch, Vec2 shift, ThreadState& state) {
  const ShaderInterface& interface = resolved.interface;
  set_builtin_values(batch, state.values);
  for (std::size_t k = 0; k < state.outputs.size(); ++k) {
    for (int row = 0; row < interface.outputs[k].type.row_count; ++row)
      state.outputs[k][row] = batch.allocate_channel();
  }

  const std::span<const LaneMask> active_masks(batch.get_blocks().lanes.data(), batch.get_blocks().count);
  ShaderLanes lanes = {.active_masks = active_masks,
                       .inputs = state.inputs,
                       .outputs = state.outputs,
                       .surviving_lanes = state.surviving_lanes};
  if (interface.uses_frag_coord) lanes.frag_coord = compute_frag_coord(batch, shift);
  if (interface.uses_primitive_id) lanes.primitive_id = compute_primitive_id(batch);
  if (batch.scene_cache.clip_from_world) add_camera_inputs(batch, interface, lanes);
  Stopwatch stopwatch;
  if (batch.error_injection != nullptr) {
    shade_with_errors(state.kernel, state.values, lanes, *batch.error_injection, batch);
  } else {
    state.kernel.shade_lanes(state.values, lanes);
  }
  convert_integer_outputs(batch, state);
  nanoseconds_ += static_cast<std::int64_t>(stopwatch.measure_lap() * 1e6);
  BlockMasks padded_masks{};
  std::ranges::copy(active_masks, padded_masks.begin());
  sample_count_ += count_texels(padded_masks);
  state.batch_serial = batch.get_serial_number();
}

ShaderCost BoundShader::take_cost() {
  return {static_cast<double>(nanoseconds_.exchange(0)) / 1e6, sample_count_.exchange(0)};
}

}  // namespace texkiln
