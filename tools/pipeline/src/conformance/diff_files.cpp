#include "texkiln/diff_files.h"

#include <cmath>

#include "base/text.h"
#include "conformance/test_report.h"
#include "image/strict_image_reader.h"
#include "json.h"
#include "texkiln/error.h"
#include "texkiln/image_file.h"

namespace texkiln {
namespace {

void check_limits(const DiffJob& job) {
  const auto check_nonnegative = [](std::string_view option, std::optional<double> value) {
    if (!(value.value_or(0) >= 0)) throw InputError("{} must be 0 or more.", option);
  };
  check_nonnegative("--tolerance", job.tolerance), check_nonnegative("--max-texels", job.max_texels);
  check_nonnegative("--max-error", job.max_error), check_nonnegative("--max-rmse", job.max_rmse);
  check_nonnegative("--max-flip", job.max_flip);
}

std::vector<std::string> find_exceeded_limits(const DiffJob& job, const DiffReport& report) {
  const Difference& difference = report.difference;
  std::vector<std::string> failures;
  const bool has_error_limit = job.max_error || job.max_rmse || job.min_psnr || job.max_flip;
  if (difference.differing > job.max_texels.value_or(has_error_limit ? difference.compared : 0)) {
    failures.push_back(format_text("more than {} texels differ", job.max_texels.value_or(0)));
  }
  // A non-finite texel has no error value to compare with a limit.
  if (has_error_limit && difference.non_finite > 0)
    failures.emplace_back("one image has NaN or infinity where the other has not");
  if (job.max_error && difference.max_error > *job.max_error)
    failures.push_back(format_text("the max error is above {}", *job.max_error));
  if (job.max_rmse && difference.rmse > *job.max_rmse)
    failures.push_back(format_text("the RMSE is above {}", *job.max_rmse));
  if (job.min_psnr && difference.psnr() < *job.min_psnr)
    failures.push_back(format_text("the PSNR is below {} dB", *job.min_psnr));
  if (job.max_flip && report.flip.value().mean > *job.max_flip)
    failures.push_back(format_text("the mean FLIP error is above {}", *job.max_flip));
  return failures;
}

std::string describe_format(TexelFormat format) {
  return format_text("{} {}{}",
                     format.channels == 1   ? "grey"
                     : format.channels == 3 ? "RGB"
                                            : "RGBA",
                     name(format.depth), is_integer(format.depth) ? "-bit" : "");
}

TestReport make_test_report(const DiffReport& report, const Image& first, const Image& second, bool with_images) {
  std::vector<std::string> lines = describe(report);
  TestReportEntry entry = {"difference", report.passed(), {lines.back()}};
  entry.lines.insert(entry.lines.end(), lines.begin() + 1, lines.end() - 1);
  if (with_images)
    entry.image_data = encode_comparison_images({first, second, report.difference, report.difference.worst});
  return {"texkiln diff", {lines.front()}, {entry}};
}

}  // namespace

DiffReport diff_files(const DiffJob& job) {
  check_limits(job);
  const std::vector paths = {job.first, job.second, job.mask};
  OutputGuard guard;
  for (const std::filesystem::path& path : paths) guard.inputs->declare_file(path);
  reserve_outputs(guard, job.reports, {job.heat_map, job.flip_map});
  const ImageRole role = job.srgb ? ImageRole::kColor : ImageRole::kData;
  std::array<Image, 3> images;
  run_in_task_arena(job.compute, [&] {
    parallel_for_each(job.mask.empty() ? 2 : 3,
                      [&](std::size_t k) { images[k] = read_image_strictly(*guard.inputs, paths[k], role); });
  });
  const auto& [first, second, mask] = images;
  DiffReport report = {job.first, job.second, first.format(), second.format()};
  const DiffOptions options = {job.tolerance, job.mask.empty() ? nullptr : &mask, job.srgb};
  try {
    report.difference = compare_images(first, second, options, job.compute);
  } catch (const InputError& error) {
    throw InputError("{} and {}: {}", job.first.string(), job.second.string(), error.what());
  }
  if (job.measures_flip || job.max_flip || !job.flip_map.empty())
    report.flip = compute_flip(first, second, options, job.pixels_per_degree, job.compute);
  report.failures = find_exceeded_limits(job, report);
  if (!report.passed() && !job.srgb && is_integer(first.format().depth) != is_integer(second.format().depth)) {
    report.warnings.emplace_back("one image stores integers and the other floats. If they are colours, give --srgb.");
  }

  StagedFiles files(guard);
  if (!job.heat_map.empty()) stage_image(heat_map(report.difference), true, job.heat_map, files);
  if (!job.flip_map.empty()) stage_image(heat_map(report.flip.value().errors, 1), true, job.flip_map, files);
  stage_reports(make_test_report(report, first, second, !job.reports.html.empty()), job.reports, files);
  job.compute.throw_if_cancelled();
  files.commit();
  return report;
}

std::vector<std::string> describe(const DiffReport& report) {
  const Difference& difference = report.difference;
  std::vector lines = {
      format_text("{} ({}) and {} ({}), {}x{}", report.first.string(), describe_format(report.first_format),
                  report.second.string(), describe_format(report.second_format), difference.errors.width(),
                  difference.errors.height()),
      format_text("  {} of {} texels differ ({:.3g}%){}", difference.differing, difference.compared,
                  100.0 * difference.differing / difference.compared,
                  difference.rounding > 0 ? ", beyond what the change of depth explains" : ""),
      format_text("  max error {:.6g}{}, RMSE {:.6g}, PSNR {:.2f} dB", difference.max_error,
                  difference.worst && difference.non_finite == 0
                      ? format_text(" at ({}, {})", difference.worst->x, difference.worst->y)
                      : "",
                  difference.rmse, difference.psnr())};
  if (report.flip)
    lines.push_back(format_text("  mean {}-FLIP {:.6g}", report.flip->is_hdr ? "HDR" : "LDR", report.flip->mean));
  if (difference.non_finite > 0) {
    lines.push_back(format_text("  {} of them by NaN or infinity, first at ({}, {})", difference.non_finite,
                                difference.worst->x, difference.worst->y));
  }
  std::string summary = report.passed() ? "PASS" : "FAIL";
  for (const std::string& failure : report.failures)
    summary += (&failure == report.failures.data() ? ": " : "; ") + failure;
  lines.push_back(summary);
  return lines;
}

std::string to_json(const DiffReport& report) {
  const Difference& difference = report.difference;
  const auto image_to_json = [](const std::filesystem::path& path, TexelFormat format) {
    return Json{{"path", path.string()}, {"channels", format.channels}, {"depth", name(format.depth)}};
  };
  return serialize_json(
      {{"passed", report.passed()},
       {"failures", report.failures},
       {"first", image_to_json(report.first, report.first_format)},
       {"second", image_to_json(report.second, report.second_format)},
       {"width", difference.errors.width()},
       {"height", difference.errors.height()},
       {"compared_texels", difference.compared},
       {"differing_texels", difference.differing},
       {"non_finite_texels", difference.non_finite},
       {"max_error", difference.max_error},
       {"worst", difference.worst ? Json{{"x", difference.worst->x}, {"y", difference.worst->y}} : Json()},
       {"rmse", difference.rmse},
       {"psnr", std::isfinite(difference.psnr()) ? Json(difference.psnr()) : Json()},
       {"flip", report.flip ? Json(report.flip->mean) : Json()},
       {"warnings", report.warnings}});
}

}  // namespace texkiln
