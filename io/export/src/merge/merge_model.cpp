#include <set>

#include "asset_builder.h"
#include "base/text.h"
#include "cutouts.h"
#include "file/scene_files.h"
#include "gltf/format_errors.h"
#include "gltf_writer.h"
#include "import/load_rig.h"
#include "merge/merged_meshes.h"
#include "scene/scene_editing.h"
#include "texkiln/normals.h"

namespace texkiln::exporter {
namespace {

void check_images_are_copyable(const MergeSource& source, const ImagePolicy& policy) {
  std::set<std::uint32_t> images;
  for (const Submesh& part : source.scene.parts) {
    for_each_texture(source.scene.materials[part.material],
                     [&](const TextureRef& texture) { images.insert(texture.image); });
    for (const LayerMap& layer : source.layers) {
      if (const std::optional<TextureRef>& texture = layer.values[part.material].texture) images.insert(texture->image);
    }
  }
  for (const std::uint32_t image : images) {
    for (const std::filesystem::path& file : list_image_files(source.scene, image)) policy.check_copyable(file);
  }
}

void give_each_submesh_an_object(Scene& scene) {
  std::vector<Object> objects;
  for (Submesh& part : scene.parts) {
    objects.push_back({get_object_name(scene, part.object)});
    part.object = objects.size() - 1;
  }
  scene.objects = std::move(objects);
}

/// Removes the source's textures, and warns of the other data that is lost.
void remove_replaced_data(const gltf::ImportedScene& trace, GltfAsset& asset) {
  for (const char* key : {"textures", "images", "samplers"}) asset.root.erase(key);
  asset.images.clear();
  if (asset.root.contains("extensions") && asset.root["extensions"].erase("KHR_materials_variants") > 0)
    asset.add_warning("material variants are omitted; the default materials are baked");
  std::set<int> merged_nodes;
  for (const gltf::PrimitiveInstance& instance : trace.instances) merged_nodes.insert(instance.node);
  if (std::cmp_greater(
          std::ranges::count_if(trace.document.model.nodes, [](const tinygltf::Node& node) { return node.mesh >= 0; }),
          merged_nodes.size()))
    asset.add_warning("meshes that are hidden, in another scene, or without triangles are omitted");
  if (trace.scene.has_baked_light) asset.add_warning("baked light is omitted. Bake it again, after this");
}

}  // namespace

MergedModel merge_model(const MergeRequest& request, const Compute& compute,
                        const std::shared_ptr<InputFiles>& inputs) {
  MergedModel result;
  visit_source(inputs, request.model, [&](const gltf::SharedBytes* file, const gltf::ImportedScene* trace) {
    const ImagePolicy policy(request.model, request.copy_outside_images, inputs);
    MergeSource source = {trace != nullptr ? trace->scene : request.load_other_format()};
    source.scene.name = request.model.string();
    declare_scene_files(source.scene, *inputs);
    GltfAsset asset;
    const Rig rig = load_rig(request.model, source.scene, inputs);
    if (trace == nullptr) {
      init_from_rig(rig, asset);
      for (Material& material : source.scene.materials) convert_cutout(source.scene, material);
    } else {
      init_from_gltf(request.model, *file, *trace, policy, asset);
      remove_replaced_data(*trace, asset);
    }
    result.warnings = source.scene.warnings;
    result.source_primitive_count = source.scene.parts.size();
    MergedMeshes meshes(trace, rig, source.scene, asset);
    MergedMaterials materials(trace, request.may_simplify, meshes.compute_part_scales(), source, asset);
    check_images_are_copyable(source, policy);
    source.is_animated = meshes.is_animated();
    generate_normals(source.scene);
    give_each_submesh_an_object(source.scene);

    const MergeBake bake = request.bake_atlas(std::move(source));
    materials.write_materials(bake);
    result.primitive_count = meshes.write_meshes(bake, materials);
    if (result.primitive_count == 0) throw InputError("no face has finite positions.");
    prune_unreferenced(asset);
    result.files = serialize_asset(asset, policy, request.output, compute);
    for (const std::string& text : asset.warnings)
      result.warnings.push_back(format_text("{}: {}.", request.model.string(), text));
  });
  return result;
}

}  // namespace texkiln::exporter
