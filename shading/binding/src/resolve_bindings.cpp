// Resolves a shader's declarations against the user's bindings and the model's built-in inputs.
#include "binding/resolve_bindings.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "base/flip_rows.h"
#include "base/text.h"
#include "runtime/scene_cache.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

using UniformDeclaration = ShaderInterface::Uniform;

/// Returns `name` without its enclosing block or struct.
std::string get_leaf_name(const std::string& name) { return name.substr(name.rfind('.') + 1); }

template <typename List>
auto* find_by_name(const List& list, std::string_view name) {
  const auto match = std::ranges::find_if(list, [name](const auto& item) { return item.name == name; });
  return match == list.end() ? nullptr : &*match;
}

bool matches_uniform_name(const UniformDeclaration& uniform, const std::string& name) {
  const auto matches = [&](const std::string& declared_name) {
    return name == declared_name || name.starts_with(declared_name + '[');
  };
  return matches(uniform.name) || matches(uniform.instance_name);
}

/// Returns the attribute that a built-in input reads unless it is bound to another.
std::string_view get_default_attribute(std::string_view input) {
  if (input == "gl_Vertex") return "position";
  if (input == "gl_Normal") return "normal";
  if (input == "gl_Color") return "vertex_color";
  if (input == "gl_MultiTexCoord0" || input == "gl_TexCoord[0]" || input == "gl_PointCoord") return "uv";
  return input == "gl_MultiTexCoord1" || input == "gl_TexCoord[1]" ? "uv1" : "";
}

ResolvedBindings::SamplerSource resolve_layered_sampler(const ShaderInterface::SamplerUniform& sampler,
                                                        const ShaderBindings::Texture& source, const Image& image) {
  const auto texture = std::make_shared<LayeredTexture>(LayeredTexture::make_for_sampler(sampler, source.srgb));
  texture->levels.emplace_back();
  texture->add_layers(image, 0, source.image.name);
  texture->check_levels(source.image.name);
  run_in_task_arena({}, [&] { texture->generate_mips(); });
  return {.image_name = source.image.name, .sampler = source.sampler, .layered = texture};
}

class BindingResolver {
 public:
  /// `other` is the program's other stage, or null.
  BindingResolver(const Shader& shader, ShaderStage stage, const Shader* other, const ShaderBindings& bindings)
      : shader_(shader),
        stage_(stage),
        other_(other),
        interface_(shader.get_interface()),
        bindings_(bindings),
        values_(shader) {
    if (interface_.is_shadertoy) aliases_["iResolution"] = "resolution";
    for (const auto& [name, text] : bindings.aliases) aliases_[name] = text;
    for (auto [name, text] : bindings.values) {
      if (interface_.is_shadertoy && name == "iGlobalTime" && !has_uniform(name)) name = "iTime";
      if (other != nullptr && !has_uniform(name) && ShaderValues(*other).find_uniform(name)) continue;
      if (has_uniform(name) || is_misspelled_uniform(name)) {
        values_.set_uniform(name, text);
      } else if (!is_shadertoy_input(name) && stage == ShaderStage::kFragment) {
        warnings_.push_back(format_text("{}: has no uniform {}, so --set ignores it. It has {}.", shader.get_name(),
                                        name, join_names(interface_.uniforms)));
      }
    }
  }

  ResolvedBindings resolve_all() {
    check_names();
    ResolvedBindings resolved = {shader_, shader_.get_name(), interface_};
    for (const ShaderInterface::Input& input : interface_.inputs) resolved.inputs.push_back(resolve_input(input));
    for (const ShaderInterface::SamplerUniform& sampler : interface_.samplers)
      resolved.samplers.push_back(resolve_sampler(sampler));
    for (const UniformDeclaration& uniform : interface_.uniforms) {
      const std::span<const std::uint32_t> words = std::as_const(values_).get_uniform_words(uniform);
      ResolvedBindings::Uniform& binding =
          resolved.uniforms.emplace_back(ResolvedBindings::Uniform{{words.begin(), words.end()}});
      if (std::ranges::any_of(bindings_.values,
                              [&](const auto& value) { return matches_uniform_name(uniform, value.name); })) {
        continue;
      }
      binding.transform = resolve_transform(uniform);
      if (binding.transform != nullptr) continue;
      if (uniform.is_used && uniform.name.starts_with("gl_"))
        throw make_error(uniform.name + " is not supported here.");
      binding.builtin = resolve_uniform(uniform);
      if (interface_.is_shadertoy && uniform.name == "iChannelResolution") set_channel_sizes(resolved, binding.words);
      const bool is_shadertoy_builtin = interface_.is_shadertoy && uniform.name.starts_with('i');
      if (binding.builtin == nullptr && !uniform.has_default && !is_shadertoy_builtin)
        unset_uniforms_.push_back(uniform);
    }
    resolved.warnings.append_range(warnings_);
    if (!unset_uniforms_.empty()) {
      resolved.warnings.push_back(format_text("{}: uniforms with no default are 0: {}. Use --set {}=VALUE.",
                                              shader_.get_name(), join_names(unset_uniforms_),
                                              unset_uniforms_[0].name));
    }
    return resolved;
  }

