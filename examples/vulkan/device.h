// A Vulkan 1.3 device with one command buffer. The program draws one frame, so nothing is destroyed.
#pragma once

#include <vulkan/vulkan.h>

#include <cstddef>
#include <span>

#include "texkiln/command_list.h"

/// Throws std::runtime_error unless `result` is VK_SUCCESS.
void check_result(VkResult result);

VkFormat get_color_format(const texkiln::TargetFormat& format);

struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  std::byte* bytes = nullptr;  // Mapped and coherent.
};

/// Always in the general layout.
struct DeviceImage {
  VkImage handle = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
};

struct Device {
  /// Opens the first device with all its features, and begins `commands`.
  Device();

  Buffer create_buffer(std::span<const std::byte> contents) const;
  DeviceImage create_attachment(texkiln::Size size, VkFormat format, int samples) const;
  DeviceImage upload_texture(const texkiln::LayeredTexture& texture) const;
  /// Makes all earlier commands visible to later ones.
  void add_barrier() const;
  void submit_and_wait() const;

  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice handle = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;

 private:
  VkDeviceMemory allocate_memory(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags flags) const;
  DeviceImage create_image(VkImageCreateInfo info, VkImageViewType view_type) const;
};

inline constexpr VkFormat kDepthStencilFormat = VK_FORMAT_D32_SFLOAT_S8_UINT;
