#include "materials.h"

#include <tiny_obj_loader.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "mtl_file.h"
#include "obj/conventions.h"
#include "obj/limits.h"
#include "obj/tokenizer.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"
#include "texture_table.h"

namespace texkiln::obj {
namespace {

namespace fs = std::filesystem;

/// Replaces a `factor` of 0 with 1, because exporters write 0 for an input that a texture drives.
float get_texture_factor(float factor) { return factor == 0 ? 1 : factor; }
Vec3 get_texture_factor(Vec3 factor) { return factor == Vec3{} ? Vec3{1, 1, 1} : factor; }

class MaterialConverter {
 public:
  MaterialConverter(const std::shared_ptr<InputFiles>& inputs, Scene& scene)
      : scene_(scene), textures_(inputs, scene) {}

  void convert_material(const MtlDefinition& definition, Material& material) {
    std::istringstream text(definition.text);
    std::map<std::string, int> material_indices;
    std::vector<tinyobj::material_t> parsed;
    tinyobj::LoadMtl(&material_indices, &parsed, &text, nullptr, nullptr);
    const tinyobj::material_t& mtl = parsed.at(0);

    convert_colors(definition, mtl, material);
    convert_surface(definition, mtl, material);
  }

  void add_warning(const MtlDefinition& definition, std::string_view message) {
    scene_.warnings.push_back(
        format_text("{}: material {} {}", definition.file.string(), quote_text(definition.name), message));
  }

 private:
  void convert_colors(const MtlDefinition& definition, const tinyobj::material_t& mtl, Material& material) {
    material.base_color_texture =
        textures_.add_texture({definition.file, mtl.diffuse_texname, mtl.diffuse_texopt}, TextureRole::kColor);
    Vec3 color = definition.has_keyword("Kd") ? Vec3{mtl.diffuse[0], mtl.diffuse[1], mtl.diffuse[2]} : Vec3{1, 1, 1};
    // Blender's legacy exporter writes the colour that the texture replaces.
    if (material.base_color_texture) color = definition.is_from_blender ? Vec3{1, 1, 1} : get_texture_factor(color);

    float alpha = std::clamp(mtl.dissolve, 0.0F, 1.0F);
    // MeshLab and several photogrammetry programs write "Tr 1" for an opaque material.
    if (alpha == 0 && !definition.has_keyword("d")) alpha = 1;
    material.opacity_texture =
        textures_.add_texture({definition.file, mtl.alpha_texname, mtl.alpha_texopt}, TextureRole::kOpacity);
    if (material.opacity_texture) alpha = get_texture_factor(alpha);
    if (material.opacity_texture || alpha < 1) material.alpha_mode = AlphaMode::kBlend;
    // The base colour texture's alpha is already applied, and must not be applied twice.
    if (material.opacity_texture && material.base_color_texture &&
        material.opacity_texture->image == material.base_color_texture->image) {
      material.opacity_texture.reset();
    }
    material.base_color = {color.x, color.y, color.z, alpha};

    material.emissive = {mtl.emission[0], mtl.emission[1], mtl.emission[2]};
    material.emissive_texture =
        textures_.add_texture({definition.file, mtl.emissive_texname, mtl.emissive_texopt}, TextureRole::kColor);
    if (material.emissive_texture) material.emissive = get_texture_factor(material.emissive);
  }

  void convert_surface(const MtlDefinition& definition, const tinyobj::material_t& mtl, Material& material) {
    const fs::path& file = definition.file;
    // Without its PBR extensions, Blender writes metallic as Ka under illum 3 or 6, its texture as map_refl, and the
    // roughness texture as map_Ns. The specification has map_Ns scale Ns, so without Ns it can only be roughness.
    const bool uses_blender_convention = definition.is_from_blender || !definition.has_keyword("Ns");
    const bool has_ambient_as_metallic = !definition.has_keyword("Pm") && (mtl.illum == 3 || mtl.illum == 6);
    material.metallic = std::clamp(has_ambient_as_metallic ? mtl.ambient[0] : mtl.metallic, 0.0F, 1.0F);
    material.metallic_texture = textures_.add_channel({file, mtl.metallic_texname, mtl.metallic_texopt});
    if (material.metallic_texture) {
      material.metallic = get_texture_factor(material.metallic);
    } else if (uses_blender_convention && definition.has_keyword("refl") &&
               mtl.reflection_texopt.type == tinyobj::TEXTURE_TYPE_NONE) {
      material.metallic_texture = textures_.add_channel({file, mtl.reflection_texname, mtl.reflection_texopt});
      material.metallic = 1;
    }

    material.roughness_texture = textures_.add_channel({file, mtl.roughness_texname, mtl.roughness_texopt});
    const float roughness = std::clamp(mtl.roughness, 0.0F, 1.0F);
    if (material.roughness_texture) {
      material.roughness = get_texture_factor(roughness);
    } else if (definition.has_keyword("Pr")) {
      material.roughness = roughness;
    } else if (definition.has_keyword("map_Ns")) {
      const TextureStatement statement = {file, mtl.specular_highlight_texname, mtl.specular_highlight_texopt};
      material.roughness_texture = uses_blender_convention ? textures_.add_channel(statement)
                                                           : textures_.add_exponent_channel(statement, mtl.shininess);
    } else if (definition.has_keyword("Ns")) {
      material.roughness = convert_exponent_to_roughness(mtl.shininess);
    }

    const bool is_normal = definition.has_keyword("norm");
    const tinyobj::texture_option_t& options = is_normal ? mtl.normal_texopt : mtl.bump_texopt;
    material.normal_texture = is_normal
                                  ? textures_.add_texture({file, mtl.normal_texname, options}, TextureRole::kNormal)
                                  : textures_.add_texture({file, mtl.bump_texname, options}, TextureRole::kBump);
    material.normal_scale = options.bump_multiplier;
  }

