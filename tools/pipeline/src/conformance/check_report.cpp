// Formats a CheckReport as text and as JSON.

#include <algorithm>

#include "base/text.h"
#include "conformance/report_builder.h"
#include "json.h"

namespace texkiln {
namespace {

/// Relative to the texels that a triangle may cover, so that empty atlas space does not lower the fraction.
double get_free_fraction(const JudgedImage& result) {
  const std::int64_t coverable_count =
      result.count(Duty::kFree) + result.count(Duty::kShared) + result.count(Duty::kCovered);
  return coverable_count == 0 ? 0
                              : static_cast<double>(result.count(Duty::kFree)) / static_cast<double>(coverable_count);
}

std::string describe_coverage(const JudgedImage& result) {
  return format_text(
      "{}x{}: {} texels must be covered ({} by any of several owners), {} must be empty, {} are free ({:.3g}%)",
      result.size.width, result.size.height, result.count(Duty::kCovered) + result.count(Duty::kShared),
      result.count(Duty::kShared), result.count(Duty::kEmpty), result.count(Duty::kFree),
      100 * get_free_fraction(result));
}

std::string describe_faults(const Verdict& image_result) {
  std::vector<std::string> kinds;
  for (std::size_t k = 1; k < kMarks; ++k) {
    if (image_result.counts[k] > 0)
      kinds.push_back(format_text("{} {}", image_result.counts[k], name(static_cast<Mark>(k))));
  }
  return format_text("{} wrong texel{}: {}", image_result.faults(), image_result.faults() == 1 ? "" : "s",
                     join_text(kinds, ", "));
}

std::string describe_worst(const JudgedImage& result) {
  if (!result.verdict.worst) return result.verdict.unbounded > 0 ? "no texel has a bound" : "nothing is drawn";
  const Finding& worst = *result.verdict.worst;
  const bool passed = worst.mark == Mark::kRight;
  if (passed && worst.error() == 0) return "exact";
  const double unit = result.is_count ? 1 : greatest_integer(result.format.depth);
  const auto format_value = [&](double value) {
    return unit > 1 ? format_text("{:g}", std::round(std::clamp(value, 0.0, 1.0) * unit * 100) / 100)
                    : format_text("{:.8g}", value);
  };
  const std::string location =
      format_text("({}, {}){}{}", worst.texel.x, worst.texel.y, worst.triangle ? " on " : "", result.worst_face);
  if (worst.mark == Mark::kWrongMargin) return format_text("worst at {}: it is not what dilation gives", location);
  return format_text("worst error {:.3g}{} at {}: {} is {}, and may be {} to {}", worst.error() * unit,
                     unit > 1 ? format_text("/{}", unit) : "", location,
                     result.format.channels == 1 || result.is_count ? "it" : std::string(1, "RGBA"[worst.channel]),
                     format_value(worst.value), format_value(worst.low), format_value(worst.high));
}

/// The first line is the summary.
std::vector<std::string> describe_result(const JudgedImage& result) {
  const Verdict& verdict = result.verdict;
  std::vector<std::string> lines;
  if (!verdict.passed())
    lines.push_back(verdict.faults() > 0 ? describe_faults(verdict)
                                         : "each texel is within its bound, but the errors are systematic");
  lines.push_back(describe_worst(result));
  for (const auto& [fault, explanation] : verdict.diagnoses) lines.push_back(format_text("{}: {}", fault, explanation));
  for (const Diagnosis& inference : verdict.inferences)
    lines.push_back("found from the image: " + inference.explanation);
  return lines;
}

Json finding_to_json(const Finding& worst, const std::string& face) {
  return {{"x", worst.texel.x},
          {"y", worst.texel.y},
          {"kind", name(worst.mark)},
          {"triangle", worst.triangle ? Json(*worst.triangle + 1) : Json()},
          {"face", face},
          {"channel", worst.channel},
          {"error", worst.error()},
          {"value", worst.value},
          {"expected", worst.expected},
          {"low", worst.low},
          {"high", worst.high}};
}

Json case_to_json(const JudgedImage& result) {
  const Verdict& image_result = result.verdict;
  Json faults = Json::object(), diagnoses = Json::array(), inferences = Json::array();
  for (std::size_t k = 1; k < kMarks; ++k) {
    std::string key(name(static_cast<Mark>(k)));
    std::ranges::replace(key, ' ', '_');
    faults[key] = image_result.counts[k];
  }
  for (const auto& [fault, explanation] : image_result.diagnoses)
    diagnoses.push_back({{"fault", fault}, {"explanation", explanation}});
  for (const auto& [property, explanation] : image_result.inferences)
    inferences.push_back({{"property", property}, {"explanation", explanation}});
  return {{"page", result.page},
          {"subject", result.subject},
          {"passed", image_result.passed()},
          {"width", result.size.width},
          {"height", result.size.height},
          {"must_be_covered", result.count(Duty::kCovered) + result.count(Duty::kShared)},
          {"shared", result.count(Duty::kShared)},
          {"must_be_empty", result.count(Duty::kEmpty)},
          {"free", result.count(Duty::kFree)},
          {"free_share", get_free_fraction(result)},
          {"wrong_texels", image_result.faults()},
          {"faults", faults},
          {"widened", image_result.widened},
          {"unbounded", image_result.unbounded},
          {"biased", image_result.is_biased},
          {"differing", result.differing},
          {"differing_fixed", result.differing_fixed},
          {"worst", image_result.worst ? finding_to_json(*image_result.worst, result.worst_face) : Json()},
          {"diagnoses", diagnoses},
          {"inferred", inferences}};
}

}  // namespace

bool CheckReport::passed() const {
  return !wrong_renderer &&
         std::ranges::all_of(cases, [](const JudgedImage& result) { return result.verdict.passed(); });
}

std::vector<std::string> describe_driver(const CheckReport& report) {
  const DriverModel& driver = report.driver;
  return {
      format_text("{}: {}", report.command == "check" ? "Renderer" : "Image", report.renderer),
      format_text("{}: {} subpixel bits, rounding {}, ties {}", report.command == "check" ? "Probed" : "Allowing for",
                  driver.subpixel_bits, name(driver.rounding), name(driver.ties))};
}

std::vector<std::string> describe_case(const JudgedImage& result) {
  std::vector<std::string> lines = describe_result(result);
  lines.push_back(describe_coverage(result));
  return lines;
}

std::vector<std::string> describe(const CheckReport& report) {
  std::vector<std::string> lines = describe_driver(report);
  std::string heading;
  int failure_count = 0;
  for (const JudgedImage& result : report.cases) {
    const std::string case_heading =
        format_text("{} {}", result.page.empty() ? report.model.string() : result.page, describe_coverage(result));
    if (std::exchange(heading, case_heading) != case_heading) lines.push_back(heading);
    const bool passed = result.verdict.passed();
    failure_count += passed ? 0 : 1;
    std::string prefix = format_text("  {}  {:<13}", passed ? "pass" : "FAIL", result.subject);
    for (const std::string& line : describe_result(result))
      lines.push_back(format_text("{:<21} {}", std::exchange(prefix, ""), line));
  }
  if (report.cases.empty() && !report.wrong_renderer) return {"Saved. No image was verified."};
  lines.push_back(report.wrong_renderer ? "FAIL: " + *report.wrong_renderer
                  : failure_count > 0   ? format_text("FAIL: {} of {}", failure_count, report.cases.size())
                                        : "PASS");
  return lines;
}

std::string to_json(const CheckReport& report) {
  Json cases = Json::array();
  for (const JudgedImage& result : report.cases) cases.push_back(case_to_json(result));
  const DriverModel& driver = report.driver;
  return serialize_json(
      {{"passed", report.passed()},
       {"model", report.model.string()},
       {report.command == "check" ? "renderer" : "image", report.renderer},
       {"wrong_renderer", report.wrong_renderer.has_value()},
       {"driver",
        {{"subpixel_bits", driver.subpixel_bits}, {"rounding", name(driver.rounding)}, {"ties", name(driver.ties)}}},
       {"cases", cases},
       {"warnings", report.warnings}});
}

}  // namespace texkiln
