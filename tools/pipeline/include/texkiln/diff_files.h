#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/diff.h"
#include "texkiln/flip.h"
#include "texkiln/report_files.h"

namespace TEXKILN_API texkiln {

struct DiffJob {
  std::filesystem::path first, second;
  std::filesystem::path mask, heat_map;  // Either may be empty.
  double tolerance = 0;
  bool srgb = false;  // See DiffOptions.

  /// Every threshold that is set must be met. If none is set, no texel may differ.
  std::optional<std::int64_t> max_texels;
  std::optional<double> max_error, max_rmse, min_psnr;

  ReportFiles reports;
  Compute compute;

  std::optional<double> max_flip;  // A threshold on the mean FLIP error.
  std::filesystem::path flip_map;  // May be empty.
  bool measures_flip = false;      // Implied by those two. FLIP is much slower than the other metrics.
  double pixels_per_degree = kDefaultPixelsPerDegree;
};

struct DiffReport {
  std::filesystem::path first, second;
  TexelFormat first_format, second_format;
  Difference difference;
  std::vector<std::string> failures;  // One message per violated threshold.
  std::vector<std::string> warnings;
  std::optional<FlipResult> flip;

  bool passed() const { return failures.empty(); }
};

/// Compares two image files, and writes all output files or none. Throws InputError.
DiffReport diff_files(const DiffJob& job);

/// Returns human-readable lines; the last is the overall result.
std::vector<std::string> describe(const DiffReport& report);
std::string to_json(const DiffReport& report);

}  // namespace TEXKILN_API texkiln
