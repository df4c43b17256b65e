#include "texkiln/export_model.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "file/real_path.h"
#include "file/scene_files.h"
#include "gltf/format_errors.h"
#include "gltf_writer.h"
#include "import/load_rig.h"
#include "material_binder.h"
#include "node_lighting.h"
#include "primitive_writer.h"
#include "sidecars.h"
#include "texkiln/read_file.h"
#include "unlit_exposure.h"

namespace texkiln {
namespace exporter {
namespace {

namespace fs = std::filesystem;

constexpr const char* kInstancing = "EXT_mesh_gpu_instancing";

std::vector<ImagesByMap> group_images_by_submesh(const Scene& scene, std::span<const ExportImage> images) {
  std::vector<ImagesByMap> groups(scene.parts.size());
  for (std::size_t i = 0; i < images.size(); ++i) {
    const ExportImage& image = images[i];
    for (const std::uint32_t part : image.parts) {
      if (part >= scene.parts.size() || image.uv_set < 0 || image.uv_set >= kMaxUvSets ||
          !scene.parts[part].uv_sets[image.uv_set]) {
        throw InputError("a baked {} is given for part {}, which has no UV set {}.", image.map, part, image.uv_set);
      }
      if (!groups[part].emplace(image.map, i).second) {
        throw InputError("\"{}\" has several images of {}, but glTF has no UDIM tiles. Use --unwrap.",
                         get_object_name(scene, scene.parts[part].object), image.map);
      }
    }
  }
  return groups;
}

/// Expands a node's EXT_mesh_gpu_instancing instances into child nodes. Returns the index of the first child.
int expand_instances(int index, int count, const gltf::Document& document, GltfAsset& asset) {
  Json& parent = asset.root["nodes"][index];
  const Json attributes = parent["extensions"][kInstancing]["attributes"];
  Json prototype = Json::object();
  if (parent.contains("weights")) prototype["weights"] = parent["weights"];
  for (const char* key : {"mesh", "weights"}) parent.erase(key);
  parent["extensions"].erase(kInstancing);
  if (parent["extensions"].empty()) parent.erase("extensions");

  const int first_child = static_cast<int>(asset.get_count("nodes"));
  std::vector<Json> children(count, prototype);
  for (int i = 0; i < count; ++i) {
    parent["children"].push_back(first_child + i);
    if (const std::string& name = document.model.nodes[index].name; !name.empty())
      children[i]["name"] = format_text("{}.{}", name, i);
  }
  for (auto attribute = attributes.begin(); attribute != attributes.end(); ++attribute) {
    const gltf::Accessor values = gltf::Accessor::open_by_index(document, *attribute);
    const std::string& name = attribute.key();
    for (std::size_t i = 0; i < std::min(children.size(), values.get_count()); ++i) {
      const std::array<float, 16> components = values.read_floats<16>(i);
      std::vector<double> value(components.begin(), components.begin() + values.get_format().component_count);
      if (name == "ROTATION") {  // A node requires a unit quaternion, and a quantized one is too imprecise.
        const double norm =
            std::sqrt(value[0] * value[0] + value[1] * value[1] + value[2] * value[2] + value[3] * value[3]);
        if (norm == 0) continue;
        for (double& component : value) component /= norm;
      }
      const bool is_trs = name == "TRANSLATION" || name == "ROTATION" || name == "SCALE";
      (is_trs ? children[i][to_lower_case(name)] : children[i]["extras"][name]) = value;
    }
  }
  for (Json& child : children) asset.add_element("nodes", std::move(child));

  for_each_json_match(asset.root, "animations/*/channels", [&](Json& channels) {
    Json retargeted = Json::array();
    for (Json& channel : channels) {
      const Json::json_pointer pointer(kAnimationPointerPath);
      const Json& target = channel.at("target");
      const bool by_node = target.value("path", "") == "weights" && target.value("node", -1) == index;
      const bool by_pointer = channel.value(pointer, "") == format_text("/nodes/{}/weights", index);
      for (int i = 0; i < (by_node || by_pointer ? count : 1); ++i) {
        retargeted.push_back(channel);
        if (by_node) retargeted.back()["target"]["node"] = first_child + i;
        if (by_pointer) retargeted.back()[pointer] = format_text("/nodes/{}/weights", first_child + i);
      }
    }
    channels = std::move(retargeted);
  });
  return first_child;
}

struct ExportJob {
  const fs::path &model, &output;
  const Scene& scene;
  const TangentSource& tangents;
  std::span<const ExportImage> images;
  const ExportOptions& options;
  const Compute& compute;
  const std::shared_ptr<InputFiles>& inputs;
};

class Exporter {
 public:
  /// `file` and `trace` are null for OBJ.
  Exporter(const ExportJob& job, const gltf::SharedBytes* file, const gltf::ImportedScene* trace)
      : job_(job),
        scene_(job.scene),
        trace_(trace),
        rig_(load_rig(job.model, scene_, job.inputs)),
        policy_(job.model, job.options.copy_outside_images, job.inputs),
        locations_(trace != nullptr ? init_from_gltf(job.model, *file, *trace, policy_, asset_)
                                    : init_from_obj(scene_, rig_, policy_, asset_)),
        exposure_(job.options.unlit && job.options.chooses_exposure ? choose_unlit_exposure(scene_, job.images) : 1),
        primitive_writer_(scene_, trace, rig_, exposure_, asset_),
        binder_(job.images, job.options, exposure_, asset_),
        objects_(scene_.objects.size()) {}

