#pragma once

#include "gltf_asset.h"
#include "texkiln/export_model.h"

namespace texkiln::exporter {

/// Removes unreferenced textures, images, samplers, accessors and buffer views, unless an unknown extension might
/// reference them. Returns the new index of each image.
std::vector<int> prune_unreferenced(GltfAsset& asset);

/// Loads or generates the images, and serializes `asset` in memory. Must be called within run_in_task_arena().
std::vector<ExportedFile> serialize_asset(GltfAsset& asset, const ImagePolicy& policy,
                                          const std::filesystem::path& output, const Compute& compute);

}  // namespace texkiln::exporter
