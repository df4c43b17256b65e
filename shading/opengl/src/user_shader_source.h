// Rewrites a user's shader so that it can be appended to the built-in GLSL in one fragment shader. Only some
// identifiers and the interface declarations change.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace texkiln::gl {

/// Inputs and outputs become globals, interface blocks become structs or separate variables, and layouts are removed.
class UserShaderSource {
 public:
  /// Takes Shader::opengl_text(), which has no comments or macros.
  explicit UserShaderSource(std::string_view text);

  std::string header;  // #version and #extension.
  std::string code;    // It reads `tk_frag_coord`, and its main() is user_main().
  /// Whether a non-const global has an initializer, which may read an input.
  bool has_global_initializers = false;

  /// Returns the identifier that `code` uses for `name` from ShaderInterface.
  std::string get_mangled_name(std::string_view name) const;

 private:
  bool is_legacy_ = false;
  std::map<std::string, std::string, std::less<>> block_instances_;  // Instance name by block name.
};

/// As UserShaderSource::get_mangled_name(), for a `name` that does not start with a block name. `is_legacy`
/// selects the rules for GLSL before 1.30 and ES 1.00.
std::string mangle_name(std::string_view name, bool is_legacy);

}  // namespace texkiln::gl
