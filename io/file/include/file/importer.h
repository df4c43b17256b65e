#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "scene/rig.h"
#include "texkiln/input_files.h"

namespace texkiln {

/// A model format. Each directory in the CMake list `texkiln_importers` defines `Importer make_NAME_importer()`.
struct Importer {
  std::vector<std::string_view> extensions;  // In lower case, with the dot.
  /// Runs in a task arena, and reads every file through `inputs`. Throws InputError.
  Scene (*load_scene)(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs);
  /// Likewise. Null if the format has no skins and no animations, or if exports copy them from the file.
  Rig (*load_rig)(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs) = nullptr;
};

}  // namespace texkiln
