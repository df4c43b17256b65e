#include "build_materials.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.h"
#include "obj/conventions.h"
#include "obj/tokenizer.h"
#include "texkiln/error.h"
#include "texkiln/image_file.h"

namespace texkiln::interchange {
namespace {

namespace fs = std::filesystem;

ImageRole get_image_role(Slot slot) {
  if (slot == kNormal || slot == kBump) return ImageRole::kNormal;
  return slot == kMetallic || slot == kRoughness ? ImageRole::kData : ImageRole::kColor;
}

/// Exporters write paths relative to the artist's project, while a shared model has its textures beside it.
fs::path find_texture_file(InputFiles& inputs, const fs::path& model, std::string_view name) {
  try {
    return obj::find_file(inputs, model, name);
  } catch (const InputError&) {
    try {
      return inputs.resolve_name(model, name.substr(name.find_last_of("/\\") + 1));
    } catch (const InputError&) {  // The first error has the full name.
    }
    throw;
  }
}

/// Adds the images of textures to a scene, deduplicated.
class TextureTable {
 public:
  TextureTable(SourceModel& model, std::shared_ptr<InputFiles> inputs, fs::path path, Scene& scene)
      : inputs_(std::move(inputs)),
        path_(std::move(path)),
        embedded_images_(std::make_shared<std::vector<std::string>>(std::move(model.embedded_images))),
        scene_(scene) {}

  std::optional<TextureRef> add_texture(const SourceMaterial& material, Slot slot) {
    const SourceTexture& texture = material.textures[slot];
    if (texture.name.empty()) return std::nullopt;
    if (texture.embedded_image && *texture.embedded_image >= embedded_images_->size())
      throw InputError("corrupt: embedded image {} is missing. Export the model again.", *texture.embedded_image);
    const auto [entry, is_new] = images_.try_emplace(
        {texture.name, texture.embedded_image, texture.unsupported_feature, get_image_role(slot), slot == kBump},
        scene_.images.size());
    if (is_new) scene_.images.push_back(make_image(texture, slot));
    TextureRef ref = texture.mapping;
    ref.image = entry->second;
    return ref;
  }

 private:
  SceneImage make_image(const SourceTexture& texture, Slot slot) const {
    SceneImage image = {texture.name};
    if (!texture.embedded_image)
      image.locate = [inputs = inputs_, path = path_, name = texture.name] {
        return find_texture_file(*inputs, path, name).string();
      };
    image.decode = [inputs = inputs_, embedded_images = embedded_images_, locate = image.locate, texture, slot,
                    label = format_text("{}: texture {}", path_.string(), obj::quote_text(texture.name))] {
      if (!texture.unsupported_feature.empty()) {
        throw InputError("{} has {}, which is not supported. Apply it to the image or the UVs, and export again.",
                         label, texture.unsupported_feature);
      }
      const ImageRole role = get_image_role(slot);
      Image texels = locate
                         ? read_image(*inputs, locate(), role)
                         : decode_image(embedded_images->at(*texture.embedded_image), label, kMaxTextureTexels, role);
      if (slot == kBump && obj::classify_bump_map(texels) != obj::BumpContent::kNormals) {
        throw InputError("{} is a height map, where a tangent-space normal map is needed. Convert it, or remove it.",
                         label);
      }
      return texels;
    };
    return image;
  }

  std::shared_ptr<InputFiles> inputs_;
  fs::path path_;
  std::shared_ptr<const std::vector<std::string>> embedded_images_;
  Scene& scene_;
  std::map<std::tuple<std::string, std::optional<std::uint32_t>, std::string, ImageRole, bool>, std::uint32_t> images_;
};

/// In these formats a texture replaces the constant value of its input.
Material convert_material(const SourceMaterial& source, TextureTable& textures) {
  Material material = {
      .name = source.name,
      .base_color = source.base_color,
      .base_color_texture = textures.add_texture(source, kBaseColor),
      .opacity_texture = textures.add_texture(source, kOpacity),
      .emissive = source.emissive,
      .emissive_texture = textures.add_texture(source, kEmissive),
      .normal_texture = textures.add_texture(source, source.textures[kNormal].name.empty() ? kBump : kNormal),
      .normal_scale = source.normal_scale,
      .double_sided = source.double_sided};
  if (material.base_color_texture) material.base_color = {1, 1, 1, source.base_color.w};
  if (material.emissive_texture) material.emissive = {1, 1, 1};
  if (material.opacity_texture) material.base_color.w = 1;
  if (material.opacity_texture || material.base_color.w < 1) material.alpha_mode = AlphaMode::kBlend;
  // The base colour texture's alpha must not be applied twice.
  if (material.opacity_texture == material.base_color_texture) material.opacity_texture.reset();
  if (const auto texture = textures.add_texture(source, kMetallic)) material.metallic_texture = {*texture};
  if (const auto texture = textures.add_texture(source, kRoughness)) material.roughness_texture = {*texture};
  if (!material.metallic_texture) material.metallic = std::clamp(source.metallic, 0.0F, 1.0F);
  if (!material.roughness_texture) material.roughness = std::clamp(source.roughness, 0.0F, 1.0F);
  return material;
}

}  // namespace

void build_materials(SourceModel& model, const std::shared_ptr<InputFiles>& inputs, const fs::path& path,
                     Scene& scene) {
  TextureTable textures(model, inputs, path, scene);
  for (const SourceMaterial& source : model.materials) scene.materials.push_back(convert_material(source, textures));
  if (std::ranges::contains(scene.parts, model.materials.size(), &Submesh::material))
    scene.materials.push_back({.metallic = 0, .is_default = true});
}

}  // namespace texkiln::interchange
