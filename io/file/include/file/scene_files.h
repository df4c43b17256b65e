#pragma once

#include <filesystem>
#include <vector>

#include "texkiln/input_files.h"
#include "texkiln/scene.h"

namespace texkiln {

/// Returns the existing source files of `image`, including those of derived images. Empty for an embedded image.
std::vector<std::filesystem::path> list_image_files(const Scene& scene, std::uint32_t image);

/// Declares the model files and texture files of `scene` to `inputs`.
void declare_scene_files(const Scene& scene, InputFiles& inputs);

}  // namespace texkiln
