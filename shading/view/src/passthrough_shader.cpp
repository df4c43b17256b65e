#include "passthrough_shader.h"

#include <algorithm>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

/// ES links only with the same version. SPIR-V has no source, and runs on the CPU, which links any.
std::string choose_version(const Shader& fragment) try {
  const std::string& source = fragment.get_opengl_source();
  const std::string directive = source.substr(0, source.find('\n'));
  return directive.ends_with(" es") || directive.ends_with(" 100") ? directive : "#version 330 compatibility";
} catch (const InputError&) {
  return "#version 450";
}

}  // namespace

ResolvedBindings make_passthrough_shader(const ResolvedBindings& fragment) {
  const std::string version = choose_version(fragment.shader);
  const bool is_legacy = version.ends_with(" 100");
  std::string declarations, statements;
  for (std::size_t k = 0; k < fragment.inputs.size(); ++k) {
    const ShaderInterface::Input& input = fragment.interface.inputs[k];
    if (!fragment.inputs[k]) continue;
    if (input.link_name.find_first_of(".[") != std::string::npos || input.is_built_in() ||
        fragment.inputs[k].value().kind == Attribute::kTraced) {
      throw InputError("{}: input {} is not supported with gl_FragDepth or noperspective. Add a --vertex-shader.",
                       fragment.name, input.name);
    }
    constexpr std::array kQualifiers = {"", "smooth ", "flat ", "noperspective "};
    declarations += format_text(
        "{1} {2} tk_input{0};\n{3}{4} {2} {5};\n", k, is_legacy ? "attribute" : "in", input.type.get_glsl_name(),
        kQualifiers.at(static_cast<std::size_t>(input.interpolation)), is_legacy ? "varying" : "out", input.name);
    statements += format_text("  {} = tk_input{};\n", input.name, k);
  }
  std::string text = format_text(
      "{}\n{} vec4 tk_position;\nuniform mat4 tk_clip_from_object;\n{}void main() {{\n"
      "  gl_Position = tk_clip_from_object * tk_position;\n{}}}\n",
      version, is_legacy ? "attribute" : "in", declarations, statements);
  const Shader shader(
      {"the default vertex shader", [text](const auto& /*path*/) { return text; }, {}, ShaderStage::kVertex});
  ResolvedBindings vertex = {shader, shader.get_name(), shader.get_interface()};
  for (const ShaderInterface::Input& input : vertex.interface.inputs) {
    vertex.inputs.push_back(input.name == "tk_position"          ? Attribute{.kind = Attribute::kObjectPosition}
                            : input.name.starts_with("tk_input") ? fragment.inputs.at(std::stoul(input.name.substr(8)))
                                                                 : std::nullopt);
  }
  vertex.uniforms.push_back({.transform = find_transform_uniform("mvp")});
  return vertex;
}

}  // namespace texkiln
