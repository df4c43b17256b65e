// Turns models into compact glTF files with one atlas. See docs/optimize.md.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/image.h"
#include "texkiln/stopwatch.h"

namespace TEXKILN_API texkiln {

struct OptimizeJob {
  std::vector<std::filesystem::path> models;  // A directory stands for the models below it.
  std::filesystem::path output;               // A .glb or .gltf, or a directory for MODEL.glb.
  /// The lower of these limits applies. A model within both is not simplified.
  std::optional<std::size_t> triangle_count;
  double triangle_fraction = 1;
  Size size = {2048, 2048};
  int samples = 4;                   // Per texel.
  bool is_lossless = false;          // Otherwise images without alpha, other than normals and emission, may be JPEG.
  bool copy_outside_images = false;  // See ExportOptions.
  bool strict = false;               // Treats warnings as errors, per model.
  Compute compute;
};

struct OptimizedModel {
  std::filesystem::path model, output;
  std::optional<std::string> error;  // If set, nothing was written.
  std::size_t source_triangle_count = 0, triangle_count = 0;
  std::size_t source_primitive_count = 0, primitive_count = 0;
  std::size_t byte_count = 0;
  std::vector<std::string> maps, warnings;
  StageTimes times;
};

/// An invalid model is reported, and the others are still written. Throws InputError for an invalid job, MachineError,
/// std::bad_alloc and Cancelled.
std::vector<OptimizedModel> optimize_files(const OptimizeJob& job);

std::string to_json(const std::vector<OptimizedModel>& models);

}  // namespace TEXKILN_API texkiln
