#include "texkiln/inspect_files.h"

#include <algorithm>
#include <cstring>

#include "atlas/select_submeshes.h"
#include "base/text.h"
#include "conformance/test_report.h"
#include "output_names.h"
#include "texkiln/model_file.h"
#include "texkiln/stopwatch.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

void inspect_uv_sets(AtlasOptions options, const Compute& compute, InspectReport& report) {
  const Scene& scene = report.scene;
  std::bitset<kMaxUvSets> present_sets, common_sets = ~present_sets;
  for (const std::uint32_t part : select_submeshes(scene, options)) {
    present_sets |= scene.parts[part].uv_sets;
    if (scene.parts[part].uv_sets.any()) common_sets &= scene.parts[part].uv_sets;
  }
  if (present_sets.none()) return;
  const auto inspect_set = [&] {
    report.uv_sets.push_back(inspect(scene, plan_atlas(scene, options, compute), report.size, compute));
  };
  inspect_set();
  if (options.uv_set) return;
  for (int set = 0; set < kMaxUvSets; ++set) {
    options.uv_set = set;
    if (common_sets[set] && set != report.uv_sets[0].atlas.uv_set) inspect_set();
    if (common_sets[set] || !present_sets[set]) continue;
    report.warnings.push_back(
        format_text("{}: only some objects have UV set {}. Choose them with --only to inspect it.", scene.name, set));
  }
}

/// Draws all pages of one UV set in a grid, scaled so that the result is about 2x2 pages in size.
Image draw_contact_sheet(const InspectReport& report, const Compute& compute) {
  constexpr int kMaxImages = 1024, kSeparatorWidth = 2;
  const Inspection& inspection = report.uv_sets[0];
  std::vector<std::pair<std::size_t, UvViewport>> images;
  for (std::size_t set = 0; set < inspection.sets.size(); ++set) {
    for (const UvViewport& viewport : inspection.sets[set].canvases) images.emplace_back(set, viewport);
  }
  const int count = static_cast<int>(images.size());
  if (count == 0) return {};
  if (count > kMaxImages) {
    throw InputError("{}: {} pages exceed the maximum of {} per image. Pass a directory to -o, or use --only.",
                     report.scene.name, count, kMaxImages);
  }
  int columns = 1;
  while (columns * columns < count) ++columns;
  const int total_spacing = (columns - 1) * kSeparatorWidth, rows = (count + columns - 1) / columns;
  const auto get_cell_extent = [&](int side) {
    return std::clamp((std::min(2 * side, kMaxSize) - total_spacing) / columns, 1, side);
  };
  const Size cell = {get_cell_extent(report.size.width), get_cell_extent(report.size.height)};
  Image sheet({columns * cell.width + total_spacing, rows * (cell.height + kSeparatorWidth) - kSeparatorWidth},
              {3, Depth::kUint8});
  std::memset(sheet.row(0), 0xFF, sheet.stride() * sheet.height());
  for (int k = 0; k < count; ++k) {
    const Image image = draw_layout(report.scene, inspection, images[k].first, images[k].second, cell, compute);
    const Texel corner = {k % columns * (cell.width + kSeparatorWidth), k / columns * (cell.height + kSeparatorWidth)};
    for (int y = 0; y < cell.height; ++y) {
      std::copy_n(image.row<std::uint32_t>(y), cell.width, sheet.row<std::uint32_t>(corner.y + y) + corner.x);
    }
  }
  return sheet;
}

void write_layout_images(const InspectJob& job, OutputGuard& guard, InspectReport& report) {
  StagedFiles files(guard);
  const auto add_image = [&](const fs::path& path, const Image& image) {
    stage_image(image, true, path, files);
    report.pictures.push_back(path);
  };
  if (!infer_output_format(job.output)) {
    for (const Inspection& inspection : report.uv_sets) {
      const std::vector<std::string> names = make_set_file_names(inspection.atlas.sets);
      for (std::size_t set = 0; set < names.size(); ++set) {
        for (const UvViewport& viewport : inspection.sets[set].canvases) {
          const bool udim = job.atlas.outside == Outside::kUdim;
          add_image(job.output / format_text("{}_uv{}{}{}{}.png", job.model.stem().string(), inspection.atlas.uv_set,
                                             names[set].empty() ? "" : "_", names[set],
                                             udim ? format_text(".{}", get_udim_number(viewport.square)) : ""),
                    draw_layout(report.scene, inspection, set, viewport, job.size, job.compute));
        }
      }
    }
  } else if (!report.uv_sets.empty()) {
    if (const Image sheet = draw_contact_sheet(report, job.compute); sheet.width() > 0) add_image(job.output, sheet);
  }
  job.compute.throw_if_cancelled();
  files.commit();
  if (report.pictures.empty()) report.warnings.push_back(report.scene.name + ": there is no layout to draw.");
}

}  // namespace

InspectReport inspect_files(const InspectJob& job) {
  UnwrapOptions unwrapping = job.unwrapping;
  unwrapping.size = job.size, unwrapping.only = job.atlas.only, unwrapping.exclude = job.atlas.exclude;
  check_options(unwrapping);
  if (job.unwrap && job.atlas.uv_set) {
    throw InputError("--uv selects an existing UV set, but --unwrap generates a new one. Omit one of them.");
  }
  InspectReport report = {.size = job.size};
  run_in_task_arena(job.compute, [&] {
    OutputGuard guard;
    guard.add_root(job.output);
    report.scene = load_model(job.model, guard.inputs);
    if (infer_output_format(job.output)) guard.check_output(job.output);
    report.warnings = report.scene.warnings;
    AtlasOptions atlas = job.atlas;
    if (job.unwrap) {
      Stopwatch stopwatch;
      report.unwrapped = unwrap(report.scene, unwrapping, job.compute);
      report.unwrap_ms = stopwatch.measure_lap();
      report.unwrapped->select(atlas);
      std::ranges::copy(report.unwrapped->warnings, std::back_inserter(report.warnings));
    }
    inspect_uv_sets(atlas, job.compute, report);
    if (!job.output.empty()) write_layout_images(job, guard, report);
  });
  return report;
}

}  // namespace texkiln
