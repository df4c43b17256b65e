#pragma once

#include <vector>

#include "draw/visibility_buffer.h"
#include "layer_compositor.h"
#include "runtime/sample_accumulator.h"
#include "runtime/tile_image.h"
#include "view/view_shader.h"

namespace texkiln {

/// Rasterizes and shades binned tiles. One instance per thread.
class TileRenderer {
 public:
  TileRenderer(const SceneCache& resources, const ViewOptions& options, const PrimitiveAssembler& assembler);

  /// Writes `tile` to each image of `view`, and returns the number of covered pixels.
  int render_tile(const TileBinner& binner, const Tile& tile, const ViewShader& shader, View& view);

 private:
  void for_each_batch(bool by_material, const std::function<void()>& shade);
  void draw_depth(const Tile& tile, Image& image);
  void draw_ids(const Tile& tile, Image& image);
  /// Shades the resolved sample, and passes the values to `store` in one or more calls.
  void shade_sample(const std::function<void(const Channels&, const BlockList&)>& store);
  BlockMasks shade_samples(const Tile& tile);
  void add_background(const BlockMasks& covered);

  const ViewOptions& options_;
  const ViewShader* shader_ = nullptr;
  ShadingBatch batch_;
  VisibilityBuffer visibility_;
  TileImage color_, depth_, ids_;
  SampleAccumulator average_;
  std::unique_ptr<LayerCompositor> compositor_;  // Null if no material is blended.
  std::vector<BlockMasks> sample_masks_;
  std::vector<float> window_depths_, background_;
};

}  // namespace texkiln
