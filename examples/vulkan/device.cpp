#include "device.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace {

VkImageAspectFlags get_aspects(VkFormat format) {
  if (format == kDepthStencilFormat) return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
  return format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

VkExtent3D get_extent(texkiln::Size size, std::size_t depth = 1) {
  return {static_cast<std::uint32_t>(size.width), static_cast<std::uint32_t>(size.height),
          static_cast<std::uint32_t>(depth)};
}

}  // namespace

void check_result(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("a Vulkan call returned " + std::to_string(result));
}

VkFormat get_color_format(const texkiln::TargetFormat& format) {
  constexpr VkFormat kFormats[][2] = {
      {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8B8A8_UNORM},        {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16B16A16_UNORM},
      {VK_FORMAT_R16_SFLOAT, VK_FORMAT_R16G16B16A16_SFLOAT}, {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT},
      {VK_FORMAT_R32_SINT, VK_FORMAT_R32G32B32A32_SINT},     {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32B32A32_UINT}};
  if (format.srgb && format.texel.depth == texkiln::Depth::kUint8) return VK_FORMAT_R8G8B8A8_SRGB;
  return kFormats[static_cast<int>(format.texel.depth) + static_cast<int>(format.scalar)]
                 [format.texel.channels == 1 ? 0 : 1];
}

Device::Device() {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  check_result(vkCreateInstance(&instance_info, nullptr, &instance));
  std::uint32_t count = 1;
  vkEnumeratePhysicalDevices(instance, &count, &physical);
  if (count == 0) throw std::runtime_error("there is no Vulkan device");

  VkPhysicalDeviceVulkan13Features newer = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo device_info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queue};
  check_result(vkCreateDevice(physical, &device_info, nullptr, &handle));

  const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandBufferCount = 1};
  check_result(vkCreateCommandPool(handle, &pool_info, nullptr, &allocation.commandPool));
  check_result(vkAllocateCommandBuffers(handle, &allocation, &commands));
  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check_result(vkBeginCommandBuffer(commands, &begin));
}

VkDeviceMemory Device::allocate_memory(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags flags) const {
  VkPhysicalDeviceMemoryProperties properties;
  vkGetPhysicalDeviceMemoryProperties(physical, &properties);
  VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, requirements.size};
  // Vulkan guarantees a match for the flags that this file uses.
  while ((requirements.memoryTypeBits >> info.memoryTypeIndex & 1) == 0 ||
         (properties.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags)
    ++info.memoryTypeIndex;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  check_result(vkAllocateMemory(handle, &info, nullptr, &memory));
  return memory;
}

Buffer Device::create_buffer(std::span<const std::byte> contents) const {
  const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, contents.size() + 16,
                                   VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                       VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                                       VK_BUFFER_USAGE_VERTEX_BUFFER_BIT};
  Buffer buffer;
  check_result(vkCreateBuffer(handle, &info, nullptr, &buffer.handle));
  VkMemoryRequirements requirements;
  vkGetBufferMemoryRequirements(handle, buffer.handle, &requirements);
  VkDeviceMemory memory =
      allocate_memory(requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check_result(vkBindBufferMemory(handle, buffer.handle, memory, 0));
  check_result(vkMapMemory(handle, memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&buffer.bytes)));
  std::ranges::copy(contents, buffer.bytes);
  return buffer;
}

DeviceImage Device::create_image(VkImageCreateInfo info, VkImageViewType view_type) const {
  info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
  DeviceImage image;
  check_result(vkCreateImage(handle, &info, nullptr, &image.handle));
  VkMemoryRequirements requirements;
  vkGetImageMemoryRequirements(handle, image.handle, &requirements);
  check_result(vkBindImageMemory(handle, image.handle, allocate_memory(requirements, 0), 0));
  const VkImageSubresourceRange range = {get_aspects(info.format), 0, info.mipLevels, 0, info.arrayLayers};
  const VkImageViewCreateInfo view = {
      VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, image.handle, view_type, info.format, {}, range};
  check_result(vkCreateImageView(handle, &view, nullptr, &image.view));
  const VkImageMemoryBarrier transition = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                           .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                           .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                           .image = image.handle,
                                           .subresourceRange = range};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr,
                       0, nullptr, 1, &transition);
  return image;
}

DeviceImage Device::create_attachment(texkiln::Size size, VkFormat format, int samples) const {
  const VkImageUsageFlags usage =
      format == kDepthStencilFormat ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  return create_image({.imageType = VK_IMAGE_TYPE_2D,
                       .format = format,
                       .extent = get_extent(size),
                       .mipLevels = 1,
                       .arrayLayers = 1,
                       .samples = static_cast<VkSampleCountFlagBits>(samples),
                       .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT},
                      VK_IMAGE_VIEW_TYPE_2D);
}

DeviceImage Device::upload_texture(const texkiln::LayeredTexture& texture) const {
  using enum texkiln::TextureTarget;
  if (texture.target == kRectangle) throw std::runtime_error("Vulkan has no rectangle textures");
  const int index = static_cast<int>(texture.target);  // In Vulkan's order, but for the rectangle.
  const texkiln::Image& first = texture.levels[0][0];
  const bool is_3d = texture.target == k3d;
  const auto layer_count = static_cast<std::uint32_t>(texture.levels[0].size());
  const VkFormat format =
      texture.is_depth ? VK_FORMAT_D32_SFLOAT : get_color_format({first.format(), texture.srgb, texture.scalar});
  const DeviceImage image = create_image(
      {.flags = is_cube(texture.target) ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0U,
       .imageType = is_cube(texture.target) ? VK_IMAGE_TYPE_2D
                                            : static_cast<VkImageType>(get_coordinate_count(texture.target) - 1),
       .format = format,
       .extent = get_extent(first.size(), is_3d ? layer_count : 1),
       .mipLevels = static_cast<std::uint32_t>(texture.levels.size()),
       .arrayLayers = is_3d ? 1 : layer_count,
       .samples = VK_SAMPLE_COUNT_1_BIT,
       .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT},
      static_cast<VkImageViewType>(is_array(texture.target) ? index - 1 : index));
  for (std::uint32_t level = 0; level < texture.levels.size(); ++level) {
    for (std::uint32_t layer = 0; const texkiln::Image& source : texture.levels[level]) {
      const VkBufferImageCopy copy = {0,
                                      static_cast<std::uint32_t>(source.stride() / source.format().bytes()),
                                      0,
                                      {get_aspects(format), level, is_3d ? 0 : layer, 1},
                                      {0, 0, is_3d ? static_cast<int>(layer) : 0},
                                      get_extent(source.size())};
      const Buffer staging = create_buffer({source.row(0), source.stride() * source.height()});
      vkCmdCopyBufferToImage(commands, staging.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
      ++layer;
    }
  }
  return image;
}

void Device::add_barrier() const {
  const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0,
                       nullptr);
}

void Device::submit_and_wait() const {
  add_barrier();
  check_result(vkEndCommandBuffer(commands));
  VkQueue queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(handle, 0, 0, &queue);
  const VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check_result(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  check_result(vkQueueWaitIdle(queue));
}
