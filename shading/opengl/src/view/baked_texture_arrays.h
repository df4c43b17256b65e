#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gpu_materials.h"

namespace texkiln::gl {

/// A texture that look.frag reads through baked.glsl.
struct BakedTextureSlot {
  std::string name;
  BakedTexture texture;
  int coarsest_level = BakedTexture::kCoarsestLevel;
};

/// Baked textures on the GPU, each a texture array with one layer per tile.
class BakedTextureArrays {
 public:
  BakedTextureArrays(const Scene& scene, const Context& context, ProgramCache& programs)
      : scene_(scene), context_(context), programs_(programs) {}

  /// Changes the framebuffer and the program. Throws InputError.
  void load_slot(const BakedTextureSlot& slot);
  /// Sets the uniforms of baked.glsl. The program must be in use, and the slot loaded.
  void bind_slot(const Program& program, const BakedTextureSlot& slot, int unit, GLuint sampler) const;

 private:
  using ArrayKey = std::pair<std::vector<std::uint32_t>, bool>;  // Images and sRGB.
  static ArrayKey make_key(const BakedTexture& texture);

  const Scene& scene_;
  const Context& context_;
  ProgramCache& programs_;
  std::map<ArrayKey, Handle> arrays_;
};

}  // namespace texkiln::gl
