find_package(ZLIB REQUIRED)
texkiln_library(DEPENDS opengl conformance unwrap inspect import export
  LIBRARIES nlohmann_json::nlohmann_json ${ZLIB_LIBRARIES} PRECOMPILE <nlohmann/json.hpp>)
# The loops over texels and triangles are in the libraries below this one.
target_compile_options(texkiln_pipeline PRIVATE $<$<CONFIG:Release>:-O1>)
set_property(SOURCE src/bake/cache_key_builder.cpp PROPERTY COMPILE_DEFINITIONS TEXKILN_VERSION="${PROJECT_VERSION}")

texkiln_embed(texkiln_pipeline embedded_pages.h texkiln::source src/conformance/page.html src/view/viewer.*
  src/draw/stages.json)
