#pragma once

#include <filesystem>

#include "texkiln/input_files.h"
#include "texkiln/scene.h"

namespace texkiln {

/// Loads a .gltf or GLB file, detected by content, as docs/gltf.md specifies. Call it within run_in_task_arena().
Scene load_gltf(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs);

}  // namespace texkiln
