#pragma once

#include "texkiln/scene.h"

namespace texkiln::exporter {

/// For formats without an alpha mode. Makes a blended `material` a double-sided mask if its textures are only opaque
/// or transparent, apart from their edges: engines sort blended faces badly, and a leaf is seen from both sides.
void convert_cutout(const Scene& scene, Material& material);

}  // namespace texkiln::exporter
