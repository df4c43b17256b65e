#pragma once

#include <span>

#include "gltf_asset.h"
#include "scene/rig.h"

namespace texkiln::exporter {

/// Adds the nodes, skins and animations of `rig`, at the same indices, to an asset that has only its default scene.
void write_rig(const Rig& rig, GltfAsset& asset);

/// Adds a node to the default scene, and returns its index.
int add_root_node(Json node, GltfAsset& asset);

/// Adds JOINTS_`set` and WEIGHTS_`set` to `primitive`.
void add_joint_weights(std::span<const JointWeights> vertices, std::size_t set, Json& primitive, GltfAsset& asset);

}  // namespace texkiln::exporter
