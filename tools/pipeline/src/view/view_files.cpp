#include "texkiln/view_files.h"

#include <algorithm>

#include "base/text.h"
#include "json.h"
#include "output_names.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"
#include "texkiln/staged_files.h"
#include "view/view_warnings.h"
#include "view/viewer_page.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

FileFormat require_image_format(const char* option, const fs::path& path) {
  if (const std::optional<FileFormat> format = infer_output_format(path)) return *format;
  throw InputError("{} {}: expected the name of an image, ending in .png, .exr, .tif or .tga.", option, path.string());
}

FileFormat get_depth_format(const ViewJob& job) {
  const fs::path& path = job.depth_output.value();
  const FileFormat format = require_image_format("--save-depth", path);
  if (fs::absolute(path).lexically_normal() == fs::absolute(job.output).lexically_normal()) {
    throw InputError("--save-depth names the same file as -o. Use a different path.");
  }
  if (!supports_depth(format, Depth::kFloat) &&
      (job.depth_kind == DepthOutput::kDistance || !supports_depth(format, Depth::kUint16))) {
    throw InputError("--save-depth {}: .{} files cannot hold these depths. Use .exr or .tif.", path.string(),
                     get_extension(format));
  }
  return format;
}

Image quantize_to_16_bits(const Image& depths) {
  Image image(depths.size(), {1, Depth::kUint16});
  for (int y = 0; y < image.height(); ++y) {
    std::transform(depths.row<float>(y), depths.row<float>(y) + image.width(), image.row<std::uint16_t>(y),
                   [](float depth) {
                     return static_cast<std::uint16_t>(std::floor(std::clamp(depth, 0.0F, 1.0F) * 65535.0 + 0.5));
                   });
  }
  return image;
}

Json image_to_json(const ViewedImage& image) {
  return {{"path", image.path.string()},
          {"channels", image.format.channels},
          {"depth", name(image.format.depth)},
          {"srgb", image.srgb},
          {"hash", format_text("{:016x}", image.hash)}};
}

Json camera_to_json(const Camera& camera) {
  const auto matrix_to_json = [](const std::optional<Matrix>& matrix) {
    return matrix ? Json(matrix->values) : Json();
  };
  return {{"clip_from_world", camera.clip_from_world.values},
          {"clip_from_camera", matrix_to_json(camera.clip_from_camera)},
          {"camera_from_world", matrix_to_json(camera.camera_from_world)},
          {"eye", {camera.eye.x, camera.eye.y, camera.eye.z}},
          {"forward", {camera.forward.x, camera.forward.y, camera.forward.z}},
          {"orthographic", camera.orthographic}};
}

}  // namespace

ViewReport view_files(const ViewJob& job) {
  if (get_lower_case_extension(job.output) == ".html") return write_viewer_page(job);
  Stopwatch total_stopwatch, stopwatch;
  ViewSettings settings = job.settings;
  const Compute& compute = settings.compute;
  settings.format = require_image_format("-o", job.output);
  const FileFormat depth_format = job.depth_output ? get_depth_format(job) : FileFormat::kExr;
  settings.view.depth_output = job.depth_output ? job.depth_kind : DepthOutput::kNone;

  settings.view.blends = settings.backend.backend == Backend::kCpu;

  OutputGuard guard;
  const OpenView view = open_view(job.model, settings, guard.inputs);
  guard.reserve_output(job.output);
  guard.reserve_output(job.depth_output.value_or(""));
  ViewReport report = {.model = job.model,
                       .triangles = view.scene.mesh.triangles.size(),
                       .size = view.options.size,
                       .camera = translate_camera(view.plan.camera, to_double(view.scene.origin)),
                       .baked = view.baked};
  report.times.add("load", stopwatch.measure_lap());
  View frame;
  start_viewer(view.scene, view.options, settings.backend, compute)->draw(view.plan, frame);
  report.times.add(frame.times);
  report.covered = frame.covered;
  report.warnings = collect_warnings(view, frame);

  stopwatch.measure_lap();
  StagedFiles files(guard);
  const auto write_image = [&](const fs::path& path, const Image& image, EncodeOptions encoding) {
    files.add(path, encode_image(image, encoding, compute));
    return ViewedImage{path, image.format(), encoding.srgb, hash_texels(image)};
  };
  const bool is_color = view.options.map == nullptr || view.options.kind() == MapKind::kColor;
  report.color =
      write_image(job.output, frame.color, {*settings.format, is_color && is_integer(view.options.depth), is_color});
  if (job.depth_output) {
    if (!supports_depth(depth_format, Depth::kFloat)) frame.depth = quantize_to_16_bits(frame.depth);
    report.depth = write_image(*job.depth_output, frame.depth, {depth_format});
  }
  compute.throw_if_cancelled();
  files.commit();
  report.times.add("write", stopwatch.measure_lap());
  report.total_ms = total_stopwatch.measure_lap();
  return report;
}

std::string to_json(const ViewReport& report) {
  Json baked = Json::array(), outputs = Json::array({image_to_json(report.color)});
  if (report.depth) outputs.push_back(image_to_json(*report.depth));
  for (const BakedFile& file : report.baked) {
    baked.push_back({{"path", file.path.string()},
                     {"use", file.use},
                     {"uv", file.uv_set},
                     {"udim", file.udim ? Json(*file.udim) : Json()}});
  }
  return serialize_json({{"model", report.model.string()},
                         {"triangles", report.triangles},
                         {"width", report.size.width},
                         {"height", report.size.height},
                         {"outputs", outputs},
                         {"covered_pixels", report.covered},
                         {"camera", camera_to_json(report.camera)},
                         {"baked", baked},
                         {"warnings", report.warnings},
                         {"stages_ms", stage_times_to_json(report.times)},
                         {"total_ms", report.total_ms}});
}

}  // namespace texkiln
