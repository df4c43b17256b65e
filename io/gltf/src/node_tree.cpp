#include "node_tree.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "gltf/accessor.h"
#include "gltf/format_errors.h"
#include "gltf/lighting_extension.h"

namespace texkiln::gltf {
namespace {

struct TrsTransform {
  std::array<double, 3> translation = {0, 0, 0};
  std::array<double, 4> rotation = {0, 0, 0, 1};
  std::array<double, 3> scale = {1, 1, 1};
};

Matrix to_matrix(const TrsTransform& trs) {
  const auto [x, y, z, w] = trs.rotation;
  // Dividing by the squared norm prevents a rounded or quantized quaternion from introducing scale.
  const double norm = x * x + y * y + z * z + w * w, s = norm > 0 ? 2 / norm : 0;
  const double rotation[3][3] = {{1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)},
                                 {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)},
                                 {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)}};
  Matrix matrix;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) matrix(row, column) = rotation[row][column] * trs.scale[column];
    matrix(row, 3) = trs.translation[row];
  }
  return matrix;
}

// glTF requires the last row to be (0, 0, 0, 1), so its stored values are ignored.
template <typename Values>
Matrix make_affine_matrix(const Values& column_major) {
  Matrix matrix;
  for (int i = 0; i < 16; ++i) {
    if (i % 4 != 3) matrix.values[i] = column_major[i];
  }
  return matrix;
}

Matrix compute_parent_from_node(const tinygltf::Node& node) {
  if (!node.matrix.empty()) return make_affine_matrix(node.matrix);
  TrsTransform trs;
  std::ranges::copy(node.translation, trs.translation.begin());
  std::ranges::copy(node.rotation, trs.rotation.begin());
  std::ranges::copy(node.scale, trs.scale.begin());
  return to_matrix(trs);
}

bool is_marked_invisible(const tinygltf::Node& node) {
  const tinygltf::Value* visibility = find_extension(node, "KHR_node_visibility");
  return visibility != nullptr && visibility->Has("visible") && !visibility->Get("visible").Get<bool>();
}

// Returns the parent index of each node, or -1 for a root.
std::vector<int> find_parents(const std::vector<tinygltf::Node>& nodes) {
  std::vector<int> parents(nodes.size(), -1);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const int child : nodes[i].children) {
      if (parents[child] >= 0)
        throw_malformed("/nodes/{} is a child of both node {} and node {}", child, parents[child], i);
      parents[child] = static_cast<int>(i);
    }
  }
  return parents;
}

// Returns all nodes in breadth-first order. Iterative, because the hierarchy may be arbitrarily deep.
std::vector<int> sort_topologically(const std::vector<tinygltf::Node>& nodes, const std::vector<int>& parents) {
  std::vector<int> order;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (parents[i] < 0) order.push_back(static_cast<int>(i));
  }
  std::vector<bool> visited(nodes.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    visited[order[i]] = true;
    const std::vector<int>& children = nodes[order[i]].children;
    order.insert(order.end(), children.begin(), children.end());
  }
  if (order.size() < nodes.size()) {
    throw_malformed("/nodes/{} is in a cycle of nodes, or descends from one",
                    std::find(visited.begin(), visited.end(), false) - visited.begin());
  }
  return order;
}

const tinygltf::Value* find_instance_attributes(const tinygltf::Node& node) {
  const tinygltf::Value* instancing = find_extension(node, "EXT_mesh_gpu_instancing");
  return instancing != nullptr && instancing->Has("attributes") ? &instancing->Get("attributes") : nullptr;
}

}  // namespace

