// Rewrites a scene's materials, so that every back end needs only the scene and ViewOptions.

#include <algorithm>
#include <map>

#include "atlas/uv_range.h"
#include "base/text.h"
#include "texkiln/error.h"
#include "texkiln/probe_files.h"
#include "texkiln/settings.h"
#include "texkiln/view_settings.h"
#include "view/ambient_light.h"
#include "view/baked_files.h"

namespace texkiln {
namespace {

struct MaterialLayer {
  std::string use;
  BakedTexture Material::* slot;
  BakedLayer files;
  bool srgb = false;
  LightEncoding encoding = LightEncoding::kLinear;
  bool rejects_alpha = false;  // In unencoded light, an alpha channel indicates an unspecified encoding.
  ImageRole role = ImageRole::kData;
};

Image read_layer(InputFiles& inputs, const std::filesystem::path& path, ImageRole role, LightEncoding encoding,
                 bool rejects_alpha) {
  Image source = read_image(inputs, path, role);
  if (rejects_alpha && source.format().channels == 4) {
    throw InputError(path.string() +
                     ": this light has alpha, so it is encoded. Use --lightmap-curve rgbm, or its other --encoding, or "
                     "--combine dual.");
  }
  return encoding == LightEncoding::kLinear ? std::move(source) : decode_light(source, encoding);
}

bool is_data_map(const std::string& name) {
  return std::ranges::any_of(get_builtin_maps(),
                             [&](const Map& map) { return map.name == name && map.kind != MapKind::kColor; });
}

std::vector<MaterialLayer> find_layers(const Scene& scene, const ViewSettings& settings) {
  const BakedInputs& baked = settings.baked;
  std::vector<MaterialLayer> layers;
  const auto add_layer = [&](const std::string& use, BakedTexture Material::* slot,
                             BakedRequest request) -> MaterialLayer& {
    request.option = "--" + use;
    return layers.emplace_back(MaterialLayer{use, slot, find_baked_files(scene, request, settings)});
  };
  if (baked.color) {
    BakedRequest request = {.source = *baked.color, .uv_set = baked.uv_set, .default_map = "basecolor"};
    for (const Map& map : get_builtin_maps()) request.fallback_maps.emplace_back(map.name);
    // Regardless of its map, an image is displayed as sRGB, as in an image viewer.
    MaterialLayer& layer = add_layer("image", &Material::baked_color, request);
    layer.srgb = true;
    layer.role = is_data_map(layer.files.map) ? ImageRole::kData : ImageRole::kColor;
  }
  if (baked.normal) {
    add_layer("normal-map", &Material::baked_normal,
              {.source = *baked.normal, .uv_set = baked.uv_set, .default_map = "normal"})
        .role = ImageRole::kNormal;
  }
  if (baked.lightmap) {
    MaterialLayer& layer = add_layer("lightmap", &Material::lightmap,
                                     {{}, *baked.lightmap, baked.lightmap_uv_set, true, "light", {"ao", "shadow"}});
    layer.srgb = baked.lightmap_srgb.value_or(!is_data_map(layer.files.map));
    layer.encoding = baked.lightmap_encoding;
    layer.rejects_alpha =
        layer.files.map == "light" && !baked.lightmap_srgb && settings.view.look.combine != Combine::kDual;
  }
  return layers;
}

BakedTexture add_texture(const MaterialLayer& layer, const TileFiles& files, const Sampler& sampler,
                         const std::shared_ptr<InputFiles>& inputs, OpenView& view) {
  BakedTexture texture = {.srgb = layer.srgb};
  for (const auto& file : files) {
    const std::optional<int> udim = file.first;
    TextureRef tile = {static_cast<std::uint32_t>(view.scene.images.size()), sampler, layer.files.uv_set};
    if (udim) {
      const int index = *udim - get_udim_number({}), column = index % 10, row = index / 10;
      tile.sampler.wrap_u = tile.sampler.wrap_v = Wrap::kClamp;
      tile.transform.u[2] = static_cast<float>(-column), tile.transform.v[2] = static_cast<float>(row);
    }
    texture.tiles.push_back(tile);
    view.scene.images.push_back(
        {file.second.string(),
         [inputs, path = file.second, role = layer.role, encoding = layer.encoding,
          rejects_alpha = layer.rejects_alpha] { return read_layer(*inputs, path, role, encoding, rejects_alpha); }});
    inputs->declare_file(file.second);
    view.baked.push_back({file.second, layer.use, layer.files.uv_set, udim});
  }
  return texture;
}

/// Binds `layer` to `parts`, creating a material for each (material, texture set) pair.
void apply_layer(const MaterialLayer& layer, Sampler sampler, std::span<const std::uint32_t> parts,
                 const std::shared_ptr<InputFiles>& inputs, OpenView& view) {
  Scene& scene = view.scene;
  if (layer.slot == &Material::lightmap && are_uvs_in_unit_square(scene, parts, layer.files.uv_set))
    sampler.wrap_u = sampler.wrap_v = Wrap::kClamp;
  std::vector<BakedTexture> textures(layer.files.sets.size());
  std::map<std::pair<std::uint32_t, int>, std::uint32_t> index_by_key;
  std::optional<std::uint32_t> unmatched_object;
  for (const std::uint32_t index : parts) {
    Submesh& part = scene.parts[index];
    const int set = layer.files.submesh_sets[index];
    if (set < 0) {
      unmatched_object = unmatched_object.value_or(part.object);
      continue;
    }
    if (!textures[set]) textures[set] = add_texture(layer, layer.files.sets[set], sampler, inputs, view);
    const auto [entry, is_new] = index_by_key.try_emplace({part.material, set}, scene.materials.size());
    if (is_new) {
      Material material = scene.materials[part.material];
      material.name = get_material_name(scene, part.material);
      material.*layer.slot = textures[set];
      if (material.baked_color) material.fault.clear();  // The baked colour replaces the invalid definition.
      scene.materials.push_back(std::move(material));
    }
    part.material = entry->second;
  }
  if (!unmatched_object) return;
  scene.warnings.push_back(
      format_text("{}: --{} has no image for some faces, first in \"{}\". They were not baked, or have no UVs.",
                  scene.name, layer.use, get_object_name(scene, *unmatched_object)));
}

/// Returns the ambient visibility, lerp(1, `source`, `strength`).
Image apply_occlusion_strength(const Image& source, float strength) {
  Image visibility(source.size(), {1, Depth::kFloat});
  for (int y = 0; y < visibility.height(); ++y) {
    for (int x = 0; x < visibility.width(); ++x)
      visibility.row<float>(y)[x] = source.texel(x, y).x * strength + (1 - strength);
  }
  return visibility;
}

/// Gives each material an engine's lighting under a white sky (its lightmap, else its occlusion), if `is_enabled`.
/// Shading::kPbr applies occlusion by itself.
void resolve_model_lightmaps(Scene& scene, bool is_enabled, Shading shading) {
  std::map<std::pair<std::uint32_t, float>, std::uint32_t> index_by_key;
  for (Material& material : scene.materials) {
    if (!is_enabled || material.unlit) {
      material.lightmap = material.light_direction = {};
      material.has_vertex_light = false;
    } else if (material.occlusion_texture && !material.lightmap && !material.has_vertex_light &&
               shading != Shading::kPbr) {
      TextureRef ref = material.occlusion_texture->texture;
      const float strength = material.occlusion_strength;
      const auto [entry, is_new] = index_by_key.try_emplace({ref.image, strength}, scene.images.size());
      if (is_new) {
        const SceneImage source = scene.images[ref.image];
        scene.images.push_back({source.name,
                                [source, strength] { return apply_occlusion_strength(source.decode(), strength); },
                                nullptr,
                                {ref.image}});
      }
      ref.image = entry->second;
      material.lightmap = {{ref}};
    }
  }
}

/// Gives each submesh that lacks the UV set of a texture a copy of its material without that texture.
void drop_unmapped_textures(Scene& scene, std::span<const std::uint32_t> parts, Shading shading) {
  std::map<std::pair<std::uint32_t, unsigned long>, std::uint32_t> index_by_key;
  for (const std::uint32_t index : parts) {
    Submesh& part = scene.parts[index];
    const auto [entry, is_new] = index_by_key.try_emplace({part.material, part.uv_sets.to_ulong()}, part.material);
    if (is_new) {
      Material material = scene.materials[part.material];
      bool is_modified = false;
      const auto lacks_uv_set = [&](const TextureRef& ref) {
        return ref.uv_set < 0 || ref.uv_set >= kMaxUvSets || !part.uv_sets[ref.uv_set];
      };
      for (auto* ref : {&material.base_color_texture, &material.opacity_texture, &material.emissive_texture,
                        &material.normal_texture}) {
        if (*ref && lacks_uv_set(**ref)) ref->reset(), is_modified = true;
      }
      for (auto* slot : {&material.lightmap, &material.light_direction, &material.shadow_mask}) {
        if (*slot && lacks_uv_set(slot->tiles[0])) *slot = {}, is_modified = true;
      }
      for (auto* slot : {&material.metallic_texture, &material.roughness_texture, &material.occlusion_texture,
                         &material.transmission_texture}) {
        if (shading == Shading::kPbr && *slot && lacks_uv_set((*slot)->texture)) slot->reset(), is_modified = true;
      }
      if (is_modified) {
        material.name = get_material_name(scene, part.material);
        scene.warnings.push_back(
            format_text("{}: \"{}\" lacks the UVs for the textures of material \"{}\", so they are ignored.",
                        scene.name, get_object_name(scene, part.object), material.name));
        entry->second = scene.materials.size();
        scene.materials.push_back(std::move(material));
      }
    }
    part.material = entry->second;
  }
}

}  // namespace

ViewSettings view_settings(ViewSettings view, const BakeSettings& settings, const std::string& map) {
  const BakeOptions& bake = settings.bake;
  view.map = map, view.depth = settings.depth, view.normals = settings.normals, view.compute = settings.compute;
  view.baked.uv_set = bake.atlas.uv_set, view.baked.split = bake.atlas.split;
  view.shader = settings.shader;
  ViewOptions& options = view.view;
  options.size = bake.size, options.samples = bake.samples, options.background = bake.background;
  options.only = bake.atlas.only, options.exclude = bake.atlas.exclude;
  options.look.directx_normals = bake.directx_normals;
  // The error bounds of check and verify are derived for this model only.
  if (options.look.shading == Shading::kPbr || !view.baked.probes.empty())
    throw InputError("--shading pbr and --probes apply only to `texkiln view`.");
  options.look.shading = Shading::kDiffuse;
  return view;
}

OpenView open_view(const std::filesystem::path& model, const ViewSettings& settings,
                   const std::shared_ptr<InputFiles>& inputs) {
  const BakedInputs& baked = settings.baked;
  ViewOptions options = settings.view;
  const bool has_shader = !settings.shader.path.empty();
  options.map = settings.map.empty() || has_shader ? nullptr : &find_map(settings.map);
  options.uv_set = baked.uv_set.value_or(0);
  options.look.headlight |= baked.normal.has_value();
  if ((options.map != nullptr || has_shader) && (baked.color || baked.normal || baked.lightmap)) {
    throw InputError(
        "--map and --shader replace the shading. Omit them to display --image, --normal-map or --lightmap.");
  }
  check_view_options(options);

  BakeSettings bake_settings;
  if (has_shader) bake_settings.maps.clear();
  if (!settings.map.empty()) bake_settings.maps = {settings.map};
  bake_settings.format = settings.format, bake_settings.depth = settings.depth,
  bake_settings.normals = settings.normals;
  bake_settings.compute = settings.compute, bake_settings.shader = settings.shader;
  OpenModel loaded_model = open_model(model, bake_settings, inputs);
  if (has_shader) options.map = loaded_model.options.maps[0].map;
  if (has_shader && !settings.map.empty() && settings.map != options.map->name) {
    throw InputError("--map {} is not an output of the shader, and a view shows one map.", settings.map);
  }
  options.depth = loaded_model.options.maps[0].depth;
  OpenView view = {std::move(loaded_model.scene), std::move(options), {}, {}, loaded_model.shader};
  run_in_task_arena(settings.compute, [&] {
    Shading& shading = view.options.look.shading;
    const bool uses_model_lighting =
        view.options.map == nullptr && view.options.look.combine == Combine::kLinear && !baked.color && !baked.lightmap;
    if (shading == Shading::kAuto) {
      const bool is_lit = view.scene.has_baked_light && uses_model_lighting && !view.options.look.headlight;
      shading = is_lit || !baked.probes.empty() ? Shading::kPbr : Shading::kDiffuse;
    }
    if (shading != Shading::kPbr && !baked.probes.empty()) throw InputError("--probes needs --shading pbr.");
    if (view.options.look.headlight || shading == Shading::kPbr) set_normals(view.scene, settings.normals);
    const std::vector<std::uint32_t> parts = viewed_parts(view.scene, view.options);
    const std::vector<MaterialLayer> layers = find_layers(view.scene, settings);
    resolve_model_lightmaps(view.scene, uses_model_lighting, shading);
    if (view.options.map == nullptr) drop_unmapped_textures(view.scene, parts, shading);
    for (const MaterialLayer& layer : layers) apply_layer(layer, baked.sampler, parts, inputs, view);
    if (shading == Shading::kPbr)
      assign_ambient_light(view.scene, parts,
                           baked.probes.empty() ? std::nullopt : std::optional(read_probes(*inputs, baked.probes)));
    view.plan = plan_view(view.scene, view.options);
  });
  return view;
}

std::unique_ptr<Viewer> start_viewer(const Scene& scene, const ViewOptions& options, const BackendOptions& backend,
                                     const Compute& compute) {
  check_backend(backend);
  return backend.backend == Backend::kGl ? make_gl_viewer(scene, options, backend.device, compute)
                                         : make_cpu_viewer(scene, options, compute);
}

}  // namespace texkiln
