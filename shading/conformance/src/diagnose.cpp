// A global fault is diagnosed if the image almost passes when it is verified again with that fault inverted. Cracks and
// dropped triangles are diagnosed from the locations of the missing texels.
#include "diagnose.h"

#include <map>
#include <set>

#include "base/text.h"
#include "for_each_tile.h"

namespace texkiln::conformance {
namespace {

/// With fewer failed texels, a hypothesis is too likely to match by chance.
constexpr std::size_t kMinFailureCount = 4;

struct Hypothesis {
  FaultModel fault;
  Diagnosis diagnosis;
};

void add_value_hypotheses(const ImageCheck& check, std::vector<Hypothesis>& hypotheses) {
  if (!check.has_values() || !check.is_averaged()) return;
  const bool has_curve = check.kernel.kind == MapKind::kColor && is_integer(check.input.image->format().depth);
  hypotheses.push_back({{.extra_srgb_count = 1},
                        has_curve
                            ? Diagnosis{"doubled-srgb", "the sRGB curve is applied twice"}
                            : Diagnosis{"extra-srgb", "the sRGB curve is applied to values that are stored linear"}});
  hypotheses.push_back(
      {{.extra_srgb_count = -1}, {"missing-srgb", "an sRGB curve is missing, or was decoded once too often"}});
  if (check.kernel.channels == 1) return;
  if (check.kernel.kind == MapKind::kDirection) {
    hypotheses.push_back({{.green_inverted = true}, {"inverted-green", "green is inverted. See --directx"}});
  }
  const bool has_alpha = check.input.image->format().channels == 4;
  for (const std::string_view order : {"BGRA", "GRBA", "RBGA", "GBRA", "BRGA", "ARGB", "ABGR"}) {
    if (order[3] != 'A' && !has_alpha) continue;
    FaultModel swapped;
    for (int k = 0; k < 4; ++k) swapped.swizzle[k] = static_cast<int>(order.find("RGBA"[k]));
    hypotheses.push_back({swapped, {"swapped-channels", format_text("the channels are in the order {}", order)}});
  }
}

std::vector<Hypothesis> make_hypotheses(const DrawSetup& setup, const ImageCheck& check) {
  std::vector<Hypothesis> hypotheses = {{{.flipped = true}, {"flipped-y", "the image is upside down. See --flip-y"}}};
  add_value_hypotheses(check, hypotheses);
  if (setup.draw_list.depth_test) {
    hypotheses.push_back(
        {{.affine = true}, {"affine-interpolation", "values are interpolated without regard to perspective"}});
  }
  for (const std::string_view prefix : {"the image is", "the values are", "the outlines are"}) {
    for (const double y : {0.0, -0.5, 0.5}) {
      for (const double x : {0.0, -0.5, 0.5}) {
        if (x == 0 && y == 0) continue;
        const Vec2d shift = {x, y};
        hypotheses.push_back(
            {{prefix == "the values are" ? Vec2d{} : shift, prefix == "the outlines are" ? Vec2d{} : shift},
             {"half-texel-shift", format_text("{} shifted by ({}, {}) texels", prefix, x, y)}});
      }
    }
  }
  return hypotheses;
}

/// Verifies an image again under a FaultModel.
class HypothesisTester {
 public:
  /// `failures` are the indices of the texels that a hypothesis must explain.
  HypothesisTester(const ImageCheck& check, const Compute& compute, std::span<const std::size_t> failures)
      : check_(check),
        compute_(compute),
        failure_count_(failures.size()),
        subset_(select_subset(failures, kMaxSubsetSize)) {}

  /// Returns the number of texels that still fail under `fault`, or nullopt if the hypothesis is rejected.
  std::optional<std::size_t> count_unexplained(const DrawSetup& setup, const FaultModel& fault,
                                               bool with_margin) const {
    if (failure_count_ < kMinFailureCount ||
        count_failures(setup, check_, {.fault = fault, .allows_outliers = false}, compute_, subset_) *
                kUnexplainedRatio >
            2 * subset_.size()) {
      return std::nullopt;
    }
    const std::optional<DilationModel> dilation =
        with_margin ? make_dilation_model(setup, nullptr, compute_) : std::nullopt;
    const std::size_t count =
        count_failures(setup, check_, {nullptr, dilation ? &*dilation : nullptr, fault}, compute_, std::nullopt);
    return count * kUnexplainedRatio <= failure_count_ ? std::optional(count) : std::nullopt;
  }

