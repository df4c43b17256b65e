#include "convert_rig.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "assimp_math.h"
#include "base/inverse_transform.h"
#include "convert_animations.h"
#include "texkiln/error.h"

namespace texkiln::interchange {
namespace {

void add_nodes(const aiNode& node, int parent, NodeTable& nodes) {
  const auto index = static_cast<int>(nodes.entries.size());
  nodes.indices.emplace(node.mName.C_Str(), index);
  nodes.entries.push_back({&node, parent, node.mTransformation});
  for (const aiNode* child : std::span(node.mChildren, node.mNumChildren)) add_nodes(*child, index, nodes);
}

Matrix invert_matrix(Matrix matrix) {
  const Double3 translation = inverse_transform_point(matrix, {});
  for (int row = 0; row < 3; ++row) matrix(row, 3) = 0;
  Matrix inverse;
  for (int column = 0; column < 4; ++column) {
    const auto [x, y, z] = column == 3 ? translation : inverse_transform_point(matrix, Matrix{}.axis(column));
    std::ranges::copy(std::array{x, y, z}, &inverse(0, column));
  }
  return inverse;
}

/// glTF's nodes have no shear, so this may differ from the file's matrix.
Matrix compose_pose(const RigNode& node) {
  const auto& [t, r, s] = node.pose;
  return convert_matrix({{s[0], s[1], s[2]}, {r[3], r[0], r[1], r[2]}, {t[0], t[1], t[2]}});
}

bool is_near(const Matrix& a, const Matrix& b) {
  double scale = 0;
  for (int column = 0; column < 4; ++column) scale = std::max(scale, length(a.axis(column)));
  return std::ranges::equal(a.values, b.values, [&](double p, double q) { return std::abs(p - q) <= 1e-5 * scale; });
}

/// Keeps the four largest weights.
void add_weight(JointWeights& vertex, std::uint16_t joint, float weight) {
  auto* slot = std::ranges::find(vertex.joints, joint);
  if (slot != vertex.joints.end()) weight += vertex.weights[slot - vertex.joints.begin()];
  const auto index = slot != vertex.joints.end() ? slot - vertex.joints.begin()
                                                 : std::ranges::min_element(vertex.weights) - vertex.weights.begin();
  if (!std::isfinite(weight) || weight <= vertex.weights[index]) return;
  vertex.joints[index] = joint;
  vertex.weights[index] = weight;
}

class RigConverter {
 public:
  RigConverter(const aiScene& scene, Format format, const Matrix& world_from_root, SourceModel& model)
      : scene_(scene),
        format_(format),
        model_(model),
        rig_(model.rig),
        root_from_world_(invert_matrix(world_from_root)) {
    add_nodes(*scene.mRootNode, -1, nodes_);
    for (int i = 0; i < 16; ++i)
      nodes_.entries[0].parent_from_node[i % 4][i / 4] = static_cast<float>(world_from_root.values[i]);
    convert_animations(scene, nodes_, rig_);
  }

  void bind_objects() {
    std::vector<bool> is_moving(rig_.nodes.size());
    for (const Animation& animation : rig_.animations) {
      for (const AnimationChannel& channel : animation.channels) is_moving[channel.node] = true;
    }
    for (const auto& [index, node] : std::views::enumerate(rig_.nodes)) {
      world_from_nodes_.push_back((node.parent < 0 ? Matrix{} : world_from_nodes_[node.parent]) * compose_pose(node));
      if (node.parent >= 0 && is_moving[node.parent]) is_moving[index] = true;
    }
    auto object = model_.objects.begin();
    for (std::uint32_t node = 0; node < rig_.nodes.size(); ++node) {
      if (nodes_.entries[node].source->mNumMeshes == 0) continue;
      object->binding = {is_moving[node] ? RigBinding::Kind::kRigid : RigBinding::Kind::kStatic, node, 0,
                         world_from_nodes_[node]};
      bind_skin(*object++);
    }
    if (rig_.skins.empty() && rig_.animations.empty()) rig_.nodes.clear();
  }

 private:
  /// An FBX mesh was loaded in its bind pose, so its world space serves as the bind space, and meshes can share a skin.
  /// A Collada mesh was skinned into the pose of the nodes.
  Joint make_joint(const SourceObject& object, std::uint32_t node, const Matrix& joint_from_mesh) const {
    if (format_ == Format::kCollada) {
      const Matrix world_from_bind =
          object.world_from_object * root_from_world_ * world_from_nodes_[node] * joint_from_mesh;
      return {node, invert_matrix(world_from_nodes_[node]) * world_from_bind, world_from_bind};
    }
    // The matrix of a cluster excludes the geometric transform of the mesh's node.
    std::uint32_t mesh_node = object.binding.node;
    for (int index = rig_.nodes[mesh_node].parent;
         nodes_.get_pivot_role(object.binding.node, index).value_or("").starts_with("Geometric");
         index = rig_.nodes[index].parent) {
      mesh_node = rig_.nodes[index].parent;
    }
    return {node, joint_from_mesh * invert_matrix(world_from_nodes_[mesh_node])};
  }

