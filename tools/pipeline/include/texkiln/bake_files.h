#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/export_model.h"
#include "texkiln/settings.h"
#include "texkiln/shards.h"
#include "texkiln/unwrap.h"

namespace TEXKILN_API texkiln {

/// An engine's conventions for channel packing, normal maps and file names.
enum class Preset : std::uint8_t { kGltf, kUnity, kUnreal, kGodot };

struct BakeJob {
  std::vector<std::filesystem::path> models;
  /// A directory, for MODEL[_SET]_MAP[.UDIM].EXT; or the path of a single image, if it has an image extension.
  /// May be empty with `export_to`: then only the images that the export does not contain are written, next to it.
  std::filesystem::path output;
  BakeSettings settings;
  /// A previous bake to blend onto: one image, or a directory of images with the same names.
  std::filesystem::path over;
  bool unwrap = false;
  UnwrapOptions unwrapping;         // Its size, UV set and selection are taken from `settings`.
  std::filesystem::path export_to;  // A .glb or .gltf. Missing or unusable UVs are then unwrapped automatically.
  ExportOptions exporting;

  bool dry_run = false;              // Plans and validates, but writes nothing.
  bool strict = false;               // Treats warnings as errors, per model.
  bool incremental = false;          // Skips outputs that are up to date.
  std::optional<ShardNumber> shard;  // If set, `output` is a directory that receives this shard of each model.
  std::filesystem::path merge_from;  // A directory of shards, which are merged instead of shading.
  /// The options that affect the texels, as text. Shards store them so that `texkiln merge` can reconstruct the job.
  std::vector<GivenOption> given;
  /// Stored in shards. If set for a merge, the shards of other jobs are ignored.
  std::string job_id;
  /// An export dilates over the whole image, so that runtime mipmaps sample no background. This flag disables that, as
  /// does a non-default margin or background.
  bool keeps_margin = false;

  bool directional = false;               // Adds the map light-direction to light.
  std::vector<std::string> vertex_light;  // Globs of objects that the export lights by vertex. They get no texels.
  std::filesystem::path manifest;         // If set, a JSON file that tells an engine which image goes where.

  /// File names without the extension, with {model}, {set}, {map} and {udim}. Unset: the preset's, or the default.
  std::optional<std::string> name_template;
  std::optional<Preset> preset;
};

struct OutputReport {
  std::filesystem::path path;                 // Empty if the image exists only in the export.
  std::vector<std::filesystem::path> levels;  // Mip levels 1 and up, if stored as separate files.
  std::string map, set;
  int uv_set = 0;
  std::optional<int> udim;
  std::vector<std::string> objects;
  Size size;
  TexelFormat format;
  bool srgb = false;
  std::uint64_t hash = 0;  // See hash_texels().
  std::int64_t covered = 0, overlapped = 0, missed = 0, unfilled = 0, clipped = 0;
  std::uint32_t skipped = 0;
  NonFinite non_finite;
  bool up_to_date = false;  // If true, the file was not rewritten.
  BlockFormat compression = BlockFormat::kNone;
};

struct ShardReport {
  std::filesystem::path path;
  std::size_t tiles = 0;
  bool up_to_date = false;
};

struct ModelReport {
  std::filesystem::path model;
  /// If set, the model was invalid and none of its files was written.
  std::optional<std::string> error;
  std::vector<OutputReport> outputs;
  std::size_t triangles = 0;
  int uv_set = 0;  // Lightmaps may use another set; see OutputReport.
  Split split = Split::kNone;
  std::string normals;  // Describes `normal_source`. Empty if no map uses normals.
  NormalSource normal_source;
  std::optional<Bounds> bounds;  // Set if a map is normalized to them.
  // Summed over the pages; each page counts once, regardless of its map count.
  std::int64_t covered = 0, overlapped = 0, skipped = 0;
  std::optional<std::int64_t> missed;  // Set if there is a high-poly model.
  RayChoices choices;
  std::optional<Unwrapped> unwrapped;
  std::optional<ShardReport> shard;                 // If set, `outputs` is empty.
  std::vector<std::filesystem::path> export_files;  // The model is last.
  std::vector<ExportedPart> export_parts;           // ExportedTexture::source is an index in `outputs`.
  std::vector<std::string> warnings;
  StageTimes times;
  std::filesystem::path backup;            // See ExportedModel::backup.
  std::vector<std::string> promoted_maps;  // Maps promoted to float because values exceeded the default depth.
  float unlit_exposure = 1;                // See ExportedModel::exposure.
};

struct BakeReport {
  std::vector<ModelReport> models;
  bool dry_run = false;  // If true, only up-to-date outputs have hashes and counts.
  int threads = 0;
  Simd simd = Simd::kAuto;
  double total_ms = 0;
};

/// Bakes each model and writes all of its files or none. An invalid model is reported, and the others still bake.
/// Throws InputError for an invalid job, MachineError, std::bad_alloc and Cancelled.
BakeReport bake_files(const BakeJob& job);

std::string to_json(const BakeReport& report);

}  // namespace TEXKILN_API texkiln
