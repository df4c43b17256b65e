// Headless OpenGL devices, accessed through EGL. If none is available, these functions throw MachineError with
// installation instructions.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "texkiln/gl_coverage.h"

namespace TEXKILN_API texkiln {

struct GlDevice {
  int index = 0;
  std::string fault;  // Empty if usable. Otherwise the error message, and the fields below are unset.

  std::string renderer, vendor, version;
  bool software = false;
  int subpixel_bits = 0;               // GL_SUBPIXEL_BITS, as reported by the driver.
  int max_size = 0;                    // Maximum width and height of viewports and textures.
  std::string conservative_extension;  // Empty if conservative rasterization is unsupported.
};

/// Returns the devices in EGL's enumeration order. The result is never empty.
std::vector<GlDevice> gl_devices();

/// Selects a usable device by index, or by a case-insensitive substring of its renderer name. An empty `selector`
/// selects the first GPU, or else the first software renderer. Throws InputError if no device matches.
const GlDevice& choose_gl_device(std::span<const GlDevice> devices, const std::string& selector);

/// Measures a driver's rasterization coverage.
class GlProbe {
 public:
  /// See choose_gl_device().
  explicit GlProbe(const std::string& device = {});
  ~GlProbe();

  const GlDevice& device() const;
  /// Draws clip-space `vertices` as a triangle list, without culling or depth test.
  GlCoverage draw(std::span<const Vec4> vertices, Size size);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace TEXKILN_API texkiln