  /// Returns the joint for vertices without weights, which follow the node of their mesh.
  Joint make_fallback_joint(const SourceObject& object) const {
    if (format_ == Format::kCollada) return make_joint(object, object.binding.node, {});
    return {object.binding.node, invert_matrix(object.binding.world_from_node)};
  }

  std::vector<JointWeights> convert_weights(const aiMesh& mesh, const SourceObject& object,
                                            std::vector<Joint>& joints) {
    const auto find_or_add_joint = [&](const Joint& joint) -> std::uint16_t {
      if (!std::ranges::all_of(joint.joint_from_bind.values, [](double value) { return std::abs(value) < 1e30; }))
        throw InputError("corrupt: a joint has a bind matrix that is not finite. Export the model again.");
      const auto index = std::ranges::find(joints, joint.node, &Joint::node) - joints.begin();
      if (index == std::ssize(joints)) joints.push_back(joint);
      return index;
    };
    std::vector<JointWeights> vertices(mesh.mNumVertices);
    for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
      const std::optional<std::uint32_t> node = nodes_.find_node(bone->mName);
      if (!node) continue;
      const std::uint16_t joint = find_or_add_joint(make_joint(object, *node, convert_matrix(bone->mOffsetMatrix)));
      for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights))
        add_weight(vertices.at(weight.mVertexId), joint, weight.mWeight);
    }
    for (JointWeights& vertex : vertices) {
      const double sum = std::ranges::fold_left(vertex.weights, 0.0, std::plus());
      for (float& weight : vertex.weights) weight = static_cast<float>(weight / sum);
      if (sum == 0) vertex = {{find_or_add_joint(make_fallback_joint(object))}, {1}};
    }
    return vertices;
  }

  /// Returns the first skin that agrees with `joints` on the nodes that they share, or a new one.
  std::uint32_t find_or_add_skin(const std::vector<Joint>& joints) {
    const auto is_compatible = [&](const std::vector<Joint>& skin) {
      return std::ranges::all_of(joints, [&](const Joint& joint) {
        const auto other = std::ranges::find(skin, joint.node, &Joint::node);
        return other == skin.end() || (is_near(other->joint_from_bind, joint.joint_from_bind) &&
                                       is_near(other->world_from_bind, joint.world_from_bind));
      });
    };
    // Each skin of a glTF is uploaded whole, so those of separate skeletons stay apart.
    const auto shares_joint = [&](const std::vector<Joint>& skin) {
      return std::ranges::find_first_of(skin, joints, {}, &Joint::node, &Joint::node) != skin.end();
    };
    const std::size_t index =
        std::ranges::find_if(rig_.skins, [&](const auto& skin) { return shares_joint(skin) && is_compatible(skin); }) -
        rig_.skins.begin();
    if (index == rig_.skins.size()) rig_.skins.emplace_back();
    return index;
  }

  void bind_skin(SourceObject& object) {
    const aiNode& node = *nodes_.entries[object.binding.node].source;
    const auto meshes = std::span(node.mMeshes, node.mNumMeshes) |
                        std::views::transform([&](unsigned index) { return scene_.mMeshes[index]; });
    if (std::ranges::none_of(meshes, &aiMesh::HasBones)) return;
    if (rig_.nodes.size() > UINT16_MAX) throw InputError("a model with skins has more than {} nodes.", UINT16_MAX);
    std::vector<Joint> joints;
    for (const auto& [source, index] : std::views::zip(meshes, object.meshes)) {
      // A copy, since another instance would have other joints.
      model_.meshes.push_back(model_.meshes[index]);
      index = model_.meshes.size() - 1;
      model_.meshes[index].weights = convert_weights(*source, object, joints);
    }
    if (joints.empty()) return;
    object.binding.kind = RigBinding::Kind::kSkinned;
    object.binding.skin = find_or_add_skin(joints);
    std::vector<Joint>& skin = rig_.skins[object.binding.skin];
    std::vector<std::uint16_t> skin_indices;
    for (const Joint& joint : joints) {
      skin_indices.push_back(std::ranges::find(skin, joint.node, &Joint::node) - skin.begin());
      if (skin_indices.back() == skin.size()) skin.push_back(joint);
    }
    for (const std::uint32_t index : object.meshes) {
      for (JointWeights& vertex : model_.meshes[index].weights) {
        for (int k = 0; k < 4; ++k) vertex.joints[k] = vertex.weights[k] == 0 ? 0 : skin_indices[vertex.joints[k]];
      }
    }
  }

  const aiScene& scene_;
  Format format_;
  SourceModel& model_;
  Rig& rig_;
  Matrix root_from_world_;
  NodeTable nodes_;
  std::vector<Matrix> world_from_nodes_;
};

}  // namespace

void convert_rig(const aiScene& scene, Format format, const Matrix& world_from_root, SourceModel& model) {
  RigConverter(scene, format, world_from_root, model).bind_objects();
}

}  // namespace texkiln::interchange
