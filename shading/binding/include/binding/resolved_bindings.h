// The source of each input, uniform and sampler of a user shader. Both back ends and the conformance checker read it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binding/builtin_inputs.h"
#include "texkiln/layered_texture.h"
#include "texkiln/maps.h"
#include "texkiln/shader.h"

namespace texkiln {

struct ResolvedBindings {
  struct Uniform {
    std::vector<std::uint32_t> words;             // See ShaderValues::get_uniform_words().
    const BuiltinUniform* builtin = nullptr;      // If set, it overrides `words`.
    const TransformUniform* transform = nullptr;  // Likewise.

    /// Writes the built-in uniform's value to `target`; does nothing if there is none.
    void write_builtin_value(const Material& material, Size image_size, std::span<std::uint32_t> target,
                             const Transforms& transforms = {}) const;
  };
  /// A sampler is bound to a material's texture, a user image, or nothing.
  struct SamplerSource {
    const MaterialTexture* builtin = nullptr;
    std::optional<Image> image;
    std::string image_name;
    bool srgb = false;
    Sampler sampler;
    std::shared_ptr<const LayeredTexture> layered;  // Replaces `image` for any type but sampler2D.

    std::optional<TextureUse> get_material_texture(const Material& material) const {
      return builtin != nullptr ? builtin->get_texture(material) : std::nullopt;
    }
  };

  Shader shader;
  std::string name;
  ShaderInterface interface;
  std::shared_ptr<const ResolvedBindings> vertex;  // The vertex shader, if this is a fragment shader that has one.
  // These three are parallel to the lists in `interface`.
  std::vector<std::optional<Attribute>> inputs;  // Unset for an unused input.
  std::vector<Uniform> uniforms;
  std::vector<SamplerSource> samplers;
  std::vector<std::string> warnings;

  const std::string& get_opengl_source() const { return shader.get_opengl_source(); }
  void write_uniforms(const Material& material, Size image_size, const Transforms& transforms,
                      ShaderValues& values) const;
  /// Throws InputError for a feature of the program that only a view has.
  void check_atlas_support() const;
  /// Returns whether input `index` is interpolated from compute_corner_inputs().
  bool is_corner_input(std::size_t index) const;
  bool is_flat_input(std::size_t index) const;
  /// Includes the attributes of the vertex shader.
  bool reads_attribute(Attribute::Kind kind) const;
  bool reads_materials() const;
  bool reads_textures() const;
  bool needs_derivatives() const;
  std::vector<TextureUse> get_textures(const Material& material) const;
  /// Throws InputError unless `submeshes` have every UV set that the shader reads.
  void check_uv_sets(const Scene& scene, std::span<const std::uint32_t> submeshes) const;
};

}  // namespace texkiln
