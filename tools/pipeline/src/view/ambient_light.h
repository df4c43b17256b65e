#pragma once

#include "texkiln/scene.h"

namespace texkiln {

/// Gives the `parts` without baked light a copy of their material with Material::probe: that of `probes` at the centre
/// of their object's bounds. Without probes they get a white sky, unless the scene has live lights.
void assign_ambient_light(Scene& scene, const std::vector<std::uint32_t>& parts, const std::optional<ProbeSet>& probes);

}  // namespace texkiln
