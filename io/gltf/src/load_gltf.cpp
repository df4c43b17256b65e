#include "gltf/load_gltf.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "file/importer.h"
#include "gltf/document.h"
#include "gltf/format_errors.h"
#include "gltf/imported_scene.h"
#include "gltf/material_table.h"
#include "gltf/mesh_builder.h"
#include "gltf/primitive.h"
#include "gltf/uri.h"
#include "node_tree.h"
#include "texkiln/compute.h"

namespace texkiln {
namespace gltf {
namespace {

/// A triangle primitive of a mesh that is visible in the scene.
struct UsedPrimitive {
  int mesh = 0, index = 0;
  Primitive data;
  MaterialBinding binding;
  std::size_t required_joints = 0;
};

struct UsedMesh {
  std::uint64_t instance_count = 0;
  Deformations deformations;
  std::vector<const UsedPrimitive*> primitives;
};

/// Adds `count` * `multiplier` to `total`. Throws InputError if the sum would exceed `limit`.
void add_within_limit(std::uint64_t& total, std::uint64_t count, std::uint64_t multiplier, std::uint64_t limit,
                      std::string_view item_name) {
  if (multiplier != 0 && count > (limit - total) / multiplier) {
    throw InputError("the scene has more than {} {}, instances included. Split it.", limit, item_name);
  }
  total += count * multiplier;
}

std::size_t count_required_joints(const Primitive& primitive) {
  std::size_t joint_count = 0;
  for (const SkinInfluences& influences : primitive.influences) {
    for (const std::uint32_t vertex : primitive.source_vertices) {
      const std::array<float, 4> weights = influences.weights.read_floats(vertex);
      for (int k = 0; k < 4; ++k) {
        if (weights[k] != 0)
          joint_count = std::max(joint_count, std::size_t{influences.joints.read_index(vertex, k)} + 1);
      }
    }
  }
  return joint_count;
}

class SceneBuilder {
 public:
  SceneBuilder(Document& document, Scene& scene)
      : document_(document),
        model_(document.model),
        scene_(scene),
        tree_(build_node_tree(document.model, scene.warnings)) {}

  void build_scene() {
    scene_.images = document_.images;
    find_meshes();
    find_primitives();
    read_primitives();
    for (const int node : mesh_nodes_) prefix_errors(format_text("/nodes/{}", node), [&] { instantiate_node(node); });
    if (scene_.parts.empty()) throw InputError("the scene has no triangles. Export the model with its faces.");
    build_mesh(instances_, scene_);
    for (Material& material : scene_.materials) material.has_vertex_light &= !scene_.mesh.vertex_light.empty();
    scene_.cameras = read_cameras(model_, tree_);
    scene_.lights = read_lights(model_, tree_);
  }

  std::span<const PrimitiveInstance> get_instances() const { return instances_; }

 private:
  std::string describe_primitive(int mesh, int primitive_index) const {
    const std::string& name = model_.meshes[mesh].name;
    return format_text("/meshes/{}/primitives/{}{}", mesh, primitive_index, name.empty() ? "" : " (\"" + name + "\")");
  }

  const std::vector<double>& get_morph_weights(const tinygltf::Node& node) const {
    return node.weights.empty() ? model_.meshes[node.mesh].weights : node.weights;
  }

  void find_meshes() {
    std::uint64_t object_count = 0;
    for (const int index : tree_.scene_nodes) {
      const tinygltf::Node& node = model_.nodes[index];
      if (node.mesh < 0 || tree_.is_hidden[index]) continue;
      const std::uint64_t instance_count = count_instances(model_, node);
      if (instance_count == 0) continue;
      add_within_limit(object_count, instance_count, 1, kMaxObjects, "objects");
      mesh_nodes_.push_back(index);
      UsedMesh& mesh = meshes_[node.mesh];
      mesh.instance_count += instance_count;
      mesh.deformations.is_skinned |= node.skin >= 0;
      mesh.deformations.is_morphed |=
          std::ranges::any_of(get_morph_weights(node), [](double weight) { return weight != 0; });
    }
  }

  void find_primitives() {
    std::uint64_t triangle_count = 0;
    std::vector<std::string> without_triangles, with_extra_uv_sets;
    for (const auto& [mesh, used_mesh] : meshes_) {
      const std::vector<tinygltf::Primitive>& sources = model_.meshes[mesh].primitives;
      for (int i = 0; i < static_cast<int>(sources.size()); ++i) {
        const std::string location = describe_primitive(mesh, i);
        const std::uint64_t count =
            prefix_errors(location, [&] { return count_declared_triangles(model_, sources[i]); });
        if (count == 0) {
          without_triangles.push_back(location);
          continue;
        }
        add_within_limit(triangle_count, count, used_mesh.instance_count, kMaxTriangles, "triangles");
        if (sources[i].attributes.contains(format_text("TEXCOORD_{}", kMaxUvSets)))
          with_extra_uv_sets.push_back(location);
        primitives_.push_back({mesh, i});
      }
    }
    add_warning("skipped points, lines or empty geometry", without_triangles);
    add_warning(format_text("skipped UV sets after the first {}", kMaxUvSets), with_extra_uv_sets);
  }

  void add_warning(std::string_view message, const std::vector<std::string>& locations) {
    if (locations.empty()) return;
    const std::string suffix = locations.size() == 1 ? "" : format_text(" and {} more", locations.size() - 1);
    scene_.warnings.push_back(format_text("{}: {}{}", message, locations.front(), suffix));
  }

  const tinygltf::Primitive& get_source(const UsedPrimitive& primitive) const {
    return model_.meshes[primitive.mesh].primitives[primitive.index];
  }

