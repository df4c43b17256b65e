#include "draw/draw_targets.h"

#include <algorithm>
#include <numeric>

#include "draw/render_state.h"
#include "layered_upload.h"
#include "texkiln/error.h"

namespace texkiln::gl {
namespace {

TextureFormat get_target_format(const TargetFormat& format) {
  if (format.is_integer()) return get_integer_format(format.scalar, format.texel.channels);
  return format.srgb ? TextureFormat{GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, 4} : get_float_format(format.texel);
}

bool uses_stencil(const std::variant<ClearCommand, DrawCommand, ReadCommand>& command) {
  const auto* const draw = std::get_if<DrawCommand>(&command);
  const auto* const read = std::get_if<ReadCommand>(&command);
  return (draw != nullptr && draw->state.stencil) ||
         (read != nullptr && read->attachment == ReadCommand::Attachment::kStencil);
}

}  // namespace

DrawTargets::DrawTargets(const CommandList& list) : list_(list) {
  if (list.samples > 1) attach_textures(resolved_, 1);
  attach_textures(drawn_, list.samples);
  GLint samples = 0;
  if (glGetError() == GL_NO_ERROR && glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE)
    glGetIntegerv(GL_SAMPLES, &samples);
  if (std::max(samples, 1) != list.samples)
    throw InputError("{}: {} samples are not supported by this driver. Use another count, or draw on the CPU.",
                     list.name, list.samples);
  std::vector<GLenum> buffers(list.targets.size());
  std::ranges::iota(buffers, GL_COLOR_ATTACHMENT0);
  glDrawBuffers(static_cast<int>(buffers.size()), buffers.data());
  glEnable(GL_FRAMEBUFFER_SRGB);
  glClampColor(GL_CLAMP_FRAGMENT_COLOR, GL_FALSE);
}

void DrawTargets::attach_textures(GLuint framebuffer, int samples) {
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  const auto attach = [&](GLenum attachment, TextureFormat format) {
    const GLenum target = samples > 1 ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D;
    glBindTexture(target, textures_.emplace_back(Handle::kTexture));
    if (samples > 1) {
      glTexImage2DMultisample(target, samples, format.internal_format, list_.size.width, list_.size.height, GL_TRUE);
    } else {
      glTexImage2D(target, 0, static_cast<GLint>(format.internal_format), list_.size.width, list_.size.height, 0,
                   format.pixel_format, format.type, nullptr);
    }
    glFramebufferTexture2D(GL_FRAMEBUFFER, attachment, target, textures_.back(), 0);
    glBindTexture(target, 0);
  };
  for (std::size_t k = 0; k < list_.targets.size(); ++k)
    attach(GL_COLOR_ATTACHMENT0 + k, get_target_format(list_.targets[k]));
  // Without stencil, the buffer is half the size, and faster.
  if (std::ranges::none_of(list_.commands, uses_stencil))
    return attach(GL_DEPTH_ATTACHMENT, {GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT});
  attach(GL_DEPTH_STENCIL_ATTACHMENT, {GL_DEPTH32F_STENCIL8, GL_DEPTH_STENCIL, GL_FLOAT_32_UNSIGNED_INT_24_8_REV});
}

void DrawTargets::clear_attachments(const ClearCommand& clear) const {
  reset_write_masks();
  for (int k = 0; clear.color && k < std::ssize(list_.targets); ++k) {
    const ShaderType::Scalar scalar = list_.targets[k].scalar;
    const auto [r, g, b, a] = *clear.color;
    const std::array words = {encode_scalar(r, scalar), encode_scalar(g, scalar), encode_scalar(b, scalar),
                              encode_scalar(a, scalar)};
    if (scalar == ShaderType::Scalar::kFloat) glClearBufferfv(GL_COLOR, k, &clear.color->x);
    if (scalar == ShaderType::Scalar::kInt) glClearBufferiv(GL_COLOR, k, reinterpret_cast<const GLint*>(words.data()));
    if (scalar == ShaderType::Scalar::kUint) glClearBufferuiv(GL_COLOR, k, words.data());
  }
  glClearDepth(clear.depth.value_or(1));
  glClearStencil(clear.stencil.value_or(0));
  glClear((clear.depth ? GL_DEPTH_BUFFER_BIT : 0) | (clear.stencil ? GL_STENCIL_BUFFER_BIT : 0));
}

void DrawTargets::read_attachment(const ReadCommand& read, Image& image) const {
  using enum ReadCommand::Attachment;
  const auto [width, height] = list_.size;
  const GLenum buffer = GL_COLOR_ATTACHMENT0 + read.target;
  glReadBuffer(buffer);
  if (list_.samples > 1) {
    reset_write_masks();
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, resolved_);
    glDrawBuffer(buffer);
    glBlitFramebuffer(0, 0, width, height, 0, 0, width, height,
                      read.attachment == kColor ? GL_COLOR_BUFFER_BIT : GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT,
                      GL_NEAREST);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved_);
    glReadBuffer(buffer);
  }
  const TargetFormat target = list_.get_format(read);
  TextureFormat format = get_target_format(target);
  if (read.attachment != kColor)
    format.pixel_format = read.attachment == kDepth ? GL_DEPTH_COMPONENT : GL_STENCIL_INDEX;
  image.reshape(list_.size, target.texel);
  glPixelStorei(GL_PACK_ROW_LENGTH, static_cast<int>(image.stride()) / format.texel_bytes);
  glReadPixels(0, 0, width, height, format.pixel_format, format.type, image.row(0));
  glBindFramebuffer(GL_FRAMEBUFFER, drawn_);
}

}  // namespace texkiln::gl
