#pragma once

#include <vector>

#include "programmable/prepared_draw.h"

namespace texkiln {

/// Fetches attributes, runs the vertex shader and writes vertex records. One instance per thread.
class VertexStage {
 public:
  static constexpr std::size_t kBatchSize = 512;

  /// Shades `count` of the draw's vertices, at most kBatchSize, from `first` on. They may span instances.
  void shade_vertices(PreparedDraw& draw, std::size_t first, std::size_t count);

 private:
  float* allocate_channel();
  ShaderLanes::Input fetch_input(const PreparedDraw& draw, const ShaderInterface::Input& input, std::size_t count);
  void write_records(PreparedDraw& draw, std::size_t first, std::size_t count) const;

  std::array<std::uint32_t, kBatchSize> vertex_ids_{}, instance_ids_{};
  std::vector<float> channels_;
  std::size_t channel_count_ = 0;
  std::vector<ShaderLanes::Input> inputs_;
  std::vector<std::array<float*, 4>> outputs_;
};

}  // namespace texkiln
