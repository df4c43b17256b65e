find_package(Threads REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(glslang REQUIRED)
find_library(vulkan_library vulkan REQUIRED)

add_executable(vulkan_draw device.cpp main.cpp pipeline.cpp)
target_link_libraries(vulkan_draw PRIVATE texkiln::texkiln ${vulkan_library} glslang::SPIRV glslang::glslang
  glslang::glslang-default-resource-limits)
texkiln_flags(vulkan_draw)
