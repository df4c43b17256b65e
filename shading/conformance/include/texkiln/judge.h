// Verifies GPU output against the variation that a conformant GPU is allowed. docs/checking.md derives the bounds.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/bake.h"
#include "texkiln/gl_coverage.h"
#include "texkiln/view.h"

namespace TEXKILN_API texkiln {

/// How vertices are rounded to the subpixel grid. kAny allows either adjacent grid point.
enum class SnapRule : std::uint8_t { kAny, kNearest, kDown };
/// The fill rule: which edges cover a sample that lies exactly on them. Top is towards row 0.
enum class TieRule : std::uint8_t { kAny, kTopLeft, kBottomLeft, kTopRight, kBottomRight };

/// The image corner at which window coordinates start. It orients gl_FragCoord, dFdy() and the sample positions.
enum class Origin : std::uint8_t { kTopLeft, kBottomLeft };

std::string_view name(Origin origin);
std::string_view name(SnapRule rule);
std::string_view name(TieRule rule);

inline constexpr int kMaxSubpixelBits = 16, kMaxAnisotropy = 16;

/// The properties of a DriverModel that a Judge may change, if an image is wrong for the given ones.
struct Inference {
  bool subpixel_bits = false;  // Down to 4.
  bool origin = false;
  bool multisampling = false;  // `is_multisampled` and `mirrors_samples`.
  bool anisotropy = false;
  bool ties = false;  // Replaces TieRule::kAny, if only one rule fits the image.
};

/// The known properties of the driver under test. The fewer are known, the more texels are Duty::kFree.
struct DriverModel {
  int subpixel_bits = 8;
  SnapRule rounding = SnapRule::kAny;
  TieRule ties = TieRule::kAny;
  int subtexel_bits = 8;       // The precision of texture filter weights.
  bool given_snapped = false;  // The UVs were pre-snapped to our subpixel grid; see GlOptions::snap.

  // The next three fields apply to conservative coverage.
  bool touch_covers = false;  // A triangle that only touches a texel's boundary covers it.
  bool extrapolates = false;  // The last triangle to intersect a texel covers it, and is extrapolated to the centre.
  double overestimate = 0;    // The maximum overestimation of coverage, in texels.

  bool own_dilation = false;  // The driver does its own dilation, so margin texels are not checked.
  double tolerance = 0;       // Added to the error bound of every value except masks and IDs, on the stored scale.

  Origin origin = Origin::kTopLeft;
  /// In a view with several samples, each triangle is shaded once, at the pixel's centre, and stored samples are
  /// averaged.
  bool is_multisampled = false;
  bool mirrors_samples = false;  // The sample positions are upside down, relative to `origin`.
  int max_anisotropy = 1;
  Inference infers;
};

/// Draws clip-space triangles as GlProbe::draw() does.
using DrawTriangles = std::function<GlCoverage(std::span<const Vec4> vertices, Size size)>;

/// Measures the subpixel bits (up to 12), the snap rule and the fill rule with `draw`. An unrecognized rule is kAny.
DriverModel probe_driver(const DrawTriangles& draw);

/// Throws InputError for values out of range.
void check_driver_model(const DriverModel& driver);

/// Returns false for a map that is ray traced or post-processed.
inline bool is_judgeable(const Map& map) { return !map.needs(Map::kRays) && !map.has_stages(); }
/// Throws InputError unless is_judgeable(map).
void check_judgeable(const Map& map);

/// The coverage that every conformant driver must produce for a texel.
enum class Duty : std::uint8_t {
  kEmpty,
  kFree,     // Coverage is implementation-defined.
  kShared,   // Must be covered, but the covering triangle is implementation-defined.
  kCovered,  // Must be covered by one specific triangle.
};

/// The verification result for one texel.
enum class Mark : std::uint8_t { kRight, kMissing, kExtra, kWrongValue, kWrongMargin, kDoubleHit };
inline constexpr std::size_t kMarks = 6;
std::string_view name(Mark mark);

/// One channel of one texel. Values are as Image::texel() returns them, but counts and sample masks are integers.
struct Finding {
  Texel texel;
  Mark mark = Mark::kRight;
  std::optional<std::uint32_t> triangle;
  int channel = 0;
  double value = 0, expected = 0;
  double low = 0, high = 0;  // The interval of conformant values.

