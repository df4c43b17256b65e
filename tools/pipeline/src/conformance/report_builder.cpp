#include "conformance/report_builder.h"

#include <cmath>
#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

/// Returns the first channel as unnormalized integer values up to `max_count`, stored as floats.
Image to_count_image(const Image& image, float max_count) {
  const TexelFormat format = image.format();
  Image counts(image.size(), {1, Depth::kFloat});
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const int index = x * format.stored_channels();
      const float count = format.depth == Depth::kUint8    ? static_cast<float>(image.row<std::uint8_t>(y)[index])
                          : format.depth == Depth::kUint16 ? static_cast<float>(image.row<std::uint16_t>(y)[index])
                                                           : image.texel(x, y).x;
      counts.row<float>(y)[x] = std::min(count, max_count);
    }
  }
  return counts;
}

}  // namespace

std::vector<std::string> check_inputs(const JudgingJob& job, InputFiles& inputs) {
  check_settings(apply_default_map(job.settings));
  check_driver_model(job.driver);
  inputs.declare_file(job.model);
  std::vector<std::filesystem::path> files;
  const std::shared_ptr<const ShaderMaps> shader = open_shader(job.settings.shader, inputs, files);
  std::vector<std::string> names;
  for (const Map* map : resolve_maps(job.settings, shader.get())) check_judgeable(*map), names.push_back(map->name);
  return names;
}

std::string get_page_name(const BakePlan& plan, const Page& page) {
  const TextureSet& set = plan.atlas.sets[page.set];
  if (set.outside != Outside::kUdim) return set.name;
  return format_text("{}{}{}", set.name, set.name.empty() ? "" : ".", get_udim_number(page.canvas.square));
}

void ReportBuilder::add_case(const Scene& scene, const std::string& page, const Case& test_case,
                             const Ruling& page_result, std::size_t index) {
  const Verdict& image_result = page_result.verdicts[index];
  const Image& image = *test_case.input.image;
  const bool is_count = test_case.input.holds == Holds::kHits || test_case.input.holds == Holds::kSampleMask;
  const Image reference_counts = is_count ? to_count_image(*test_case.reference, test_case.max_count) : Image();
  const Image candidate_counts = is_count ? to_count_image(image, test_case.max_count) : Image();
  const Image &reference = is_count ? reference_counts : *test_case.reference,
              &candidate = is_count ? candidate_counts : image;
  const Difference difference = compare_images(reference, candidate, {}, job_.settings.compute);

  JudgedImage& entry = report.cases.emplace_back(JudgedImage{page, test_case.subject, page_result.size, image.format(),
                                                             is_count, page_result.census, image_result});
  entry.verdict.marks = std::vector<Mark>();
  if (image_result.worst && image_result.worst->triangle)
    entry.worst_face = describe_face(scene, *image_result.worst->triangle);
  if (const std::int64_t count = image_result.unbounded - image_result.non_finite; count > 0) {
    report.warnings.push_back(
        format_text("{}: {} has no bound in {} texels, where a driver's rounding decides the value.", scene.name,
                    entry.name(), count));
  }
  if (image_result.non_finite > 0) {
    const std::string text =
        format_text("{}: {} is NaN or infinite in {} texels, where any value passes. `texkiln bake` locates the first.",
                    scene.name, entry.name(), image_result.non_finite);
    if (2 * image_result.non_finite >
        std::int64_t{page_result.size.width} * page_result.size.height - entry.count(Duty::kEmpty))
      throw InputError(text + " Too few are left to verify.");
    report.warnings.push_back(text);
  }
  entry.differing = difference.differing;
  auto duty = page_result.duties.begin();
  for (int y = 0; y < image.height(); ++y) {
    for (const float error : std::span(difference.errors.row<float>(y), image.width())) {
      entry.differing_fixed += error > 0 && (*duty == Duty::kCovered || *duty == Duty::kEmpty) ? 1 : 0;
      ++duty;
    }
  }
  const std::optional<Texel> worst = image_result.worst ? std::optional(image_result.worst->texel) : std::nullopt;
  image_data_.push_back(job_.reports.html.empty() ? ""
                                                  : encode_comparison_images({reference, candidate, difference, worst,
                                                                              &page_result, &image_result}));
}

CheckReport ReportBuilder::commit_reports(StagedFiles& files) {
  const auto is_empty = [](const JudgedImage& result) {
    return result.count(Duty::kEmpty) == std::int64_t{result.size.width} * result.size.height;
  };
  if (!report.cases.empty() && report.passed() && std::ranges::all_of(report.cases, is_empty)) {
    throw InputError(report.model.string() +
                     ": nothing is drawn, so there is nothing to verify. Check the camera, the UVs and the size.");
  }
  TestReport test_report = {format_text("texkiln {} {}", report.command, report.model.string()),
                            describe_driver(report)};
  if (report.wrong_renderer) test_report.entries.push_back({"renderer", false, {*report.wrong_renderer}});
  for (std::size_t k = 0; k < report.cases.size(); ++k) {
    const JudgedImage& result = report.cases[k];
    test_report.entries.push_back(
        {result.name(), result.verdict.passed(), describe_case(result), std::move(image_data_[k])});
  }
  stage_reports(test_report, job_.reports, files);
  job_.settings.compute.throw_if_cancelled();
  files.commit();
  return std::move(report);
}

}  // namespace texkiln
