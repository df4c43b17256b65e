#pragma once

#include <vector>

#include "binding/resolved_bindings.h"
#include "texture/sample_block.h"

namespace texkiln {

/// The CPU's copy of each sampler's own image, or of the fallback for a material's texture.
class BoundTextures {
 public:
  /// Call it within run_in_task_arena().
  explicit BoundTextures(const ResolvedBindings& bindings);
  BoundTextures(const BoundTextures&) = delete;
  BoundTextures& operator=(const BoundTextures&) = delete;

  /// Does nothing for an unused sampler.
  void bind_texture(std::size_t index, ShaderValues& values) const;

 private:
  std::vector<std::vector<Texture>> layers_;
  std::vector<TextureView> views_;
};

}  // namespace texkiln
