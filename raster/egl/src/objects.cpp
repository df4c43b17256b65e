#include "egl/objects.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln::gl {
namespace {

/// One value for each Depth.
using ByDepth = std::array<GLenum, 4>;

GLenum select_by_depth(const ByDepth& values, TexelFormat format) {
  return values.at(static_cast<std::size_t>(format.depth));
}

}  // namespace

Handle::Handle(Kind kind) : kind_(kind), context_(eglGetCurrentContext()) {
  switch (kind_) {
    case kBuffer: glGenBuffers(1, &handle_); break;
    case kFramebuffer: glGenFramebuffers(1, &handle_); break;
    case kSampler: glGenSamplers(1, &handle_); break;
    case kTexture: glGenTextures(1, &handle_); break;
    case kVertexArray: glGenVertexArrays(1, &handle_); break;
    case kProgram: handle_ = glCreateProgram();
  }
}

Handle::~Handle() {
  if (handle_ == 0 || eglGetCurrentContext() != context_) return;
  switch (kind_) {
    case kBuffer: glDeleteBuffers(1, &handle_); break;
    case kFramebuffer: glDeleteFramebuffers(1, &handle_); break;
    case kSampler: glDeleteSamplers(1, &handle_); break;
    case kTexture: glDeleteTextures(1, &handle_); break;
    case kVertexArray: glDeleteVertexArrays(1, &handle_); break;
    case kProgram: glDeleteProgram(handle_);
  }
}

TextureFormat get_float_format(TexelFormat format) {
  const GLenum type = select_by_depth({GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_HALF_FLOAT, GL_FLOAT}, format);
  if (format.channels == 1)
    return {select_by_depth({GL_R8, GL_R16, GL_R16F, GL_R32F}, format), GL_RED, type, format.bytes()};
  return {select_by_depth({GL_RGBA8, GL_RGBA16, GL_RGBA16F, GL_RGBA32F}, format), GL_RGBA, type, format.bytes()};
}

TextureFormat get_uint_format(TexelFormat format) {
  const GLenum type =
      select_by_depth({GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_UNSIGNED_SHORT, GL_UNSIGNED_INT}, format);
  if (format.channels == 1) {
    return {select_by_depth({GL_R8UI, GL_R16UI, GL_R16UI, GL_R32UI}, format), GL_RED_INTEGER, type, format.bytes()};
  }
  return {select_by_depth({GL_RGBA8UI, GL_RGBA16UI, GL_RGBA16UI, GL_RGBA32UI}, format), GL_RGBA_INTEGER, type,
          format.bytes()};
}

Texture::Texture(Size size, TextureFormat format, int level_count) : size_(size), format_(format) {
  glBindTexture(GL_TEXTURE_2D, handle_);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, level_count - 1);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, level_count > 1 ? GL_NEAREST_MIPMAP_NEAREST : GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  for (int level = 0; level < level_count; ++level) {
    const auto [width, height] = this->get_size(level);
    glTexImage2D(GL_TEXTURE_2D, level, format.internal_format, width, height, 0, format.pixel_format, format.type,
                 nullptr);
  }
  check_errors(format_text("allocating a texture of {}x{}", size.width, size.height));
}

Texture::Texture(const Image& image) : Texture(image.size(), get_float_format(image.format())) {
  glPixelStorei(GL_UNPACK_ROW_LENGTH, image.stride() / format_.texel_bytes);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size_.width, size_.height, format_.pixel_format, format_.type, image.row(0));
  if (image.format().channels == 1) {
    const std::array<GLint, 4> grey_swizzle = {GL_RED, GL_RED, GL_RED, GL_ONE};
    glTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_RGBA, grey_swizzle.data());
  } else if (image.format().channels == 3) {
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_A, GL_ONE);
  }
}

Size Texture::get_size(int level) const {
  return {std::max(size_.width >> level, 1), std::max(size_.height >> level, 1)};
}

