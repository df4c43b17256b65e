#pragma once

#include <assimp/scene.h>

#include "source_model.h"

namespace texkiln::interchange {

bool is_from_blender(const aiScene& scene);

/// Converts a material of an FBX or Collada `scene` to metallic-roughness.
SourceMaterial convert_material(const aiScene& scene, const aiMaterial& source, Format format);

}  // namespace texkiln::interchange