  ExportedModel export_asset() {
    // Engines that support KHR_materials_pbrSpecularGlossiness would ignore the baked maps.
    const auto replaces_surface = [](const ExportImage& image) {
      return std::ranges::contains(std::array{"basecolor", "orm", "metallic", "roughness"}, image.map);
    };
    if (trace_ != nullptr && std::ranges::any_of(job_.images, replaces_surface)) {
      convert_glossy_materials(*trace_, policy_, asset_);
    }
    build_primitives();
    insert_meshes();
    binder_.commit_materials();
    const bool has_baked_light = has_vertex_light_ || std::ranges::contains(job_.images, "light", &ExportImage::map);
    if (has_baked_light || std::ranges::contains(job_.images, "shadow-mask", &ExportImage::map)) {
      write_lights(job_.options.lights.empty() ? scene_.lights : job_.options.lights, scene_.lights, has_baked_light,
                   asset_);
    }
    result_.exposure = exposure_;
    const std::vector<int> image_indices = prune_unreferenced(asset_);
    result_.files = serialize_asset(asset_, policy_, job_.output, job_.compute);
    back_up_replaced_model();
    fill_result(image_indices);
    return std::move(result_);
  }

 private:
  struct OutputPrimitive {
    int index;  // Within its mesh.
    Json primitive;
    std::vector<ExportedTexture> textures;
  };
  struct ObjectState {
    int node = 0, mesh = 0;
    std::vector<std::size_t> primitives;  // Indices in output_primitives_.
    std::optional<AtlasRect> atlas_rect;
  };

  /// An object keeps its rectangle unless a core texture, which engines read without it, is in that UV set.
  void choose_atlas_rects(std::span<const ImagesByMap> images) {
    for (std::size_t k = 0; k < objects_.size(); ++k) objects_[k].atlas_rect = scene_.objects[k].atlas_rect;
    for (std::size_t k = 0; k < images.size(); ++k) {
      std::optional<AtlasRect>& rect = objects_[scene_.parts[k].object].atlas_rect;
      for (const auto& [map, index] : images[k]) {
        if (!rect || job_.images[index].uv_set != rect->uv_set || (is_lighting_map(map) && !job_.options.unlit))
          continue;
        asset_.add_warning(
            format_text("instances get copies of their mesh, because engines read {} without a scale and offset", map));
        rect.reset();
      }
    }
  }

  /// Returns whether the vertex light of submesh `index` was baked, and not loaded with it.
  bool has_new_vertex_light(std::uint32_t index) const {
    const Submesh& part = scene_.parts[index];
    if (!part.has_vertex_light || trace_ == nullptr || !trace_->scene.parts[index].has_vertex_light)
      return part.has_vertex_light;
    const auto get_light = [](const Mesh& mesh, std::uint32_t face) {
      return mesh.vertex_light[mesh.triangles[face][0]];
    };
    return std::ranges::any_of(std::views::iota(part.first_triangle, part.end_triangle()), [&](std::uint32_t face) {
      return job_.options.unlit || get_light(scene_.mesh, face) != get_light(trace_->scene.mesh, face);
    });
  }

  /// Returns the tangents for the normal texture that `part` has after export; empty if there is none.
  std::span<const Vec4> get_tangents(const Submesh& part, const ImagesByMap& images) {
    const std::optional<TextureRef>& texture = scene_.materials[part.material].normal_texture;
    const int set = images.contains("normal") ? job_.images[images.at("normal")].uv_set
                    : texture                 ? texture->uv_set
                                              : -1;
    if (set < 0 || !part.uv_sets[set] || !part.has_normals) return {};
    // The loader rotated this texture's normals; the original texture is correct only without tangents.
    if (trace_ != nullptr && !images.contains("normal") && !scene_.images[texture->image].sources.empty()) return {};
    if (tangents_[set].empty()) tangents_[set] = job_.tangents(set);
    if (tangents_[set].size() != 3 * scene_.mesh.triangles.size())
      throw InputError("TangentSource must return one tangent per triangle corner.");
    return tangents_[set];
  }

