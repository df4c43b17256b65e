#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "egl/program.h"
#include "rasterizer/tile_rasterizer.h"

namespace texkiln::gl {

/// Resources shared by the passes of a page: programs, and lazily created images of the page's size.
class Workspace {
 public:
  enum ImageRole : std::uint8_t {
    kMap,
    kDilated,
    kStatus,
    kHitCounts,
    kPrimitiveIds,
    kCoverage,
    kPing,
    kPong,
    kSample,
    kPremultipliedSample,
    kSums,
    kPremultipliedSums,
  };

  Size get_size() const { return size_; }
  void set_size(Size size) {
    if (std::exchange(size_, size) != size) images_.clear();
  }
  const Texture& get_image(ImageRole role, TextureFormat format) {
    return images_.try_emplace({role, format.internal_format}, size_, format).first->second;
  }
  /// Returns the depth buffer that stores each texel's coverage; see CoverageTest.
  const Texture& get_coverage_buffer() { return get_image(kCoverage, kDepth16); }

  ProgramCache programs;

 private:
  Size size_;
  std::map<std::pair<ImageRole, GLenum>, Texture> images_;
};

/// A scoped depth test that restricts fragments by coverage, and may mark the texels that pass. Coverage is stored as
/// depth because llvmpipe runs the stencil test after a shader that can discard.
class CoverageTest {
 public:
  /// Passes every texel, and marks it as covered at its centre.
  static CoverageTest mark_centres() { return {GL_ALWAYS, kCentre, true}; }
  /// Passes texels whose centre is not covered, and marks them as conservatively covered.
  static CoverageTest mark_conservative() { return {GL_GEQUAL, kConservative, true}; }
  static CoverageTest pass_all() { return {GL_ALWAYS, kThreshold, false}; }
  static CoverageTest pass_covered() { return {GL_LESS, kThreshold, false}; }
  static CoverageTest pass_empty() { return {GL_GREATER, kThreshold, false}; }

  /// Marks every texel of the bound framebuffer as empty.
  static void clear_coverage() {
    glDepthMask(GL_TRUE);
    glClearBufferfv(GL_DEPTH, 0, &kEmpty);
  }

 private:
  static constexpr float kEmpty = 0, kThreshold = 0.25F, kConservative = 0.5F, kCentre = 1;

  CoverageTest(GLenum depth_function, float depth, bool writes_depth) {
    glDepthFunc(depth_function);
    glDepthRange(depth, depth);
    glDepthMask(writes_depth ? GL_TRUE : GL_FALSE);
  }

  ScopedEnable depth_test_{GL_DEPTH_TEST};
};

}  // namespace texkiln::gl
