#include "convert_animations.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "texkiln/error.h"

namespace texkiln::interchange {
namespace {

std::vector<float> list_components(const aiVector3D& v) { return {v.x, v.y, v.z}; }

std::vector<float> list_components(aiQuaternion q) {
  q.Normalize();
  return q == aiQuaternion(0, 0, 0, 0) ? std::vector<float>{0, 0, 0, 1} : std::vector{q.x, q.y, q.z, q.w};
}

void check_finite(std::span<const float> values) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw InputError("corrupt: a node or a key has a value that is not finite. Export the model again.");
}

RigNode convert_node(const NodeTable::Entry& entry) {
  aiVector3D scale, translation;
  aiQuaternion rotation;
  entry.parent_from_node.Decompose(scale, rotation, translation);
  RigNode node = {entry.source->mName.C_Str(),
                  entry.parent,
                  {list_components(translation), list_components(rotation), list_components(scale)}};
  std::ranges::for_each(node.pose, check_finite);
  return node;
}

/// If an FBX node has only pre- and post-rotations, assimp 5.2 still splits its transform among new ancestors, but
/// gives it a channel that holds all of it, with the post-rotation not inverted. This moves the transform back into
/// `node`, and returns the factor that corrects the rotation keys.
aiQuaternion collapse_pivot_nodes(std::uint32_t node, NodeTable& nodes) {
  aiQuaternion correction;
  NodeTable::Entry& entry = nodes.entries[node];
  for (int index = entry.parent; const auto role = nodes.get_pivot_role(node, index);) {
    NodeTable::Entry& pivot = nodes.entries[index];
    if (role == "PostRotation")
      correction = aiQuaternion(aiMatrix3x3(pivot.source->mTransformation * pivot.source->mTransformation));
    entry.parent_from_node = std::exchange(pivot.parent_from_node, {}) * entry.parent_from_node;
    index = pivot.parent;
  }
  return correction;
}

template <typename Key>
void add_channel(AnimationChannel channel, std::span<const Key> keys, const aiAnimation& source, const auto& convert,
                 Animation& animation) {
  // assimp states this default.
  const double ticks_per_second = source.mTicksPerSecond > 0 ? source.mTicksPerSecond : 25;
  for (const Key& key : keys) {
    const auto time = static_cast<float>(std::max(key.mTime / ticks_per_second, 0.0));
    const std::vector<float> value = list_components(convert(key.mValue));
    // Of the keys before the start, or at one time, the last holds.
    if (!channel.times.empty() && time <= channel.times.back()) {
      std::ranges::copy(value, channel.values.end() - value.size());
      continue;
    }
    channel.times.push_back(time);
    channel.values.append_range(value);
  }
  check_finite(channel.times);
  check_finite(channel.values);
  if (!keys.empty()) animation.channels.push_back(std::move(channel));
}

/// Returns whether each key equals `value`, apart from rounding.
bool holds_value(const AnimationChannel& channel, std::span<const float> value) {
  const float tolerance =
      0x1p-18F * std::ranges::max(value | std::views::transform([](float v) { return std::abs(v); }));
  return std::ranges::all_of(channel.values | std::views::chunk(value.size()), [&](const auto& key) {
    const auto is_near = [&](float sign) {
      return std::ranges::equal(key, value, [&](float a, float b) { return std::abs(sign * a - b) <= tolerance; });
    };
    return is_near(1) || (channel.component == kRotation && is_near(-1));
  });
}

/// Exporters sample every node in every frame. A node that stays in its pose needs no draw call of its own.
void remove_constant_keys(Rig& rig) {
  std::vector<bool> is_moving(rig.nodes.size());
  for (Animation& animation : rig.animations) {
    for (AnimationChannel& channel : animation.channels) {
      const std::vector<float>& pose = rig.nodes[channel.node].pose[channel.component];
      if (!holds_value(channel, pose)) is_moving[channel.node] = true;
      if (channel.times.size() < 3 || !holds_value(channel, std::span(channel.values).first(pose.size()))) continue;
      channel.times = {channel.times.front(), channel.times.back()};
      channel.values.resize(2 * pose.size());
    }
  }
  for (Animation& animation : rig.animations)
    std::erase_if(animation.channels, [&](const AnimationChannel& channel) { return !is_moving[channel.node]; });
  std::erase_if(rig.animations, [](const Animation& animation) { return animation.channels.empty(); });
}

}  // namespace

void convert_animations(const aiScene& scene, NodeTable& nodes, Rig& rig) {
  for (const aiAnimation* source : std::span(scene.mAnimations, scene.mNumAnimations)) {
    Animation& animation = rig.animations.emplace_back(source->mName.C_Str());
    std::set<std::uint32_t> targets;
    for (const aiNodeAnim* keys : std::span(source->mChannels, source->mNumChannels)) {
      const std::optional<std::uint32_t> node = nodes.find_node(keys->mNodeName);
      if (!node || !targets.insert(*node).second) {
        rig.warnings = {"skipped the animations of nodes that are missing, or whose names are not unique"};
        continue;
      }
      const aiQuaternion correction = collapse_pivot_nodes(*node, nodes);
      const auto correct_rotation = [&](const aiQuaternion& rotation) { return rotation * correction; };
      add_channel<aiVectorKey>({*node, kTranslation}, {keys->mPositionKeys, keys->mNumPositionKeys}, *source,
                               std::identity(), animation);
      add_channel<aiQuatKey>({*node, kRotation}, {keys->mRotationKeys, keys->mNumRotationKeys}, *source,
                             correct_rotation, animation);
      add_channel<aiVectorKey>({*node, kScale}, {keys->mScalingKeys, keys->mNumScalingKeys}, *source, std::identity(),
                               animation);
    }
  }
  rig.nodes.assign_range(nodes.entries | std::views::transform(convert_node));
  remove_constant_keys(rig);
}

}  // namespace texkiln::interchange
