#include "asset_builder.h"

#include <ranges>

#include "base/text.h"
#include "cutouts.h"
#include "file/real_path.h"
#include "file/scene_files.h"
#include "gltf/format_errors.h"
#include "gltf/glb.h"
#include "gltf/meshopt_view.h"
#include "gltf/schema.h"
#include "gltf/specular_glossiness.h"
#include "gltf/uri.h"
#include "png_conversion.h"
#include "rig_writer.h"
#include "texkiln/read_file.h"

namespace texkiln::exporter {
namespace {

namespace fs = std::filesystem;

/// Checks the extension, since any bytes are a valid buffer and an untrusted model may be next to private files.
void check_buffer_name(const fs::path& model, const fs::path& buffer) {
  const auto is_buffer = [](const fs::path& path) {
    const std::string extension = get_lower_case_extension(path);
    return extension == ".bin" || extension == ".glbin" || extension == ".glbuf";
  };
  // A content-addressed store symlinks both models and buffers to blobs without an extension.
  std::error_code ignored;
  const fs::path resolved = get_real_path(buffer);
  if (is_buffer(buffer) && (is_buffer(resolved) || (fs::is_symlink(model, ignored) && !resolved.has_extension())))
    return;
  throw InputError(
      "the buffer {} is not a .bin file, so it is not copied into an export. If it belongs to "
      "the model, rename it.",
      resolved.string());
}

void import_buffers(InputFiles& inputs, const fs::path& path, const gltf::Document& document, GltfAsset& asset) {
  for (const std::string& uri : document.buffer_uris) check_buffer_name(path, gltf::resolve_uri(inputs, path, uri));
  asset.root.erase("buffers");
  asset.views = document.views;
  for_each_json_match(asset.root, "bufferViews/*", [](Json& view) {
    if (!view.contains("extensions")) return;
    for (const char* name : gltf::kMeshoptExtensions) view["extensions"].erase(name);
    if (view["extensions"].empty()) view.erase("extensions");
  });
}

void import_images(const gltf::Document& document, GltfAsset& asset) {
  for_each_json_match(asset.root, "images/*", [&](Json& image) {
    const std::size_t index = asset.images.size();
    ImageSource& source = asset.images.emplace_back(ImageSource{"texture", document.images[index].locate});
    if (!source.resolve_path && !image.contains("bufferView")) {
      source.generate = [index, uri = image.value("uri", "")] {
        return gltf::prefix_errors(format_text("/images/{}", index), [&] { return gltf::decode_data_uri(uri); });
      };
    }
    image.erase("uri");
  });
}

/// Returns the maximum finite RGB value, or 1 if that is greater.
float find_max_color_value(const Image& image) {
  float max_value = 1;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const Vec4 texel = image.texel(x, y);
      const float value = std::max({texel.x, texel.y, texel.z});
      if (std::isfinite(value)) max_value = std::max(max_value, value);
    }
  }
  return max_value;
}

class ObjMaterialConverter {
 public:
  ObjMaterialConverter(const Scene& scene, const ImagePolicy& policy, GltfAsset& asset)
      : scene_(scene),
        policy_(policy),
        asset_(asset),
        decode_errors_(scene.images.size()),
        needs_conversion_(scene.images.size()),
        max_values_(scene.images.size(), 1) {
    parallel_for_each(scene.images.size(), [&](std::size_t i) {
      try {
        const Image image = scene.images[i].decode();
        const bool is_float = !is_integer(image.format().depth);
        needs_conversion_[i] = is_float || !scene.images[i].locate ? 1 : 0;
        if (is_float) max_values_[i] = find_max_color_value(image);
      } catch (const InputError& error) {
        decode_errors_[i] = error.what();
        needs_conversion_[i] = 1;
      }
    });
  }

