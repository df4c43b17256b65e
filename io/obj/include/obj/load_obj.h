#pragma once

#include <filesystem>

#include "texkiln/input_files.h"
#include "texkiln/scene.h"

namespace texkiln {

/// Loads an OBJ file and its MTL files, as docs/obj.md specifies. Call it within run_in_task_arena().
/// Throws InputError for an error in the OBJ; an error in an MTL file is stored in Material::fault.
Scene load_obj(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs);

}  // namespace texkiln
