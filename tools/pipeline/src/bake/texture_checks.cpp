#include "bake/texture_checks.h"

#include <set>

#include "bake/packed_map.h"
#include "file/real_path.h"
#include "file/scene_files.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

/// Indices in Scene::images, by scene.
using ImageSets = std::vector<std::pair<const Scene*, std::set<std::uint32_t>>>;

void add_images(const Map& map, const Material& material, std::set<std::uint32_t>& images) {
  for (const TextureUse& use : map.textures(material)) images.insert(use.ref.image);
}

/// All rays read alpha-tested textures. The light map also reads base colour and emission at every hit.
std::set<std::uint32_t> list_traced_images(const Scene& scene, const Map& map) {
  const bool is_light = map.semantic == MapSemantic::kLight;
  const bool has_area_lights = is_light || map.semantic == MapSemantic::kShadow;
  std::set<std::uint32_t> images;
  for (const Submesh& part : scene.parts) {
    const Material& material = scene.materials[part.material];
    if (is_light || material.alpha_mode != AlphaMode::kOpaque) add_images(find_map("basecolor"), material, images);
    if (has_area_lights && material.emissive != Vec3{}) add_images(find_map("emissive"), material, images);
  }
  return images;
}

ImageSets list_images(const Scene& target, const BakePass& pass, const Map& map) {
  const BakeOptions& options = pass.options;
  const Scene& shaded_scene = options.shaded_scene(target, map);
  ImageSets sets = {{&shaded_scene, {}}};
  if (map.textures && &shaded_scene != &target) {
    for (const Submesh& part : shaded_scene.parts)
      add_images(map, shaded_scene.materials[part.material], sets[0].second);
  } else if (map.textures) {
    for (const TextureSet& set : pass.plan.atlas.sets) {
      for (const std::uint32_t part : set.parts)
        add_images(map, target.materials[target.parts[part].material], sets[0].second);
    }
  }
  if (!map.needs(Map::kRays) && !options.high.scene) return sets;
  const Scene& traced_scene = options.high.scene ? *options.high.scene : target;
  sets.emplace_back(&traced_scene, list_traced_images(traced_scene, map));
  for (const auto& occluder : options.rays.occluders)
    sets.emplace_back(occluder.get(), list_traced_images(*occluder, map));
  return sets;
}

void check_image_exists(const Scene& scene, std::uint32_t image) {
  for (const std::uint32_t source : scene.images[image].sources) check_image_exists(scene, source);
  if (scene.images[image].locate) scene.images[image].locate();
}

}  // namespace

void check_texture_files(const BakeJob& job, const ModelJob& model_job) {
  const auto is_inside = [&](const Scene& scene, const std::filesystem::path& file) {
    const auto is_under_model_directory = [&](const std::filesystem::path& model) {
      return is_in_model_directory(model, file);
    };
    return is_under_model_directory(scene.name) ||
           (&scene == model_job.model.options.high.scene.get() &&
            std::ranges::any_of(job.settings.ray_files.more_high, is_under_model_directory));
  };
  const bool restricts_export = !job.export_to.empty() && !job.exporting.copy_outside_images;
  for (const BakePass& pass : model_job.passes) {
    for (const auto& [map, depth] : expand_packs(model_job.model, pass.options).maps) {
      for (const auto& [scene, images] : list_images(model_job.model.scene, pass, *map)) {
        for (const std::uint32_t image : images) {
          check_image_exists(*scene, image);
          if (!restricts_export) continue;
          for (const std::filesystem::path& file : list_image_files(*scene, image)) {
            if (is_inside(*scene, file)) continue;
            throw InputError(
                "{}: {} is outside the model's directory, and the {} map would copy it into the export. If "
                "it belongs to "
                "the model, use --copy-outside-images.",
                scene->name, file.string(), map->name);
          }
        }
      }
    }
  }
}

}  // namespace texkiln
