#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "binding/bound_textures.h"
#include "binding/resolved_bindings.h"
#include "runtime/shading_batch.h"
#include "texkiln/shader_bindings.h"

namespace texkiln {

/// A shader with its resolved bindings, and its lazily created JIT kernels and user textures.
class BoundShader {
 public:
  BoundShader(const Shader& source, const ShaderBindings& bindings, const std::optional<Shader>& vertex);

  /// Call these two within run_in_task_arena().
  void prepare_resources(const PrepareContext& context);
  void compile_kernel(Simd simd);

  /// The inputs and results of one thread's last batch.
  struct ThreadState {
    explicit ThreadState(BoundShader& bound_shader, Simd simd);

    const ShaderKernel& kernel;
    ShaderValues values;
    std::uint64_t batch_serial = 0;
    std::vector<ShaderLanes::Input> inputs;
    std::vector<std::array<float*, 4>> outputs;
    BlockMasks surviving_lanes{};  // Indexed by batch entry.
    BlockMasks unfilled_lanes{};   // Likewise: those for which a traced input has no value.
  };
  /// Runs the shader on `batch`, or returns the cached result if it has already run.
  const ThreadState& shade_batch(ShadingBatch& batch);
  /// Runs it again, with the inputs extrapolated by `shift` texels. The outputs stay valid until the next batch.
  std::vector<std::array<float*, 4>> shade_shifted(ShadingBatch& batch, Vec2 shift);
  ShaderCost take_cost();

  const Shader shader;
  const ResolvedBindings resolved;
  /// Parallel to `resolved.inputs`. The owner sets those of Attribute::kTraced, whose maps are in a later target.
  std::vector<const Map*> input_maps;

 private:
  const ShaderKernel& get_kernel(Simd simd);
  void run_shader(ShadingBatch& batch, Vec2 shift, ThreadState& state);
  void convert_integer_outputs(const ShadingBatch& batch, const ThreadState& state) const;
  void set_builtin_values(ShadingBatch& batch, ShaderValues& values) const;

  const bool by_material_;
  ThreadSlot<ThreadState> thread_slot_, shifted_slot_;
  std::mutex mutex_;
  std::map<Simd, ShaderKernel> kernels_;
  std::unique_ptr<const BoundTextures> textures_;
  std::atomic<std::int64_t> nanoseconds_ = 0, sample_count_ = 0;
};

}  // namespace texkiln
