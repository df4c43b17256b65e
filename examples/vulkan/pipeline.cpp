#include "pipeline.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>

namespace {

using texkiln::ShaderInterface;

/// Appends `uniform` to a block by the std140 rules.
void append_member(const ShaderInterface::Uniform& uniform, std::span<const std::uint32_t> words,
                   std::vector<std::uint32_t>& block) {
  const std::size_t row_count = uniform.type.row_count;
  const bool is_padded = words.size() > row_count;
  const std::size_t alignment = is_padded || row_count == 3 ? 4 : row_count;
  for (std::size_t first = 0; first < words.size(); first += row_count) {
    block.resize((block.size() + alignment - 1) / alignment * alignment);
    block.append_range(words.subspan(first, row_count));
    if (is_padded) block.resize(block.size() + 4 - row_count);
  }
}

VkSampler create_sampler(VkDevice device, const texkiln::SamplerState& state, bool is_shadow) {
  constexpr std::array kModes = {VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                 VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER};
  if (state.border != texkiln::Vec4()) throw std::runtime_error("this example has only a transparent black border");
  const auto get_mode = [&](int axis) { return kModes.at(static_cast<int>(state.address[axis])); };
  const VkSamplerCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                    .magFilter = static_cast<VkFilter>(state.magnify),
                                    .minFilter = static_cast<VkFilter>(state.minify),
                                    .mipmapMode = state.mip == texkiln::MipFilter::kLinear
                                                      ? VK_SAMPLER_MIPMAP_MODE_LINEAR
                                                      : VK_SAMPLER_MIPMAP_MODE_NEAREST,
                                    .addressModeU = get_mode(0),
                                    .addressModeV = get_mode(1),
                                    .addressModeW = get_mode(2),
                                    .mipLodBias = state.lod_bias,
                                    .anisotropyEnable = state.max_anisotropy > 1,
                                    .maxAnisotropy = static_cast<float>(state.max_anisotropy),
                                    .compareEnable = is_shadow,
                                    .compareOp = static_cast<VkCompareOp>(state.compare),
                                    .minLod = state.min_lod,
                                    .maxLod = state.mip == texkiln::MipFilter::kNone ? 0.25F : state.max_lod};
  VkSampler sampler = VK_NULL_HANDLE;
  check_result(vkCreateSampler(device, &info, nullptr, &sampler));
  return sampler;
}

VkStencilOpState get_stencil_state(const texkiln::RenderState& state, int face) {
  const texkiln::StencilState stencil = state.stencil ? (*state.stencil)[face] : texkiln::StencilState();
  return {static_cast<VkStencilOp>(stencil.fail),
          static_cast<VkStencilOp>(stencil.pass),
          static_cast<VkStencilOp>(stencil.depth_fail),
          static_cast<VkCompareOp>(stencil.compare),
          stencil.compare_mask,
          stencil.write_mask,
          stencil.reference};
}

VkPrimitiveTopology get_topology(texkiln::Topology topology) {
  if (topology == texkiln::Topology::kLineLoop || topology > texkiln::Topology::kTriangleFan)
    throw std::runtime_error("Vulkan has no line loops, quads or polygons");
  const int index = static_cast<int>(topology);
  return static_cast<VkPrimitiveTopology>(topology > texkiln::Topology::kLineLoop ? index - 1 : index);
}

}  // namespace

Pipeline::Pipeline(const Device& device, const texkiln::CommandList& list, const texkiln::DrawCommand& draw)
    : device_(device), list_(list), draw_(draw) {
  if (list.conventions.is_bottom_up) throw std::runtime_error("Vulkan's framebuffer starts at the top");
  create_descriptors();
  create_pipeline();
}

