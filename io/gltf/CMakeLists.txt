find_package(draco REQUIRED)
find_package(meshoptimizer REQUIRED)
texkiln_library(DEPENDS image geometry LIBRARIES draco::draco meshoptimizer::meshoptimizer nlohmann_json::nlohmann_json
  PRECOMPILE <nlohmann/json.hpp>)
