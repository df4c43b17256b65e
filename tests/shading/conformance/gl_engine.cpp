#include "shading/conformance/gl_engine.h"

#include "egl/program.h"

namespace texkiln::test {
namespace {

constexpr std::string_view kVertexShader = R"(
  layout(location = 0) in vec3 in_position; layout(location = 1) in vec2 in_uv;
  uniform mat4 clip_from_world; out vec3 position; out vec2 uv;
  void main() { position = in_position; uv = in_uv; gl_Position = clip_from_world * vec4(in_position, 1); })";

// The context frees these objects.
GLuint create_framebuffer(const GlEngineDraw& draw, int sample_count) {
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  for (const auto& [attachment, format] :
       {std::pair(GL_COLOR_ATTACHMENT0, draw.has_srgb_target ? GL_SRGB8_ALPHA8 : GL_RGBA8),
        {GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24}}) {
    GLuint renderbuffer = 0;
    glGenRenderbuffers(1, &renderbuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, sample_count > 1 ? sample_count : 0, format, draw.size.width,
                                     draw.size.height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer);
  }
  return framebuffer;
}

void upload_texture(const Image& image, const GlEngineDraw& draw) {
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, static_cast<int>(image.stride() / 4));
  glTexImage2D(GL_TEXTURE_2D, 0, draw.has_srgb_texture ? GL_SRGB8_ALPHA8 : GL_RGBA8, image.width(), image.height(), 0,
               GL_RGBA, GL_UNSIGNED_BYTE, image.row(0));
  glGenerateMipmap(GL_TEXTURE_2D);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY_EXT, draw.max_anisotropy);
}

}  // namespace

std::string render_with_gl(const Mesh& mesh, const Image& texture, const GlEngineDraw& draw) {
  const gl::Context context("llvmpipe");
  const gl::ScopedContext current(context);
  upload_texture(texture, draw);
  gl::VertexArray vertices;
  vertices.add_attribute<Vec3>(0, mesh.positions);
  vertices.add_attribute<Vec2>(1, mesh.uvs[0]);
  vertices.set_indices(std::as_bytes(std::span(mesh.triangles)));
  const gl::Program program({gl::assemble_shader({kVertexShader}), draw.fragment_shader});
  std::array<float, 16> matrix{};
  std::ranges::copy(draw.clip_from_world.values, matrix.begin());
  glUniformMatrix4fv(program.use_program().get_location("clip_from_world"), 1, GL_FALSE, matrix.data());

  const auto [width, height] = draw.size;
  const GLuint resolved = create_framebuffer(draw, 1), target = create_framebuffer(draw, draw.sample_count);
  glViewport(0, 0, width, height);
  glEnable(GL_DEPTH_TEST);
  glEnable(GL_FRAMEBUFFER_SRGB);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  vertices.draw_triangles(0, mesh.triangles.size());
  glBindFramebuffer(GL_READ_FRAMEBUFFER, target);
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, resolved);
  glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  glBindFramebuffer(GL_FRAMEBUFFER, resolved);
  std::string bytes(std::size_t{4} * width * height, 0);
  glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, bytes.data());
  gl::check_errors("rendering the test frame");
  return bytes;
}

}  // namespace texkiln::test