void Pipeline::create_descriptors() {
  std::map<std::uint32_t, VkDescriptorImageInfo> images;
  std::map<std::uint32_t, VkDescriptorBufferInfo> buffers;
  for (const auto& [shader, values] : {std::pair(&draw_.program->vertex, &draw_.vertex_values),
                                       std::pair(&draw_.program->fragment, &draw_.fragment_values)}) {
    std::map<std::uint32_t, std::vector<std::uint32_t>> blocks;
    for (const ShaderInterface::Uniform& uniform : shader->get_interface().uniforms) {
      if (!uniform.block.empty())
        append_member(uniform, values->get_uniform_words(uniform), blocks[std::max(uniform.binding, 0)]);
    }
    for (const auto& [binding, words] : blocks)
      buffers[binding] = {device_.create_buffer(std::as_bytes(std::span(words))).handle, 0, VK_WHOLE_SIZE};
    for (const ShaderInterface::SamplerUniform& sampler : shader->get_interface().samplers) {
      const texkiln::TextureBinding* const texture = draw_.find_texture(sampler.name);
      if (texture == nullptr) continue;
      images[std::max(sampler.binding, 0)] = {create_sampler(device_.handle, texture->sampler, sampler.is_shadow),
                                              device_.upload_texture(*texture->texture).view, VK_IMAGE_LAYOUT_GENERAL};
    }
  }
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  std::vector<VkWriteDescriptorSet> writes;
  std::vector<VkDescriptorPoolSize> sizes;
  const auto add_descriptor = [&](std::uint32_t binding, VkDescriptorType type, const VkDescriptorImageInfo* image,
                                  const VkDescriptorBufferInfo* buffer) {
    bindings.push_back({binding, type, 1, VK_SHADER_STAGE_ALL_GRAPHICS});
    writes.push_back(
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, VK_NULL_HANDLE, binding, 0, 1, type, image, buffer});
    sizes.push_back({type, 1});
  };
  for (const auto& [binding, image] : images)
    add_descriptor(binding, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, &image, nullptr);
  for (const auto& [binding, buffer] : buffers)
    add_descriptor(binding, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, nullptr, &buffer);
  const auto count = static_cast<std::uint32_t>(bindings.size());

  const VkDescriptorSetLayoutCreateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                                    count, bindings.data()};
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  check_result(vkCreateDescriptorSetLayout(device_.handle, &set_info, nullptr, &set_layout));
  const VkDescriptorPoolCreateInfo pool_info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count, sizes.data()};
  VkDescriptorSetAllocateInfo allocation = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, VK_NULL_HANDLE, 1,
                                            &set_layout};
  check_result(vkCreateDescriptorPool(device_.handle, &pool_info, nullptr, &allocation.descriptorPool));
  check_result(vkAllocateDescriptorSets(device_.handle, &allocation, &descriptors_));
  for (VkWriteDescriptorSet& write : writes) write.dstSet = descriptors_;
  vkUpdateDescriptorSets(device_.handle, count, writes.data(), 0, nullptr);
  const VkPipelineLayoutCreateInfo layout_info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                                                  &set_layout};
  check_result(vkCreatePipelineLayout(device_.handle, &layout_info, nullptr, &layout_));
}

VkPipelineShaderStageCreateInfo Pipeline::compile_stage(const texkiln::Shader& shader,
                                                        VkShaderStageFlagBits stage) const {
  const bool is_vertex = stage == VK_SHADER_STAGE_VERTEX_BIT;
  std::string text = shader.get_opengl_source() + "#undef main\nvoid main() {\n  user_main();\n";
  if (is_vertex && list_.conventions.is_clip_y_up) text += "  gl_Position.y = -gl_Position.y;\n";
  if (is_vertex && !list_.conventions.has_zero_to_one_depth)
    text += "  gl_Position.z = (gl_Position.z + gl_Position.w) / 2.0;\n";
  text += "}\n";
  glslang::InitializeProcess();
  glslang::TShader unit(is_vertex ? EShLangVertex : EShLangFragment);
  const char* const source = text.c_str();
  unit.setStrings(&source, 1);
  unit.setPreamble(
      "#define main user_main\n#define gl_VertexID gl_VertexIndex\n#define gl_InstanceID gl_InstanceIndex\n");
  unit.setAutoMapBindings(true);
  constexpr auto kMessages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  if (!unit.parse(GetDefaultResources(), 450, false, kMessages)) throw std::runtime_error(unit.getInfoLog());
  glslang::TProgram program;
  program.addShader(&unit);
  if (!program.link(kMessages) || !program.mapIO()) throw std::runtime_error(program.getInfoLog());
  std::vector<std::uint32_t> spirv;
  glslang::GlslangToSpv(*program.getIntermediate(unit.getStage()), spirv);
  const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * spirv.size(),
                                         spirv.data()};
  VkPipelineShaderStageCreateInfo result = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, VK_NULL_HANDLE, "main"};
  check_result(vkCreateShaderModule(device_.handle, &info, nullptr, &result.module));
  return result;
}

