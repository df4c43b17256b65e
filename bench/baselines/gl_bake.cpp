// The usual way to bake with OpenGL: a draw with the UVs as positions, then passes of 3x3 dilation. It uses texkiln
// only to read files, and times neither that, nor uploads, compilation or the readback.
//
// usage: texkiln_gl_bake MODEL UV_SET SHADER IMAGE SIZE PASSES RUNS
//
// SHADER has its includes expanded, and all its samplers read IMAGE. Prints JSON.
#include <epoxy/egl.h>
#include <epoxy/gl.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>

#include "base/text.h"
#include "texkiln/image_file.h"
#include "texkiln/model_file.h"
#include "texkiln/stopwatch.h"

namespace texkiln::bench {
namespace {

constexpr const char* kUvSpaceShader = R"(#version 330
layout(location = 0) in vec3 vertex_position;
layout(location = 1) in vec3 vertex_normal;
layout(location = 2) in vec2 vertex_uv;
out vec3 position, object_position, normal, object_normal;
out vec2 uv, normal_uv;
void main() {
  position = object_position = vertex_position;
  normal = object_normal = vertex_normal;
  uv = normal_uv = vertex_uv;
  gl_Position = vec4(2.0 * vertex_uv - 1.0, 0.0, 1.0);
})";

constexpr const char* kFullScreenShader = R"(#version 330
void main() { gl_Position = vec4(4 * (gl_VertexID & 1) - 1, 2 * (gl_VertexID & 2) - 1, 0, 1); })";

constexpr const char* kDilationShader = R"(#version 330
uniform sampler2D previous;
out vec4 color;
void main() {
  ivec2 center = ivec2(gl_FragCoord.xy), last = textureSize(previous, 0) - 1;
  color = texelFetch(previous, center, 0);
  if (color.a > 0.0) return;
  for (int k = 0; k < 9; ++k) {
    vec4 neighbor = texelFetch(previous, clamp(center + ivec2(k % 3, k / 3) - 1, ivec2(0), last), 0);
    if (neighbor.a > color.a) color = neighbor;
  }
})";

void create_context() {
  EGLDisplay display = eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, nullptr);
  constexpr std::array<EGLint, 5> kVersion = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
  if (eglInitialize(display, nullptr, nullptr) == 0 || eglBindAPI(EGL_OPENGL_API) == 0 ||
      eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE,
                     eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, kVersion.data())) == 0) {
    throw std::runtime_error("cannot create an OpenGL 4.5 context with Mesa's surfaceless platform");
  }
}

GLuint link_program(const char* vertex_source, const char* fragment_source) {
  const GLuint program = glCreateProgram();
  for (const auto& [stage, source] :
       {std::pair(GL_VERTEX_SHADER, vertex_source), {GL_FRAGMENT_SHADER, fragment_source}}) {
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  glLinkProgram(program);
  GLint is_linked = 0;
  glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
  if (is_linked == 0) throw std::runtime_error("the driver cannot compile or link SHADER");
  return program;
}

template <typename T>
void upload_buffer(GLenum target, const std::vector<T>& values) {
  GLuint buffer = 0;
  glGenBuffers(1, &buffer);
  glBindBuffer(target, buffer);
  glBufferData(target, std::ssize(values) * sizeof(T), values.data(), GL_STATIC_DRAW);
}

void upload_mesh(const Mesh& mesh, int uv_set) {
  GLuint vertex_array = 0;
  glGenVertexArrays(1, &vertex_array);
  glBindVertexArray(vertex_array);
  const auto upload_attribute = [](GLuint location, const auto& values) {
    if (values.empty()) throw std::runtime_error("MODEL needs normals and UV_SET");
    upload_buffer(GL_ARRAY_BUFFER, values);
    glEnableVertexAttribArray(location);
    glVertexAttribPointer(location, sizeof values[0] / sizeof(float), GL_FLOAT, GL_FALSE, 0, nullptr);
  };
  upload_attribute(0, mesh.positions);
  upload_attribute(1, mesh.normals);
  upload_attribute(2, mesh.uvs.at(uv_set));
  upload_buffer(GL_ELEMENT_ARRAY_BUFFER, mesh.triangles);
}

GLuint upload_texture(const Image& image) {
  if (image.format().depth != Depth::kUint8 || image.format().channels == 1)
    throw std::runtime_error("IMAGE must be 8-bit RGB or RGBA");
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, static_cast<GLint>(image.stride() / 4));
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, image.width(), image.height(), 0, GL_RGBA, GL_UNSIGNED_BYTE, image.row(0));
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
  glGenerateMipmap(GL_TEXTURE_2D);
  return texture;
}

void run_baseline(std::span<char*> arguments) {
  if (arguments.size() != 7) throw std::runtime_error("usage: MODEL UV_SET SHADER IMAGE SIZE PASSES RUNS");
  const int size = std::stoi(arguments[4]), pass_count = std::stoi(arguments[5]), run_count = std::stoi(arguments[6]);
  create_context();
  const Mesh mesh = load_model(arguments[0]).mesh;
  upload_mesh(mesh, std::stoi(arguments[1]));
  std::ifstream shader_file(arguments[2]);
  const std::string source(std::istreambuf_iterator<char>(shader_file), {});
  const GLuint bake_program = link_program(kUvSpaceShader, source.c_str()),
               dilation_program = link_program(kFullScreenShader, kDilationShader);
  const GLuint texture = upload_texture(read_image(arguments[3]));
  std::array<GLuint, 2> targets{}, framebuffers{};
  glCreateTextures(GL_TEXTURE_2D, 2, targets.data());
  glCreateFramebuffers(2, framebuffers.data());
  for (int k = 0; k < 2; ++k) {
    glTextureStorage2D(targets[k], 1, GL_RGBA8, size, size);
    glNamedFramebufferTexture(framebuffers[k], GL_COLOR_ATTACHMENT0, targets[k], 0);
  }
  glViewport(0, 0, size, size);

  double best_ms = HUGE_VAL;
  for (int run = 0; run <= run_count; ++run) {  // The first run is a warm-up.
    Stopwatch stopwatch;
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[0]);
    glClear(GL_COLOR_BUFFER_BIT);
    glUseProgram(bake_program);
    glBindTextureUnit(0, texture);
    glDrawElements(GL_TRIANGLES, static_cast<GLsizei>(3 * mesh.triangles.size()), GL_UNSIGNED_INT, nullptr);
    glUseProgram(dilation_program);
    for (int pass = 0; pass < pass_count; ++pass) {
      glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[1 - pass % 2]);
      glBindTextureUnit(0, targets[pass % 2]);
      glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    glFinish();
    if (run > 0) best_ms = std::min(best_ms, stopwatch.measure_lap());
  }

  std::vector<std::uint32_t> texels(static_cast<std::size_t>(size) * size);
  glReadPixels(0, 0, size, size, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
  std::cout << format_text(R"({{"best_ms": {}, "filled_texels": {}, "renderer": "{}"}})", best_ms,
                           std::ssize(texels) - std::ranges::count(texels, 0),
                           reinterpret_cast<const char*>(glGetString(GL_RENDERER)))
            << '\n';
}

}  // namespace
}  // namespace texkiln::bench

int main(int argc, char** argv) try {
  texkiln::bench::run_baseline(std::span(argv, argc).subspan(1));
} catch (const std::exception& error) {
  std::cerr << "texkiln_gl_bake: " << error.what() << '\n';
  return 2;
}
