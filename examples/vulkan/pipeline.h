#pragma once

#include <vector>

#include "device.h"

/// One DrawCommand as Vulkan objects. Its shaders must give every input and output a location, and every sampler a
/// binding, and keep their other uniforms in std140 blocks without structs.
class Pipeline {
 public:
  /// Records its uploads, so it must be called outside rendering.
  Pipeline(const Device& device, const texkiln::CommandList& list, const texkiln::DrawCommand& draw);

  void record_draw() const;

 private:
  void create_descriptors();
  void create_pipeline();
  VkPipelineShaderStageCreateInfo compile_stage(const texkiln::Shader& shader, VkShaderStageFlagBits stage) const;

  const Device& device_;
  const texkiln::CommandList& list_;
  const texkiln::DrawCommand& draw_;
  VkDescriptorSet descriptors_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  std::vector<VkBuffer> vertex_buffers_;
};