void Pipeline::create_pipeline() {
  const texkiln::RenderState& state = draw_.state;
  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  for (const ShaderInterface::Input& input : draw_.program->vertex.get_interface().inputs) {
    const texkiln::VertexAttribute* const attribute = draw_.find_attribute(input.name);
    if (attribute == nullptr) continue;
    // Core Vulkan has no divisor but 1, so the elements are repeated.
    const std::uint32_t size = attribute->component_count, binding = bindings.size();
    std::vector<std::uint32_t> words = attribute->divisor == 0 ? *attribute->words : std::vector<std::uint32_t>();
    for (std::size_t k = 0; attribute->divisor != 0 && k < std::size_t{size} * draw_.instance_count; ++k)
      words.push_back((*attribute->words)[k / size / attribute->divisor * size + k % size]);
    vertex_buffers_.push_back(device_.create_buffer(std::as_bytes(std::span(words))).handle);
    bindings.push_back(
        {binding, 4 * size, attribute->divisor == 0 ? VK_VERTEX_INPUT_RATE_VERTEX : VK_VERTEX_INPUT_RATE_INSTANCE});
    const auto format =
        static_cast<VkFormat>(VK_FORMAT_R32_SFLOAT - static_cast<int>(input.type.scalar) + 3 * (size - 1));
    attributes.push_back({static_cast<std::uint32_t>(input.location), binding, format});
  }
  const auto count = static_cast<std::uint32_t>(bindings.size());
  const VkPipelineVertexInputStateCreateInfo vertex_input = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                             nullptr,
                                                             0,
                                                             count,
                                                             bindings.data(),
                                                             count,
                                                             attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                           nullptr, 0, get_topology(state.topology)};

  const texkiln::PixelRectangle whole = {0, 0, list_.size.width, list_.size.height};
  const auto [x, y, width, height] = state.viewport.value_or(whole);
  const VkViewport viewport = {static_cast<float>(x),      static_cast<float>(y), static_cast<float>(width),
                               static_cast<float>(height), state.depth_range[0],  state.depth_range[1]};
  const auto scissor = std::bit_cast<VkRect2D>(state.scissor.value_or(whole));
  const VkPipelineViewportStateCreateInfo viewports = {
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo rasterization = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .depthClampEnable = state.depth_clamp,
      .polygonMode = static_cast<VkPolygonMode>(VK_POLYGON_MODE_POINT - static_cast<int>(state.polygon_mode)),
      .cullMode = static_cast<VkCullModeFlags>(state.cull),
      .frontFace = state.is_front_clockwise ? VK_FRONT_FACE_CLOCKWISE : VK_FRONT_FACE_COUNTER_CLOCKWISE,
      .depthBiasEnable = state.depth_bias_units != 0 || state.depth_bias_slope != 0,
      .depthBiasConstantFactor = state.depth_bias_units,
      .depthBiasSlopeFactor = state.depth_bias_slope,
      .lineWidth = state.line_width};
  const VkPipelineMultisampleStateCreateInfo multisample = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                            nullptr,
                                                            0,
                                                            static_cast<VkSampleCountFlagBits>(list_.samples),
                                                            state.sample_shading,
                                                            1,
                                                            &state.sample_mask};
  const VkPipelineDepthStencilStateCreateInfo depth_stencil = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = state.depth_test.has_value(),
      .depthWriteEnable = state.depth_write,
      .depthCompareOp = static_cast<VkCompareOp>(state.depth_test.value_or(texkiln::CompareOp::kAlways)),
      .stencilTestEnable = state.stencil.has_value(),
      .front = get_stencil_state(state, 0),
      .back = get_stencil_state(state, 1)};

  const auto [color, alpha, constant] = state.blend.value_or(texkiln::BlendState());
  std::vector<VkFormat> formats;
  std::vector<VkPipelineColorBlendAttachmentState> targets;
  for (const texkiln::TargetFormat& target : list_.targets) {
    formats.push_back(get_color_format(target));
    targets.push_back({state.blend && !target.is_integer(), static_cast<VkBlendFactor>(color.source),
                       static_cast<VkBlendFactor>(color.destination), static_cast<VkBlendOp>(color.op),
                       static_cast<VkBlendFactor>(alpha.source), static_cast<VkBlendFactor>(alpha.destination),
                       static_cast<VkBlendOp>(alpha.op), state.color_mask});
  }
  const auto target_count = static_cast<std::uint32_t>(targets.size());
  const VkPipelineColorBlendStateCreateInfo blend = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = target_count,
      .pAttachments = targets.data(),
      .blendConstants = {constant.x, constant.y, constant.z, constant.w}};
  const VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                   nullptr,
                                                   0,
                                                   target_count,
                                                   formats.data(),
                                                   kDepthStencilFormat,
                                                   kDepthStencilFormat};
  const std::array stages = {compile_stage(draw_.program->vertex, VK_SHADER_STAGE_VERTEX_BIT),
                             compile_stage(draw_.program->fragment, VK_SHADER_STAGE_FRAGMENT_BIT)};
  const VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                             .pNext = &rendering,
                                             .stageCount = 2,
                                             .pStages = stages.data(),
                                             .pVertexInputState = &vertex_input,
                                             .pInputAssemblyState = &assembly,
                                             .pViewportState = &viewports,
                                             .pRasterizationState = &rasterization,
                                             .pMultisampleState = &multisample,
                                             .pDepthStencilState = &depth_stencil,
                                             .pColorBlendState = &blend,
                                             .layout = layout_};
  check_result(vkCreateGraphicsPipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_));
}

void Pipeline::record_draw() const {
  VkCommandBuffer commands = device_.commands;
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout_, 0, 1, &descriptors_, 0, nullptr);
  const std::vector<VkDeviceSize> offsets(vertex_buffers_.size());
  if (!offsets.empty()) vkCmdBindVertexBuffers(commands, 0, offsets.size(), vertex_buffers_.data(), offsets.data());
  if (!draw_.indices) return vkCmdDraw(commands, draw_.count, draw_.instance_count, draw_.first, 0);
  vkCmdBindIndexBuffer(commands, device_.create_buffer(std::as_bytes(std::span(*draw_.indices))).handle, 0,
                       VK_INDEX_TYPE_UINT32);
  vkCmdDrawIndexed(commands, draw_.count, draw_.instance_count, draw_.first, 0, 0);
}
