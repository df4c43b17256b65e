#pragma once

#include <filesystem>
#include <memory>

#include "texkiln/input_files.h"
#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

/// Returns whether load_model() has an importer for the extension of `path`.
bool is_model_path(const std::filesystem::path& path);

/// Loads a model, in the format that its case-insensitive extension names. Throws InputError.
/// Textures are not opened until SceneImage::decode is called, and missing normals are not generated (see set_normals).
/// All files are read through `inputs`, and the textures are declared to it.
Scene load_model(const std::filesystem::path& path,
                 const std::shared_ptr<InputFiles>& inputs = std::make_shared<InputFiles>());

}  // namespace TEXKILN_API texkiln
