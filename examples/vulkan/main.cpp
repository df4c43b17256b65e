// Runs a draw file on Vulkan, and writes the bytes of a colour target, for `texkiln verify FILE OUTPUT --raw LAYOUT`.
#include <deque>
#include <fstream>
#include <iostream>

#include "pipeline.h"
#include "texkiln/draw_files.h"

namespace {

using texkiln::CommandList;

VkRect2D get_area(const CommandList& list) {
  return {{}, {static_cast<std::uint32_t>(list.size.width), static_cast<std::uint32_t>(list.size.height)}};
}

void record_clear(const Device& device, const CommandList& list, const texkiln::ClearCommand& clear) {
  std::vector<VkClearAttachment> attachments;
  for (std::uint32_t k = 0; clear.color && k < list.targets.size(); ++k) {
    const auto encode = [&](float value) { return texkiln::encode_scalar(value, list.targets[k].scalar); };
    const auto [r, g, b, a] = *clear.color;
    attachments.push_back(
        {VK_IMAGE_ASPECT_COLOR_BIT, k, {.color = {.uint32 = {encode(r), encode(g), encode(b), encode(a)}}}});
  }
  if (clear.depth) attachments.push_back({VK_IMAGE_ASPECT_DEPTH_BIT, 0, {.depthStencil = {*clear.depth}}});
  if (clear.stencil) attachments.push_back({VK_IMAGE_ASPECT_STENCIL_BIT, 0, {.depthStencil = {0, *clear.stencil}}});
  const VkClearRect rectangle = {get_area(list), 0, 1};
  if (!attachments.empty())
    vkCmdClearAttachments(device.commands, attachments.size(), attachments.data(), 1, &rectangle);
}

/// Returns the single-sampled image of each target.
std::vector<VkImage> begin_rendering(const Device& device, const CommandList& list) {
  const auto attach = [&](const DeviceImage& image) {
    return VkRenderingAttachmentInfo{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                     .imageView = image.view,
                                     .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  };
  std::vector<VkImage> results;
  std::vector<VkRenderingAttachmentInfo> colors;
  for (const texkiln::TargetFormat& target : list.targets) {
    DeviceImage image = device.create_attachment(list.size, get_color_format(target), list.samples);
    colors.push_back(attach(image));
    if (list.samples > 1) {
      image = device.create_attachment(list.size, get_color_format(target), 1);
      colors.back().resolveMode = target.is_integer() ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT;
      colors.back().resolveImageView = image.view;
    }
    results.push_back(image.handle);
  }
  VkRenderingAttachmentInfo depth = attach(device.create_attachment(list.size, kDepthStencilFormat, list.samples));
  depth.clearValue.depthStencil = {1, 0};
  const VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO,          nullptr,       0,      get_area(list), 1, 0,
                                static_cast<std::uint32_t>(colors.size()), colors.data(), &depth, &depth};
  device.add_barrier();
  vkCmdBeginRendering(device.commands, &info);
  return results;
}

std::span<const std::byte> render_target(const CommandList& list, std::size_t target) {
  const Device device;
  std::deque<Pipeline> pipelines;
  for (const auto& command : list.commands) {
    if (const auto* const draw = std::get_if<texkiln::DrawCommand>(&command))
      pipelines.emplace_back(device, list, *draw);
  }
  const std::vector<VkImage> images = begin_rendering(device, list);
  for (std::size_t index = 0; const auto& command : list.commands) {
    if (const auto* const clear = std::get_if<texkiln::ClearCommand>(&command)) record_clear(device, list, *clear);
    if (std::holds_alternative<texkiln::DrawCommand>(command)) pipelines[index++].record_draw();
  }
  vkCmdEndRendering(device.commands);
  device.add_barrier();
  const VkExtent2D extent = get_area(list).extent;
  const std::size_t byte_count = std::size_t{extent.width} * extent.height * list.targets.at(target).texel.bytes();
  const Buffer result = device.create_buffer(std::vector<std::byte>(byte_count));
  const VkBufferImageCopy copy = {0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {extent.width, extent.height, 1}};
  vkCmdCopyImageToBuffer(device.commands, images[target], VK_IMAGE_LAYOUT_GENERAL, result.handle, 1, &copy);
  device.submit_and_wait();
  return {result.bytes, byte_count};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) throw std::runtime_error("usage: vulkan_draw FILE.json OUTPUT.bin [TARGET]");
  texkiln::InputFiles inputs;
  const texkiln::DrawFile file = texkiln::load_draw_file(argv[1], inputs);
  const std::span<const std::byte> bytes = render_target(file.commands, argc == 4 ? std::stoul(argv[3]) : 0);
  std::ofstream output;
  output.exceptions(std::ios::failbit | std::ios::badbit);
  output.open(argv[2], std::ios::binary);
  output.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  output.close();
} catch (const std::exception& error) {
  std::cerr << "vulkan_draw: " << error.what() << '\n';
  return 1;
}