  Scene& scene_;
  TextureTable textures_;
};

/// Splits mtllib arguments into distinct file names. Names may contain spaces, so it splits only after ".mtl".
std::vector<std::string_view> split_library_names(const std::vector<std::string>& mtllib_arguments) {
  std::vector<std::string_view> names;
  std::set<std::string_view> seen;
  for (std::string_view remaining : mtllib_arguments) {
    const char* start = nullptr;
    while (!remaining.empty()) {
      const std::string_view token = consume_token(remaining);
      if (start == nullptr) start = token.data();
      const std::string lower_token = to_lower_case(token);
      if (!remaining.empty() && !lower_token.ends_with(".mtl") && !lower_token.ends_with(".mtl\"")) continue;
      const std::string_view name(std::exchange(start, nullptr), remaining.data());
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

/// The definitions of the materials that a scene uses.
struct MaterialLibrary {
  std::map<std::string, std::optional<MtlDefinition>> definitions;
  std::set<std::string> redefined;
  std::string first_error;
  std::vector<fs::path> files;

  void read_library(InputFiles& inputs, const fs::path& obj_path, std::string_view name) {
    try {
      const fs::path path = find_file(inputs, obj_path, name);
      if (std::ranges::find(files, path) != files.end()) return;
      files.push_back(path);
      for (MtlDefinition& definition : read_mtl_file(inputs, path)) {
        const auto entry = definitions.find(definition.name);
        if (entry == definitions.end()) continue;
        if (!entry->second) {
          entry->second = std::move(definition);
        } else if (entry->second->text != definition.text) {
          redefined.insert(definition.name);
        }
      }
    } catch (const InputError& error) {
      if (first_error.empty()) first_error = error.what();
    }
  }

  std::string describe_undefined_material(const fs::path& obj_path, const std::string& name) const {
    if (!first_error.empty()) return format_text("{} Material {} needs it.", first_error, quote_text(name));
    if (files.empty()) {
      return format_text(
          "{}: material {} is used, but no MTL file is named. Add an mtllib line, or export the model "
          "with its materials.",
          obj_path.string(), quote_text(name));
    }
    return format_text("{}: material {} is not defined in {}{}. Add it there, or correct the usemtl line.",
                       obj_path.string(), quote_text(name), files.front().string(),
                       files.size() > 1 ? " or the other MTL files" : "");
  }
};

}  // namespace

void define_materials(const std::shared_ptr<InputFiles>& inputs, const fs::path& obj_path,
                      const std::vector<std::string>& mtllib_arguments, Scene& scene) {
  const std::vector<std::string_view> names = split_library_names(mtllib_arguments);
  if (names.size() > kMaxMtlFiles) {
    throw InputError("{}: names more than {} MTL files. Merge them.", obj_path.string(), kMaxMtlFiles);
  }
  MaterialLibrary library;
  for (const Material& material : scene.materials) library.definitions[material.name];
  for (const std::string_view name : names) library.read_library(*inputs, obj_path, name);
  for (const fs::path& file : library.files) scene.files.push_back(file.string());

  MaterialConverter converter(inputs, scene);
  for (Material& material : scene.materials) {
    material.metallic = 0;
    const std::optional<MtlDefinition>& definition = library.definitions[material.name];
    if (!definition) {
      if (!material.name.empty()) material.fault = library.describe_undefined_material(obj_path, material.name);
    } else if (!definition->error.empty()) {
      material.fault = definition->error;
      // Ray tracing must then evaluate the material too.
      if (definition->has_keyword("map_d") || definition->has_keyword("d") || definition->has_keyword("Tr"))
        material.alpha_mode = AlphaMode::kBlend;
    } else {
      converter.convert_material(*definition, material);
      if (library.redefined.contains(material.name)) {
        converter.add_warning(*definition, "is defined again, differently. The first definition is used.");
      }
    }
  }
}

}  // namespace texkiln::obj
