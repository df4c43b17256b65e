#include "merge/merged_meshes.h"

#include <meshoptimizer.h>

#include <charconv>

#include "accessor_writer.h"
#include "base/inverse_transform.h"
#include "base/text.h"
#include "geometry/mesh_adjacency.h"
#include "primitive_geometry.h"
#include "rig_writer.h"
#include "texkiln/error.h"

namespace texkiln::exporter {
namespace {

/// Returns the node that `channel` animates, or -1.
int get_target_node(const Json& channel) {
  constexpr std::string_view kPrefix = "/nodes/";
  int node = channel.at("target").value("node", -1);
  const std::string pointer = channel.value(Json::json_pointer(kAnimationPointerPath), "");
  if (pointer.starts_with(kPrefix))
    std::from_chars(pointer.data() + kPrefix.size(), pointer.data() + pointer.size(), node);
  return node;
}

/// Returns each node's nearest animated ancestor, which may be itself, or -1.
std::vector<int> find_animated_ancestors(GltfAsset& asset) {
  std::vector<int> ancestors(asset.get_count("nodes"), -1), stack;
  for_each_json_match(asset.root, "animations/*/channels/*", [&](Json& channel) {
    const int node = get_target_node(channel);
    if (node < 0 || channel["target"].value("path", "") == "weights") return;
    if (std::exchange(ancestors[asset.parse_index("nodes", node)], node) < 0) stack.push_back(node);
  });
  while (!stack.empty()) {
    const int parent = stack.back();
    stack.pop_back();
    for (const int child : asset.root["nodes"][parent].value("children", std::vector<int>())) {
      if (ancestors[child] >= 0) continue;
      ancestors[child] = ancestors[parent];
      stack.push_back(child);
    }
  }
  return ancestors;
}

/// Removes the channels that animate a material or a mesh of the source.
void remove_stale_channels(GltfAsset& asset) {
  if (!asset.root.contains("animations")) return;
  auto& animations = asset.root["animations"].get_ref<Json::array_t&>();
  for (Json& animation : animations) {
    const std::size_t removed_count =
        std::erase_if(animation.at("channels").get_ref<Json::array_t&>(), [&](const Json& channel) {
          const std::string pointer = channel.value(Json::json_pointer(kAnimationPointerPath), "");
          const bool is_morph = channel.at("target").value("path", "") == "weights" || pointer.contains("/weights");
          const int node = get_target_node(channel);
          return pointer.starts_with("/materials/") || pointer.starts_with("/meshes/") ||
                 (is_morph && node >= 0 && !asset.root["nodes"][node].contains("mesh"));
        });
    if (removed_count > 0) asset.add_warning("animations of materials and of removed meshes are omitted");
  }
  std::erase_if(animations, [](const Json& animation) { return animation["channels"].empty(); });
}

}  // namespace

MergedMeshes::MergedMeshes(const gltf::ImportedScene* trace, const Rig& rig, const Scene& scene, GltfAsset& asset)
    : trace_(trace), rig_(rig), asset_(asset), origin_(scene.origin) {
  const std::vector<int> ancestors = find_animated_ancestors(asset);
  std::map<std::tuple<Kind, int, int>, std::uint32_t> indices;
  for (std::uint32_t part = 0; part < scene.parts.size(); ++part) {
    std::tuple key = {Kind::kStatic, -1, -1};
    if (trace != nullptr) {
      const gltf::PrimitiveInstance& instance = trace->instances[part];
      const tinygltf::Node& node = trace->document.model.nodes[instance.node];
      if (ancestors[instance.node] >= 0) key = {Kind::kRigid, ancestors[instance.node], -1};
      if (!instance.joints.empty() && !instance.primitive->influences.empty()) key = {Kind::kDeformed, -1, node.skin};
      if (!trace->document.model.meshes[instance.mesh].primitives[instance.primitive_index].targets.empty())
        key = {Kind::kDeformed, instance.node, -1};
      const Object& object = scene.objects[scene.parts[part].object];
      const bool is_instanced = gltf::find_extension(node, "EXT_mesh_gpu_instancing") != nullptr;
      if (std::get<Kind>(key) != Kind::kStatic &&
          (is_instanced || (instance.joints.empty() && compute_determinant(object.world_from_object) == 0))) {
        throw InputError("\"{}\" is animated and {}, so it cannot be merged.",
                         get_object_name(scene, scene.parts[part].object),
                         is_instanced ? "has GPU instances" : "has a scale of 0 at rest");
      }
    } else if (!rig.nodes.empty()) {
      const RigBinding& binding = rig.bindings[part];
      if (binding.kind == RigBinding::Kind::kRigid) key = {Kind::kRigid, ancestors[binding.node], -1};
      if (binding.kind == RigBinding::Kind::kSkinned) key = {Kind::kDeformed, -1, binding.skin};
    }
    const auto [entry, is_new] = indices.try_emplace(key, groups_.size());
    if (is_new) groups_.push_back({std::get<Kind>(key), part});
    part_groups_.push_back(entry->second);
    part_materials_.push_back(scene.parts[part].material);
  }
}

std::vector<float> MergedMeshes::compute_part_scales() const {
  const auto get_scale = [&](std::uint32_t part) {
    const Matrix& matrix = trace_->scene.objects[trace_->scene.parts[part].object].world_from_object;
    return (length(matrix.axis(0)) + length(matrix.axis(1)) + length(matrix.axis(2))) / 3;
  };
  std::vector<float> scales(part_groups_.size(), 1);
  for (std::uint32_t part = 0; trace_ != nullptr && part < scales.size(); ++part) {
    const Group& group = groups_[part_groups_[part]];
    if (group.kind == Kind::kDeformed) continue;
    scales[part] = static_cast<float>(get_scale(part) / (group.kind == Kind::kRigid ? get_scale(group.first_part) : 1));
  }
  return scales;
}

int MergedMeshes::get_source_node(std::uint32_t part) const {
  return trace_ != nullptr ? trace_->instances[part].node : static_cast<int>(rig_.bindings[part].node);
}

Matrix MergedMeshes::get_world_from_vertex(const Group& group, const Vertex& vertex) const {
  if (group.kind == Kind::kStatic) return {};
  const std::uint32_t part = group.kind == Kind::kRigid ? group.first_part : vertex.part;
  if (trace_ == nullptr) return rig_.compute_world_from_vertex(part, vertex.source_index);
  const Matrix& world_from_object = trace_->scene.objects[trace_->scene.parts[part].object].world_from_object;
  return gltf::compute_world_from_vertex(trace_->instances[part], vertex.source_index, world_from_object);
}

Json MergedMeshes::write_primitive(const Group& group, const MergeBake& bake, std::span<const Submesh* const> parts) {
  const Mesh& mesh = bake.scene.mesh;
  const auto make_vertex = [&](std::uint32_t part, std::uint32_t corner) {
    Vertex vertex = {get_corner_vertex(mesh.triangles, corner), part, 0,
                     bake.tangents.empty() ? Vec4{} : bake.tangents[corner]};
    if (group.kind != Kind::kDeformed) return vertex;
    const std::uint32_t loaded = get_corner_vertex(trace_ != nullptr ? trace_->scene.mesh.triangles : rig_.triangles,
                                                   bake.source_corners.empty() ? corner : bake.source_corners[corner]);
    vertex.source_index =
        trace_ == nullptr
            ? loaded
            : trace_->instances[part].primitive->source_vertices[loaded - trace_->instances[part].first_vertex];
    return vertex;
  };
  VertexDeduplicator<Vertex> deduplicator(mesh.positions.size());
  std::vector<std::uint32_t> indices;
  for (const Submesh* part : parts) {
    for (std::uint32_t face = part->first_triangle; face < part->end_triangle(); ++face) {
      if (!std::ranges::all_of(mesh.triangles[face],
                               [&](std::uint32_t vertex) { return is_finite(mesh.positions[vertex]); }))
        continue;
      const bool is_mirrored = is_mirroring(get_world_from_vertex(group, make_vertex(part->object, 3 * face)));
      for (const int k : {0, is_mirrored ? 2 : 1, is_mirrored ? 1 : 2})
        indices.push_back(deduplicator.find_or_add_vertex(make_vertex(part->object, 3 * face + k)));
    }
  }
  if (indices.empty()) return nullptr;
  auto vertices = deduplicator.get_vertices() | std::ranges::to<std::vector>();
  meshopt_optimizeVertexCache(indices.data(), indices.data(), indices.size(), vertices.size());
  meshopt_optimizeVertexFetch(vertices.data(), indices.data(), indices.size(), vertices.data(), vertices.size(),
                              sizeof(Vertex));

  std::vector<Vec3> positions, normals;
  std::vector<Vec4> tangents;
  std::vector<Vec2> uvs;
  for (const Vertex& vertex : vertices) {
    const Matrix matrix = get_world_from_vertex(group, vertex);
    Vec3& position = positions.emplace_back(mesh.positions[vertex.position]);
    if (group.kind == Kind::kDeformed && trace_ != nullptr) {
      const auto [x, y, z] =
          trace_->instances[vertex.part].primitive->positions->values.read_floats<3>(vertex.source_index);
      // The stored position has no morph target applied, so only the movement of a simplified vertex is transformed.
      const gltf::PrimitiveInstance& instance = trace_->instances[vertex.part];
      const std::vector<std::uint32_t>& loaded = instance.primitive->source_vertices;
      const std::uint32_t original =
          instance.first_vertex + (std::ranges::lower_bound(loaded, vertex.source_index) - loaded.begin());
      position = to_float(Double3{x, y, z} + (to_double(to_local_position(matrix, bake.scene, vertex.position)) -
                                              to_double(to_local_position(matrix, trace_->scene, original))));
    } else if (group.kind != Kind::kStatic) {
      position = to_local_position(matrix, bake.scene, vertex.position);
    }
    normals.push_back(to_local_normal(matrix, to_double(mesh.normals[vertex.position])));
    if (!bake.tangents.empty()) tangents.push_back(to_local_tangent(matrix, vertex.tangent));
    if (!bake.images.empty()) uvs.push_back(mesh.uvs[bake.uv_set][vertex.position]);
  }
  Json primitive = {{"indices", add_indices(asset_, indices, vertices.size())}};
  Json& attributes = primitive["attributes"];
  attributes["POSITION"] = add_float_attribute(asset_, positions, true);
  attributes["NORMAL"] = add_float_attribute(asset_, normals);
  if (!tangents.empty()) attributes["TANGENT"] = add_float_attribute(asset_, tangents);
  if (!uvs.empty()) attributes["TEXCOORD_0"] = add_float_attribute(asset_, uvs);
  if (group.kind == Kind::kDeformed) add_deformations(vertices, primitive);
  return primitive;
}

void MergedMeshes::add_deformations(std::span<const Vertex> vertices, Json& primitive) {
  if (trace_ == nullptr) {
    std::vector<JointWeights> weights;
    for (const Vertex& vertex : vertices) weights.push_back(rig_.weights[vertex.source_index]);
    return add_joint_weights(weights, 0, primitive, asset_);
  }
  const auto get_influences = [&](const Vertex& vertex) -> auto& {
    return trace_->instances[vertex.part].primitive->influences;
  };
  std::size_t set_count = 0;
  for (const Vertex& vertex : vertices) set_count = std::max(set_count, get_influences(vertex).size());
  for (std::size_t set = 0; set < set_count; ++set) {
    std::vector<JointWeights> values(vertices.size());
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      const std::vector<gltf::SkinInfluences>& influences = get_influences(vertices[i]);
      if (set >= influences.size()) continue;
      auto& [joints, weights] = values[i];
      weights = influences[set].weights.read_floats(vertices[i].source_index);
      for (int k = 0; k < 4; ++k)
        joints[k] = weights[k] == 0 ? 0 : influences[set].joints.read_index(vertices[i].source_index, k);
    }
    add_joint_weights(values, set, primitive, asset_);
  }

