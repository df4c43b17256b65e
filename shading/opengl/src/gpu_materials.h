#pragma once

#include <array>
#include <map>
#include <span>
#include <utility>

#include "binding/resolved_bindings.h"
#include "egl/program.h"

namespace texkiln::gl {

/// Uploads `image` in linear space, with box-filtered mip levels. Integer formats are stored in 16 bits, except 16-bit
/// sRGB, which is stored as floats like all other formats. With `keep_8_bit`, linear 8-bit images stay in 8 bits, as in
/// a game engine. Changes the framebuffer and the program.
Texture upload_texture(const Image& image, bool srgb, ProgramCache& programs, bool keep_8_bit = false);

/// Sets the mat3x2 `uniform` of `program`, which must be in use.
void set_uv_transform(const Program& program, const std::string& uniform, const UvTransform& transform);

/// A scene's textures on the GPU, and the uniforms of material.glsl.
class GpuMaterials {
 public:
  /// Material textures occupy the texture units below this.
  static constexpr int kUnitCount = 7;
  /// The two units in between are reserved for the render passes.
  static constexpr int kFirstUserUnit = kUnitCount + 2;

  GpuMaterials(const Scene& scene, const Context& context, ProgramCache& programs)
      : scene_(scene), context_(context), programs_(programs) {}

  /// Uploads `uses`, and may evict other textures. Call it within run_in_task_arena(). Throws InputError.
  void load_textures(std::span<const TextureUse> uses);
  /// The program must be in use, and the textures that it reads loaded.
  void bind_material(const Program& program, const Material& material);
  /// The overloads for a user's shader: they load its images and set all its uniforms.
  void load_textures(const ResolvedBindings& bindings);
  void bind_material(const Program& program, const ResolvedBindings& bindings, const Material& material,
                     Size image_size);
  /// Returns the cached sampler object for `state`.
  GLuint get_sampler(const Sampler& state);

 private:
  void load_corner_inputs(const ResolvedBindings& bindings);

  struct LoadedTexture {
    Texture texture;
    bool has_alpha;
  };
  using TextureKey = std::pair<std::uint32_t, bool>;  // Image and sRGB.

  const Scene& scene_;
  const Context& context_;
  ProgramCache& programs_;
  std::map<TextureKey, LoadedTexture> textures_;
  std::map<const ResolvedBindings::SamplerSource*, Texture> user_textures_;
  std::map<const ResolvedBindings::SamplerSource*, Handle> layered_textures_;
  std::map<const ResolvedBindings*, Texture> corner_textures_;
  std::map<std::array<GLint, 4>, Handle> samplers_;
};

}  // namespace texkiln::gl
