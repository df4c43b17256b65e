#include "gltf_writer.h"

#include <numeric>
#include <set>

#include "base/text.h"
#include "file/real_path.h"
#include "gltf/lighting_extension.h"
#include "sidecars.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln::exporter {
namespace {

namespace fs = std::filesystem;

/// GLB sizes are 32-bit, and .gltf loaders have the same limit.
constexpr std::size_t kMaxBytes = UINT32_MAX;

/// The extensions, besides KHR_materials_*, all of whose indices prune_unreferenced() remaps.
constexpr auto kKnownExtensions = std::to_array<std::string_view>(
    {"EXT_mesh_gpu_instancing", "EXT_meshopt_compression", "EXT_texture_avif", "EXT_texture_webp",
     "KHR_animation_pointer", "KHR_draco_mesh_compression", "KHR_lights_punctual", "KHR_meshopt_compression",
     "KHR_node_visibility", "KHR_texture_basisu", "KHR_texture_transform", "KHR_xmp_json_ld", "MOZ_lightmap",
     "MSFT_texture_dds", gltf::kLightingExtension});

bool is_known_extension(std::string_view name) {
  return name.starts_with("KHR_materials_") || std::ranges::count(kKnownExtensions, name) > 0;
}

void collect_extensions(const Json& value, std::set<std::string>& names) {
  if (!value.is_structured()) return;
  for (auto child = value.begin(); child != value.end(); ++child) {
    if (value.is_object() && child.key() == "extras") continue;
    if (value.is_object() && child.key() == "extensions" && child->is_object()) {
      for (auto entry = child->begin(); entry != child->end(); ++entry) names.insert(entry.key());
    }
    collect_extensions(*child, names);
  }
}

void declare_extensions(Json& root) {
  std::set<std::string> used_names;
  collect_extensions(root, used_names);
  if (used_names.contains(gltf::kLightingExtension))
    root["extensions"][gltf::kLightingExtension] = {{"version", gltf::kLightingVersion}};
  for (const std::string list : {"extensionsUsed", "extensionsRequired"}) {
    std::set<std::string> names = root.value(list, std::set<std::string>());
    std::erase_if(names,
                  [&](const std::string& name) { return is_known_extension(name) && !used_names.contains(name); });
    if (list == "extensionsUsed") names.insert(used_names.begin(), used_names.end());
    root[list] = names;
  }
}

template <typename Items>
void filter_items(Items& items, const std::vector<int>& indices) {
  Items survivors;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] >= 0) survivors.push_back(std::move(items[i]));
  }
  items = std::move(survivors);
}

/// Keeps the elements of `array` that `paths` reference. Returns the new indices, with -1 for removed elements.
std::vector<int> compact_array(GltfAsset& asset, const std::string& array, std::initializer_list<std::string> paths) {
  std::vector<Json*> references;
  for (const std::string& path : paths)
    for_each_json_match(asset.root, path, [&](Json& reference) { references.push_back(&reference); });
  std::vector<int> indices(asset.get_count(array), -1);
  for (const Json* reference : references) indices[asset.parse_index(array, *reference)] = 0;
  for (int next = 0; int& index : indices) index = index < 0 ? -1 : next++;
  for (Json* reference : references) *reference = indices[asset.parse_index(array, *reference)];
  filter_items(asset.root[array], indices);
  return indices;
}

std::size_t align_to_4(std::size_t size) { return (size + 3) / 4 * 4; }

void check_size(std::size_t bytes) {
  if (bytes > kMaxBytes) throw InputError("the export would exceed 4 GiB. Split the scene, or lower --size.");
}

class GltfWriter {
 public:
  GltfWriter(GltfAsset& asset, const fs::path& output, const InputFiles& inputs)
      : asset_(asset),
        output_(output),
        namer_(output, inputs),
        is_binary_(get_lower_case_extension(output) == ".glb") {}

  void add_images(const ImagePolicy& policy, const Compute& compute) {
    // Images that reference the same file are read and stored once.
    std::vector<std::size_t> first_indices(asset_.images.size());
    std::map<fs::path, std::size_t> by_path;
    for (std::size_t i = 0; i < first_indices.size(); ++i) {
      const ImageSource& source = asset_.images[i];
      first_indices[i] =
          source.resolve_path ? by_path.try_emplace(get_real_path(source.resolve_path()), i).first->second : i;
    }
    std::vector<bool> core_only(first_indices.size());
    for_each_json_match(asset_.root, "textures/*/source",
                        [&](Json& image) { core_only[first_indices[image.get<std::size_t>()]] = true; });

    std::vector<std::optional<ImageFile>> files(first_indices.size());
    parallel_for_each(first_indices.size(), [&](std::size_t i) {
      compute.throw_if_cancelled();
      const ImageSource& source = asset_.images[i];
      if (first_indices[i] == i && (source.resolve_path || source.generate))
        files[i] = policy.load_image(source, core_only[i]);
    });
    std::vector<Json> locations(first_indices.size(), Json::object());
    for (std::size_t i = 0; i < first_indices.size(); ++i) {
      if (files[i]) locations[i] = store_image(i, std::move(*files[i]));
      asset_.root["images"][i].update(locations[first_indices[i]]);
    }
  }

