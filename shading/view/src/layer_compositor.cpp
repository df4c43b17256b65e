#include "layer_compositor.h"

namespace texkiln {

void LayerCompositor::add_layer(const ShadedLayer& layer, const BlockList& list, BlockMasks& translucent) {
  for (int entry = 0; entry < list.count; ++entry) {
    for_each_bit(list.lanes[entry], [&](int lane) {
      const int source = entry * kBlockTexels + lane, pixel = list.blocks[entry] * kBlockTexels + lane;
      float& transmittance = transmittances_[pixel];
      for (int k = 0; k < 3; ++k) colors_[k][pixel] += transmittance * layer.color[k][source];
      transmittance *= layer.transmittance[source];
      if (transmittance < 0x1p-14F) transmittance = 0;
      if (transmittance > 0) translucent[list.blocks[entry]] |= 1U << lane;
    });
  }
}

Channels LayerCompositor::composite_layers(VisibilityBuffer& visibility, ShadingBatch& batch, const ViewShader& shader,
                                           const BlockList& covered, Vec4 background) {
  for (Plane& plane : colors_) plane.fill(0);
  transmittances_.fill(1);
  for (int layer = 1;; ++layer) {
    BlockMasks translucent{};
    batch.for_each_batch(visibility.get_surface(), visibility.get_fragments(), &visibility.get_coverage(), true,
                         [&] { add_layer(shader.shade_layer(batch), batch.get_blocks(), translucent); });
    if (translucent == BlockMasks{} || layer == kMaxLayers) break;
    visibility.peel_layer(translucent);
  }
  const std::array behind = {background.x * background.w, background.y * background.w, background.z * background.w};
  for (int i = 0; i < covered.get_value_count(); ++i) {
    const int pixel = covered.blocks[i / kBlockTexels] * kBlockTexels + i % kBlockTexels;
    const float alpha = 1 - transmittances_[pixel] * (1 - background.w);
    for (int k = 0; k < 3; ++k)
      result_[k][i] = alpha > 0 ? (colors_[k][pixel] + transmittances_[pixel] * behind[k]) / alpha : 0;
    result_[3][i] = alpha;
  }
  return {result_[0].data(), result_[1].data(), result_[2].data(), result_[3].data()};
}

}  // namespace texkiln