NodeTree build_node_tree(tinygltf::Model& model, std::vector<std::string>& warnings) {
  if (model.nodes.empty() && model.scenes.empty()) {
    model.nodes.resize(model.meshes.size());
    for (std::size_t i = 0; i < model.nodes.size(); ++i) model.nodes[i].mesh = static_cast<int>(i);
  }
  const std::size_t node_count = model.nodes.size();
  std::vector<bool> in_scene(node_count, model.scenes.empty());
  if (!model.scenes.empty()) {
    for (const int root : model.scenes[std::max(model.defaultScene, 0)].nodes) in_scene[root] = true;
    if (model.defaultScene < 0 && model.scenes.size() > 1) {
      warnings.push_back(
          format_text("none of the {} scenes is the default, so the first is used", model.scenes.size()));
    }
  }

  NodeTree tree = {.world_from_node = std::vector<Matrix>(node_count), .is_hidden = std::vector<bool>(node_count)};
  const std::vector<int> parents = find_parents(model.nodes);
  for (const int i : sort_topologically(model.nodes, parents)) {
    const int parent = parents[i];
    const Matrix local = compute_parent_from_node(model.nodes[i]);
    tree.world_from_node[i] = parent < 0 ? local : tree.world_from_node[parent] * local;
    tree.is_hidden[i] = is_marked_invisible(model.nodes[i]) || (parent >= 0 && tree.is_hidden[parent]);
    if (parent >= 0 && in_scene[parent]) in_scene[i] = true;
    if (in_scene[i]) tree.scene_nodes.push_back(i);
  }
  std::ranges::sort(tree.scene_nodes);
  return tree;
}

std::uint64_t count_instances(const tinygltf::Model& model, const tinygltf::Node& node) {
  const tinygltf::Value* attributes = find_instance_attributes(node);
  return attributes == nullptr ? 1 : model.accessors[get_integer(*attributes, attributes->Keys().front(), 0)].count;
}

std::vector<Matrix> compute_instance_matrices(const Document& document, const tinygltf::Node& node,
                                              const Matrix& world_from_node) {
  const tinygltf::Value* attributes = find_instance_attributes(node);
  if (attributes == nullptr) return {world_from_node};
  if (node.skin >= 0) throw InputError("has both a skin and GPU instances. Export it without instancing.");

  std::vector<TrsTransform> transforms(count_instances(document.model, node));
  const auto read_attribute = [&]<std::size_t N>(const char* name, std::array<double, N> TrsTransform::* member) {
    if (!attributes->Has(name)) return;
    prefix_errors(name, [&] {
      const Accessor values = Accessor::open_by_index(document, get_integer(*attributes, name, 0));
      values.require_components({N});
      if (values.get_count() != transforms.size())
        throw_malformed("has {} elements for {} instances", values.get_count(), transforms.size());
      for (std::size_t i = 0; i < transforms.size(); ++i)
        std::ranges::copy(values.read_floats<N>(i), (transforms[i].*member).begin());
    });
  };
  read_attribute("TRANSLATION", &TrsTransform::translation);
  read_attribute("ROTATION", &TrsTransform::rotation);
  read_attribute("SCALE", &TrsTransform::scale);

  std::vector<Matrix> matrices;
  matrices.reserve(transforms.size());
  for (const TrsTransform& trs : transforms) matrices.push_back(world_from_node * to_matrix(trs));
  return matrices;
}

std::vector<Matrix> compute_joint_matrices(const Document& document, const NodeTree& tree, const tinygltf::Skin& skin) {
  std::vector<Matrix> matrices;
  matrices.reserve(skin.joints.size());
  for (const int joint : skin.joints) matrices.push_back(tree.world_from_node[joint]);
  if (skin.inverseBindMatrices < 0) return matrices;
  prefix_errors("inverseBindMatrices", [&] {
    const Accessor joint_from_mesh = Accessor::open_by_index(document, skin.inverseBindMatrices);
    joint_from_mesh.require_components({16});
    if (joint_from_mesh.get_count() < matrices.size()) {
      throw_malformed("has {} elements for {} joints", joint_from_mesh.get_count(), matrices.size());
    }
    for (std::size_t i = 0; i < matrices.size(); ++i)
      matrices[i] = matrices[i] * make_affine_matrix(joint_from_mesh.read_floats<16>(i));
  });
  return matrices;
}

