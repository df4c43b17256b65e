// A user shader as maps: its inputs are bound to a model, and each output to an image. See docs/shaders.md.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "texkiln/bake.h"
#include "texkiln/shader.h"
#include "texkiln/shader_bindings.h"

namespace TEXKILN_API texkiln {

/// Requires linking texkiln::glsl. It must outlive every use of its maps.
class ShaderMaps {
 public:
  /// Translates the shader and decodes its textures. Throws InputError if either is invalid, if a binding names
  /// something that the shader does not declare, or if an input or a sampler is unbound. The inputs of a shader
  /// with a `vertex` shader are the outputs of that.
  ShaderMaps(const ShaderSource& source, const ShaderBindings& bindings,
             const std::optional<ShaderSource>& vertex = {});
  ~ShaderMaps();

  /// Returns one map per output, named after it. The shader runs once per sample however many are baked.
  std::span<const Map> maps() const;
  /// Returns the map of the output `name`, or null if there is none.
  const Map* find(std::string_view name) const;
  /// As find(), but throws InputError if there is none.
  const Map& get_output(std::string_view name) const;
  /// Returns warnings about uniforms that default to 0.
  const std::vector<std::string>& warnings() const;

  /// Returns, for each vertex, the UVs that a vertex shader draws to; or nothing, if it reads the camera's projection,
  /// does not write gl_Position, or does not exist. Call it within run_in_task_arena().
  std::vector<Vec2> compute_layout(const Scene& scene, Simd simd) const;

  /// JIT-compiles the shader, which the first bake would otherwise do. Call it within run_in_task_arena().
  /// Returns the translation and compilation time in milliseconds.
  double compile(Simd simd) const;
  /// Returns the CPU shading cost since the last call, and resets it.
  ShaderCost take_cost() const;

  /// Returns one probe, at the shading point, for each page on which `texel` is covered. Ignores `options.maps`.
  std::vector<ShaderProbe> probe(const Scene& scene, BakeOptions options, const BakePlan& plan, Texel texel,
                                 const Compute& compute = {}) const;

 private:
  std::unique_ptr<class BoundShader> shader_;
  std::vector<Map> maps_;
  double translation_ms_ = 0;
};

}  // namespace TEXKILN_API texkiln
