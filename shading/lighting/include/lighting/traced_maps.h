// The interface of ray tracing to the rest of the library.
#pragma once

#include "material/material_maps.h"
#include "texkiln/bake_options.h"

namespace texkiln::rays {

/// As TEXKILN_MATERIAL_MAPS.
// clang-format off
#define TEXKILN_TRACED_MAPS(MAP) \
  MAP(ao) \
  MAP(bent_normal) \
  MAP(thickness) \
  MAP(curvature) \
  MAP(shadow) \
  MAP(shadow_mask) \
  MAP(light) \
  MAP(light_direction) \
  MAP(light_relief) \
  MAP(height) \
  MAP(misses)
// clang-format on
TEXKILN_TRACED_MAPS(TEXKILN_DECLARE_MAP)

Map make_encoded_light_map(LightEncoding encoding);

/// Throws InputError for options that are invalid regardless of the scene.
void check_ray_options(const BakeOptions& options);

}  // namespace texkiln::rays
