#include "gltf/document.h"

#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "gltf/format_errors.h"
#include "gltf/glb.h"
#include "gltf/meshopt_view.h"
#include "gltf/schema.h"
#include "gltf/uri.h"

namespace texkiln::gltf {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr auto kAcceptedExtensions = std::to_array<std::string_view>(
    {// Implemented.
     "EXT_mesh_gpu_instancing", "EXT_meshopt_compression", "KHR_draco_mesh_compression", "KHR_lights_punctual",
     "KHR_materials_emissive_strength", "KHR_materials_pbrSpecularGlossiness", "KHR_materials_transmission",
     "KHR_materials_unlit", "KHR_mesh_quantization", "KHR_meshopt_compression", "KHR_node_visibility",
     "KHR_texture_transform",
     // Unsupported image formats fail only when a map samples the image.
     "EXT_texture_avif", "EXT_texture_webp", "KHR_texture_basisu", "MSFT_texture_dds",
     // No effect on any map.
     "EXT_lights_image_based", "KHR_animation_pointer", "KHR_materials_anisotropy", "KHR_materials_clearcoat",
     "KHR_materials_diffuse_transmission", "KHR_materials_dispersion", "KHR_materials_ior", "KHR_materials_iridescence",
     "KHR_materials_sheen", "KHR_materials_specular", "KHR_materials_variants", "KHR_materials_volume",
     "KHR_xmp_json_ld"});

Json parse_json(std::string_view text) {
  if (text.empty()) throw_malformed("the file is empty");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError("the text is UTF-16, which glTF forbids. Save it as UTF-8.");
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    // Omit the quoted token, which may be an entire data URI or binary data.
    throw_malformed("neither GLB nor JSON: {}", cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200)));
  }
}

// Runs before check_schema(), because an unknown extension may relax the schema.
void check_required_extensions(const Json& root) {
  if (!root.contains("extensionsRequired")) return;
  for (const Json& entry : root["extensionsRequired"]) {
    if (!entry.is_string()) continue;
    const std::string name = entry;
    if (std::ranges::find(kAcceptedExtensions, name) == kAcceptedExtensions.end()) {
      throw InputError("requires {}, which texkiln does not support. Export without that extension.", name);
    }
  }
}

Json extract_member(Json& root, const char* key) {
  Json member = std::move(root[key]);
  root.erase(key);
  return member;
}

std::string extract_uri(Json& object) { return std::move(object["uri"].get_ref<std::string&>()); }

std::vector<LazyBytes> make_buffers(Json buffers, const std::shared_ptr<InputFiles>& inputs, const fs::path& path,
                                    const std::optional<SharedBytes>& binary_chunk) {
  std::vector<LazyBytes> result;
  for (Json& buffer : buffers) {
    LazyBytes source = []() -> SharedBytes { throw_malformed("has neither a URI nor a GLB chunk"); };
    if (buffer.contains("uri")) {
      source = [inputs, path, uri = extract_uri(buffer)] { return SharedBytes(read_buffer_uri(*inputs, path, uri)); };
    } else if (result.empty() && binary_chunk) {
      source = [chunk = *binary_chunk] { return chunk; };
    }
    const std::size_t length = buffer["byteLength"];
    result.push_back(memoize_bytes([source = std::move(source), length, index = result.size()] {
      return prefix_errors(format_text("/buffers/{}", index), [&] { return source().get_slice(0, length); });
    }));
  }
  return result;
}

LazyBytes make_view(const tinygltf::BufferView& view, std::size_t index, const std::vector<LazyBytes>& buffers) {
  const auto run_in_view = [index](const auto& body) {
    return prefix_errors(format_text("/bufferViews/{}", index), body);
  };
  for (const char* name : kMeshoptExtensions) {
    const tinygltf::Value* meshopt = find_extension(view, name);
    if (meshopt == nullptr) continue;
    return memoize_bytes([run_in_view, meshopt = *meshopt, buffer = buffers[get_integer(*meshopt, "buffer", 0)]] {
      const SharedBytes bytes = buffer();
      return run_in_view([&] { return decode_meshopt_view(meshopt, bytes); });
    });
  }
  return [run_in_view, buffer = buffers[view.buffer], offset = view.byteOffset, length = view.byteLength] {
    const SharedBytes bytes = buffer();
    return run_in_view([&] { return bytes.get_slice(offset, length); });
  };
}

