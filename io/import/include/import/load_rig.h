#pragma once

#include <filesystem>
#include <memory>

#include "scene/rig.h"
#include "texkiln/input_files.h"

namespace texkiln {

/// Reads the file of `scene` again, for its rig. That is empty for a format without Importer::load_rig. Throws
/// InputError if the file no longer has the submeshes and triangles of `scene`.
Rig load_rig(const std::filesystem::path& path, const Scene& scene, const std::shared_ptr<InputFiles>& inputs);

}  // namespace texkiln
