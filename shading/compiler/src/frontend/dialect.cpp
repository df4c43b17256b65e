#include "frontend/dialect.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "frontend/source_text.h"

namespace texkiln::glsl {
namespace {

bool has_layout_qualifier(std::string_view text, std::string_view qualifier) {
  for (std::size_t start = text.find("layout"); start != text.npos; start = text.find("layout", start + 1)) {
    const std::size_t open = text.find_first_not_of(' ', start + 6);
    if (open != text.npos && text[open] == '(' &&
        contains_tokens(text.substr(open, text.find(')', open) - open), qualifier))
      return true;
  }
  return false;
}

bool needs_vulkan(std::string_view text) {
  return std::ranges::any_of(std::array{"set", "push_constant", "input_attachment_index"},
                             [&](const char* qualifier) { return has_layout_qualifier(text, qualifier); }) ||
         std::ranges::any_of(std::array{"gl_VertexIndex", "gl_InstanceIndex", "uniform sampler", "uniform texture2D"},
                             [&](const char* tokens) { return contains_tokens(text, tokens); });
}

}  // namespace

std::string Dialect::format_version_directive() const {
  return format_text("#version {}{}\n", default_version,
                     default_profile == Profile::kCompatibility ? " compatibility" : "");
}

int find_version(std::string_view preprocessed) {
  const std::size_t directive = preprocessed.find("#version ");
  if (directive == preprocessed.npos) return 0;
  int version = 0;
  std::from_chars(preprocessed.begin() + directive + 9, preprocessed.end(), version);
  return version;
}

std::vector<Dialect> list_candidate_dialects(std::string_view preprocessed) {
  using enum Dialect::Client;
  using enum Dialect::Profile;
  const int version = find_version(preprocessed);
  // glslang prints its built-in declarations to stdout if asked for SPIR-V's rules in another version or profile.
  if ((version == 0 || version >= 310) && !contains_tokens(preprocessed, "compatibility")) {
    if (needs_vulkan(preprocessed)) return {{kVulkan, 450, kNone}};
    if (has_layout_qualifier(preprocessed, "constant_id")) return {{kOpenGlSpirv, 450, kNone}};
  }
  // glslang cannot translate this function.
  std::string preamble = contains_tokens(preprocessed, "ftransform")
                             ? "#define ftransform() (gl_ModelViewProjectionMatrix * gl_Vertex)\n"
                             : "";
  // Every driver has this extension, which glslang does not know.
  preamble += "#define GL_ARB_draw_buffers 1\n";
  // Before 4.20, glslang lacks inverse() in 1.40, and rejects the constant initializers that it cannot fold.
  if (version >= 110 && version < 300) return {{.preamble = preamble}, {kOpenGl, 420, kCompatibility, preamble, true}};
  if (version != 0) return {{.preamble = preamble}};
  // WebGL 1 and GLSL 1.20 allow names that later versions reserve. A WebGL host usually enables these extensions.
  return {{.preamble = preamble},
          {kOpenGl, 100, kEs,
           "#extension GL_OES_standard_derivatives : enable\n#extension GL_EXT_shader_texture_lod : enable\n"},
          {kOpenGl, 120, kNone, preamble}};
}

}  // namespace texkiln::glsl
