#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "texkiln/bake_files.h"
#include "texkiln/view_settings.h"

namespace TEXKILN_API texkiln {

inline constexpr int kBenchRuns = 15;

struct BenchJob {
  std::filesystem::path model;
  /// With no maps and no shader, times the base colour; or in a view, the default shading.
  BakeSettings settings = {.maps = {}, .bake = {.overlap = Overlap::kLast}};
  int runs = kBenchRuns;  // Excluding one warm-up run.
  /// Set to time a camera view instead of a bake. For common fields, such as the size, `settings` takes precedence.
  std::optional<ViewSettings> view;
  std::filesystem::path baseline;  // The JSON report of a previous run.
  double max_slowdown = 10;        // Percent by which a best time may exceed the baseline's.
  /// The options of a bake that `settings` lacks. If one is set, whole runs of bake_files() are timed, from file to
  /// file, with `model` and `settings`. Without an output or an export, they write to a temporary directory.
  BakeJob files;
};

struct Timing {
  double best_ms = 0, median_ms = 0, worst_ms = 0;
  StageTimes stages;  // Of the best run.
  /// Set with a shader. On OpenGL, `compile_ms` is the time of the warm-up run minus that of the best run.
  std::optional<double> compile_ms;
  std::optional<double> shader_ns;  // Minimum shader-only time per sample, on one CPU thread.
  std::optional<double> timer_ms;   // Minimum draw time, from OpenGL timer queries.
};

struct BenchComparison {
  std::string backend;
  double baseline_ms = 0, ratio = 0;
  bool regressed = false;
};

struct BenchReport {
  std::filesystem::path model;
  std::vector<std::string> maps;
  bool is_view = false;
  bool includes_files = false;  // See BenchJob::files.
  Size size;
  std::size_t triangles = 0, pages = 0;
  std::int64_t covered = 0;
  int runs = 0, threads = 0;
  Simd simd = Simd::kAuto;
  Timing cpu;
  std::optional<Timing> gl;                  // With Backend::kGl.
  GlDevice device;                           // Likewise.
  std::vector<BenchComparison> comparisons;  // With a baseline.
  std::vector<std::string> warnings;

  bool regressed() const { return std::ranges::any_of(comparisons, &BenchComparison::regressed); }
};

/// Times a bake from a scene in memory, with textures decoded and mipmapped, to final texels in memory: atlas planning,
/// binning, coverage, shading, quantization and dilation. Only allocations are reused between runs. OpenGL is timed
/// from the planned and uploaded scene through readback, excluding texel counting. A view is timed likewise, from a
/// resolved camera to its pixels.
BenchReport bench(const BenchJob& job);

/// Like bench(), on the CPU, for a scene in memory and arbitrary maps, such as custom kernels.
BenchReport bench_bake(const Scene& scene, const BakeOptions& options, const Compute& compute = {},
                       int runs = kBenchRuns);

std::string to_json(const BenchReport& report);

}  // namespace TEXKILN_API texkiln
