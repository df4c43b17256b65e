#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "texkiln/input_files.h"
#include "texkiln/scene.h"

namespace texkiln::obj {

/// Loads the definitions of the scene's materials, which have only names so far, from the mtllib files.
/// An unnamed material becomes the default material. Appends images and warnings to `scene`.
void define_materials(const std::shared_ptr<InputFiles>& inputs, const std::filesystem::path& obj_path,
                      const std::vector<std::string>& mtllib_arguments, Scene& scene);

}  // namespace texkiln::obj
