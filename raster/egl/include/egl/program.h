#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "egl/objects.h"
#include "texkiln/linear.h"

namespace texkiln::gl {

/// Returns "#version 330 core" followed by the concatenated `sources`.
std::string assemble_shader(std::initializer_list<std::string_view> sources);

struct ProgramSource {
  std::string vertex, fragment, geometry;  // `geometry` may be empty.
  bool operator<(const ProgramSource& other) const {
    return std::tie(vertex, fragment, geometry) < std::tie(other.vertex, other.fragment, other.geometry);
  }
};

/// Returns a program that runs the concatenated `fragment` sources once per pixel under draw_fullscreen().
ProgramSource make_fullscreen_program(std::initializer_list<std::string_view> fragment);
void draw_fullscreen();

class Program {
 public:
  /// Throws MachineError with the driver's log.
  explicit Program(const ProgramSource& source);

  /// Links several compilation units for each stage, with each of `outputs` at the location of its index.
  Program(std::span<const std::string> vertex, std::span<const std::string> fragment,
          std::span<const std::string> outputs);

  const Program& use_program() const;
  GLuint get_handle() const { return name_; }

  /// Requires this program to be in use. Inactive uniforms are ignored.
  void set_uniform(const char* uniform, int value) const { glUniform1i(get_location(uniform), value); }
  void set_uniform(const char* uniform, int x, int y) const { glUniform2i(get_location(uniform), x, y); }
  void set_uniform(const char* uniform, float value) const { glUniform1f(get_location(uniform), value); }
  void set_uniform(const char* uniform, Vec2 v) const { glUniform2f(get_location(uniform), v.x, v.y); }
  void set_uniform(const char* uniform, Vec3 v) const { glUniform3f(get_location(uniform), v.x, v.y, v.z); }
  void set_uniform(const char* uniform, Vec4 v) const { glUniform4f(get_location(uniform), v.x, v.y, v.z, v.w); }
  /// Binds `texture` and `sampler` to `unit`, which must be less than 16, and sets `uniform` to it.
  void bind_texture(const char* uniform, int unit, GLuint texture, GLuint sampler = 0,
                    GLenum target = GL_TEXTURE_2D) const;

  GLint get_location(const char* uniform) const { return glGetUniformLocation(name_, uniform); }

 private:
  Handle name_{Handle::kProgram};
};

/// Compiles each program once.
class ProgramCache {
 public:
  const Program& use_program(const ProgramSource& source) {
    return programs_.try_emplace(source, source).first->second.use_program();
  }

 private:
  std::map<ProgramSource, Program> programs_;
};

/// A vertex shader that passes through the clip-space position at location 0.
inline constexpr std::string_view kPassthroughVertexShader =
    "layout(location = 0) in vec4 corner;\nvoid main() { gl_Position = corner; }\n";

/// A fragment shader that counts fragments, up to 255, when blended additively into an R8 attachment.
inline constexpr std::string_view kFragmentCountShader = "out vec4 hit;\nvoid main() { hit = vec4(1.0 / 255.0); }\n";

}  // namespace texkiln::gl