  void read_primitives() {
    parallel_for_each(primitives_.size(), [&](std::size_t i) {
      UsedPrimitive& primitive = primitives_[i];
      primitive.data = prefix_errors(describe_primitive(primitive.mesh, primitive.index), [&] {
        return read_primitive(document_, get_source(primitive), meshes_.at(primitive.mesh).deformations);
      });
      primitive.required_joints = count_required_joints(primitive.data);
    });

    // The actual counts of Draco primitives are known only after decoding.
    std::uint64_t triangle_count = 0, vertex_count = 0;
    bool needs_default_material = false;
    MaterialTable materials(document_, scene_);
    for (const UsedPrimitive& primitive : primitives_)
      materials.add_primitive(get_source(primitive).material, primitive.data);
    for (UsedPrimitive& primitive : primitives_) {
      if (primitive.data.triangles.empty()) continue;
      UsedMesh& mesh = meshes_.at(primitive.mesh);
      add_within_limit(triangle_count, primitive.data.triangles.size(), mesh.instance_count, kMaxTriangles,
                       "triangles");
      add_within_limit(vertex_count, primitive.data.source_vertices.size(), mesh.instance_count, kMaxVertices,
                       "vertices");
      primitive.binding = materials.bind_material(get_source(primitive).material, primitive.data);
      needs_default_material |= !primitive.binding.material;
      mesh.primitives.push_back(&primitive);
    }
    materials.align_normal_textures();
    if (needs_default_material) scene_.materials.push_back({.name = "default", .is_default = true});
  }

  std::span<const Matrix> get_joint_matrices(const tinygltf::Node& node) {
    if (node.skin < 0) return {};
    const auto [entry, is_new] = skins_.try_emplace(node.skin);
    if (is_new) {
      entry->second = prefix_errors(format_text("/skins/{}", node.skin),
                                    [&] { return compute_joint_matrices(document_, tree_, model_.skins[node.skin]); });
    }
    for (const UsedPrimitive* primitive : meshes_.at(node.mesh).primitives) {
      if (primitive->required_joints > entry->second.size()) {
        throw_malformed("{} uses joint {}, but the skin has {}", describe_primitive(primitive->mesh, primitive->index),
                        primitive->required_joints - 1, entry->second.size());
      }
    }
    return entry->second;
  }

  void instantiate_node(int index) {
    const tinygltf::Node& node = model_.nodes[index];
    const UsedMesh& mesh = meshes_.at(node.mesh);
    if (mesh.primitives.empty()) return;
    const std::span<const Matrix> joints = get_joint_matrices(node);
    const std::string& name = node.name.empty() ? model_.meshes[node.mesh].name : node.name;
    for (const Matrix& world_from_object : compute_instance_matrices(document_, node, tree_.world_from_node[index])) {
      scene_.objects.push_back({name, world_from_object, node.skin < 0 ? node.mesh : -1, read_atlas_rect(node)});
      for (const UsedPrimitive* primitive : mesh.primitives) {
        add_submesh(*primitive);
        instances_.push_back({&primitive->data, &primitive->binding, get_morph_weights(node), joints, vertex_count_,
                              index, primitive->mesh, primitive->index});
        vertex_count_ += primitive->data.source_vertices.size();
      }
    }
  }

  void add_submesh(const UsedPrimitive& primitive) {
    Submesh submesh;
    submesh.first_triangle = scene_.parts.empty() ? 0 : scene_.parts.back().end_triangle();
    submesh.triangle_count = primitive.data.triangles.size();
    submesh.object = scene_.objects.size() - 1;
    submesh.material = primitive.binding.material.value_or(scene_.materials.size() - 1);
    for (int set = 0; set < kMaxUvSets; ++set) submesh.uv_sets[set] = primitive.data.uvs[set].has_value();
    submesh.has_normals = primitive.data.normals.has_value();
    submesh.has_tangents = primitive.data.tangents.has_value();
    submesh.has_vertex_light = primitive.data.vertex_light.has_value();
    scene_.parts.push_back(submesh);
  }

  const Document& document_;
  const tinygltf::Model& model_;
  Scene& scene_;
  const NodeTree tree_;
  std::vector<int> mesh_nodes_;
  std::map<int, UsedMesh> meshes_;
  std::vector<UsedPrimitive> primitives_;
  std::map<int, std::vector<Matrix>> skins_;
  std::vector<PrimitiveInstance> instances_;
  std::uint32_t vertex_count_ = 0;
};

}  // namespace

void visit_imported_scene(const std::shared_ptr<InputFiles>& inputs, const std::filesystem::path& path,
                          const SharedBytes& file, const std::function<void(const ImportedScene&)>& visitor) {
  Scene scene;
  Document document = parse_document(inputs, path, file);
  SceneBuilder builder(document, scene);
  builder.build_scene();
  visitor({document, scene, builder.get_instances()});
}

}  // namespace gltf

Scene load_gltf(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs) {
  const gltf::SharedBytes file(inputs->read_file(path, std::uintmax_t{4} << 30));  // GLB counts its bytes in 32 bits.
  Scene scene = {.name = path.string()};
  gltf::prefix_errors(scene.name, [&] {
    gltf::Document document = gltf::parse_document(inputs, path, file);
    gltf::SceneBuilder(document, scene).build_scene();
    for (const std::string& uri : document.buffer_uris) {
      try {
        scene.files.push_back(gltf::resolve_uri(*inputs, path, uri).string());
      } catch (const InputError&) {  // An unresolvable buffer was not needed by the scene.
      }
    }
  });
  for (std::string& warning : scene.warnings) warning = format_text("{}: {}.", scene.name, warning);
  return scene;
}

Importer make_gltf_importer() { return {{".gltf", ".glb"}, load_gltf}; }

}  // namespace texkiln
