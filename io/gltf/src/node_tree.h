#pragma once

#include <string>
#include <vector>

#include "gltf/document.h"

namespace texkiln::gltf {

struct NodeTree {
  std::vector<Matrix> world_from_node;  // For every node of the file, since joints may be outside the scene.
  std::vector<int> scene_nodes;         // Node indices, ascending.
  std::vector<bool> is_hidden;          // Per node, from KHR_node_visibility.
};

/// Uses the default scene, else the first scene, else all nodes. Creates one node per mesh if the file has none.
NodeTree build_node_tree(tinygltf::Model& model, std::vector<std::string>& warnings);

/// Returns 1 without EXT_mesh_gpu_instancing. Reads no accessor data.
std::uint64_t count_instances(const tinygltf::Model& model, const tinygltf::Node& node);
/// Returns world_from_object of each instance.
std::vector<Matrix> compute_instance_matrices(const Document& document, const tinygltf::Node& node,
                                              const Matrix& world_from_node);

/// Returns, for each joint, the transform from the skinned mesh's bind space to world space.
std::vector<Matrix> compute_joint_matrices(const Document& document, const NodeTree& tree, const tinygltf::Skin& skin);

std::optional<AtlasRect> read_atlas_rect(const tinygltf::Node& node);

std::vector<SceneCamera> read_cameras(const tinygltf::Model& model, const NodeTree& tree);
std::vector<SceneLight> read_lights(const tinygltf::Model& model, const NodeTree& tree);

}  // namespace texkiln::gltf
