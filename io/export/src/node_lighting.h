// Writes the node properties of TEXKILN_lighting.
#pragma once

#include "gltf_asset.h"

namespace texkiln::exporter {

/// Records the mode and mask channel of each of `lights`, and adds those that an engine needs and the file lacks.
/// `source_lights` are the file's. If `has_baked_light`, the baked ones stop being live.
void write_lights(std::span<const SceneLight> lights, std::span<const SceneLight> source_lights, bool has_baked_light,
                  GltfAsset& asset);

/// Sets or removes the node's rectangle.
void write_atlas_rect(const std::optional<AtlasRect>& rect, Json& node);

}  // namespace texkiln::exporter
