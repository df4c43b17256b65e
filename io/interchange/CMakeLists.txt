texkiln_library(DEPENDS obj)

# Started on first use, from beside the program or from ../lib/texkiln.
pkg_check_modules(assimp_libraries REQUIRED IMPORTED_TARGET GLOBAL assimp pugixml)
file(GLOB sources CONFIGURE_DEPENDS helper/*.cpp)
add_executable(texkiln_assimp ${sources})
texkiln_flags(texkiln_assimp)
target_include_directories(texkiln_assimp PRIVATE src)
target_link_libraries(texkiln_assimp PRIVATE texkiln::obj PkgConfig::assimp_libraries)
texkiln_link_portably(texkiln_assimp)
target_compile_definitions(texkiln_assimp PRIVATE TEXKILN_VERSION="${PROJECT_VERSION}")
set_target_properties(texkiln_assimp PROPERTIES OUTPUT_NAME texkiln-assimp RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_dependencies(texkiln_interchange texkiln_assimp)
set_property(SOURCE src/assimp_process.cpp PROPERTY COMPILE_DEFINITIONS TEXKILN_VERSION="${PROJECT_VERSION}"
  TEXKILN_ASSIMP_PATH="$<TARGET_FILE:texkiln_assimp>")
