// Stubs that replace the OpenGL back end under TEXKILN_OPENGL=OFF.
#include "egl/opengl_disabled.h"

#include "texkiln/command_list.h"
#include "texkiln/gl_baker.h"
#include "texkiln/view.h"

namespace texkiln {

struct GlBaker::State {};
// NOLINTNEXTLINE(performance-unnecessary-value-param): the real constructor keeps them.
GlBaker::GlBaker(const Scene& /*scene*/, BakeOptions /*options*/, GlOptions /*gl*/, Compute /*compute*/) {
  throw_opengl_disabled();
}
GlBaker::~GlBaker() = default;
void GlBaker::bake(const BakePlan& /*plan*/, const Page& /*page*/, BakedPage& /*result*/) { throw_opengl_disabled(); }
const GlDevice& GlBaker::device() const { throw_opengl_disabled(); }
const Image& GlBaker::hits() const { throw_opengl_disabled(); }
double GlBaker::timer_ms() const { throw_opengl_disabled(); }

std::unique_ptr<DrawRenderer> make_gl_renderer(const CommandList& /*list*/, const std::string& /*device*/) {
  throw_opengl_disabled();
}

std::unique_ptr<Viewer> make_gl_viewer(const Scene& /*scene*/, const ViewOptions& /*options*/,
                                       const std::string& /*device*/, const Compute& /*compute*/) {
  throw_opengl_disabled();
}

}  // namespace texkiln