  void build_primitives() {
    std::vector<ImagesByMap> images = group_images_by_submesh(scene_, job_.images);
    choose_atlas_rects(images);
    std::map<std::tuple<const PrimitiveWriter::CachedPrimitive*, ImagesByMap, bool>, std::size_t> index_by_key;
    for (std::uint32_t i = 0; i < scene_.parts.size(); ++i) {
      job_.compute.throw_if_cancelled();
      const Submesh& part = scene_.parts[i];
      const Json source = asset_.root["meshes"][locations_[i].mesh]["primitives"][locations_[i].primitive];
      const std::optional<TextureRef>& normal_texture = scene_.materials[part.material].normal_texture;
      binder_.drop_conflicting_images(source, normal_texture ? normal_texture->uv_set : 0, images[i]);
      const std::span<const Vec4> tangents = get_tangents(part, images[i]);
      AttributeChanges changes = primitive_writer_.detect_changes(i, tangents, images[i].contains("basecolor"));
      ObjectState& object = objects_[part.object];
      MaterialInputs inputs = {.images = images[i],
                               .has_atlas_rect = object.atlas_rect.has_value(),
                               .is_default = scene_.materials[part.material].is_default};
      if (!images[i].contains("light") && has_new_vertex_light(i)) {
        has_vertex_light_ = true;
        changes.vertex_light = inputs.vertex_light = binder_.choose_vertex_light(source);
        changes.hides_colors |= inputs.vertex_light == VertexLight::kInColors;
      }
      if (trace_ != nullptr) {
        const std::optional<AtlasRect>& source_rect = trace_->scene.objects[part.object].atlas_rect;
        for (const std::optional<AtlasRect>& rect : {source_rect, object.atlas_rect}) {
          if (rect && source_rect != object.atlas_rect && part.uv_sets[rect->uv_set]) changes.uvs.set(rect->uv_set);
        }
        const gltf::MaterialBinding& appearance = *trace_->instances[i].binding;
        UvSetMask quantized_sets;
        for (int set = 0; set < kMaxUvSets; ++set) {
          quantized_sets[set] = !changes.uvs[set] && appearance.atlas_from_stored[set].transform != UvTransform{};
        }
        inputs.transforms = get_transforms(appearance, quantized_sets);
        if (quantized_sets.any()) changes.uvs |= binder_.find_lost_transforms(source, inputs);
      }
      const PrimitiveWriter::CachedPrimitive& geometry =
          primitive_writer_.write_primitive(i, locations_[i], tangents, changes, object.atlas_rect);
      const auto [entry, is_new] =
          index_by_key.try_emplace({&geometry, images[i], inputs.has_atlas_rect}, output_primitives_.size());
      if (is_new) {
        OutputPrimitive& output =
            output_primitives_.emplace_back(OutputPrimitive{locations_[i].primitive, geometry.primitive});
        if (!output.primitive.is_null()) output.textures = binder_.bind_primitive(output.primitive, inputs);
      }
      object.node = locations_[i].node, object.mesh = locations_[i].mesh;
      object.primitives.push_back(entry->second);
      primitive_indices_.push_back(entry->second);
    }
  }

  Json build_mesh(const ObjectState& object) const {
    Json mesh = asset_.root["meshes"][object.mesh];
    Json& primitives = mesh["primitives"];
    for (const std::size_t k : object.primitives)
      primitives[output_primitives_[k].index] = output_primitives_[k].primitive;
    primitives.erase(std::remove(primitives.begin(), primitives.end(), Json()), primitives.end());
    if (primitives.empty()) throw InputError("mesh {} has no face with finite positions. Remove it.", object.mesh);
    return mesh;
  }