void add_image(Json& image, const std::shared_ptr<InputFiles>& inputs, const fs::path& path, Document& document) {
  std::string name = format_text("/images/{}", document.images.size());
  std::function<Image(ImageRole)> decode = [name](ImageRole) -> Image {
    throw_malformed("{} has neither a URI nor a bufferView", name);
  };
  std::function<std::string()> locate;
  if (image.contains("bufferView")) {
    decode = [name, view = document.views[image["bufferView"].get<std::size_t>()]](ImageRole role) {
      return decode_image(view().get_view(), name, kMaxTextureTexels, role);
    };
  } else if (image.contains("uri")) {
    const SharedBytes uri(extract_uri(image));
    if (is_data_uri(uri.get_view())) {
      decode = [name, uri](ImageRole role) {
        return decode_image(prefix_errors(name, [&] { return decode_data_uri(uri.get_view()); }), name,
                            kMaxTextureTexels, role);
      };
    } else {
      locate = [inputs, uri, path] { return resolve_uri(*inputs, path, uri.get_view()).string(); };
      decode = [inputs, name, locate](ImageRole role) {
        return prefix_errors(name, [&] { return read_image(*inputs, locate(), role); });
      };
      name = uri.get_view();
    }
  }
  const auto& decoder = document.image_decoders.emplace_back(
      [path, decode](ImageRole role) { return prefix_errors(path.string(), [&] { return decode(role); }); });
  document.images.push_back({name, std::bind_front(decoder, ImageRole::kData), locate});
}

tinygltf::Model parse_model(Json& root) {
  // tinygltf rejects index accessors without a bufferView (Draco, sparse), so assign a dummy view during parsing.
  const int dummy_view = static_cast<int>(root["bufferViews"].size());
  root["bufferViews"].push_back({{"buffer", 0}, {"byteLength", 1}});
  for (Json& accessor : root["accessors"]) accessor.emplace("bufferView", dummy_view);

  const std::string text = root.dump();
  root = nullptr;
  if (text.size() > std::numeric_limits<unsigned>::max()) throw InputError("the JSON exceeds 4 GiB. Split the scene.");
  tinygltf::Model model;
  std::string error, warning;
  if (!tinygltf::TinyGLTF().LoadASCIIFromString(&model, &error, &warning, text.data(), text.size(), "")) {
    // The last line is the error; earlier lines are non-fatal diagnostics.
    error.erase(error.find_last_not_of(".\n") + 1);
    throw_malformed("{}", error.substr(error.rfind('\n') + 1));
  }

  model.bufferViews.pop_back();
  for (tinygltf::Accessor& accessor : model.accessors) {
    if (accessor.bufferView == dummy_view) accessor.bufferView = -1;
  }
  return model;
}

}  // namespace

Document parse_document(const std::shared_ptr<InputFiles>& inputs, const fs::path& path, const SharedBytes& file) {
  const GlbChunks chunks = split_chunks(file);
  Json root = parse_json(chunks.json.get_view());
  check_required_extensions(root);
  check_schema(root);

  std::vector<std::string> buffer_uris;
  for (const Json& buffer : root["buffers"]) {
    if (buffer.contains("uri") && !is_data_uri(buffer["uri"].get_ref<const std::string&>()))
      buffer_uris.push_back(buffer["uri"]);
  }
  // tinygltf would load all buffers and images eagerly, from any path, without bounds checks.
  const std::vector<LazyBytes> buffers = make_buffers(extract_member(root, "buffers"), inputs, path, chunks.binary);
  Json images = extract_member(root, "images");
  root.erase("animations");

  Document document = {.model = parse_model(root), .buffer_uris = std::move(buffer_uris)};
  for (const tinygltf::BufferView& view : document.model.bufferViews) {
    document.views.push_back(make_view(view, document.views.size(), buffers));
  }
  for (Json& image : images) add_image(image, inputs, path, document);
  return document;
}

}  // namespace texkiln::gltf
