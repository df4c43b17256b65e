#include "texkiln/settings.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "bake/output_compression.h"
#include "bake/packed_map.h"
#include "base/text.h"
#include "ray_files.h"
#include "texkiln/error.h"
#include "texkiln/mesh_arrays.h"
#include "texkiln/model_file.h"

namespace texkiln {
namespace {

constexpr std::array kDepths = {Depth::kUint8, Depth::kUint16, Depth::kHalf, Depth::kFloat};

Depth choose_depth(const Map& map, const OpenModel& model, const BakeSettings& settings) {
  const Scene& scene = model.options.shaded_scene(model.scene, map);
  Depth preferred = get_default_depth(map, scene);
  if (const PackedMap* pack = find_pack(model, map)) {
    for (const Map* source : pack->list_sources())
      preferred = std::max(preferred, choose_depth(*source, model, settings));
  }
  const auto entry = settings.shader.depths.find(map.name);
  const std::optional<Depth> requested = entry != settings.shader.depths.end() ? entry->second : settings.depth;
  if (!settings.format) return map.kind == MapKind::kId ? preferred : requested.value_or(preferred);

  const FileFormat format = *settings.format;
  const auto is_supported = [&](Depth depth) {
    return supports_depth(format, depth) && supports_depth(get_requested_compression(settings, map), depth);
  };
  Depth depth = requested.value_or(is_supported(preferred)       ? preferred
                                   : is_supported(Depth::kUint8) ? Depth::kUint8
                                                                 : Depth::kFloat);
  // IDs must be exact, so the depth is raised above the requested one if necessary.
  for (const Depth candidate : kDepths) {
    if (candidate > depth && !can_store_ids(map, scene, depth) && supports_depth(format, candidate)) depth = candidate;
  }
  return depth;
}

void check_depth(FileFormat format, Depth requested, const std::string& option) {
  if (supports_depth(format, requested)) return;
  std::vector<std::string_view> supported;
  for (const Depth depth : kDepths) {
    if (supports_depth(format, depth)) supported.push_back(name(depth));
  }
  throw InputError(".{0} files cannot hold {1}{2}. Use {1}{3}, or another format.", get_extension(format), option,
                   name(requested), join_text(supported, " or "));
}

const Map& resolve_map(const std::string& name, const BakeSettings& settings, const ShaderMaps* shader) {
  if (const Map* const output = shader != nullptr ? shader->find(name) : nullptr) return *output;
  try {
    if (name == "normal" && settings.bake.rays.bevel_radius) return get_beveled_normal_map();
    return name == "light" ? get_light_map(settings.light_encoding) : find_map(name);
  } catch (const InputError& error) {
    if (shader == nullptr) throw;
    const std::string outputs = join_text(shader->maps() | std::views::transform(&Map::name), ", ");
    throw InputError("{} The shader's outputs are {}.", error.what(), outputs);
  }
}

std::vector<std::shared_ptr<const PackedMap>> resolve_packs(const BakeSettings& settings, const ShaderMaps* shader) {
  std::vector<std::shared_ptr<const PackedMap>> packs;
  for (const ChannelPack& pack : settings.packs) {
    if (std::ranges::contains(settings.maps, pack.name) ||
        std::ranges::count(settings.packs, pack.name, &ChannelPack::name) > 1)
      throw InputError("--pack {}: the job has another image of that name. Rename the pack.", pack.name);
    const auto resolve_source = [&](const std::string& name) -> const Map& {
      return resolve_map(name, settings, shader);
    };
    packs.push_back(std::make_shared<PackedMap>(make_packed_map(pack, resolve_source)));
  }
  return packs;
}

void check_settings_for_maps(const BakeSettings& settings, const std::vector<const Map*>& maps,
                             const std::vector<std::shared_ptr<const PackedMap>>& packs) {
  BakeOptions options = settings.bake;
  options.maps.clear();
  for (const Map* map : maps) options.maps.push_back({map});
  for (const auto& pack : packs) options.maps.push_back({&pack->map});
  check_ray_files(settings, options);
  check_options(options);
}

/// Returns what a shader is baked on if there is no model.
Scene make_unit_square(const std::filesystem::path& shader) {
  Scene scene = {.name = shader.string()};
  add_mesh(scene, {.name = shader.stem().string(),
                   .positions = std::to_array<Vec3>({{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}),
                   .indices = std::to_array<std::uint32_t>({0, 1, 2, 0, 2, 3}),
                   .uvs = std::to_array<Vec2>({{0, 1}, {1, 1}, {1, 0}, {0, 0}}),
                   .material = {.metallic = 0}});
  return scene;
}

/// Selects the UV set that a vertex shader draws to, and adds it if the model has no such set.
void apply_shader_layout(OpenModel& model, Simd simd) {
  Scene& scene = model.scene;
  std::vector<Vec2> layout = model.shader->compute_layout(scene, simd);
  if (layout.empty()) return;
  const auto matches_layout = [&](const std::vector<Vec2>& uvs) {
    return !uvs.empty() && std::ranges::all_of(scene.mesh.triangles | std::views::join, [&](std::uint32_t vertex) {
      const Vec2 uv = uvs[vertex];
      return std::abs(uv.x - layout[vertex].x) + std::abs(uv.y - layout[vertex].y) <=
             0x1p-22F * (1 + std::abs(uv.x) + std::abs(uv.y));
    });
  };
  auto set = std::ranges::find_if(scene.mesh.uvs, matches_layout);
  if (set == scene.mesh.uvs.end()) set = std::ranges::find_if(scene.mesh.uvs, &std::vector<Vec2>::empty);
  if (set == scene.mesh.uvs.end())
    throw InputError("{}: has {} UV sets, so none is left for the vertex shader's positions.", scene.name, kMaxUvSets);
  const auto index = static_cast<int>(set - scene.mesh.uvs.begin());
  if (model.options.atlas.uv_set.value_or(index) != index)
    throw InputError("--uv {}: the vertex shader draws to other UVs. Omit --uv.", *model.options.atlas.uv_set);
  model.options.atlas.uv_set = index;
  model.has_shader_layout = set->empty();
  if (!model.has_shader_layout) return;
  *set = std::move(layout);
  for (Submesh& submesh : scene.parts) submesh.uv_sets.set(index);
}

}  // namespace

BakeSettings apply_default_map(BakeSettings settings) {
  if (settings.maps.empty() && settings.shader.path.empty()) settings.maps = BakeSettings().maps;
  return settings;
}

std::vector<const Map*> resolve_maps(const BakeSettings& settings, const ShaderMaps* shader) {
  std::vector<const Map*> maps;
  const auto add_map = [&](const Map& map) {
    if (!std::ranges::contains(maps, &map)) maps.push_back(&map);
  };
  const auto is_output = [&](const std::string& name) { return shader->find(name) != nullptr; };
  const auto packs_output = [](const auto& pack) {
    return std::ranges::any_of(pack->list_sources(), [](const Map* map) { return map->shader_output.has_value(); });
  };
  if (shader != nullptr && std::ranges::none_of(settings.maps, is_output) &&
      std::ranges::none_of(resolve_packs(settings, shader), packs_output))
    std::ranges::for_each(shader->maps(), add_map);
  for (const std::string& name : settings.maps) add_map(resolve_map(name, settings, shader));
  if (shader != nullptr && !settings.shader.bindings.height_output.empty()) add_map(shader->get_output("normal"));
  return maps;
}

void check_settings(const BakeSettings& settings) {
  check_shader_settings(settings.shader);
  if (settings.ray_files.high && !settings.shader.bindings.height_output.empty())
    throw InputError("--normal-from cannot be combined with --high.");
  if (settings.bake.rays.bevel_radius && !std::ranges::contains(settings.maps, "normal"))
    throw InputError("--bevel needs --map normal.");
  if (settings.shader.path.empty()) {
    check_settings_for_maps(settings, resolve_maps(settings, nullptr), resolve_packs(settings, nullptr));
  } else {
    // A shader's maps are unknown until it is loaded, so "mask" serves as a placeholder.
    check_settings_for_maps(settings, {&find_map("mask")}, {});
  }
  check_compression(settings);
  if (!settings.format) return;
  if (settings.depth) check_depth(*settings.format, *settings.depth, "--depth ");
  for (const auto& [output, depth] : settings.shader.depths) {
    check_depth(*settings.format, depth, "--store " + output + "=");
  }
}

OpenModel open_model(const std::filesystem::path& path, const BakeSettings& settings,
                     const std::shared_ptr<InputFiles>& inputs) {
  check_settings(settings);
  OpenModel model = {.options = settings.bake};
  std::vector<MapRequest>& requests = model.options.maps;
  requests.clear();
  run_in_task_arena(settings.compute, [&] {
    if (settings.compute.progress) settings.compute.progress("loading", 0);
    model.shader = open_shader(settings.shader, *inputs, model.files);
    std::vector<const Map*> maps = resolve_maps(settings, model.shader.get());
    model.packs = resolve_packs(settings, model.shader.get());
    check_settings_for_maps(settings, maps, model.packs);
    for (const auto& pack : model.packs) maps.push_back(&pack->map);
    model.scene = model.shader && path == settings.shader.path ? make_unit_square(path) : load_model(path, inputs);
    if (model.shader) model.scene.warnings.append_range(model.shader->warnings());
    load_ray_files(settings, inputs, model.scene.origin, model.options);
    for (const Map* const map_pointer : maps) {
      const Map& map = *map_pointer;
      const Depth depth = choose_depth(map, model, settings);
      requests.push_back({&map, depth});
      model.formats.push_back(settings.format.value_or(is_integer(depth) ? FileFormat::kPng : FileFormat::kExr));
      const bool needs_normals = map.needs(Map::kNormals) || model.options.high.scene;
      if (needs_normals && !model.normals) model.normals = generate_normals(model.scene, settings.normals);
    }
    if (model.shader && !model.options.high.scene) apply_shader_layout(model, settings.compute.simd);
  });
  return model;
}

}  // namespace texkiln
