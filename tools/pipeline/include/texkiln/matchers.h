// A GoogleTest matcher for verify(). It needs no header of GoogleTest's, and works with version 1.11 or later.
#pragma once

#include <ostream>

#include "texkiln/check.h"
#include "texkiln/error.h"

namespace TEXKILN_API texkiln {

class RenderingMatcher {
 public:
  // NOLINTBEGIN(readability-identifier-naming): GoogleTest prescribes these names.
  using is_gtest_matcher = void;

  explicit RenderingMatcher(VerifyJob job) : job_(std::move(job)) {}

  bool MatchAndExplain(const std::filesystem::path& image, std::ostream* explanation) const {
    VerifyJob job = job_;
    job.image = image;
    return verify_job(job, explanation);
  }
  bool MatchAndExplain(const Image& image, std::ostream* explanation) const {
    VerifyJob job = job_;
    job.image = "in memory";
    job.pixels = &image;
    return verify_job(job, explanation);
  }
  void DescribeTo(std::ostream* out) const { *out << "is a conformant rendering of " << job_.model; }
  void DescribeNegationTo(std::ostream* out) const { *out << "is not a conformant rendering of " << job_.model; }
  // NOLINTEND(readability-identifier-naming)

 private:
  /// Invalid input throws, so that it fails the test under Not() too.
  static bool verify_job(const VerifyJob& job, std::ostream* explanation) {
    const CheckReport report = verify(job);
    if (explanation == nullptr) return report.passed();
    for (const std::string& line : describe(report)) *explanation << '\n' << line;
    for (const std::string& warning : report.warnings) *explanation << "\nwarning: " << warning;
    return report.passed();
  }

  VerifyJob job_;
};

/// Matches an Image, or the path of one, that passes verify() for `job`, whose `image` is ignored.
inline RenderingMatcher is_rendering_of(VerifyJob job) { return RenderingMatcher(std::move(job)); }

/// Matches the base colour of `model` in its atlas, as `bake` makes it; or a view of it, if `camera` is set.
inline RenderingMatcher is_rendering_of(const std::filesystem::path& model,
                                        const std::optional<CameraOptions>& camera = {}) {
  VerifyJob job;
  job.model = model;
  if (camera) job.view.emplace().view.camera = *camera;
  return RenderingMatcher(std::move(job));
}

}  // namespace TEXKILN_API texkiln
