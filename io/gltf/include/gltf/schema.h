#pragma once

#include <nlohmann/json_fwd.hpp>

namespace texkiln::gltf {

/// Validates the nesting depth, and the type, length and range of every property that the importer reads, because
/// tinygltf substitutes defaults or overflows on invalid values. Afterwards every index in the file is in range.
/// Converts integers written as 1.0, which glTF allows, to 1.
void check_schema(nlohmann::json& root);

}  // namespace texkiln::gltf
