// The nodes, skins and animations of a model that is not glTF. Baking ignores them; exports keep them.
#pragma once

#include "texkiln/scene.h"

namespace texkiln {

/// Indexes RigNode::pose. The values of a key have 3, 4 (a quaternion) and 3 components.
enum PoseComponent : std::uint8_t { kTranslation, kRotation, kScale, kPoseComponentCount };

struct RigNode {
  std::string name;
  int parent = -1;  // Precedes the node. Only node 0 has none.
  std::array<std::vector<float>, kPoseComponentCount> pose;
};

/// Keys that are interpolated linearly.
struct AnimationChannel {
  std::uint32_t node = 0;
  PoseComponent component = kTranslation;
  std::vector<float> times, values;  // Seconds, from 0 and strictly increasing.
};

struct Animation {
  std::string name;
  std::vector<AnimationChannel> channels;  // Nonempty.
};

struct Joint {
  std::uint32_t node = 0;  // Unique within its skin.
  Matrix joint_from_bind;
  Matrix world_from_bind;  // In the pose of the loaded Scene, which need not be that of the nodes.
};

struct JointWeights {
  std::array<std::uint16_t, 4> joints{};
  std::array<float, 4> weights{};  // They sum to 1.
  bool operator==(const JointWeights&) const = default;
};

/// What moves a submesh.
struct RigBinding {
  enum class Kind : std::uint8_t { kStatic, kRigid, kSkinned };
  Kind kind = Kind::kStatic;
  std::uint32_t node = 0, skin = 0;
  Matrix world_from_node;
};

struct Rig {
  std::vector<RigNode> nodes;  // Empty if nothing moves, as is all else but `warnings`.
  std::vector<std::vector<Joint>> skins;
  std::vector<Animation> animations;
  std::vector<RigBinding> bindings;   // Parallel to Scene::parts.
  std::vector<Triangle> triangles;    // Parallel to Mesh::triangles, with indices into `weights`.
  std::vector<JointWeights> weights;  // Empty without skins.
  std::vector<std::string> warnings;

  /// Returns the matrix that took `vertex` of submesh `part` from its node's or its skin's space into the loaded Scene.
  /// It is the identity for a static one.
  Matrix compute_world_from_vertex(std::uint32_t part, std::uint32_t vertex) const;
};

}  // namespace texkiln
