#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "base/text.h"
#include "jit/jit_function.h"
#include "jit/kernel_emitter.h"
#include "shader_limits.h"
#include "texkiln/error.h"
#include "texkiln/shader.h"

namespace texkiln {
namespace {

const float* get_constant_stream(bool ones) {
  static const std::array kArrays = {std::vector<float>(kTileTexels, 0), std::vector<float>(kTileTexels, 1)};
  return kArrays[ones ? 1 : 0].data();
}

void add_streams(const ShaderLanes::Input& input, std::vector<const void*>& streams) {
  for (int k = 0; k < 4; ++k) {
    streams.push_back(input.value[k] != nullptr ? input.value[k] : get_constant_stream(k == 3));
    for (const float* derivative : {input.ddx[k], input.ddy[k]})
      streams.push_back(derivative != nullptr ? derivative : get_constant_stream(false));
  }
}

thread_local SampleBlockFunction read_override = nullptr;

/// Calls `read_override` for one block at a time.
void read_with_override(const SampledTexture* source, SampleBlock* blocks, std::uint32_t mode, std::uint32_t lanes) {
  for (; lanes != 0; lanes >>= kBlockTexels, ++blocks) {
    if (source->texture == nullptr) blocks->rgba = {};
    if (source->texture != nullptr && (lanes & kAllLanes) != 0) read_override(source, blocks, mode, lanes & kAllLanes);
  }
}

InputError make_loop_limit_error(const glsl::Program& program, std::uint32_t region) {
  std::string enclosing_loops;
  for (std::uint32_t k = program.regions[region].parent; k != 0; k = program.regions[k].parent) {
    if (program.regions[k].is_loop)
      enclosing_loops += format_text(", or the enclosing loop at {}", program.regions[k].location);
  }
  return InputError{format_text("{}: this loop{}{} did not terminate within {} iterations. Check its condition.",
                                program.regions[region].location, enclosing_loops, enclosing_loops.empty() ? "" : ",",
                                glsl::kMaxLoopIterations)};
}

}  // namespace

struct ShaderKernel::PerturbedVariant {
  std::mutex mutex;
  std::optional<ShaderKernel> kernel;
};

ShaderKernel::ShaderKernel(Shader shader, Simd simd, DerivativeRule derivatives)
    : shader_(std::move(shader)),
      simd_(resolve_simd(simd)),
      derivatives_(derivatives),
      scratch_bytes_(get_scratch_size(*shader_.translation_)),
      perturbed_(std::make_shared<PerturbedVariant>()) {
  run_in_task_arena({.simd = simd_}, [&] {
    code_ = std::make_shared<glsl::JitFunction>(emit_kernel_ir(*shader_.translation_, simd_, derivatives_),
                                                glsl::kKernelName, simd_);
  });
}

void ShaderKernel::shade_perturbed(const ShaderValues& values, ShaderLanes lanes) const {
  run_isolated([&] {
    const std::scoped_lock lock(perturbed_->mutex);
    if (perturbed_->kernel) return;
    std::unique_ptr<glsl::Translation> translation = shader_.translation_->translate_perturbed();
    translation->analysis =
        analyze_program(translation->program, glsl::kBuiltInInputCount + translation->interface.inputs.size());
    // A branch that was constant may not be now, and a sampler that only it reads has no texture.
    translation->interface.samplers = shader_.get_interface().samplers;
    Shader shader = shader_;
    shader.translation_ = std::move(translation);
    perturbed_->kernel.emplace(std::move(shader), simd_, derivatives_);
  });
  const ShaderKernel& kernel = *perturbed_->kernel;
  const std::uint32_t seed_word = kernel.shader_.translation_->seed_word.value();
  ShaderValues seeded(kernel.shader_);
  std::copy_n(values.words_.begin(), seed_word, seeded.words_.begin());
  seeded.words_[seed_word] = std::exchange(lanes.rounding_seed, 0);
  seeded.textures_ = values.textures_;
  std::vector<std::array<float*, 4>> outputs(lanes.outputs.begin(), lanes.outputs.end());
  outputs.push_back({lanes.chaos_signatures});
  lanes.outputs = outputs;
  kernel.shade_lanes(seeded, lanes);
}

void ShaderKernel::shade_lanes(const ShaderValues& values, const ShaderLanes& lanes) const {
  if (lanes.rounding_seed != 0) return shade_perturbed(values, lanes);
  const glsl::Translation& translation = *shader_.translation_;
  const ShaderInterface& interface = translation.interface;
  if (values.shader_.translation_ != shader_.translation_ || lanes.active_masks.size() > kTileBlocks ||
      lanes.inputs.size() != interface.inputs.size() || lanes.outputs.size() != interface.outputs.size() ||
      (!lanes.surviving_lanes.empty() && lanes.surviving_lanes.size() < lanes.active_masks.size())) {
    throw std::invalid_argument("the values or lanes do not match the shader's interface");
  }
  for (std::size_t k = 0; k < interface.samplers.size(); ++k) {
    if (!interface.samplers[k].is_used || values.textures_[k].texture != nullptr) continue;
    throw InputError("{0}: sampler {1} has no texture. Use --texture {1}=FILE.", translation.name,
                     interface.samplers[k].name);
  }
  if (lanes.active_masks.empty()) return;

  thread_local std::vector<const void*> streams;
  streams.clear();
  ShaderLanes::Input frag_coord = {lanes.frag_coord, lanes.frag_coord_ddx, lanes.frag_coord_ddy};
  if (frag_coord.ddx[0] == nullptr) frag_coord.ddx[0] = get_constant_stream(true);
  if (frag_coord.ddy[1] == nullptr) frag_coord.ddy[1] = get_constant_stream(true);
  add_streams(frag_coord, streams);
  for (const std::int32_t* const integers : {lanes.primitive_id, lanes.is_back_facing})
    add_streams({{reinterpret_cast<const float*>(integers)}}, streams);
  for (const ShaderLanes::Input& input : lanes.inputs) add_streams(input, streams);

  thread_local AlignedBuffer scratch;
  scratch.reserve_bytes(scratch_bytes_);
  BlockMasks surviving_lanes{};
  std::ranges::copy(lanes.active_masks, surviving_lanes.begin());
  read_override = lanes.read_block;
  const SampleBlockFunction read = read_override != nullptr ? read_with_override : get_block_sampler(simd_);
  const std::uint32_t failed_region = code_->get_pointer<glsl::KernelFunction>()(
      streams.data(), reinterpret_cast<float* const*>(lanes.outputs.data()), values.words_.data(),
      values.textures_.data(), read, surviving_lanes.data(), scratch.data(),
      (std::ssize(lanes.active_masks) + 1) / 2 * 2);
  if (failed_region != 0) throw make_loop_limit_error(translation.program, failed_region);
  if (!lanes.surviving_lanes.empty())
    std::copy_n(surviving_lanes.begin(), lanes.active_masks.size(), lanes.surviving_lanes.begin());
}

}  // namespace texkiln
