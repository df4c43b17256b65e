#pragma once

#include <functional>
#include <memory>

#include "draw/raster_primitive.h"
#include "texkiln/command_list.h"

namespace texkiln {

/// Errors that a GPU may make, for the conformance checker.
struct DrawPerturbation {
  float snap_error = 0;  // How far snapping may move a vertex, in pixels.
  Vec2 shift;            // Moves the point of interpolation, in units of `snap_error`; on a line, of its radius.
  /// 1: each fragment is tested as far as its depth may be, and stored as near. -1: the opposite.
  float depth_sign = 0;
  float blend_error = 0;                  // Added to each result of blending, in units of the target's last place.
  bool averages_encoded_samples = false;  // An sRGB target is resolved without decoding.
  /// If set, it runs the fragment shader.
  std::function<void(const ShaderKernel&, const ShaderValues&, const ShaderLanes&)> shade_lanes;
};

/// A sort-middle pipeline: all draws are shaded, assembled and binned first. Then each tile runs all commands, so the
/// framebuffer exists only in each thread's cache.
class CpuRenderer : public DrawRenderer {
 public:
  CpuRenderer(const CommandList& list, const Compute& compute);
  ~CpuRenderer() override;

  void render_frame(std::vector<Image>& readbacks) override;
  /// As render_frame(), but keeps the geometry of the last frame.
  void render_perturbed(const DrawPerturbation& perturbation, std::vector<Image>& readbacks);
  /// Returns all primitives, the culled ones included, with RasterVertex::is_on_grid set. Valid until the next frame.
  const RasterPrimitives& assemble_for_error_analysis();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace texkiln
