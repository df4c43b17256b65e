#pragma once

#include <epoxy/egl.h>
#include <epoxy/gl.h>

#include <string>
#include <string_view>

#include "texkiln/gl_device.h"

namespace texkiln::gl {

enum class Profile : std::uint8_t { kCore, kCompatibility };

/// A context of OpenGL 3.3 or later, with no default framebuffer.
class Context {
 public:
  /// See choose_gl_device().
  explicit Context(const std::string& selector, Profile profile = Profile::kCore);
  Context(EGLDeviceEXT handle, int index, Profile profile = Profile::kCore);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const GlDevice& get_device() const { return device_; }
  /// Returns the glEnable() capability for conservative rasterization, or 0 if it is unsupported.
  GLenum get_conservative_capability() const { return conservative_capability_; }
  /// Throws InputError, with a message starting with `subject`, if `size` is outside the device's limits.
  void check_size(Size size, std::string_view subject) const;

 private:
  friend class ScopedContext;
  Context(int index, Profile profile);
  void query_device_info(EGLDeviceEXT handle);

  EGLDisplay display_ = EGL_NO_DISPLAY;
  EGLContext context_ = EGL_NO_CONTEXT;
  GlDevice device_;
  GLenum conservative_capability_ = 0;
};

/// Makes a context current on this thread, and restores the previous EGL state on destruction.
class ScopedContext {
 public:
  explicit ScopedContext(const Context& context);
  ~ScopedContext();
  ScopedContext(const ScopedContext&) = delete;
  ScopedContext& operator=(const ScopedContext&) = delete;

 private:
  EGLDisplay display_;
  EGLenum api_;
  EGLContext context_;
  EGLSurface draw_surface_, read_surface_;
};

/// Throws MachineError if glGetError() reports an error. `operation` follows "while" in the message.
void check_errors(std::string_view operation);

}  // namespace texkiln::gl