  Json convert_material(std::uint32_t index, std::bitset<kMaxUvSets> uv_sets) {
    Material material = scene_.materials[index];
    name_ = get_material_name(scene_, index);
    if (!material.fault.empty())
      asset_.add_warning(format_text("material \"{}\" is exported plain white: {}", name_, material.fault));
    drop_unsupported_textures(material, uv_sets);
    convert_cutout(scene_, material);

    const Vec4 color = material.base_color;
    Json json = {{"name", name_}};
    Json& pbr = json["pbrMetallicRoughness"];
    pbr["baseColorFactor"] = {saturate_value(color.x), saturate_value(color.y), saturate_value(color.z),
                              saturate_value(color.w)};
    pbr["metallicFactor"] = saturate_value(material.metallic);
    pbr["roughnessFactor"] = saturate_value(material.roughness);
    if (material.alpha_mode != AlphaMode::kOpaque) json["alphaMode"] = get_alpha_mode_name(material.alpha_mode);
    if (material.double_sided) json["doubleSided"] = true;
    const float intensity = material.emissive_texture ? max_values_[material.emissive_texture->image] : 1;
    set_emissive_factor(json, to_float(to_double(material.emissive) * intensity));
    if (std::max({color.x, color.y, color.z,
                  material.base_color_texture ? max_values_[material.base_color_texture->image] : 0}) > 1) {
      asset_.add_warning(format_text("the base colour of material \"{}\" exceeds 1, where glTF clips it", name_));
    }

    if (material.base_color_texture || material.opacity_texture) {
      pbr["baseColorTexture"] = add_color_texture(material.base_color_texture, material.opacity_texture);
    }
    if (material.roughness_texture || material.metallic_texture) {
      pbr["metallicRoughnessTexture"] =
          add_metallic_roughness_texture(material.roughness_texture, material.metallic_texture);
    }
    if (material.emissive_texture)
      json["emissiveTexture"] = add_color_texture(material.emissive_texture, std::nullopt, intensity);
    if (material.normal_texture) {
      json["normalTexture"] = add_normal_texture(*material.normal_texture);
      json["normalTexture"]["scale"] = material.normal_scale;
    }
    return json;
  }

 private:
  using OptionalTexture = std::optional<TextureRef>;

  static const TextureRef& get_texture_ref(const TextureRef& ref) { return ref; }
  static const TextureRef& get_texture_ref(const ChannelRef& ref) { return ref.texture; }

  bool are_files_readable(std::uint32_t image) const {
    const std::vector<fs::path> files = list_image_files(scene_, image);
    try {
      for (const fs::path& file : files) read_image(*policy_.inputs, file, ImageRole::kData);
    } catch (const InputError&) {
      return false;
    }
    return !files.empty();
  }

  /// Removes the textures that glTF cannot represent, such as a height map.
  void drop_unsupported_textures(Material& material, std::bitset<kMaxUvSets> uv_sets) {
    const auto drop_texture = [&](auto& slot) {
      if (!slot) return false;
      const std::uint32_t image = get_texture_ref(*slot).image;
      const bool has_uvs = uv_sets[get_texture_ref(*slot).uv_set];
      const std::string error = has_uvs ? decode_errors_[image] : "some of its faces have no UVs";
      // A missing or corrupt file is retained, and fails the export unless a baked map replaces it.
      if (error.empty() || (has_uvs && !are_files_readable(image))) return false;
      asset_.add_warning(format_text("a texture of material \"{}\" is omitted: {}", name_, error));
      slot.reset();
      return true;
    };
    drop_texture(material.base_color_texture), drop_texture(material.opacity_texture),
        drop_texture(material.normal_texture);
    drop_texture(material.roughness_texture);
    if (drop_texture(material.metallic_texture)) material.metallic = 0;
    if (drop_texture(material.emissive_texture)) material.emissive = {};
  }

