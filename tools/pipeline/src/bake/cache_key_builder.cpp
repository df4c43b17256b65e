#include "pipeline/cache_key_builder.h"

#include <set>

#include "bake/output_depths.h"
#include "bake/packed_map.h"
#include "bake/settings_hash.h"
#include "file/scene_files.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

void hash_page(const TextureSet& set, const Page& page, Digest& digest) {
  digest.add_number(set.uv_set).add_number(get_udim_number(page.canvas.square)).add_number(set.parts.size());
  digest.add_number(page.canvas.repeat ? 1 : 0);
  for (const std::uint32_t part : set.parts) digest.add_number(part);
  for (const TriangleRange& range : set.ranges) digest.add_number(range.first).add_number(range.end);
}

}  // namespace

CacheKeyBuilder::CacheKeyBuilder(const BakeJob& job, const ModelJob& model_job) : job_(job), model_job_(model_job) {
  const OpenModel& model = model_job.model;
  Digest digest;
  digest.add_field(TEXKILN_VERSION).add_number(hash_settings(job, *model_job.inputs));
  // With --export, any single map can trigger automatic unwrapping.
  digest.add_number(model.options.atlas.part_pages.size());
  if (model_job.has_smoothed_edges) digest.add_field("smoothed");
  const auto add_files = [&](const auto& files) {
    digest.add_number(files.size());
    for (const auto& file : files) digest.add_number(model_job.inputs->get_hash(file));
  };
  add_files(model.scene.files);
  add_files(model.files);
  std::vector<std::shared_ptr<const Scene>> extra_scenes = model.options.rays.occluders;
  extra_scenes.insert(extra_scenes.end(), {model.options.high.scene, model.options.high.cage});
  for (const std::shared_ptr<const Scene>& scene : extra_scenes) {
    if (!scene) continue;
    add_files(scene->files);
    digest.add_number(hash_all_images(*scene));
  }
  common_hash_ = digest.get_hash();

  for (std::size_t index = 0; index < model_job.base_images.size(); ++index) {
    const OutputSource& source = model_job.sources[index];
    base_image_digests_[{source.pass, source.map, model_job.get_page(source).group}].add_number(
        model_job.inputs->get_hash(model_job.base_images[index]));
  }
}

std::uint64_t CacheKeyBuilder::hash_image(const Scene& scene, std::uint32_t image) const {
  Digest digest;
  for (const fs::path& file : list_image_files(scene, image)) digest.add_number(model_job_.inputs->get_hash(file));
  return digest.get_hash();
}

std::uint64_t CacheKeyBuilder::hash_all_images(const Scene& scene) const {
  Digest digest;
  for (std::uint32_t image = 0; image < scene.images.size(); ++image) digest.add_number(hash_image(scene, image));
  return digest.get_hash();
}

std::uint64_t CacheKeyBuilder::get_model_images_hash() {
  if (!model_images_hash_) model_images_hash_ = hash_all_images(model_job_.model.scene);
  return *model_images_hash_;
}

std::uint64_t CacheKeyBuilder::compute_output_key(std::size_t index, const OutputReport& output) {
  const OutputSource& source = model_job_.sources[index];
  const BakeOptions& options = model_job_.passes[source.pass].options;
  const Map& map = *options.maps[source.map].map;
  const Scene& scene = model_job_.model.scene;
  Digest digest;
  digest.add_number(common_hash_)
      .add_field(output.map)
      .add_field(name(output.format.depth))
      .add_field(get_extension(source.format))
      .add_field(name(output.compression))
      .add_number(is_promotable(job_, model_job_, map) ? 1 : 0);
  hash_page(model_job_.get_texture_set(source), model_job_.get_page(source), digest);
  if (!model_job_.base_images.empty()) {
    digest.add_number(base_image_digests_.at({source.pass, source.map, model_job_.get_page(source).group}).get_hash());
  }
  if (map.prepare || find_pack(model_job_.model, map) != nullptr || options.stitch.value_or(false)) {
    digest.add_number(get_model_images_hash());  // Rays, shaders and stitching read materials outside the texture set.
  } else if (map.textures) {
    std::set<std::uint32_t> images;
    for (const std::uint32_t part : model_job_.get_texture_set(source).parts) {
      for (const TextureUse& use : map.textures(scene.materials[scene.parts[part].material]))
        images.insert(use.ref.image);
    }
    for (const std::uint32_t image : images) digest.add_number(hash_image(scene, image));
  }
  return digest.get_hash();
}

std::uint64_t CacheKeyBuilder::compute_shard_key() {
  Digest digest;
  digest.add_number(common_hash_).add_number(get_model_images_hash());
  // A record has each source of a pack once for each depth, which a merge may override.
  for (const BakePass& pass : model_job_.passes) {
    for (const MapRequest& request : expand_packs(model_job_.model, pass.options).maps)
      digest.add_field(request.map->name);
  }
  for (const OutputSource& source : model_job_.sources) {
    digest.add_field(model_job_.passes[source.pass].options.maps[source.map].map->name);
    hash_page(model_job_.get_texture_set(source), model_job_.get_page(source), digest);
  }
  return digest.get_hash();
}

}  // namespace texkiln