  /// Returns the error of `value`; infinite if it is NaN.
  double error() const;
};

/// A fault hypothesis that explains the failing texels.
struct Diagnosis {
  std::string fault;  // Such as "flipped-y".
  std::string explanation;
};

/// The meaning of an image's texel values.
enum class Holds : std::uint8_t {
  kValues,
  kHits,        // The number of triangles that cover the centre.
  kSampleMask,  // Bit k is set if a triangle covers standard sample k.
  kDepth,       // A view's depth buffer, as DepthOutput::kWindow.
};

std::string_view name(Holds holds);

struct Exhibit {
  const Image* image = nullptr;
  Holds holds = Holds::kValues;
  const Map* map = nullptr;  // For an atlas of Holds::kValues. Assumed to be encoded as a bake of that depth is.
};

struct Verdict {
  std::array<std::int64_t, kMarks> counts{};  // Texel counts, indexed by Mark.
  std::int64_t widened = 0;                   // Passing texels that needed a wider bound than rounding error alone.
  /// The texel furthest outside its bound or, if all pass, the one with the maximum error.
  std::optional<Finding> worst;
  std::vector<Diagnosis> diagnoses;
  std::vector<Mark> marks;  // Row-major.
  /// Texels with no error bound: the shader is chaotic there, or its result is not finite.
  std::int64_t unbounded = 0;
  std::int64_t non_finite = 0;        // Those of `unbounded` whose error-free result is NaN or infinite.
  bool is_biased = false;             // The errors are systematic, even if each is within its bound. See `diagnoses`.
  std::vector<Diagnosis> inferences;  // The properties of the driver that were found from the image.

  bool passed() const { return faults() == 0 && !is_biased; }
  std::int64_t count(Mark mark) const { return counts[static_cast<std::size_t>(mark)]; }
  std::int64_t faults() const { return std::accumulate(counts.begin() + 1, counts.end(), std::int64_t{0}); }
};

struct Ruling {
  Size size;
  std::vector<Duty> duties;              // Row-major.
  std::vector<std::uint32_t> triangles;  // Row-major: 1 + the index of a valid covering triangle, or 0.
  std::array<std::int64_t, 4> census{};  // Texel counts, indexed by Duty.
  std::vector<Verdict> verdicts;         // One for each exhibit.
  DriverModel driver;                    // With the inferred properties.

  std::int64_t count(Duty duty) const { return census[static_cast<std::size_t>(duty)]; }
};

/// Returns an 8-bit mask: 0 where a texel must be empty, 255 where it must be covered, 128 where either is allowed.
Image three_way_mask(const Ruling& ruling);

/// The conformance checker. It shares the map kernels with the CPU baker, but not its coverage or dilation code. Caches
/// decoded textures.
class Judge {
 public:
  /// `scene` must outlive this object.
  Judge(const Scene& scene, const DriverModel& driver, Compute compute = {});
  ~Judge();

  /// Verifies `exhibits`, which must have the page's size. `coverage_mask`, if not null, is the driver's mask map; it
  /// distinguishes empty texels from black ones and makes the margin check exact. A map with a per-map mask, such as a
  /// shader that discards, must be the only exhibit. Throws InputError for a layout that exceeds the limits.
  Ruling judge(const BakeOptions& options, const BakePlan& plan, const Page& page, std::span<const Exhibit> exhibits,
               const Image* coverage_mask = nullptr);
  /// Verifies a view. Values are those that `options` selects, unless `exhibit` names an ID map. Depths and IDs are
  /// sampled at pixel centres.
  Ruling judge(const ViewOptions& options, const ViewPlan& plan, const Exhibit& exhibit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Returns the CPU rasterizer's 16-bit reference image for Holds::kHits or Holds::kSampleMask.
Image count_samples(const Scene& scene, const BakePlan& plan, const Page& page, Holds holds, int sample_count,
                    const Compute& compute = {});

/// Returns the CPU rasterizer's 16-bit image for Holds::kHits, saturated at 2. Its cost does not grow with overdraw.
Image count_overlap(const Scene& scene, const BakePlan& plan, const Page& page, const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
