find_package(meshoptimizer REQUIRED)
texkiln_library(DEPENDS gltf import LIBRARIES nlohmann_json::nlohmann_json meshoptimizer::meshoptimizer PRECOMPILE <nlohmann/json.hpp>)
# Most of this only edits JSON, and takes much longer to optimize than to run.
target_compile_options(texkiln_export PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(src/primitive_geometry.cpp src/png_conversion.cpp src/merge/simplify_scene.cpp
  src/merge/fit_vertices.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
