#pragma once

#include "texkiln/maps.h"

namespace texkiln::rays {

/// Returns the map of world-space normals, with the normal texture and any RayOptions::bevel_radius applied.
const Map& get_detail_normal_map();

}  // namespace texkiln::rays
