#pragma once

#include <memory>
#include <string>

#include "texkiln/bake.h"
#include "texkiln/gl_device.h"

namespace TEXKILN_API texkiln {

struct GlOptions {
  std::string device;  // See choose_gl_device().
  /// Snaps UVs to the subpixel grid before upload, so that at a power-of-two size the driver does no rounding.
  bool snap = false;
  /// Whether to count covered, overlapped and non-finite texels, which takes one more pass and more readback.
  bool count = true;
  /// Whether to use the driver's conservative rasterization extension, if any, instead of expanding triangles in a
  /// shader.
  bool conservative_extension = true;
};

/// The OpenGL back end. It follows the CPU's rules but shares none of its coverage, shading or dilation code, so the
/// output depends on the driver. For each texel's covering triangle, bake the map triangle-id with margin 0.
///
/// It may be used from any thread, but not concurrently, and restores the calling thread's EGL context.
class GlBaker : public PageBaker {
 public:
  /// `scene` must outlive the baker. Throws InputError for a map without a GLSL implementation or a size above the
  /// driver's limit, and MachineError if OpenGL is unavailable.
  GlBaker(const Scene& scene, BakeOptions options, GlOptions gl = {}, Compute compute = {});
  ~GlBaker() override;

  /// Times the stages kUploadStage, "draw", "dilate", "read" and kCountStage. Treats Overlap::kStop as kLast; see
  /// Baker::check_overlap().
  void bake(const BakePlan& plan, const Page& page, BakedPage& result) override;

  const GlDevice& device() const;
  /// Returns the last page's overdraw: the number of triangles covering each texel centre, saturated at 255, as one
  /// 8-bit channel. Above 2 it may be too low, if the layout covers the image over 4 times. Empty unless
  /// GlOptions::count is set.
  const Image& hits() const;
  /// Returns the GPU time, from timer queries, for drawing the last page's maps before dilation.
  double timer_ms() const;

  /// The stage that uploads the mesh and the textures.
  static constexpr std::string_view kUploadStage = "upload", kCountStage = "count";

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace TEXKILN_API texkiln