std::optional<AtlasRect> read_atlas_rect(const tinygltf::Node& node) {
  const tinygltf::Value* lighting = find_extension(node, kLightingExtension);
  if (lighting == nullptr || !lighting->Has("atlasRect")) return std::nullopt;
  const tinygltf::Value& rect = lighting->Get("atlasRect");
  const auto read_pair = [&](const char* key) {
    return Vec2{static_cast<float>(rect.Get(key).Get(0).GetNumberAsDouble()),
                static_cast<float>(rect.Get(key).Get(1).GetNumberAsDouble())};
  };
  return AtlasRect{get_integer(rect, "texCoord", 0), read_pair("scale"), read_pair("offset")};
}

std::vector<SceneCamera> read_cameras(const tinygltf::Model& model, const NodeTree& tree) {
  std::vector<SceneCamera> cameras;
  for (const int index : tree.scene_nodes) {
    const tinygltf::Node& node = model.nodes[index];
    if (node.camera < 0) continue;
    const tinygltf::Camera& source = model.cameras[node.camera];
    SceneCamera camera = {node.name.empty() ? source.name : node.name, tree.world_from_node[index]};
    if (source.type == "orthographic") {
      camera.orthographic = true;
      camera.half_height = source.orthographic.ymag;
      if (camera.half_height != 0) camera.aspect = std::abs(source.orthographic.xmag / camera.half_height);
      camera.near = source.orthographic.znear;
      camera.far = source.orthographic.zfar;
    } else {
      camera.vertical_fov = source.perspective.yfov;
      camera.aspect = source.perspective.aspectRatio;
      camera.near = source.perspective.znear;
      if (source.perspective.zfar > 0) camera.far = source.perspective.zfar;
    }
    cameras.push_back(std::move(camera));
  }
  return cameras;
}

std::vector<SceneLight> read_lights(const tinygltf::Model& model, const NodeTree& tree) {
  std::vector<SceneLight> lights;
  for (const int index : tree.scene_nodes) {
    const tinygltf::Value* reference = find_extension(model.nodes[index], "KHR_lights_punctual");
    const tinygltf::Value* lighting = find_extension(model.nodes[index], kLightingExtension);
    const bool is_shown = reference != nullptr;
    if (!is_shown && lighting != nullptr && lighting->Has("light")) reference = lighting;
    if (reference == nullptr || tree.is_hidden[index]) continue;
    const std::size_t light_index = get_integer(*reference, "light", 0);
    if (light_index >= model.lights.size()) {
      throw_malformed("/nodes/{} has light {}, but the file has {}", index, light_index, model.lights.size());
    }
    const tinygltf::Light& source = model.lights[light_index];
    const Double3 color =
        source.color.empty() ? Double3{1, 1, 1} : Double3{source.color[0], source.color[1], source.color[2]};
    using Kind = SceneLight::Kind;
    lights.push_back({source.type == "directional" ? Kind::kSun
                      : source.type == "spot"      ? Kind::kSpot
                                                   : Kind::kPoint,
                      to_float(color * source.intensity),
                      {},
                      to_float(normalize(tree.world_from_node[index].axis(2) * -1)),
                      source.range > 0 ? std::optional<float>(source.range) : std::nullopt,
                      source.spot.innerConeAngle,
                      source.spot.outerConeAngle});
    SceneLight& light = lights.back();
    light.set_position(tree.world_from_node[index].axis(3));
    light.name = model.nodes[index].name.empty() ? source.name : model.nodes[index].name;
    if (light.name.empty()) light.name = format_text("light{}", lights.size());
    light.node = index;
    light.is_shown = is_shown;
    if (lighting == nullptr) continue;
    if (lighting->Has("mode")) {
      light.mode = static_cast<LightMode>(std::ranges::find(kLightModeNames, lighting->Get("mode").Get<std::string>()) -
                                          kLightModeNames.begin());
    }
    light.mask_channel = get_integer(*lighting, "maskChannel", -1);
    light.is_added = get_flag(*lighting, "added");
  }
  return lights;
}

}  // namespace texkiln::gltf
