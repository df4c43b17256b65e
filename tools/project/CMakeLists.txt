texkiln_library(DEPENDS pipeline multiview LIBRARIES nlohmann_json::nlohmann_json PCH_FROM pipeline)
# The loops over texels are in the libraries below this one.
target_compile_options(texkiln_project PRIVATE $<$<CONFIG:Release>:-O1>)
