cmake_minimum_required(VERSION 4.4)
project(texkiln VERSION 0.7.1 DESCRIPTION "Texture baker and reference rasterizer" LANGUAGES C CXX)

include(CMakeDependentOption)
option(TEXKILN_FILES "Build what reads and writes files, and the command" ON)
option(TEXKILN_LLVM "Run users' shaders, with LLVM and glslang" ON)
option(TEXKILN_OPENGL "Draw on OpenGL drivers" ON)
option(TEXKILN_INSTALL "Make the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(TEXKILN_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL}
  "TEXKILN_FILES;TEXKILN_LLVM;TEXKILN_OPENGL" OFF)
cmake_dependent_option(TEXKILN_PYTHON "Build the Python module, with nanobind" OFF TEXKILN_FILES OFF)
option(TEXKILN_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16
   OR CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22)
  message(FATAL_ERROR "texkiln requires GCC 16 or Clang 22, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

include(cmake/Targets.cmake)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)

# A target may depend only on earlier ones. ARCHITECTURE.md has the graph.
texkiln_add_directories(core base scene geometry compression)
texkiln_add_directories(raster rasterizer bvh atlas unwrap inspect egl)
texkiln_add_directories(shading texture compiler runtime material binding postprocess raytrace transfer lighting bake
  draw view opengl conformance)
texkiln_add_directories(shading multiview)
if(TEXKILN_FILES)
  find_package(nlohmann_json REQUIRED)
  set(texkiln_importers obj gltf interchange)
  texkiln_add_directories(io file image ${texkiln_importers} import export)
  texkiln_add_directories(tools pipeline project arrays options cli)
endif()

if(TEXKILN_PYTHON)
  add_subdirectory(tools/python)
endif()

include(cmake/SharedLibrary.cmake)
include(cmake/TexkilnVerify.cmake)
if(TEXKILN_INSTALL)
  include(cmake/Install.cmake)
endif()
if(TEXKILN_INSTALL AND TEXKILN_FILES AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Debian.cmake)
endif()

if(TEXKILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples/library)
  add_subdirectory(examples/vulkan)
  add_subdirectory(tests/package)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tests/machines EXCLUDE_FROM_ALL)
endif()
