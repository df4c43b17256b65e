#pragma once

#include "draw/visibility_buffer.h"
#include "view/view_shader.h"

namespace texkiln {

/// Composites the surfaces at one sample of each pixel of a tile from front to back, by depth peeling.
class LayerCompositor {
 public:
  /// Surfaces behind this many are left out.
  static constexpr int kMaxLayers = 64;

  /// `visibility` must be resolved, and is peeled. Returns straight RGBA for the texels of `covered`, which must be its
  /// coverage, over `background`.
  Channels composite_layers(VisibilityBuffer& visibility, ShadingBatch& batch, const ViewShader& shader,
                            const BlockList& covered, Vec4 background);

 private:
  /// Sets the bits in `translucent` of the pixels that further layers can still change.
  void add_layer(const ShadedLayer& layer, const BlockList& list, BlockMasks& translucent);

  using Plane = std::array<float, kTileTexels>;
  std::array<Plane, 3> colors_{};  // This and the next are by block, then lane.
  Plane transmittances_{};
  std::array<Plane, 4> result_{};
};

}  // namespace texkiln
