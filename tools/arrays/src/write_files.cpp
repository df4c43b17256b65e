#include "atlas/uv_range.h"
#include "base/text.h"
#include "pipeline/output_format.h"
#include "texkiln/array_jobs.h"
#include "texkiln/export_model.h"
#include "texkiln/model_file.h"

namespace texkiln {
namespace {

const Map& find_exported_map(const std::string& name) {
  try {
    return find_map(name);
  } catch (const InputError& error) {
    throw InputError("images: {}", error.what());
  }
}

/// Selects the UV set as a bake of `map` does.
ExportImage plan_export_image(const Scene& scene, const Map& map, const BakeSettings& settings) {
  AtlasOptions options = settings.bake.atlas;
  options.lightmap = map.needs(Map::kLightmapUvs);
  options.merge_instances = map.needs(Map::kSameForInstances);
  const Atlas atlas = plan_atlas(scene, options, settings.compute);
  if (atlas.sets.size() != 1) {
    throw InputError("{}: its UVs need {} images of {}, not one. Unwrap the model, or select objects with --only.",
                     scene.name, atlas.sets.size(), map.name);
  }
  const TextureSet& set = atlas.sets[0];
  return {.map = map.name,
          .uv_set = set.uv_set,
          .parts = set.parts,
          .repeat = !are_uvs_in_unit_square(scene, set.parts, set.uv_set),
          .green_down = settings.bake.directx_normals};
}

}  // namespace

std::vector<std::string> export_images(const ExportJob& job) {
  check_export_path(job.output);
  const Compute& compute = job.settings.compute;
  OutputGuard guard;
  ExportedModel exported;
  run_in_task_arena(compute, [&] {
    Scene scene = load_model(job.model, guard.inputs);
    guard.reserve_output(job.output);
    generate_normals(scene, job.settings.normals);
    std::deque<std::string> files;
    std::vector<ExportImage> images;
    for (const auto& [name, array] : job.images) {
      const Map& map = find_exported_map(name);
      const Image image = to_image(array);
      const bool is_color = map.kind == MapKind::kColor, is_quantized = is_integer(image.format().depth);
      const EncodeOptions encoding = {is_quantized ? FileFormat::kPng : FileFormat::kExr, is_color && is_quantized,
                                      is_color};
      images.push_back(plan_export_image(scene, map, job.settings));
      images.back().bytes = files.emplace_back(encode_image(image, encoding, compute));
    }
    exported = export_model(
        job.source.empty() ? job.model : job.source, scene,
        [&](int uv_set) { return compute_corner_tangents(scene, uv_set); }, images, job.output,
        {.copy_outside_images = job.copy_outside_images}, compute,
        job.source_inputs ? job.source_inputs : guard.inputs);
  });
  for (const auto& [index, image] : std::views::enumerate(job.images)) {
    const auto is_bound = [&](const ExportedTexture& texture) {
      return std::cmp_equal(texture.source, index) && !texture.slot.empty();
    };
    if (std::ranges::none_of(exported.parts | std::views::transform(&ExportedPart::textures) | std::views::join,
                             is_bound))
      exported.warnings.push_back(
          format_text("{}: its materials have no slot for {}.", job.output.string(), image.first));
  }
  StagedFiles files(guard);
  stage_export(exported, files);
  compute.throw_if_cancelled();
  files.commit();
  return exported.warnings;
}

void write_image(const std::filesystem::path& path, const Array& image, bool is_color, const Compute& compute) {
  const std::optional<FileFormat> format = infer_output_format(path);
  if (!format) throw InputError("{}: expected the name of an image, such as texture.png.", path.string());
  const Image texels = to_image(image);
  const Depth depth = texels.format().depth;
  if (!supports_depth(*format, depth)) {
    throw InputError("{}: .{} files cannot hold a depth of {}. Use .exr for floats, or bake with --depth 8.",
                     image.name, get_extension(*format), name(depth));
  }
  OutputGuard guard;
  StagedFiles files(guard);
  files.add(path, encode_image(texels, {*format, is_color && is_integer(depth), is_color}, compute));
  files.commit();
}

}  // namespace texkiln
