#pragma once

#include <assimp/scene.h>

#include "source_model.h"

namespace texkiln::interchange {

/// Fills `model` in metres with +Y up, where `format` records its units and axes. Throws InputError.
void convert_scene(const aiScene& scene, Format format, Content content, SourceModel& model);

}  // namespace texkiln::interchange
