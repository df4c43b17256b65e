#include "egl/context.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

[[noreturn]] void throw_opengl_unavailable(std::string_view reason) {
  throw MachineError(
      "OpenGL is not available: {}. Install your GPU's driver with EGL, or Mesa, which needs no GPU (Debian and "
      "Ubuntu: apt install libegl1 libopengl0 libegl-mesa0 libgl1-mesa-dri). The CPU back end needs neither.",
      reason);
}

/// Preloads the libraries, because libepoxy aborts the process if it cannot load them. They are never unloaded.
void load_libraries() {
  const auto try_load = [](const char* library) { return dlopen(library, RTLD_LAZY | RTLD_LOCAL) != nullptr; };
  if (!try_load("libEGL.so.1")) throw_opengl_unavailable(dlerror());
  if (!try_load("libGL.so.1") && !try_load("libOpenGL.so.0")) throw_opengl_unavailable(dlerror());
}

std::vector<EGLDeviceEXT> query_device_handles() {
  load_libraries();
  const char* const extensions = eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  for (const char* required : {"EGL_EXT_device_base", "EGL_EXT_platform_base", "EGL_EXT_platform_device"}) {
    if (extensions == nullptr || !epoxy_extension_in_string(extensions, required)) {
      throw_opengl_unavailable(format_text("EGL has no driver with {}", required));
    }
  }
  EGLint count = 0;
  if (eglQueryDevicesEXT(0, nullptr, &count) == EGL_FALSE || count == 0)
    throw_opengl_unavailable("EGL lists no device");
  std::vector<EGLDeviceEXT> handles(count);
  eglQueryDevicesEXT(count, handles.data(), &count);
  handles.resize(count);
  return handles;
}

[[noreturn]] void throw_egl_error(std::string_view message) {
  throw MachineError("{} (EGL error {:#x})", message, eglGetError());
}

bool contains_ignoring_case(std::string_view text, std::string_view substring) {
  const auto is_equal = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  return std::search(text.begin(), text.end(), substring.begin(), substring.end(), is_equal) != text.end();
}

std::string describe_devices(std::span<const GlDevice> devices) {
  std::string text;
  for (const GlDevice& device : devices) {
    text += format_text("{}device {}: {}", text.empty() ? "" : "; ", device.index,
                        device.fault.empty() ? device.renderer : device.fault);
  }
  return text;
}

}  // namespace

std::vector<GlDevice> gl_devices() {
  std::vector<GlDevice> devices;
  for (EGLDeviceEXT handle : query_device_handles()) {
    const int index = static_cast<int>(devices.size());
    try {
      devices.push_back(gl::Context(handle, index).get_device());
    } catch (const MachineError& error) {
      devices.push_back({index, error.what()});
    }
  }
  return devices;
}

const GlDevice& choose_gl_device(std::span<const GlDevice> devices, const std::string& selector) {
  const bool is_index = selector.find_first_not_of("0123456789") == std::string::npos;
  const GlDevice* best = nullptr;
  for (const GlDevice& device : devices) {
    if (!selector.empty() &&
        !(is_index ? selector == std::to_string(device.index) : contains_ignoring_case(device.renderer, selector))) {
      continue;
    }
    if (!device.fault.empty() && !selector.empty()) throw_opengl_unavailable(describe_devices({&device, 1}));
    if (device.fault.empty() && (best == nullptr || (best->software && !device.software))) best = &device;
  }
  if (best != nullptr) return *best;
  if (std::ranges::none_of(devices, &std::string::empty, &GlDevice::fault))
    throw_opengl_unavailable(describe_devices(devices));
  throw InputError("--device {}: no such device. Available: {}.", selector, describe_devices(devices));
}

