// Source text processing: encodings, -D definitions, Shadertoy's conventions, and the source for an OpenGL driver.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace texkiln::glsl {

/// Finds `tokens` where they are not part of a longer identifier.
std::size_t find_tokens(std::string_view text, std::string_view tokens, std::size_t start = 0);
inline bool contains_tokens(std::string_view text, std::string_view tokens) {
  return find_tokens(text, tokens) != text.npos;
}

/// Removes the byte order mark, joins continued lines and normalizes line endings to LF. Throws InputError if `bytes`
/// is not UTF-8 text.
std::string normalize_source(std::string_view bytes, const std::string& name);

/// Throws InputError for a name that is not an identifier, or a value of more than one line.
std::string make_define_directives(const std::vector<std::string>& defines);

// The remaining functions take the preprocessor's output, which has no comments or macros.

/// glslang recurses once for each operator of an expression. Throws InputError before that overflows the stack.
void check_expression_lengths(std::string_view preprocessed, const std::string& name);

bool is_shadertoy(std::string_view preprocessed);
/// Declares the Shadertoy uniforms that the shader uses without declaring them.
std::string make_shadertoy_prelude(std::string_view preprocessed);
/// Appended to the shader. Ignores its alpha, as Shadertoy's Image tab does.
inline constexpr std::string_view kShadertoyMain = R"(out vec4 shadertoy;
#undef gl_FragCoord
vec4 shadertoy_coord() { return vec4(gl_FragCoord.x, iResolution.y - gl_FragCoord.y, gl_FragCoord.zw); }
void main() {
  vec4 shadertoy_color = vec4(0.0);
  mainImage(shadertoy_color, shadertoy_coord().xy);
  shadertoy = vec4(shadertoy_color.rgb, 1.0);
}
)";

/// glslang lets a declaration that is the body of a `do` loop leak into its condition. Returns the source with braces
/// around each such body, or nullopt if there is none.
std::optional<std::string> scope_do_statements(std::string_view preprocessed);

/// Moves #version and #extension to the top, and removes glslang-specific directives. `version` is the directive for a
/// source that has none.
std::string make_driver_source(std::string_view preprocessed, std::string version);

}  // namespace texkiln::glsl