  const auto get_targets = [&](std::uint32_t part) -> auto& {
    return trace_->document.model.meshes[trace_->instances[part].mesh]
        .primitives[trace_->instances[part].primitive_index]
        .targets;
  };
  for (std::size_t target = 0; target < get_targets(vertices[0].part).size(); ++target) {
    for (const std::string name : {"POSITION", "NORMAL"}) {
      std::map<std::uint32_t, std::optional<gltf::Accessor>> accessors;  // By part.
      std::vector<std::array<float, 3>> offsets(vertices.size());
      for (std::size_t i = 0; i < vertices.size(); ++i) {
        const auto [entry, is_new] = accessors.try_emplace(vertices[i].part);
        const auto& targets = get_targets(vertices[i].part);
        if (is_new && target < targets.size() && targets[target].contains(name))
          entry->second = gltf::Accessor::open_by_index(trace_->document, targets[target].at(name));
        if (!entry->second) continue;
        if (vertices[i].source_index >= entry->second->get_count())
          throw InputError("a morph target has too few elements.");
        offsets[i] = entry->second->read_floats<3>(vertices[i].source_index);
      }
      if (name == "POSITION" ||
          std::ranges::any_of(accessors, [](const auto& entry) { return entry.second.has_value(); }))
        primitive["targets"][target][name] = add_float_attribute(asset_, offsets, name == "POSITION");
    }
  }
}