Framebuffer::Framebuffer(const std::vector<ColorAttachment>& colors, const Texture* depth)
    : size_(colors.at(0).texture->get_size(colors[0].level)) {
  bind_framebuffer();
  std::vector<GLenum> draw_buffers;
  for (const ColorAttachment& color : colors) {
    draw_buffers.push_back(GL_COLOR_ATTACHMENT0 + draw_buffers.size());
    glFramebufferTexture2D(GL_FRAMEBUFFER, draw_buffers.back(), GL_TEXTURE_2D, color.texture->get_handle(),
                           color.level);
    formats_.push_back(color.texture->get_format());
  }
  if (depth != nullptr)
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, depth->get_handle(), 0);
  glDrawBuffers(draw_buffers.size(), draw_buffers.data());
  const GLenum status = glCheckFramebufferStatus(GL_FRAMEBUFFER);
  if (status == GL_FRAMEBUFFER_COMPLETE) return;
  check_errors("creating a framebuffer");
  throw MachineError("OpenGL cannot draw to format {:#x} (status {:#x}). Try another --device.",
                     formats_[0].internal_format, status);
}

void Framebuffer::bind_framebuffer() const {
  glBindFramebuffer(GL_FRAMEBUFFER, handle_);
  glViewport(0, 0, size_.width, size_.height);
}

void Framebuffer::clear_colors() const {
  constexpr std::array<GLuint, 4> kZeroInteger{};
  constexpr std::array<GLfloat, 4> kZeroFloat{};
  for (std::size_t k = 0; k < formats_.size(); ++k) {
    const bool is_integer_format =
        formats_[k].pixel_format == GL_RED_INTEGER || formats_[k].pixel_format == GL_RGBA_INTEGER;
    is_integer_format ? glClearBufferuiv(GL_COLOR, k, kZeroInteger.data())
                      : glClearBufferfv(GL_COLOR, k, kZeroFloat.data());
  }
}

void Framebuffer::copy_from(const Texture& texture) const {
  const Framebuffer source({{&texture}});
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, handle_);
  const auto [width, height] = size_;
  glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  bind_framebuffer();
}

void read_texture(const Texture& texture, void* texels, std::size_t stride) {
  const Framebuffer source({{&texture}});
  const TextureFormat format = texture.get_format();
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glPixelStorei(GL_PACK_ROW_LENGTH, stride / format.texel_bytes);
  glReadPixels(0, 0, texture.get_size().width, texture.get_size().height, format.pixel_format, format.type, texels);
  check_errors("drawing");
}

void VertexArray::add_buffer(GLenum target, std::span<const std::byte> bytes) {
  glBindVertexArray(handle_);
  glBindBuffer(target, buffers_.emplace_back(Handle::kBuffer));
  glBufferData(target, bytes.size(), bytes.data(), GL_STATIC_DRAW);
  check_errors("uploading the mesh");
}

void VertexArray::add_floats(int location, std::span<const std::byte> values, int component_count) {
  add_buffer(GL_ARRAY_BUFFER, values);
  glEnableVertexAttribArray(location);
  glVertexAttribPointer(location, component_count, GL_FLOAT, GL_FALSE, 0, nullptr);
}

void VertexArray::set_indices(std::span<const std::byte> indices) {
  add_buffer(GL_ELEMENT_ARRAY_BUFFER, indices);
  is_indexed_ = true;
}

void VertexArray::draw_triangles(std::size_t first_triangle, std::size_t triangle_count, int instance_count) const {
  glBindVertexArray(handle_);
  if (!is_indexed_) return glDrawArraysInstanced(GL_TRIANGLES, 3 * first_triangle, 3 * triangle_count, instance_count);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes offsets into a buffer as pointers.
  const auto* const offset = reinterpret_cast<const void*>(3 * first_triangle * sizeof(GLuint));
  glDrawElementsInstanced(GL_TRIANGLES, 3 * triangle_count, GL_UNSIGNED_INT, offset, instance_count);
}

}  // namespace texkiln::gl
