// The variants of GLSL that glslang must be told apart.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace texkiln::glsl {

struct Dialect {
  /// kOpenGlSpirv is OpenGL's language with specialization constants.
  enum class Client : std::uint8_t { kOpenGl, kOpenGlSpirv, kVulkan };
  enum class Profile : std::uint8_t { kNone, kCompatibility, kEs };

  Client client = Client::kOpenGl;
  int default_version = 450;  // This and the next apply to a source without #version.
  Profile default_profile = Profile::kCompatibility;
  std::string preamble;
  bool overrides_version = false;  // The defaults apply despite a #version.

  std::string format_version_directive() const;
};

/// Returns the dialects to try, in order, for a source that preprocesses to `preprocessed` in the default dialect.
std::vector<Dialect> list_candidate_dialects(std::string_view preprocessed);

/// Returns the number in the #version directive, or 0 if there is none.
int find_version(std::string_view preprocessed);

}  // namespace texkiln::glsl
