// Each function rejects the faults that assimp would accept silently, and rewrites the constructs that it would
// misread. They throw InputError, without the file's name.
#pragma once

#include <string>

#include "source_model.h"

namespace texkiln::interchange {

/// The name that prepare_collada() gives to the material of primitives that have none; assimp uses it likewise.
inline constexpr const char* kDefaultMaterialName = "DefaultMaterial";

/// Adds warnings and embedded images to `model`. The rewritten file names those images "*INDEX".
void prepare_collada(std::string& bytes, SourceModel& model);
void prepare_fbx(std::string& bytes);
void prepare_stl(std::string& bytes);

}  // namespace texkiln::interchange
