find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(draco REQUIRED)
find_package(meshoptimizer REQUIRED)

# The code under test is optimized; optimizing the tests too would only slow the build. Their precompiled header is
# shared, so they must agree on the options that define macros.
function(texkiln_test_flags target)
  texkiln_flags(${target})
  target_compile_options(${target} PRIVATE $<IF:$<CONFIG:Release>,-O1,-O0> -fPIE -pthread)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(texkiln_test_support STATIC ${sources})
target_include_directories(texkiln_test_support PUBLIC .)
target_link_libraries(texkiln_test_support PUBLIC texkiln::pipeline nlohmann_json::nlohmann_json GTest::gmock)
target_compile_definitions(texkiln_test_support PUBLIC TEXKILN_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
set_property(SOURCE support/subprocess.cpp PROPERTY COMPILE_DEFINITIONS TEXKILN_COMMAND="$<TARGET_FILE:texkiln>")
texkiln_test_flags(texkiln_test_support)
texkiln_precompile(texkiln_test_support <gmock/gmock.h> <gtest/gtest.h>)

# texkiln_register_test(NAME COMMAND argument... [ENVIRONMENT assignment...])
function(texkiln_register_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 ENVIRONMENT
    "TEXKILN_ASSERTIONS=1;RC_PARAMS=seed=1;LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt;${arg_ENVIRONMENT}")
endfunction()

# Each directory that has a *_test.cpp becomes the program NAME_test, named after the directory.
file(GLOB_RECURSE directories CONFIGURE_DEPENDS *_test.cpp)
list(TRANSFORM directories REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES directories)
list(FILTER directories EXCLUDE REGEX "/released$")
foreach(directory IN LISTS directories)
  cmake_path(GET directory FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE texkiln_test_support rapidcheck)
  texkiln_test_flags(${name}_test)
  target_precompile_headers(${name}_test REUSE_FROM texkiln_test_support)
  add_dependencies(${name}_test texkiln)
  texkiln_register_test(${name} COMMAND ${name}_test)
endforeach()

target_link_libraries(compiler_test PRIVATE SPIRV-Tools-opt)
target_compile_definitions(compiler_test PRIVATE
  TEXKILN_SMALL_SHADERS="${CMAKE_CURRENT_SOURCE_DIR}/shading/compiler/shaders")
set_property(SOURCE shading/draw/command_test.cpp PROPERTY COMPILE_DEFINITIONS
  TEXKILN_VULKAN_DRAW="$<TARGET_FILE:vulkan_draw>")
add_dependencies(draw_test vulkan_draw)
target_link_libraries(gltf_test PRIVATE draco::draco meshoptimizer::meshoptimizer)
target_link_libraries(options_test PRIVATE texkiln::options)
target_link_libraries(multiview_test PRIVATE texkiln::multiview)
target_link_libraries(image_test PRIVATE PkgConfig::codec_libraries PkgConfig::image_libraries)
# files/overwrite_test.cpp observes these calls.
target_link_options(files_test PRIVATE LINKER:--wrap=fsync LINKER:--wrap=rename)

# Links only the shared library, as a user's program does.
add_executable(released_test released/manual_test.cpp)
target_link_libraries(released_test PRIVATE texkiln::texkiln GTest::gtest_main)
target_compile_definitions(released_test PRIVATE TEXKILN_EXAMPLES="${PROJECT_SOURCE_DIR}/examples"
  TEXKILN_COMMAND="$<TARGET_FILE:texkiln>")
texkiln_test_flags(released_test)
add_dependencies(released_test texkiln)
texkiln_register_test(released COMMAND released_test)

# The OpenGL tests again with no more than OpenGL 3.3, where the driver is Mesa's.
set(gl_3_3 MESA_GL_VERSION_OVERRIDE=3.3 MESA_GLSL_VERSION_OVERRIDE=330)
texkiln_register_test(opengl_3.3 COMMAND opengl_test --gtest_filter=GlBake*:GlProbe* ENVIRONMENT ${gl_3_3})
texkiln_register_test(view_opengl_3.3 COMMAND view_test --gtest_filter=*/gl
  ENVIRONMENT ${gl_3_3} MESA_EXTENSION_OVERRIDE=-GL_ARB_clip_control)

add_subdirectory(fuzz)