  std::vector<ExportedFile> finish_files() {
    const std::vector<gltf::SharedBytes> views = lay_out_views();
    if (!is_binary_ && !views.empty()) {
      std::string bytes;
      append_views(views, bytes);
      asset_.root["buffers"][0]["uri"] = add_sidecar(output_.stem().concat(".bin"), std::move(bytes));
    }
    declare_extensions(asset_.root);
    for (auto entry = asset_.root.begin(); entry != asset_.root.end();) {
      const bool is_empty = entry.key() != "extras" && entry->empty();  // glTF forbids empty arrays.
      entry = is_empty ? asset_.root.erase(entry) : std::next(entry);
    }
    // Names in an OBJ need not be UTF-8.
    std::string json = asset_.root.dump(is_binary_ ? -1 : 2, ' ', false, Json::error_handler_t::replace);
    files_.push_back({output_, is_binary_ ? encode_glb(std::move(json), views) : json + '\n'});
    return std::move(files_);
  }

 private:
  /// Returns the sidecar's URI.
  std::string add_sidecar(const fs::path& default_name, std::string bytes) {
    const fs::path name = namer_.choose_name(default_name, bytes);
    files_.push_back({output_.parent_path() / name, std::move(bytes)});
    return encode_uri(name);
  }

  /// Returns the image's mimeType and its uri or bufferView.
  Json store_image(std::size_t index, ImageFile file) {
    Json location = {{"mimeType", file.kind.mime_type}};
    const ImageSource& source = asset_.images[index];
    if (file.bytes.empty()) {
      const fs::path path = get_real_path(source.resolve_path());
      location["uri"] = encode_uri(path.lexically_relative(get_real_path(output_.parent_path())));
      asset_.add_warning(format_text(
          "{} is outside the model's directory, so it is linked and not copied. If it belongs to the model, "
          "use --copy-outside-images",
          path.string()));
    } else if (is_binary_) {
      location["bufferView"] = asset_.add_view(std::move(file.bytes));
    } else {
      const fs::path name =
          output_.stem().concat("_images") / format_text("{}_{}.{}", index, source.label, file.kind.extension);
      location["uri"] = add_sidecar(name, std::move(file.bytes));
    }
    return location;
  }

  std::vector<gltf::SharedBytes> lay_out_views() {
    std::vector<gltf::SharedBytes> views;
    for (const gltf::LazyBytes& view : asset_.views) {
      const std::size_t size = views.emplace_back(view()).get_view().size();
      asset_.root["bufferViews"][views.size() - 1].update(
          {{"buffer", 0}, {"byteOffset", buffer_size_}, {"byteLength", size}});
      check_size(buffer_size_ += align_to_4(size));
    }
    if (!views.empty()) asset_.add_element("buffers", {{"byteLength", buffer_size_}});
    return views;
  }

  void append_views(std::span<const gltf::SharedBytes> views, std::string& bytes) const {
    bytes.reserve(bytes.size() + buffer_size_);
    for (const gltf::SharedBytes& view : views) bytes.append(view.get_view()).resize(align_to_4(bytes.size()));
  }

  std::string encode_glb(std::string json, std::span<const gltf::SharedBytes> views) const {
    const auto encode_u32 = [](std::uint32_t value) { return std::string(reinterpret_cast<const char*>(&value), 4); };
    json.resize(align_to_4(json.size()), ' ');
    std::string chunks = encode_u32(json.size()) + "JSON" + json;
    if (!views.empty()) chunks += encode_u32(buffer_size_) + "BIN" + '\0';
    const std::size_t size = 12 + chunks.size() + buffer_size_;
    check_size(size);
    std::string bytes = "glTF" + encode_u32(2) + encode_u32(size) + chunks;
    append_views(views, bytes);
    return bytes;
  }

  GltfAsset& asset_;
  const fs::path& output_;
  SidecarNamer namer_;
  bool is_binary_;
  std::size_t buffer_size_ = 0;
  std::vector<ExportedFile> files_;
};

}  // namespace

std::vector<int> prune_unreferenced(GltfAsset& asset) {
  std::set<std::string> extensions;
  collect_extensions(asset.root, extensions);
  if (!std::ranges::all_of(extensions, is_known_extension)) {
    std::vector<int> identity(asset.images.size());
    std::iota(identity.begin(), identity.end(), 0);
    return identity;
  }
  asset.clear_dedup_caches();
  compact_array(asset, "textures",
                {"materials/*/*Texture/index", "materials/*/pbrMetallicRoughness/*Texture/index",
                 "materials/*/extensions/*/*Texture/index", "materials/*/extensions/MOZ_lightmap/index"});
  compact_array(asset, "samplers", {"textures/*/sampler"});
  std::vector<int> images = compact_array(asset, "images", {"textures/*/source", "textures/*/extensions/*/source"});
  filter_items(asset.images, images);
  compact_array(asset, "accessors",
                {kPrimitivesPath + "attributes/*", kPrimitivesPath + "indices", kPrimitivesPath + "targets/*/*",
                 "skins/*/inverseBindMatrices", "animations/*/samplers/*/input", "animations/*/samplers/*/output",
                 "nodes/*/extensions/EXT_mesh_gpu_instancing/attributes/*"});
  filter_items(asset.views,
               compact_array(asset, "bufferViews",
                             {"accessors/*/bufferView", "accessors/*/sparse/*/bufferView", "images/*/bufferView",
                              kPrimitivesPath + "extensions/KHR_draco_mesh_compression/bufferView"}));
  return images;
}

std::vector<ExportedFile> serialize_asset(GltfAsset& asset, const ImagePolicy& policy, const fs::path& output,
                                          const Compute& compute) {
  GltfWriter writer(asset, output, *policy.inputs);
  writer.add_images(policy, compute);
  return writer.finish_files();
}

}  // namespace texkiln::exporter