  void insert_meshes() {
    std::vector<bool> is_baked(asset_.get_count("nodes")), in_use(asset_.get_count("meshes"));
    std::map<std::vector<std::size_t>, std::size_t> index_by_key;
    std::vector<ModifiedCopy> copies;
    for (const ObjectState& object : objects_) {
      is_baked[object.node] = true;
      if (index_by_key.emplace(object.primitives, copies.size()).second)
        copies.push_back({object.mesh, build_mesh(object)});
    }
    for (std::size_t node = 0; node < is_baked.size(); ++node) {
      const int mesh = asset_.root["nodes"][node].value("mesh", -1);
      if (mesh >= 0 && !is_baked[node]) in_use[mesh] = true;
    }
    const std::vector<int> indices = asset_.insert_copies("meshes", std::move(copies), std::move(in_use));
    for (ObjectState& object : objects_) object.mesh = indices[index_by_key.at(object.primitives)];

    // The instances of a node are contiguous.
    for (auto first = objects_.begin(); first != objects_.end();) {
      const int node = first->node;
      const auto end =
          std::find_if(first, objects_.end(), [&](const ObjectState& other) { return other.node != node; });
      if (std::any_of(first, end, [&](const ObjectState& other) {
            return other.mesh != first->mesh || other.atlas_rect != first->atlas_rect;
          })) {
        write_atlas_rect(std::nullopt, asset_.root["nodes"][node]);
        int child = expand_instances(node, static_cast<int>(end - first), trace_->document, asset_);
        for (auto object = first; object != end; ++object) object->node = child++;
      }
      for (; first != end; ++first) {
        asset_.root["nodes"][first->node]["mesh"] = first->mesh;
        write_atlas_rect(first->atlas_rect, asset_.root["nodes"][first->node]);
      }
    }
  }

  /// Backs up the input, which may contain the only copy of a texture that a baked one replaces.
  void back_up_replaced_model() {
    if (get_real_path(job_.model) != get_real_path(job_.output)) return;
    std::string bytes = job_.inputs->read_file(job_.model);
    result_.backup = add_hash_to_name(job_.output, bytes, "before-");
    result_.files.insert(result_.files.begin(), {result_.backup, std::move(bytes)});
  }

  void fill_result(const std::vector<int>& image_indices) {
    const Json& root = asset_.root;
    std::vector<int> omitted_counts(objects_.size());  // Primitives omitted so far, per object.
    for (std::size_t i = 0; i < scene_.parts.size(); ++i) {
      const ObjectState& object = objects_[scene_.parts[i].object];
      const OutputPrimitive& output = output_primitives_[primitive_indices_[i]];
      ExportedPart& part = result_.parts.emplace_back(ExportedPart{object.node, object.mesh, -1});
      part.atlas_rect = object.atlas_rect;
      const Json name = root["nodes"][object.node].value("name", Json());
      if (name.is_string()) part.node_name = name;
      if (output.primitive.is_null()) {
        ++omitted_counts[scene_.parts[i].object];
        continue;
      }
      part.primitive = output.index - omitted_counts[scene_.parts[i].object];
      part.material = root["meshes"][object.mesh]["primitives"][part.primitive].value("material", -1);
      part.textures = output.textures;
      for (ExportedTexture& texture : part.textures) {
        if (texture.image < 0) continue;
        texture.image = image_indices[texture.image];
        texture.uri = root["images"][texture.image].value("uri", "");
      }
    }
    for (const std::string& text : asset_.warnings) {
      result_.warnings.push_back(format_text("{}: {}{}", job_.output.string(), text, text.ends_with('.') ? "" : "."));
    }
  }

  const ExportJob& job_;
  const Scene& scene_;
  const gltf::ImportedScene* trace_;
  Rig rig_;
  ImagePolicy policy_;
  GltfAsset asset_;
  std::vector<PrimitiveLocation> locations_;
  float exposure_;
  PrimitiveWriter primitive_writer_;
  MaterialBinder binder_;
  std::vector<ObjectState> objects_;
  std::vector<OutputPrimitive> output_primitives_;
  std::vector<std::size_t> primitive_indices_;
  std::array<std::vector<Vec4>, kMaxUvSets> tangents_;
  bool has_vertex_light_ = false;
  ExportedModel result_;
};

ExportedModel export_by_format(const ExportJob& job) {
  ExportedModel result;
  visit_source(job.inputs, job.model, [&](const gltf::SharedBytes* file, const gltf::ImportedScene* trace) {
    result = Exporter(job, file, trace).export_asset();
  });
  return result;
}

}  // namespace
}  // namespace exporter

void check_export_path(const std::filesystem::path& output) {
  const std::string extension = get_lower_case_extension(output);
  if (extension != ".glb" && extension != ".gltf") {
    throw InputError("{}: an export must be named .glb or .gltf.", output.string());
  }
}

ExportedModel export_model(const std::filesystem::path& model, const Scene& scene, const TangentSource& tangents,
                           std::span<const ExportImage> images, const std::filesystem::path& output,
                           const ExportOptions& options, const Compute& compute,
                           const std::shared_ptr<InputFiles>& inputs) {
  check_export_path(output);
  declare_scene_files(scene, *inputs);
  ExportedModel result;
  run_in_task_arena(compute, [&] {
    result = gltf::prefix_errors(model.string(), [&] {
      return exporter::export_by_format({model, output, scene, tangents, images, options, compute, inputs});
    });
  });
  return result;
}

}  // namespace texkiln
