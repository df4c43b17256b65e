#pragma once

#include <limits>
#include <string>

#include "conformance/test_report.h"
#include "texkiln/check.h"

namespace texkiln {

/// Collects the results of `check` or `verify`, and writes their reports.
class ReportBuilder {
 public:
  ReportBuilder(std::string command, const JudgingJob& job)
      : report{std::move(command), job.model, {}, job.driver}, job_(job) {}

  struct Case {
    std::string subject;
    Exhibit input;
    const Image* reference;
    float max_count = std::numeric_limits<float>::infinity();  // Counts are compared with the reference up to this.
  };
  /// `index` selects the case's element of `page_result.verdicts`.
  void add_case(const Scene& scene, const std::string& page, const Case& test_case, const Ruling& page_result,
                std::size_t index);
  /// Adds the reports to `files`, and commits them all.
  CheckReport commit_reports(StagedFiles& files);

  CheckReport report;

 private:
  const JudgingJob& job_;
  std::vector<std::string> image_data_;  // One per case.
};

/// Returns the names of the job's maps. Throws InputError if the job cannot be verified.
std::vector<std::string> check_inputs(const JudgingJob& job, InputFiles& inputs);

/// Returns SET, UDIM or SET.UDIM; empty for a model's only image.
std::string get_page_name(const BakePlan& plan, const Page& page);

/// Return the report's header lines, and the lines of one case.
std::vector<std::string> describe_driver(const CheckReport& report);
std::vector<std::string> describe_case(const JudgedImage& result);

}  // namespace texkiln