namespace gl {

Context::Context(const std::string& selector, Profile profile)
    : Context(choose_gl_device(gl_devices(), selector).index, profile) {}

Context::Context(int index, Profile profile) : Context(query_device_handles().at(index), index, profile) {}

// The EGLDisplay is process-wide and eglTerminate would invalidate other contexts, so it is never terminated.
Context::Context(EGLDeviceEXT handle, int index, Profile profile)
    : display_(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, handle, nullptr)), device_{index} {
  if (eglInitialize(display_, nullptr, nullptr) == EGL_FALSE) throw_egl_error("its driver does not start");
  const std::array<EGLint, 5> config_attributes = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                                                   EGL_OPENGL_BIT, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint config_count = 0;
  if (eglChooseConfig(display_, config_attributes.data(), &config, 1, &config_count) == EGL_FALSE ||
      config_count == 0) {
    throw_egl_error("its driver has no desktop OpenGL");
  }
  const bool is_core = profile == Profile::kCore;
  const std::array<EGLint, 7> context_attributes = {
      EGL_CONTEXT_MAJOR_VERSION,
      3,
      EGL_CONTEXT_MINOR_VERSION,
      3,
      EGL_CONTEXT_OPENGL_PROFILE_MASK,
      is_core ? EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT : EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT,
      EGL_NONE};
  const EGLenum saved_api = eglQueryAPI();
  eglBindAPI(EGL_OPENGL_API);
  context_ = eglCreateContext(display_, config, EGL_NO_CONTEXT, context_attributes.data());
  eglBindAPI(saved_api);
  if (context_ == EGL_NO_CONTEXT)
    throw MachineError("its driver has no OpenGL 3.3 {}", is_core ? "core" : "compatibility profile");
  try {
    const ScopedContext current(*this);
    query_device_info(handle);
    glDisable(GL_DITHER);
  } catch (const MachineError&) {
    eglDestroyContext(display_, context_);
    throw;
  }
}

Context::~Context() { eglDestroyContext(display_, context_); }

void Context::query_device_info(EGLDeviceEXT handle) {
  const auto get_string = [](GLenum name) { return std::string(reinterpret_cast<const char*>(glGetString(name))); };
  device_.renderer = get_string(GL_RENDERER);
  device_.vendor = get_string(GL_VENDOR);
  device_.version = get_string(GL_VERSION);
  // Mesa also falls back to software on a display adapter that it has no driver for.
  const char* const extensions = eglQueryDeviceStringEXT(handle, EGL_EXTENSIONS);
  device_.software = (extensions != nullptr && epoxy_extension_in_string(extensions, "EGL_MESA_device_software")) ||
                     contains_ignoring_case(device_.renderer, "llvmpipe") ||
                     contains_ignoring_case(device_.renderer, "softpipe");
  glGetIntegerv(GL_SUBPIXEL_BITS, &device_.subpixel_bits);
  std::array<GLint, 3> limits{};
  glGetIntegerv(GL_MAX_VIEWPORT_DIMS, limits.data());
  glGetIntegerv(GL_MAX_TEXTURE_SIZE, &limits[2]);
  device_.max_size = std::ranges::min(limits);
  for (const auto& [extension, capability] :
       {std::pair{"GL_INTEL_conservative_rasterization", GL_CONSERVATIVE_RASTERIZATION_INTEL},
        std::pair{"GL_NV_conservative_raster", GL_CONSERVATIVE_RASTERIZATION_NV}}) {
    if (!epoxy_has_gl_extension(extension)) continue;
    device_.conservative_extension = extension;
    conservative_capability_ = capability;
  }
}

void Context::check_size(Size size, std::string_view subject) const {
  if (std::min(size.width, size.height) >= 1 && std::max(size.width, size.height) <= device_.max_size) return;
  throw InputError("{} is {}x{}, but {} supports 1 to {} per side. Reduce the size, or use --backend cpu.", subject,
                   size.width, size.height, device_.renderer, device_.max_size);
}

ScopedContext::ScopedContext(const Context& context)
    : display_(eglGetCurrentDisplay()),
      api_(eglQueryAPI()),
      context_(eglGetCurrentContext()),
      draw_surface_(eglGetCurrentSurface(EGL_DRAW)),
      read_surface_(eglGetCurrentSurface(EGL_READ)) {
  if (context_ == EGL_NO_CONTEXT) display_ = context.display_;
  eglBindAPI(EGL_OPENGL_API);
  if (eglMakeCurrent(context.display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context.context_) == EGL_FALSE) {
    throw_egl_error("the OpenGL context cannot be made current");
  }
}

ScopedContext::~ScopedContext() {
  eglMakeCurrent(display_, draw_surface_, read_surface_, context_);
  eglBindAPI(api_);
}

void check_errors(std::string_view operation) {
  const GLenum error = glGetError();
  if (error == GL_NO_ERROR) return;
  if (error == GL_OUT_OF_MEMORY) {
    throw MachineError("OpenGL ran out of memory while {}. Try a smaller --size or --depth, or --backend cpu.",
                       operation);
  }
  throw MachineError("OpenGL failed while {} (error {:#x}). Try another --device.", operation, error);
}

}  // namespace gl
}  // namespace texkiln
