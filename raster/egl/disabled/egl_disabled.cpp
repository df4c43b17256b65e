// Stubs that replace the other sources of this directory when TEXKILN_OPENGL=OFF.
#include "egl/opengl_disabled.h"

#include "texkiln/gl_device.h"

namespace texkiln {

std::vector<GlDevice> gl_devices() { throw_opengl_disabled(); }
const GlDevice& choose_gl_device(std::span<const GlDevice> /*devices*/, const std::string& /*choice*/) {
  throw_opengl_disabled();
}

struct GlProbe::State {};
GlProbe::GlProbe(const std::string& /*device*/) { throw_opengl_disabled(); }
GlProbe::~GlProbe() = default;
const GlDevice& GlProbe::device() const { throw_opengl_disabled(); }
GlCoverage GlProbe::draw(std::span<const Vec4> /*corners*/, Size /*size*/) { throw_opengl_disabled(); }

}  // namespace texkiln