void MergedMeshes::attach_mesh(const Group& group, Json mesh) {
  const int source_node = group.kind == Kind::kStatic ? -1 : get_source_node(group.first_part);
  if (group.kind == Kind::kDeformed && trace_ != nullptr) {
    Json& node = asset_.root["nodes"][source_node] = source_nodes_[source_node];
    Json named_mesh = source_meshes_[node["mesh"].get<int>()];  // With its default weights and their names.
    named_mesh.update(mesh);
    node["mesh"] = asset_.add_element("meshes", std::move(named_mesh));
    return;
  }
  Json node = {{"name", "merged"}, {"mesh", asset_.add_element("meshes", std::move(mesh))}};
  if (group.kind == Kind::kStatic && origin_ != Vec3{}) node["translation"] = {origin_.x, origin_.y, origin_.z};
  if (group.kind == Kind::kDeformed) node["skin"] = rig_.bindings[group.first_part].skin;
  if (group.kind != Kind::kRigid) {
    add_root_node(std::move(node), asset_);
    return;
  }
  const int index = asset_.add_element("nodes", std::move(node));
  asset_.root["nodes"][source_node]["children"].push_back(index);
}

std::size_t MergedMeshes::write_meshes(const MergeBake& bake, const MergedMaterials& materials) {
  source_meshes_ = std::exchange(asset_.root["meshes"], Json::array());
  for_each_json_match(asset_.root, "nodes/*", [&](Json& node) {
    if (node.contains("extensions")) {
      node["extensions"].erase("EXT_mesh_gpu_instancing");
      if (node["extensions"].empty()) node.erase("extensions");
    }
    source_nodes_.push_back(node);
    for (const char* key : {"mesh", "skin", "weights"}) node.erase(key);
  });
  std::vector<std::map<int, std::vector<const Submesh*>>> parts(groups_.size());  // By group and material.
  for (const Submesh& part : bake.scene.parts)
    parts[part_groups_[part.object]][materials.get_merged_index(part_materials_[part.object])].push_back(&part);
  std::size_t primitive_count = 0;
  // Deformed groups restore their nodes, so they precede those that add children.
  for (const bool is_deformed : {true, false}) {
    for (const auto& [group, by_material] : std::views::zip(groups_, parts)) {
      if ((group.kind == Kind::kDeformed) != is_deformed) continue;
      Json primitives;
      for (const auto& [material, members] : by_material) {
        Json primitive = write_primitive(group, bake, members);
        if (primitive.is_null()) continue;
        primitive["material"] = material;
        primitives.push_back(std::move(primitive));
      }
      primitive_count += primitives.size();
      if (!primitives.empty()) attach_mesh(group, {{"primitives", std::move(primitives)}});
    }
  }
  remove_stale_channels(asset_);
  return primitive_count;
}

}  // namespace texkiln::exporter