 private:
  InputError make_error(const std::string& text) const { return InputError{shader_.get_name() + ": " + text}; }

  bool has_uniform(const std::string& name) const {
    return std::ranges::any_of(interface_.uniforms,
                               [&](const auto& uniform) { return matches_uniform_name(uniform, name); });
  }

  /// Returns whether `name` differs from that of a uniform only in case or in the order of its letters, or names a
  /// member that a struct or an array lacks.
  bool is_misspelled_uniform(const std::string& name) const {
    const auto get_root = [](const std::string& path) {
      return path.substr(0, path.find_first_of(".[")) |
             std::views::transform([](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
    };
    return std::ranges::any_of(interface_.uniforms, [&](const UniformDeclaration& uniform) {
      return std::ranges::is_permutation(get_root(uniform.name), get_root(name));
    });
  }

  /// Shadertoy's inputs are only declared if the shader mentions them.
  bool is_shadertoy_input(const std::string& name) const {
    return interface_.is_shadertoy && name.size() > 1 && name[0] == 'i' && name[1] >= 'A' && name[1] <= 'Z';
  }

  const std::string* find_alias(const std::string& name) const {
    for (const std::string& candidate : {name, get_leaf_name(name)}) {
      if (const auto match = aliases_.find(candidate); match != aliases_.end()) return &match->second;
    }
    return nullptr;
  }

  /// Returns the item of `list` that `name` or its alias selects; null if there is no alias and no match.
  template <typename List>
  auto* find_builtin(const List& list, const std::string& name, std::string_view kind) const {
    const std::string* const alias = find_alias(name);
    auto* const match = find_by_name(list, alias != nullptr ? *alias : get_leaf_name(name));
    if (match != nullptr || alias == nullptr) return match;
    throw make_error(
        format_text("--bind {}={}: a model has no such {}. It has {}.", name, *alias, kind, join_names(list)));
  }

  void check_names() const {
    std::set<std::string> names;
    const auto add_names = [&](const auto& list) {
      for (const auto& item : list) names.insert({item.name, get_leaf_name(item.name)});
    };
    for (const Shader* shader : {&shader_, other_ != nullptr ? other_ : &shader_}) {
      add_names(shader->get_interface().inputs);
      add_names(shader->get_interface().uniforms);
      add_names(shader->get_interface().samplers);
    }
    for (const auto& [name, text] : bindings_.aliases) {
      if (names.contains(name)) continue;
      throw make_error(format_text("--bind {0}={1}: it declares no {0}. Inputs: {2}. Uniforms: {3}. Samplers: {4}.",
                                   name, text, join_names(interface_.inputs), join_names(interface_.uniforms),
                                   join_names(interface_.samplers)));
    }
    for (const ShaderBindings::Texture& texture : bindings_.textures) {
      if (find_by_name(interface_.samplers, texture.name) != nullptr || is_shadertoy_input(texture.name) ||
          (other_ != nullptr && find_by_name(other_->get_interface().samplers, texture.name) != nullptr))
        continue;
      throw make_error(format_text("has no sampler {}. It has {}.", texture.name, join_names(interface_.samplers)));
    }
  }

  std::optional<Attribute> resolve_input(const ShaderInterface::Input& input) const {
    const Attribute* match = find_builtin(get_builtin_attributes(), input.name, "input");
    if (!input.is_used) return std::nullopt;
    if (stage_ == ShaderStage::kVertex && (input.name == "gl_VertexID" || input.name == "gl_InstanceID"))
      return std::nullopt;
    if (stage_ == ShaderStage::kFragment && other_ != nullptr) {
      const int output = find_vertex_output(other_->get_interface(), input);
      if (output >= 0) return Attribute{input.name, Attribute::kVarying, input.type.row_count, output};
      if (match != nullptr && match->kind == Attribute::kTraced) return *match;
      throw make_error(format_text("input {} is not an output of {}.", input.name, other_->get_name()));
    }
    if (match == nullptr) match = find_by_name(get_builtin_attributes(), get_default_attribute(input.name));
    if (match != nullptr && input.type.scalar != ShaderType::Scalar::kFloat) {
      throw make_error(format_text("input {} is a {}, but a model's attributes are floats. Use --vertex-shader.",
                                   input.name, input.type.get_glsl_name()));
    }
    if (match != nullptr && stage_ == ShaderStage::kVertex && match->kind == Attribute::kTraced)
      throw make_error(format_text("the traced input {} is not supported in a vertex shader.", input.name));
    if (match != nullptr) return *match;
    if (input.is_built_in()) throw make_error(input.name + " is not supported here. Use `texkiln draw`.");
    throw make_error(format_text("input {0} is unbound. Bind it, as in --bind {0}=uv. A model has {1}.", input.name,
                                 join_names(get_builtin_attributes())));
  }

  ResolvedBindings::SamplerSource resolve_sampler(const ShaderInterface::SamplerUniform& sampler) const {
    const bool is_plain = sampler.get_glsl_name() == "sampler2D";
    const ShaderBindings::Texture* user_texture = nullptr;
    for (const ShaderBindings::Texture& texture : bindings_.textures) {
      if (texture.name == sampler.name) user_texture = &texture;
    }
    if (user_texture != nullptr) {
      Image image = user_texture->image.decode();
      check_texture_size(image, user_texture->image.name);
      if (!is_plain) return resolve_layered_sampler(sampler, *user_texture, image);
      if (interface_.is_shadertoy) flip_rows(image);
      return {nullptr, std::move(image), user_texture->image.name, user_texture->srgb, user_texture->sampler};
    }
    const MaterialTexture* const material_texture = find_builtin(get_material_textures(), sampler.name, "texture");
    if (!sampler.is_used) return {};
    if (!is_plain)
      throw make_error(
          format_text("{0} {1} has no texture. Use --texture {1}=FILE.", sampler.get_glsl_name(), sampler.name));
    if (material_texture != nullptr) return {material_texture};
    throw make_error(format_text(
        "sampler {0} has no texture. Use --texture {0}=FILE, or one of the model's, as in --bind {0}=normal_texture.",
        sampler.name));
  }

  /// Only a program with a vertex shader has these uniforms. A default takes precedence over a match by name.
  const TransformUniform* resolve_transform(const UniformDeclaration& uniform) const {
    const std::string* const alias = find_alias(uniform.name);
    if (other_ == nullptr || (alias == nullptr && uniform.has_default)) return nullptr;
    const TransformUniform* const match =
        find_transform_uniform(alias != nullptr ? *alias : get_leaf_name(uniform.name));
    if (match == nullptr) return nullptr;
    if (uniform.element_count == 1 && uniform.type.get_glsl_name() == match->type.get_glsl_name()) return match;
    if (alias == nullptr) return nullptr;
    throw make_error(format_text("uniform {} cannot be bound to {}, which is a {}.", uniform.name, match->name,
                                 match->type.get_glsl_name()));
  }

  /// A default in the shader takes precedence over a built-in uniform that matches only by name.
  const BuiltinUniform* resolve_uniform(const UniformDeclaration& uniform) const {
    const BuiltinUniform* const builtin = find_builtin(get_builtin_uniforms(), uniform.name, "value");
    if (builtin == nullptr) return nullptr;
    const bool is_compatible = uniform.type.scalar == ShaderType::Scalar::kFloat && uniform.type.column_count == 1 &&
                               uniform.element_count == 1 && uniform.type.row_count <= builtin->component_count;
    if (find_alias(uniform.name) == nullptr) return is_compatible && !uniform.has_default ? builtin : nullptr;
    if (is_compatible) return builtin;
    throw make_error(format_text("uniform {} cannot be bound to {}, which is a {}.", uniform.name, builtin->name,
                                 ShaderType{.row_count = builtin->component_count}.get_glsl_name()));
  }

  void set_channel_sizes(const ResolvedBindings& resolved, std::span<std::uint32_t> words) const {
    for (std::size_t channel = 0; 3 * channel + 3 <= words.size(); ++channel) {
      const auto* const sampler = find_by_name(interface_.samplers, format_text("iChannel{}", channel));
      if (sampler == nullptr) continue;
      const std::optional<Image>& image = resolved.samplers[sampler - interface_.samplers.data()].image;
      if (!image) continue;
      std::ranges::transform(std::array{image->width(), image->height(), 1}, &words[3 * channel],
                             [](int side) { return std::bit_cast<std::uint32_t>(static_cast<float>(side)); });
    }
  }

  const Shader& shader_;
  ShaderStage stage_;
  const Shader* other_;
  const ShaderInterface& interface_;
  const ShaderBindings& bindings_;
  ShaderValues values_;
  std::map<std::string, std::string> aliases_;
  std::vector<UniformDeclaration> unset_uniforms_;
  std::vector<std::string> warnings_;
};

}  // namespace

ResolvedBindings resolve_bindings(const Shader& shader, const ShaderBindings& bindings,
                                  const std::optional<Shader>& vertex) {
  ResolvedBindings resolved =
      BindingResolver(shader, ShaderStage::kFragment, vertex ? &*vertex : nullptr, bindings).resolve_all();
  if (!vertex) return resolved;
  resolved.vertex = std::make_shared<ResolvedBindings>(
      BindingResolver(*vertex, ShaderStage::kVertex, &shader, bindings).resolve_all());
  resolved.warnings.append_range(resolved.vertex->warnings);
  return resolved;
}

}  // namespace texkiln
