// The command-independent form of a report, for JUnit XML and HTML output.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/diff.h"
#include "texkiln/judge.h"
#include "texkiln/report_files.h"
#include "texkiln/staged_files.h"

namespace texkiln {

struct TestReportEntry {
  std::string name;
  bool passed = true;
  std::vector<std::string> lines;
  std::string image_data;  // From encode_comparison_images(), or empty.
};

struct TestReport {
  std::string title;
  std::vector<std::string> header_lines;
  std::vector<TestReportEntry> entries;

  bool has_passed() const;
};

struct ComparisonImages {
  const Image &reference, &candidate;
  const Difference& difference;
  std::optional<Texel> worst;
  const Ruling* page_result = nullptr;
  const Verdict* image_result = nullptr;
};

/// Returns the HTML page's data for one entry, losslessly compressed. Crops a large image around the worst texel.
std::string encode_comparison_images(const ComparisonImages& images);

std::string to_html(const TestReport& report);
std::string to_junit(const TestReport& report);

/// Escapes `text` for XML or HTML content and attributes. Invalid UTF-8 and characters that XML forbids become U+FFFD.
std::string escape_markup(const std::string& text);

/// Reserves the reports, and `images`, whose names must have an image's extension. Empty paths are ignored.
void reserve_outputs(OutputGuard& guard, const ReportFiles& reports,
                     const std::vector<std::filesystem::path>& images = {});

void stage_reports(const TestReport& report, const ReportFiles& reports, StagedFiles& files);

/// Encodes in the format of the extension of `path`. Throws InputError if it is unknown or cannot store the depth.
void stage_image(const Image& image, bool is_color, const std::filesystem::path& path, StagedFiles& files);

}  // namespace texkiln
