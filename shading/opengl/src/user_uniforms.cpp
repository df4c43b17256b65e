// The members of GpuMaterials for users' shaders.

#include "base/text.h"
#include "binding/corner_inputs.h"
#include "binding/resolved_bindings.h"
#include "gpu_materials.h"
#include "layered_upload.h"
#include "texkiln/error.h"
#include "uniform_upload.h"
#include "user_shader_source.h"

namespace texkiln::gl {
namespace {

/// The minimum that OpenGL guarantees a fragment shader, minus the two that the render passes use.
constexpr int kMaxSamplers = 14;

std::string find_mangled_uniform(const Program& program, const std::string& name) {
  const std::string mangled = mangle_name(name, false);
  return program.get_location(mangled.c_str()) >= 0 ? mangled : mangle_name(name, true);
}

void set_texture_uvs(const Program& program, const Material& material) {
  int index = 0;
  for (const MaterialTexture& texture : get_material_textures()) {
    const TextureRef ref = texture.get_texture(material).value_or(TextureUse{}).ref;
    program.set_uniform(format_text("tk_uv_sets[{}]", index).c_str(), ref.uv_set);
    set_uv_transform(program, format_text("tk_uv_transforms[{}]", index++), ref.transform);
  }
}

}  // namespace

void GpuMaterials::load_corner_inputs(const ResolvedBindings& bindings) {
  if (corner_textures_.contains(&bindings)) return;
  std::vector<Vec4> texels;
  for (const std::vector<Vec4>& input : compute_corner_inputs(scene_, bindings, Simd::kAuto))
    texels.append_range(input);
  if (texels.empty()) return;
  const std::size_t width = std::min<std::size_t>(texels.size(), context_.get_device().max_size);
  const Size size = {static_cast<int>(width), static_cast<int>((texels.size() + width - 1) / width)};
  context_.check_size(size, "the texture of varyings");
  texels.resize(width * size.height);
  const Texture& texture =
      corner_textures_.try_emplace(&bindings, size, get_uint_format({4, Depth::kFloat})).first->second;
  glBindTexture(GL_TEXTURE_2D, texture.get_handle());
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, GL_RGBA_INTEGER, GL_UNSIGNED_INT, texels.data());
}

void GpuMaterials::load_textures(const ResolvedBindings& bindings) {
  load_corner_inputs(bindings);
  const auto used_count =
      std::ranges::count(bindings.interface.samplers, true, &ShaderInterface::SamplerUniform::is_used) +
      corner_textures_.count(&bindings);
  if (used_count > kMaxSamplers) {
    throw InputError("{}: reads {} samplers, but the maximum for --backend gl is {}. Use --backend cpu.", bindings.name,
                     used_count, kMaxSamplers);
  }
  for (const ResolvedBindings::SamplerSource& source : bindings.samplers) {
    if (user_textures_.contains(&source) || layered_textures_.contains(&source)) continue;
    if (const LayeredTexture* const texture = source.layered.get()) {
      layered_textures_.emplace(&source, upload_layered_texture(*texture));
      set_sampler_state(*texture, texture->restrict_sampler(to_sampler_state(source.sampler)), texture->is_depth);
    } else if (source.image) {
      context_.check_size(source.image->size(), source.image_name);
      user_textures_.emplace(&source, upload_texture(*source.image, source.srgb, programs_, true));
    } else if (source.builtin != nullptr) {
      user_textures_.emplace(&source, upload_texture(source.builtin->make_fallback_image(), false, programs_));
    }
  }
}

void GpuMaterials::bind_material(const Program& program, const ResolvedBindings& bindings, const Material& material,
                                 Size image_size) {
  for (std::size_t k = 0; k < bindings.uniforms.size(); ++k) {
    const ShaderInterface::Uniform& uniform = bindings.interface.uniforms[k];
    const std::string name =
        find_mangled_uniform(program, uniform.instance_name.empty() ? uniform.name : uniform.instance_name);
    std::vector<std::uint32_t> words = bindings.uniforms[k].words;
    bindings.uniforms[k].write_builtin_value(material, image_size, words);
    set_uniform_words(program.get_location(name.c_str()), uniform, words);
  }
  if (bindings.reads_attribute(Attribute::kTextureUv)) set_texture_uvs(program, material);

  int unit = kFirstUserUnit;
  if (const auto corners = corner_textures_.find(&bindings); corners != corner_textures_.end()) {
    program.bind_texture("tk_corners", unit++, corners->second.get_handle());
    program.set_uniform("tk_triangle_count", static_cast<int>(scene_.mesh.triangles.size()));
  }
  for (std::size_t k = 0; k < bindings.samplers.size(); ++k) {
    if (!bindings.interface.samplers[k].is_used) continue;
    const ResolvedBindings::SamplerSource& source = bindings.samplers[k];
    const std::string name = find_mangled_uniform(program, bindings.interface.samplers[k].name);
    if (source.layered) {
      program.bind_texture(name.c_str(), unit++, layered_textures_.at(&source), 0,
                           get_texture_target(source.layered->target));
      continue;
    }
    const std::optional<TextureUse> use = source.get_material_texture(material);
    const Texture& texture = use ? textures_.at({use->ref.image, use->srgb}).texture : user_textures_.at(&source);
    program.bind_texture(name.c_str(), unit++, texture.get_handle(),
                         get_sampler(use ? use->ref.sampler : source.sampler));
  }
}

}  // namespace texkiln::gl
