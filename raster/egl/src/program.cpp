#include "egl/program.h"

#include <array>

#include "texkiln/error.h"

namespace texkiln::gl {
namespace {

using InfoLog = std::array<char, 4096>;

[[noreturn]] void throw_shader_error(const InfoLog& log) {
  throw MachineError("the OpenGL driver rejected a shader. Try another --device. Log: " + std::string(log.data()));
}

void compile_and_attach(GLuint program, GLenum stage, const std::string& source) {
  const GLuint shader = glCreateShader(stage);
  const char* const text = source.c_str();
  glShaderSource(shader, 1, &text, nullptr);
  glCompileShader(shader);
  glAttachShader(program, shader);
  glDeleteShader(shader);  // Deferred until the program is deleted.
  GLint compile_status = GL_FALSE;
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compile_status);
  if (compile_status == GL_TRUE) return;
  InfoLog log{};
  glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  throw_shader_error(log);
}

void link_program(GLuint program) {
  glLinkProgram(program);
  GLint link_status = GL_FALSE;
  glGetProgramiv(program, GL_LINK_STATUS, &link_status);
  if (link_status == GL_TRUE) return;
  InfoLog log{};
  glGetProgramInfoLog(program, log.size(), nullptr, log.data());
  throw_shader_error(log);
}

}  // namespace

std::string assemble_shader(std::initializer_list<std::string_view> sources) {
  std::string text = "#version 330 core\n";
  for (const std::string_view source : sources) text.append(source).push_back('\n');
  return text;
}

ProgramSource make_fullscreen_program(std::initializer_list<std::string_view> fragment) {
  return {assemble_shader(
              {"void main() { gl_Position = vec4(4 * (gl_VertexID & 1) - 1, 2 * (gl_VertexID & 2) - 1, 0, 1); }"}),
          assemble_shader(fragment)};
}

void draw_fullscreen() { VertexArray().draw_triangles(0, 1); }

Program::Program(const ProgramSource& source) {
  compile_and_attach(name_, GL_VERTEX_SHADER, source.vertex);
  if (!source.geometry.empty()) compile_and_attach(name_, GL_GEOMETRY_SHADER, source.geometry);
  compile_and_attach(name_, GL_FRAGMENT_SHADER, source.fragment);
  link_program(name_);
}

Program::Program(std::span<const std::string> vertex, std::span<const std::string> fragment,
                 std::span<const std::string> outputs) {
  for (const std::string& unit : vertex) compile_and_attach(name_, GL_VERTEX_SHADER, unit);
  for (const std::string& unit : fragment) compile_and_attach(name_, GL_FRAGMENT_SHADER, unit);
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    if (!outputs[k].empty()) glBindFragDataLocation(name_, k, outputs[k].c_str());
  }
  link_program(name_);
}

const Program& Program::use_program() const {
  glUseProgram(name_);
  return *this;
}

void Program::bind_texture(const char* uniform, int unit, GLuint texture, GLuint sampler, GLenum target) const {
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(target, texture);
  glBindSampler(unit, sampler);
  set_uniform(uniform, unit);
  // Textures are created on unit 47, which no shader samples. OpenGL 3.3 guarantees 48 units.
  glActiveTexture(GL_TEXTURE0 + 47);
}

}  // namespace texkiln::gl
