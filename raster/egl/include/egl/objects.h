// RAII wrappers for OpenGL objects. Create and use them while their context is current (see ScopedContext).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "egl/context.h"
#include "texkiln/image.h"

namespace texkiln::gl {

/// Owns an OpenGL object name. If its context is not current at destruction, the object is freed with that context.
class Handle {
 public:
  enum Kind : std::uint8_t { kBuffer, kFramebuffer, kSampler, kTexture, kVertexArray, kProgram };

  explicit Handle(Kind kind);
  ~Handle();
  Handle(Handle&& other) noexcept
      : kind_(other.kind_), context_(other.context_), handle_(std::exchange(other.handle_, 0)) {}

  operator GLuint() const { return handle_; }

 private:
  Kind kind_;
  EGLContext context_;
  GLuint handle_ = 0;
};

/// Enables `capability` until destruction. Does nothing if it is 0.
class ScopedEnable {
 public:
  explicit ScopedEnable(GLenum capability) : capability_(capability) {
    if (capability_ != 0) glEnable(capability_);
  }
  ~ScopedEnable() {
    if (capability_ != 0) glDisable(capability_);
  }
  ScopedEnable(const ScopedEnable&) = delete;
  ScopedEnable& operator=(const ScopedEnable&) = delete;

 private:
  GLenum capability_;
};

/// Enables additive blending until destruction.
struct ScopedAdditiveBlend : ScopedEnable {
  explicit ScopedAdditiveBlend(bool enabled = true) : ScopedEnable(enabled ? GL_BLEND : 0) {
    glBlendFunc(GL_ONE, GL_ONE);
  }
};

struct TextureFormat {
  GLenum internal_format = 0, pixel_format = 0, type = 0;
  int texel_bytes = 0;
};

inline constexpr TextureFormat kDepth16 = {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, 2};

/// Returns the normalized or floating-point format, which shaders sample as floats.
TextureFormat get_float_format(TexelFormat format);
/// Returns the unsigned integer format of the same size, whose bits no driver rounds or flushes to zero.
TextureFormat get_uint_format(TexelFormat format);

/// A 2D texture. Uses nearest filtering unless a sampler object is bound to its unit.
class Texture {
 public:
  /// Throws MachineError if the allocation fails.
  Texture(Size size, TextureFormat format, int level_count = 1);
  explicit Texture(const Image& image);

  Size get_size(int level = 0) const;
  TextureFormat get_format() const { return format_; }
  GLuint get_handle() const { return handle_; }

 private:
  Handle handle_{Handle::kTexture};
  Size size_;
  TextureFormat format_;
};

/// A framebuffer object, bound on construction. The attached textures must outlive it.
class Framebuffer {
 public:
  struct ColorAttachment {
    const Texture* texture;
    int level = 0;
  };

  /// Output k of a fragment shader goes to colors[k].
  explicit Framebuffer(const std::vector<ColorAttachment>& colors, const Texture* depth = nullptr);

  /// Binds the framebuffer and sets the viewport.
  void bind_framebuffer() const;
  /// Clears every colour attachment to 0. The framebuffer must be bound.
  void clear_colors() const;
  /// Blits `texture`, which must match in size and format, to the colour attachments, and binds this framebuffer.
  void copy_from(const Texture& texture) const;

 private:
  Handle handle_{Handle::kFramebuffer};
  Size size_;
  std::vector<TextureFormat> formats_;
};

/// Copies mip level 0 to `texels`, with a row pitch of `stride` bytes. Changes the bound framebuffer.
void read_texture(const Texture& texture, void* texels, std::size_t stride);
/// `image` must match `texture` in size and bytes per texel.
inline void read_texture(const Texture& texture, Image& image) { read_texture(texture, image.row(0), image.stride()); }

/// A vertex array and its buffers.
class VertexArray {
 public:
  /// Uploads `values` as the vertex attribute at `location`. `T` must consist of floats.
  template <typename T>
  void add_attribute(int location, std::span<const T> values) {
    add_floats(location, std::as_bytes(values), sizeof(T) / sizeof(float));
  }
  /// Uploads three 32-bit indices per triangle. Without indices, draws are non-indexed.
  void set_indices(std::span<const std::byte> indices);

  void draw_triangles(std::size_t first_triangle, std::size_t triangle_count, int instance_count = 1) const;

 private:
  void add_floats(int location, std::span<const std::byte> values, int component_count);
  void add_buffer(GLenum target, std::span<const std::byte> bytes);

  Handle handle_{Handle::kVertexArray};
  std::vector<Handle> buffers_;
  bool is_indexed_ = false;
};

}  // namespace texkiln::gl