  Json make_texture_info(int image, const TextureRef& ref) {
    // Indexed by Wrap.
    constexpr std::array kWrapModes = {TINYGLTF_TEXTURE_WRAP_REPEAT, TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE,
                                       TINYGLTF_TEXTURE_WRAP_MIRRORED_REPEAT};
    Json sampler = make_sampler_json(true);
    sampler["wrapS"] = kWrapModes[static_cast<int>(ref.sampler.wrap_u)];
    sampler["wrapT"] = kWrapModes[static_cast<int>(ref.sampler.wrap_v)];
    Json json = {{"index", asset_.add_texture(image, sampler)}};
    if (ref.uv_set != 0) json["texCoord"] = ref.uv_set;
    if (const UvTransform& t = ref.transform; t != UvTransform{}) {  // Only glTF textures are rotated.
      json["extensions"]["KHR_texture_transform"] = {{"offset", {t.u[2], t.v[2]}}, {"scale", {t.u[0], t.v[1]}}};
    }
    return json;
  }

  int add_file_image(std::uint32_t image, ImageRole role) {
    const auto [entry, is_new] = file_images_.try_emplace(image);
    const SceneImage& source = scene_.images[image];
    if (is_new)
      entry->second =
          asset_.add_image({"texture", source.locate, nullptr, role}, fs::path(source.locate()).stem().string());
    return entry->second;
  }

  /// Adds a texture generated from `a`, `b` or both. `generate` runs only if the export still references it.
  Json add_generated_texture(const OptionalTexture& a, const OptionalTexture& b, const std::string& label,
                             std::function<std::string()> generate) {
    if (a && b && (a->transform != b->transform || a->sampler != b->sampler || a->uv_set != b->uv_set)) {
      generate = [label, name = name_]() -> std::string {
        throw InputError(
            "material \"{}\" has two textures with different options, but glTF has one slot for both. Add {} to --map.",
            name, label);
      };
    }
    return make_texture_info(asset_.add_image({label, nullptr, std::move(generate)}, name_ + "_" + label), a ? *a : *b);
  }

  /// Returns a decoding function that may outlive this object.
  std::function<LinearTexels(const TextureRef&, bool)> make_texel_reader() const {
    return [&scene = scene_, &policy = policy_](const TextureRef& ref, bool is_color) {
      return LinearTexels(policy.decode_copyable(scene, ref.image), is_color);
    };
  }

  Json add_normal_texture(const TextureRef& ref) {
    if (scene_.images[ref.image].locate && decode_errors_[ref.image].empty())
      return make_texture_info(add_file_image(ref.image, ImageRole::kNormal), ref);
    return add_generated_texture(ref, std::nullopt, "normal", [&scene = scene_, &policy = policy_, image = ref.image] {
      return encode_data_png(policy.decode_copyable(scene, image));
    });
  }

  Json add_color_texture(const OptionalTexture& color, const OptionalTexture& opacity, float intensity = 1) {
    if (!opacity && needs_conversion_[color->image] == 0)
      return make_texture_info(add_file_image(color->image, ImageRole::kColor), *color);
    return add_generated_texture(
        color, opacity, "basecolor", [color, opacity, intensity, read_texels = make_texel_reader()] {
          return encode_color_png(color ? std::optional(read_texels(*color, true)) : std::nullopt,
                                  opacity ? std::optional(read_texels(*opacity, false)) : std::nullopt, intensity);
        });
  }

  Json add_metallic_roughness_texture(const std::optional<ChannelRef>& roughness,
                                      const std::optional<ChannelRef>& metallic) {
    const auto get_texture = [](const std::optional<ChannelRef>& ref) {
      return ref ? OptionalTexture(ref->texture) : std::nullopt;
    };
    return add_generated_texture(
        get_texture(roughness), get_texture(metallic), "orm", [roughness, metallic, read_texels = make_texel_reader()] {
          const auto read_channel = [&](const std::optional<ChannelRef>& ref) {
            return ref ? std::optional(TexelChannel{read_texels(ref->texture, false), ref->channel}) : std::nullopt;
          };
          return encode_roughness_metallic_png(read_channel(roughness), read_channel(metallic));
        });
  }

  const Scene& scene_;
  const ImagePolicy& policy_;
  GltfAsset& asset_;
  std::vector<std::string> decode_errors_;  // This and the next two are parallel to Scene::images.
  std::vector<std::uint8_t> needs_conversion_;
  std::vector<float> max_values_;
  std::map<std::uint32_t, int> file_images_;
  std::string name_;  // Of the current material.
};