 private:
  const ImageCheck& check_;
  const Compute& compute_;
  std::size_t failure_count_;
  std::vector<std::size_t> subset_;
};

/// Tests the most common cause: the image was rendered with different options than it is verified with.
std::optional<Diagnosis> diagnose_option_mismatch(const DrawSetup& setup, const ImageCheck& check,
                                                  const HypothesisTester& tester) {
  if (setup.draw_list.depth_test || !check.has_values()) return std::nullopt;
  for (const int margin : std::set{0, check.is_dilated() ? setup.margin : 0}) {
    for (const auto& [coverage, coverage_name] : {std::pair(Coverage::kCenter, "center"),
                                                  {Coverage::kConservative, "conservative"},
                                                  {Coverage::kInner, "inner"}}) {
      DrawSetup alternative = setup;
      alternative.coverage = coverage;
      if (check.is_dilated()) alternative.margin = margin;
      if ((coverage == setup.coverage && alternative.margin == setup.margin) ||
          tester.count_unexplained(alternative, {}, true) != 0)
        continue;
      return Diagnosis{"other-options", format_text("it is right for --coverage {}{}", coverage_name,
                                                    alternative.margin != setup.margin ? " --margin 0" : "")};
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> diagnose_global_fault(const DrawSetup& setup, const ImageCheck& check,
                                               const HypothesisTester& tester) {
  std::optional<Diagnosis> best;
  std::size_t min_unexplained = 0;
  for (const Hypothesis& hypothesis : make_hypotheses(setup, check)) {
    const std::optional<std::size_t> unexplained = tester.count_unexplained(setup, hypothesis.fault, false);
    if (unexplained && (!best || *unexplained < min_unexplained))
      min_unexplained = *unexplained, best = hypothesis.diagnosis;
    if (unexplained == 0) break;
  }
  return best;
}

/// Returns the triangles that have a missing texel and no passing texel that they alone may cover.
std::set<std::uint32_t> find_dropped_triangles(const Ruling& page_result, const Verdict& image_result) {
  std::set<std::uint32_t> dropped;
  for (std::size_t k = 0; k < image_result.marks.size(); ++k) {
    if (page_result.duties[k] == Duty::kCovered && image_result.marks[k] == Mark::kMissing)
      dropped.insert(page_result.triangles[k] - 1);
  }
  for (std::size_t k = 0; k < image_result.marks.size(); ++k) {
    if (page_result.duties[k] == Duty::kCovered && image_result.marks[k] == Mark::kRight)
      dropped.erase(page_result.triangles[k] - 1);
  }
  return dropped;
}

bool is_sliver(const Primitive& primitive) {
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int k) {
    const Vec2d edge = primitive.get_edge(k, 1).second.snapped - primitive.get_edge(k, 1).first.snapped;
    return primitive.get_snapped_area() * primitive.get_snapped_area() <
           dot(edge, edge);  // Its altitude is below 1 texel.
  });
}

/// In the order of the report.
enum class FaultKind : std::uint8_t { kCrack, kDoubleHit, kDroppedSliver, kDroppedTriangle };

Diagnosis describe_fault(FaultKind kind) {
  switch (kind) {
    case FaultKind::kCrack: return {"crack", "there is a gap along an edge that two triangles share"};
    case FaultKind::kDoubleHit: return {"double-hit", "texels are drawn more often than triangles can hold them"};
    case FaultKind::kDroppedSliver: return {"dropped-sliver", "a triangle less than a texel wide is not drawn"};
    case FaultKind::kDroppedTriangle: return {"dropped-triangle", "a whole triangle is not drawn"};
  }
  std::unreachable();
}

std::vector<Diagnosis> diagnose_local_faults(const DrawSetup& setup, const Ruling& page_result,
                                             const Verdict& image_result, bool reports_cracks) {
  struct Occurrences {
    std::int64_t count = 0;
    Texel first;
    std::uint32_t triangle = 0;
  };
  const DrawList& draw_list = setup.draw_list;
  const std::set<std::uint32_t> dropped = find_dropped_triangles(page_result, image_result);
  std::map<FaultKind, Occurrences> fault_table;
  std::int64_t explained_count = 0;
  for (std::size_t k = 0; k < image_result.marks.size(); ++k) {
    const Mark mark = image_result.marks[k];
    if (mark == Mark::kRight || page_result.triangles[k] == 0) continue;
    const Texel texel = {static_cast<int>(k % page_result.size.width), static_cast<int>(k / page_result.size.width)};
    const auto record_fault = [&](FaultKind kind, std::uint32_t triangle) {
      ++explained_count;
      ++fault_table.try_emplace(kind, Occurrences{0, texel, triangle}).first->second.count;
    };
    const std::span<const std::uint32_t> nearby = draw_list.get_nearby_primitives(texel);
    const auto dropped_primitive = std::ranges::find_if(nearby, [&](std::uint32_t primitive) {
      const std::uint32_t triangle = draw_list[primitive].triangle;
      return dropped.contains(triangle) &&
             (triangle + 1 == page_result.triangles[k] || page_result.duties[k] == Duty::kShared);
    });
    if (mark == Mark::kDoubleHit) {
      record_fault(FaultKind::kDoubleHit, page_result.triangles[k] - 1);
    } else if (dropped_primitive != nearby.end() && is_sliver(draw_list[*dropped_primitive])) {
      record_fault(FaultKind::kDroppedSliver, draw_list[*dropped_primitive].triangle);
    } else if (dropped_primitive != nearby.end()) {
      record_fault(FaultKind::kDroppedTriangle, draw_list[*dropped_primitive].triangle);
    } else if (mark == Mark::kMissing && has_shared_edge(draw_list, texel)) {
      record_fault(FaultKind::kCrack, page_result.triangles[k] - 1);
    }
  }
  const std::int64_t failure_count = image_result.faults() - image_result.count(Mark::kWrongMargin);
  std::vector<Diagnosis> diagnoses;
  if ((failure_count - explained_count) * kUnexplainedRatio > failure_count) return diagnoses;
  for (const auto& [kind, occurrences] : fault_table) {
    if (occurrences.count * kUnexplainedRatio < explained_count || (kind == FaultKind::kCrack && !reports_cracks))
      continue;
    const auto [fault, explanation] = describe_fault(kind);
    diagnoses.push_back(
        {fault, format_text("{}, first at ({}, {}) on {}", explanation, occurrences.first.x, occurrences.first.y,
                            describe_face(setup.scene_cache.scene, occurrences.triangle))});
  }
  return diagnoses;
}

}  // namespace

std::vector<Diagnosis> diagnose_faults(const DrawSetup& setup, const ImageCheck& check, const Ruling& page_result,
                                       const Verdict& image_result, const Compute& compute) {
  const std::vector<std::size_t> failures = find_failed_texels(page_result, image_result, Duty::kEmpty);
  const auto mismatch = diagnose_option_mismatch(setup, check, {check, compute, failures});
  // Center coverage does drop slivers, but the boundary texels that it omits are not cracks.
  std::vector<Diagnosis> faults = diagnose_local_faults(setup, page_result, image_result, !mismatch);
  if (mismatch) faults.push_back(*mismatch);
  if (!faults.empty()) return faults;

  // An engine may use its own dilation, so these hypotheses ignore the margin.
  const std::vector<std::size_t> covered_failures = find_failed_texels(page_result, image_result, Duty::kShared);
  const bool has_margin = setup.margin > 0 && check.is_dilated();
  if (const auto fault =
          diagnose_global_fault(setup, check, {check, compute, has_margin ? covered_failures : failures}))
    return {*fault};
  if (!covered_failures.empty() || !check.is_dilated() || failures.size() < kMinFailureCount) return {};
  return {{"outside-only", setup.draw_list.depth_test
                               ? "only pixels that show no triangle are wrong. See --background"
                               : "only texels outside the triangles, or that the shader discards, are wrong. See "
                                 "--margin, --own-dilation, --background and --touch"}};
}

}  // namespace texkiln::conformance
