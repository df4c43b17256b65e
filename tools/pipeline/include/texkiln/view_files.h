#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/view_settings.h"

namespace TEXKILN_API texkiln {

struct ViewJob {
  std::filesystem::path model, output;
  std::optional<std::filesystem::path> depth_output;
  DepthOutput depth_kind = DepthOutput::kWindow;
  ViewSettings settings;
};

struct ViewedImage {
  std::filesystem::path path;
  TexelFormat format;
  bool srgb = false;
  std::uint64_t hash = 0;  // See hash_texels().
};

struct ViewReport {
  std::filesystem::path model;
  std::size_t triangles = 0;
  Size size;
  Camera camera;
  ViewedImage color;
  std::optional<ViewedImage> depth;
  std::vector<BakedFile> baked;
  std::int64_t covered = 0;
  std::vector<std::string> warnings;
  StageTimes times;
  double total_ms = 0;
};

/// Renders the model and writes all files or none. Throws InputError, MachineError, std::bad_alloc and Cancelled.
ViewReport view_files(const ViewJob& job);

std::string to_json(const ViewReport& report);

}  // namespace TEXKILN_API texkiln
