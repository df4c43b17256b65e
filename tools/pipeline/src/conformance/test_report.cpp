#include "conformance/test_report.h"

#include <algorithm>

#include "base/text.h"
#include "json.h"
#include "output_names.h"
#include "texkiln/error.h"

namespace texkiln {

namespace fs = std::filesystem;

bool TestReport::has_passed() const { return std::ranges::all_of(entries, &TestReportEntry::passed); }

std::string escape_markup(const std::string& text) {
  const auto valid = Json::parse(serialize_json(text)).get<std::string>();
  std::string markup;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto first = static_cast<unsigned char>(rest[0]);
    const bool is_noncharacter = rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF");
    if (std::string_view("&<>\"'\t\n").find(rest[0]) != std::string_view::npos) {
      markup += format_text("&#{};", int{first});
    } else if (is_noncharacter || first < ' ' || first == 0x7F) {
      markup += "\xEF\xBF\xBD";
    } else {
      markup += rest[0];
    }
    rest.remove_prefix(is_noncharacter ? 3 : 1);
  }
  return markup;
}

std::string to_junit(const TestReport& report) {
  const auto join_lines = [](const std::vector<std::string>& lines) {
    return escape_markup(format_text("{}", join_text(lines, "\n")));
  };
  const std::string title = escape_markup(report.title);
  const std::string counts = format_text(R"(tests="{}" failures="{}" errors="0")", report.entries.size(),
                                         std::ranges::count(report.entries, false, &TestReportEntry::passed));
  std::string xml = format_text(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite name=\"{1}\" {0}>\n", counts, title);
  for (const TestReportEntry& entry : report.entries) {
    const std::string text = join_lines(entry.lines);
    const std::string result =
        entry.passed ? format_text("<system-out>{}</system-out>", text)
                     : format_text(R"(<failure message="{}">{}</failure>)", escape_markup(entry.lines.at(0)), text);
    xml += format_text("    <testcase classname=\"{}\" name=\"{}\">\n      {}\n    </testcase>\n", title,
                       escape_markup(entry.name), result);
  }
  return xml + format_text("    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n",
                           join_lines(report.header_lines));
}

void reserve_outputs(OutputGuard& guard, const ReportFiles& reports, const std::vector<fs::path>& images) {
  for (const fs::path& path : images) {
    guard.reserve_output(path);
    if (path.empty() || infer_output_format(path)) continue;
    throw InputError("{}: expected the name of an image, ending in .png, .exr, .tif or .tga.", path.string());
  }
  guard.reserve_output(reports.junit);
  guard.reserve_output(reports.html);
}

void stage_reports(const TestReport& report, const ReportFiles& reports, StagedFiles& files) {
  if (!reports.junit.empty()) files.add(reports.junit, to_junit(report));
  if (!reports.html.empty()) files.add(reports.html, to_html(report));
}

void stage_image(const Image& image, bool is_color, const fs::path& path, StagedFiles& files) {
  const std::optional<FileFormat> format = infer_output_format(path);
  const Depth depth = image.format().depth;
  if (!format || !supports_depth(*format, depth)) {
    throw InputError("{}: this image has depth {}. Use the extension {} or .tiff.", path.string(), name(depth),
                     is_integer(depth) ? ".png" : ".exr");
  }
  files.add(path, encode_image(image, {*format, is_color && is_integer(depth), is_color}));
}

}  // namespace texkiln
