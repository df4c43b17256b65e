#include "texkiln/project_files.h"

#include <nlohmann/json.hpp>

#include "atlas/uv_range.h"
#include "base/text.h"
#include "pipeline/output_format.h"
#include "texkiln/dilate.h"
#include "texkiln/export_model.h"
#include "texkiln/model_file.h"
#include "texkiln/stopwatch.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

std::optional<FileFormat> get_output_format(const char* option, const fs::path& path) {
  const std::optional<FileFormat> format = infer_output_format(path);
  if (format || path.empty()) return format;
  throw InputError("{} {}: expected the name of an image, such as texture.png.", option, path.string());
}

/// Without a request, a file gets 8 bits if its format has them.
std::optional<Depth> choose_depth(std::optional<Depth> requested, std::optional<FileFormat> format) {
  if (!format) return requested;
  if (!requested) return supports_depth(*format, Depth::kUint8) ? Depth::kUint8 : Depth::kFloat;
  if (supports_depth(*format, *requested)) return requested;
  throw InputError(".{} files cannot hold --depth {}. Use another format.", get_extension(*format), name(*requested));
}

std::vector<SourceView> list_source_views(const ProjectJob& job, InputFiles& inputs, ProjectReport& report) {
  std::vector<ViewFile> files = job.views;
  for (const fs::path& path : job.camera_files) files.append_range(read_camera_file(inputs, path));
  const auto declare_image = [&inputs](const fs::path& path, ImageRole role) {
    inputs.declare_file(path);
    return SceneImage{path.string(), [&inputs, path, role] { return read_image(inputs, path, role); }};
  };
  std::vector<SourceView> views;
  for (const ViewFile& file : files) {
    report.images.push_back(file.image);
    views.push_back(
        {declare_image(file.image, job.projection.is_srgb ? ImageRole::kColor : ImageRole::kData), file.camera});
    if (!file.mask.empty()) views.back().mask = declare_image(file.mask, ImageRole::kData);
  }
  return views;
}

std::vector<std::string> unwrap_if_needed(const ProjectJob& job, Scene& scene, BakeOptions& bake) {
  const bool lacks_uvs = std::ranges::none_of(scene.parts, [](const Submesh& part) { return part.uv_sets.any(); });
  if (!job.unwrap && !(lacks_uvs && !job.export_to.empty())) return {};
  UnwrapOptions options = job.unwrapping;
  options.size = bake.size;
  options.uv_set = bake.atlas.uv_set;
  options.only = bake.atlas.only;
  options.exclude = bake.atlas.exclude;
  Unwrapped unwrapped = unwrap(scene, options, job.compute);
  unwrapped.select(bake.atlas);
  if (job.export_to.empty())
    unwrapped.warnings.push_back(scene.name + ": the texture needs the new UVs, which only --export saves.");
  return unwrapped.warnings;
}

void stage_model(const ProjectJob& job, const Scene& scene, OutputGuard& guard, StagedFiles& files,
                 ProjectedTexture& texture) {
  const FileFormat format = is_integer(texture.image.format().depth) ? FileFormat::kPng : FileFormat::kExr;
  const std::string bytes = encode_image(texture.image, {format, texture.srgb}, job.compute);
  const ExportImage image = {"basecolor", bytes, texture.uv_set, texture.parts,
                             !are_uvs_in_unit_square(scene, texture.parts, texture.uv_set)};
  const ExportedModel exported = export_model(
      job.model, scene, [&](int uv_set) { return compute_corner_tangents(scene, uv_set); }, {&image, 1}, job.export_to,
      {}, job.compute, guard.inputs);
  stage_export(exported, files);
  texture.warnings.append_range(exported.warnings);
}

}  // namespace

ProjectReport project_files(const ProjectJob& job) {
  Stopwatch stopwatch;
  const std::optional<FileFormat> format = get_output_format("-o", job.output);
  const std::optional<FileFormat> mask_format = get_output_format("--save-mask", job.mask_output);
  if (mask_format && !supports_depth(*mask_format, Depth::kUint8))
    throw InputError("--save-mask {}: the mask has 8 bits. Use .png.", job.mask_output.string());
  ProjectionOptions options = job.projection;
  options.depth = choose_depth(options.depth, format);
  if (!job.export_to.empty()) {
    check_export_path(job.export_to);
    if (!options.is_srgb) throw InputError("--export makes the texture a base colour. Omit --linear.");
    // An engine's mipmaps must sample no background.
    if (options.bake.margin == BakeOptions().margin) options.bake.margin = kFullMargin;
  }

  OutputGuard guard;
  ProjectReport report = {job.model};
  const std::vector<SourceView> views = list_source_views(job, *guard.inputs, report);
  run_in_task_arena(job.compute, [&] {
    Scene scene = load_model(job.model, guard.inputs);
    for (const fs::path& path : {job.output, job.mask_output, job.export_to}) {
      guard.reserve_output(path);
      if (!path.empty()) report.outputs.push_back(path);
    }
    generate_normals(scene, job.normals);
    scene.warnings.append_range(unwrap_if_needed(job, scene, options.bake));
    ProjectedTexture& texture = report.texture = project_images(scene, views, options, job.compute);
    texture.warnings.insert_range(texture.warnings.begin(), scene.warnings);

    StagedFiles files(guard);
    if (format) files.add(job.output, encode_image(texture.image, {*format, texture.srgb}, job.compute));
    if (mask_format) files.add(job.mask_output, encode_image(texture.seen_mask, {*mask_format}, job.compute));
    if (!job.export_to.empty()) stage_model(job, scene, guard, files, texture);
    job.compute.throw_if_cancelled();
    files.commit();
  });
  report.total_ms = stopwatch.measure_lap();
  return report;
}

std::string to_json(const ProjectReport& report) {
  using Json = nlohmann::ordered_json;
  const ProjectedTexture& texture = report.texture;
  Json views = Json::array(), outputs = Json::array();
  for (const auto& [image, view] : std::views::zip(report.images, texture.views)) {
    views.push_back({{"image", image.string()},
                     {"seen_texels", view.seen_count},
                     {"gain", {view.gain.x, view.gain.y, view.gain.z}}});
  }
  for (const fs::path& path : report.outputs) outputs.push_back(path.string());
  const Json json = {{"model", report.model.string()},
                     {"outputs", outputs},
                     {"hash", format_text("{:016x}", hash_texels(texture.image))},
                     {"uv", texture.uv_set},
                     {"covered_texels", texture.covered_count},
                     {"seen_texels", texture.seen_count},
                     {"views", views},
                     {"warnings", texture.warnings},
                     {"total_ms", report.total_ms}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace texkiln
