#pragma once

#include <filesystem>
#include <memory>

#include "source_model.h"
#include "texkiln/input_files.h"

namespace texkiln::interchange {

/// Fills the materials and images of `scene`, whose geometry must be built. Consumes model.embedded_images.
void build_materials(SourceModel& model, const std::shared_ptr<InputFiles>& inputs, const std::filesystem::path& path,
                     Scene& scene);

}  // namespace texkiln::interchange
