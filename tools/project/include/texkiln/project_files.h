#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "texkiln/input_files.h"
#include "texkiln/normals.h"
#include "texkiln/project_images.h"
#include "texkiln/unwrap.h"

namespace TEXKILN_API texkiln {

struct ViewFile {
  std::filesystem::path image;
  SourceCamera camera;
  std::filesystem::path mask;  // May be empty.
};

/// Reads a NeRF `transforms.json`, or a report of `texkiln view --json`. Throws InputError.
std::vector<ViewFile> read_camera_file(InputFiles& inputs, const std::filesystem::path& path);

struct ProjectJob {
  std::filesystem::path model;
  std::vector<ViewFile> views;
  std::vector<std::filesystem::path> camera_files;  // Their views follow `views`.
  /// Each may be empty, and then is not written. With `export_to`, a model without UVs is unwrapped.
  std::filesystem::path output, mask_output, export_to;
  ProjectionOptions projection;
  NormalOptions normals;
  bool unwrap = false;
  UnwrapOptions unwrapping;  // Its size, UV set and selection are taken from `projection`.
  Compute compute;
};

struct ProjectReport {
  std::filesystem::path model;
  std::vector<std::filesystem::path> images;  // Parallel to ProjectedTexture::views.
  std::vector<std::filesystem::path> outputs;
  ProjectedTexture texture;  // Its warnings include those of loading and exporting.
  double total_ms = 0;
};

/// Projects the views, and writes all files or none. Throws InputError, MachineError, std::bad_alloc and Cancelled.
ProjectReport project_files(const ProjectJob& job);

std::string to_json(const ProjectReport& report);

}  // namespace TEXKILN_API texkiln