void add_scene_of_all_nodes(GltfAsset& asset) {
  Json scene;
  for (std::size_t node = 0; node < asset.get_count("nodes"); ++node) scene["nodes"].push_back(node);
  asset.root["scene"] = asset.add_element("scenes", std::move(scene));
}

}  // namespace

void visit_source(const std::shared_ptr<InputFiles>& inputs, const fs::path& model,
                  const std::function<void(const gltf::SharedBytes*, const gltf::ImportedScene*)>& visitor) {
  const std::string extension = get_lower_case_extension(model);
  if (extension != ".gltf" && extension != ".glb") return visitor(nullptr, nullptr);
  const gltf::SharedBytes file(inputs->read_file(model));
  try {
    gltf::visit_imported_scene(inputs, model, file, [&](const gltf::ImportedScene& trace) { visitor(&file, &trace); });
  } catch (const Json::exception& error) {  // The loader validates only the properties that it reads.
    const std::string_view cause = error.what();
    gltf::throw_malformed("a property has an invalid type or structure ({:.200})", cause.substr(cause.find("] ") + 2));
  }
}

std::vector<PrimitiveLocation> init_from_gltf(const fs::path& path, const gltf::SharedBytes& file,
                                              const gltf::ImportedScene& trace, const ImagePolicy& policy,
                                              GltfAsset& asset) {
  asset.root = Json::parse(gltf::split_chunks(file).json.get_view());
  gltf::check_schema(asset.root);  // Already validated, but this also converts an index of 1.0 to an integer.
  import_buffers(*policy.inputs, path, trace.document, asset);
  import_images(trace.document, asset);
  if (asset.get_count("nodes") == 0) {
    for (std::size_t mesh = 0; mesh < asset.get_count("meshes"); ++mesh) asset.add_element("nodes", {{"mesh", mesh}});
    add_scene_of_all_nodes(asset);
  }
  std::vector<PrimitiveLocation> locations;
  for (const gltf::PrimitiveInstance& placement : trace.instances)
    locations.push_back({placement.node, placement.mesh, placement.primitive_index});
  return locations;
}

void init_from_rig(const Rig& rig, GltfAsset& asset) {
  asset.root["asset"] = {{"version", "2.0"}, {"generator", "texkiln"}};
  asset.root["scene"] = asset.add_element("scenes", Json::object());
  write_rig(rig, asset);
}

std::vector<PrimitiveLocation> init_from_obj(const Scene& scene, const Rig& rig, const ImagePolicy& policy,
                                             GltfAsset& asset) {
  init_from_rig(rig, asset);
  std::vector<RigBinding> bindings(scene.objects.size());
  for (const auto& [part, binding] : std::views::zip(scene.parts, rig.bindings)) bindings[part.object] = binding;
  std::vector<int> nodes;
  for (std::uint32_t object = 0; object < scene.objects.size(); ++object) {
    const std::string name = get_object_name(scene, object);
    const RigBinding& binding = bindings[object];
    Json node = {{"name", name}, {"mesh", asset.add_element("meshes", {{"name", name}})}};
    if (binding.kind == RigBinding::Kind::kRigid) {
      asset.root["nodes"][nodes.emplace_back(binding.node)].update(node);
      continue;
    }
    // The other meshes get root nodes, which take over the names.
    if (!rig.nodes.empty()) asset.root["nodes"][binding.node].erase("name");
    if (binding.kind == RigBinding::Kind::kSkinned) {
      node["skin"] = binding.skin;
    } else if (scene.origin != Vec3{}) {
      node["translation"] = {scene.origin.x, scene.origin.y, scene.origin.z};
    }
    nodes.push_back(add_root_node(std::move(node), asset));
  }

  // glTF forbids a texture on a primitive without its UV set, so such faces get a separate material.
  ObjMaterialConverter materials(scene, policy, asset);
  std::map<std::pair<std::uint32_t, unsigned long>, int> indices;
  std::vector<PrimitiveLocation> locations;
  for (const Submesh& part : scene.parts) {
    const auto [entry, is_new] = indices.try_emplace({part.material, part.uv_sets.to_ulong()});
    if (is_new) entry->second = asset.add_element("materials", materials.convert_material(part.material, part.uv_sets));
    Json& primitives = asset.root["meshes"][part.object]["primitives"];
    const int object = static_cast<int>(part.object);
    locations.push_back({nodes[object], object, static_cast<int>(primitives.size())});
    primitives.push_back({{"material", entry->second}});
  }
  return locations;
}

