# OpenImageIO's own CMake target is broken on Debian 12.
pkg_check_modules(codec_libraries REQUIRED IMPORTED_TARGET GLOBAL OpenImageIO libtiff-4)
pkg_check_modules(image_libraries REQUIRED IMPORTED_TARGET GLOBAL libdeflate libjpeg libpng libwebp zlib)
texkiln_library(DEPENDS file compression LIBRARIES PkgConfig::image_libraries ${CMAKE_DL_LIBS})

# Loaded on first use, from beside the program or from ../lib/texkiln.
file(GLOB sources CONFIGURE_DEPENDS codecs/*.cpp)
add_library(texkiln_codecs MODULE ${sources})
texkiln_flags(texkiln_codecs)
target_include_directories(texkiln_codecs PRIVATE src include)
target_link_libraries(texkiln_codecs PRIVATE texkiln::file texkiln::compression PkgConfig::codec_libraries)
texkiln_link_portably(texkiln_codecs)
target_compile_definitions(texkiln_codecs PRIVATE TEXKILN_VERSION="${PROJECT_VERSION}")
set_target_properties(texkiln_codecs PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_dependencies(texkiln_image texkiln_codecs)
set_property(SOURCE src/codecs.cpp PROPERTY COMPILE_DEFINITIONS TEXKILN_VERSION="${PROJECT_VERSION}"
  TEXKILN_CODECS_PATH="$<TARGET_FILE:texkiln_codecs>")
