#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/command_list.h"
#include "texkiln/judge.h"
#include "texkiln/raw_image.h"
#include "texkiln/report_files.h"
#include "texkiln/settings.h"
#include "texkiln/view_settings.h"

namespace TEXKILN_API texkiln {

/// The options common to `check` and `verify`.
struct JudgingJob {
  std::filesystem::path model;  // Or a draw file.
  /// With no maps, verifies the base colour; or in a view, the default shading.
  BakeSettings settings = {.maps = {}, .bake = {.overlap = Overlap::kLast}};
  /// Set to verify a camera view instead of an atlas. For common fields, such as the size, `settings` takes precedence.
  std::optional<ViewSettings> view;
  DriverModel driver;  // `check` probes the subpixel bits, the rounding and the tie rule.
  ReportFiles reports;
};

struct CheckJob : JudgingJob {
  std::string expect_renderer;  // A case-insensitive substring of the renderer's name.
  bool snap = false;            // See GlOptions::snap.
};

struct VerifyJob : JudgingJob {
  std::filesystem::path image;  // May be empty if `save_mask` or `save_reference` is set.
  std::optional<Size> size;     // Default: the size of `image`.
  std::optional<RawLayout> raw;
  std::size_t row_bytes = 0;
  bool flip_y = false;
  Holds holds = Holds::kValues;
  std::string page;  // Selects one of several pages: SET, UDIM or SET.UDIM.
  std::filesystem::path save_mask, save_reference;

  // These replace the members of `driver`. Unless one is set, or `driver` has another value than its default, the
  // property is found from the image.
  std::optional<int> subpixel_bits, max_anisotropy;
  std::optional<Origin> origin;  // Found only with `flip_y`.

  const Image* pixels = nullptr;  // If set, it is verified in place of a file, and `image` only names it.
  ReadCommand attachment;         // For a draw file.
};

/// The verification result for one image.
struct JudgedImage {
  std::string page, subject;
  Size size;
  TexelFormat format;
  bool is_count = false;                 // Values are integers, not normalized as by Image::texel().
  std::array<std::int64_t, 4> census{};  // Texel counts, indexed by Duty.
  Verdict verdict;                       // Without its per-texel marks.
  std::string worst_face;
  /// Texels that are not bit-identical to the CPU reference; and those among them that are neither free nor shared.
  std::int64_t differing = 0, differing_fixed = 0;

  std::int64_t count(Duty duty) const { return census[static_cast<std::size_t>(duty)]; }
  std::string name() const { return page.empty() ? subject : page + " " + subject; }
};

struct CheckReport {
  std::string command;
  std::filesystem::path model;
  std::string renderer;  // For `verify`, the image's path.
  DriverModel driver;
  std::optional<std::string> wrong_renderer;  // A message if the renderer is unexpected; nothing is then verified.
  std::vector<JudgedImage> cases;
  std::vector<std::string> warnings;

  bool passed() const;
};

/// Each writes all of its files or none, and throws InputError, MachineError and Cancelled.
CheckReport check(const CheckJob& job);
CheckReport verify(const VerifyJob& job);

/// Returns human-readable lines; the last is the overall result.
std::vector<std::string> describe(const CheckReport& report);
std::string to_json(const CheckReport& report);

}  // namespace TEXKILN_API texkiln