void convert_glossy_materials(const gltf::ImportedScene& trace, const ImagePolicy& policy, GltfAsset& asset) {
  const tinygltf::Model& model = trace.document.model;
  for (std::size_t index = 0; index < model.materials.size(); ++index) {
    const Material& material = trace.scene.materials[index];
    if (gltf::find_extension(model.materials[index], gltf::kSpecularGlossiness) == nullptr || !material.fault.empty())
      continue;
    Json& json = asset.root["materials"][index];
    const Json glossy = json["extensions"][gltf::kSpecularGlossiness];
    json["extensions"].erase(gltf::kSpecularGlossiness);
    if (json["extensions"].empty()) json.erase("extensions");
    if (!gltf::needs_conversion(model, model.materials[index])) continue;

    const Vec4 color = material.base_color;
    Json pbr = {{"baseColorFactor", {color.x, color.y, color.z, color.w}},
                {"metallicFactor", material.metallic},
                {"roughnessFactor", material.roughness}};
    if (material.base_color_texture) {
      pbr["baseColorTexture"] =
          glossy[glossy.contains("diffuseTexture") ? "diffuseTexture" : "specularGlossinessTexture"];
    }
    if (material.metallic_texture) {
      const Json source_info = pbr["baseColorTexture"];
      const auto add_texture = [&](const char* slot, const char* label, std::function<std::string()> generate) {
        Json texture = {{"source", asset.add_image({label, nullptr, std::move(generate)}, label)}};
        const int sampler = model.textures[source_info["index"].get<std::size_t>()].sampler;
        if (sampler >= 0) texture["sampler"] = sampler;
        pbr[slot] = source_info;
        pbr[slot]["index"] = asset.add_element("textures", std::move(texture));
      };
      add_texture("baseColorTexture", "basecolor", [&trace, &policy, image = material.base_color_texture->image] {
        return encode_color_png(LinearTexels(policy.decode_copyable(trace.scene, image), true), std::nullopt);
      });
      add_texture("metallicRoughnessTexture", "orm",
                  [&trace, &policy, image = material.metallic_texture->texture.image] {
                    return encode_data_png(policy.decode_copyable(trace.scene, image));
                  });
    }
    json["pbrMetallicRoughness"] = std::move(pbr);
  }
}

Json make_sampler_json(bool repeat, bool has_mips) {
  const int wrap = repeat ? TINYGLTF_TEXTURE_WRAP_REPEAT : TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE;
  return {{"magFilter", TINYGLTF_TEXTURE_FILTER_LINEAR},
          {"minFilter", has_mips ? TINYGLTF_TEXTURE_FILTER_LINEAR_MIPMAP_LINEAR : TINYGLTF_TEXTURE_FILTER_LINEAR},
          {"wrapS", wrap},
          {"wrapT", wrap}};
}

void set_emissive_factor(Json& material, Vec3 factor) {
  const auto sanitize = [](float value) { return value > 0 && std::isfinite(value) ? value : 0; };
  const float r = sanitize(factor.x), g = sanitize(factor.y), b = sanitize(factor.z),
              strength = std::max({r, g, b, 1.0F});
  material["emissiveFactor"] = {r / strength, g / strength, b / strength};
  if (strength > 1) {
    material["extensions"]["KHR_materials_emissive_strength"] = {{"emissiveStrength", strength}};
  } else if (material.contains("extensions")) {
    material["extensions"].erase("KHR_materials_emissive_strength");
  }
}

}  // namespace texkiln::exporter
