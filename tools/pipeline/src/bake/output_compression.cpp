#include "bake/output_compression.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

bool is_exact(const Map& map) { return !map.is_averaged(); }

bool holds_blocks(FileFormat format) { return supports_compression(format, BlockFormat::kBc7); }

/// Returns the number of leading channels from which a reader cannot omit any.
int count_significant_channels(const Map& map, const Scene& scene) {
  if (map.semantic == MapSemantic::kNormal || map.semantic == MapSemantic::kUv) return 2;
  const auto is_opaque = [&](const Submesh& part) {
    return scene.materials[part.material].alpha_mode == AlphaMode::kOpaque;
  };
  return map.semantic == MapSemantic::kBaseColor && std::ranges::all_of(scene.parts, is_opaque) ? 3 : map.channels;
}

}  // namespace

void check_compression(const BakeSettings& settings) {
  const BlockFormat compression = settings.compression.value_or(BlockFormat::kNone);
  if (!supports_compression(settings.format.value_or(FileFormat::kPng), compression))
    throw InputError("--compress {} needs --format ktx2{}.", name(compression), is_astc(compression) ? "" : " or dds");
  const auto check_depth = [&](Depth depth) {
    if (supports_depth(compression, depth)) return;
    throw InputError("--compress {} cannot hold depth {}. Omit the depth, or use --compress auto.", name(compression),
                     name(depth));
  };
  if (settings.depth) check_depth(*settings.depth);
  for (const auto& [output, depth] : settings.shader.depths) check_depth(depth);
}

void check_lossy_export(const BakeJob& job) {
  const FileFormat format = job.settings.format.value_or(FileFormat::kPng);
  const bool is_lossy =
      format == FileFormat::kJpeg || (holds_blocks(format) && job.settings.compression != BlockFormat::kNone);
  if (job.export_to.empty() || !is_lossy) return;
  if (job.output.empty())
    throw InputError("--export holds PNG images, so --format {} needs -o for its own files.", get_extension(format));
  if (job.incremental) {
    throw InputError("--incremental would rebuild the export from lossy .{} files. Omit --incremental or --export.",
                     get_extension(format));
  }
}

BlockFormat get_requested_compression(const BakeSettings& settings, const Map& map) {
  return is_exact(map) ? BlockFormat::kNone : settings.compression.value_or(BlockFormat::kNone);
}

BlockFormat choose_compression(const BakeSettings& settings, const MapRequest& request, FileFormat format) {
  using enum BlockFormat;
  const Map& map = *request.map;
  if (format == FileFormat::kJpeg && is_exact(map))
    throw InputError("{} must stay exact, and JPEG is lossy. Bake it with --format png.", map.name);
  if (settings.compression || is_exact(map) || !holds_blocks(format)) return get_requested_compression(settings, map);
  // An error in the alpha of encoded light would scale the colour, and 16 bits were requested for their precision.
  if (map.pack || request.depth == Depth::kUint16) return kNone;
  const bool is_color = map.kind == MapKind::kColor;
  if (!is_integer(request.depth)) return is_color && map.channels <= 3 ? kBc6h : kNone;
  if (map.semantic == MapSemantic::kNormal) return kBc5;
  return map.channels == 1 && !is_color ? kBc4 : kBc7;
}

void add_compression_warnings(const ModelJob& model_job, ModelReport& report) {
  const OpenModel& model = model_job.model;
  std::set<std::string> warnings;
  for (std::size_t k = 0; k < report.outputs.size(); ++k) {
    const BlockFormat compression = report.outputs[k].compression;
    const Map& map = model_job.get_map(model_job.sources[k]);
    const bool is_jpeg = model_job.sources[k].format == FileFormat::kJpeg;
    const std::string_view encoding = is_jpeg ? "JPEG" : name(compression);
    const BlockLayout block = get_block_layout(compression);
    const int stored_count = is_jpeg ? 3 : block.channel_count;
    if (stored_count < count_significant_channels(map, model.options.shaded_scene(model.scene, map))) {
      warnings.insert(format_text("{} stores only {} of the {} channels of {}.", encoding,
                                  std::string_view("RGBA", stored_count), map.channels, map.name));
    }
    if (compression == BlockFormat::kBc6h && map.kind == MapKind::kData && (map.greatest || map.shader_output))
      warnings.insert(format_text("bc6h stores any negative values of {} as 0.", map.name));
    const Size size = report.outputs[k].size;
    if (!is_astc(compression) && (size.width % block.size.width != 0 || size.height % block.size.height != 0)) {
      warnings.insert(
          format_text("Direct3D 11 and WebGL reject BC textures of {}x{}. Use a --size that is a multiple of 4.",
                      size.width, size.height));
    }
  }
  for (const std::string& warning : warnings) report.warnings.push_back(model.scene.name + ": " + warning);
}

}  // namespace texkiln
