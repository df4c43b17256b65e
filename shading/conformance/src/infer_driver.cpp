#include "infer_driver.h"

#include <memory>

#include "base/text.h"
#include "diagnose.h"
#include "for_each_tile.h"
#include "image_bias.h"

namespace texkiln::conformance {
namespace {

constexpr std::array kTieRules = {TieRule::kTopLeft, TieRule::kBottomLeft, TieRule::kTopRight, TieRule::kBottomRight};
constexpr std::size_t kMaxTieSampleCount = 4096, kFirstSubsetSize = 12;

/// A property in which a model differs from the given one.
struct DriverChange {
  Diagnosis description;
  std::string_view option;
  bool is_allowed;
};

std::vector<DriverChange> list_changes(const DriverModel& given, const DriverModel& found) {
  std::vector<DriverChange> changes;
  const auto add_change = [&](bool differs, std::string name, std::string text, std::string_view option,
                              bool is_allowed) {
    if (differs) changes.push_back({{std::move(name), std::move(text)}, option, is_allowed});
  };
  const Inference& infers = given.infers;
  add_change(found.subpixel_bits != given.subpixel_bits, "subpixel-bits",
             format_text("vertices have {} subpixel bits", found.subpixel_bits), "--subpixel-bits",
             infers.subpixel_bits);
  add_change(found.ties != given.ties, "fill-rule", format_text("the fill rule is {}", name(found.ties)), "--ties",
             infers.ties && given.ties == TieRule::kAny);
  add_change(found.origin != given.origin, "origin",
             format_text("window coordinates start at the {}", name(found.origin)), "--origin", infers.origin);
  add_change(found.is_multisampled != given.is_multisampled, "multisampling",
             found.is_multisampled ? "each pixel is shaded once for each triangle" : "each sample is shaded", "--aa",
             infers.multisampling);
  add_change(found.mirrors_samples != given.mirrors_samples, "mirrored-samples", "the sample positions are upside down",
             "--origin", infers.multisampling);
  add_change(found.max_anisotropy != given.max_anisotropy, "anisotropy", "textures are filtered anisotropically",
             "--anisotropy", infers.anisotropy);
  return changes;
}

/// Ruling::verdicts, with the bias of each.
struct Attempt {
  Ruling ruling;
  std::vector<std::optional<Bias>> biases;

  std::int64_t count_faults() const { return ruling.verdicts[0].faults(); }
  bool has_passed() const { return ruling.verdicts[0].passed(); }
};

class DriverSearch {
 public:
  DriverSearch(const DrawFactory& factory, const DriverModel& driver, std::span<const ImageCheck> checks,
               const Image* covered, const Compute& compute)
      : factory_(factory),
        given_(driver),
        checks_(checks),
        covered_(covered),
        compute_(compute),
        draw_list_(std::make_shared<DrawList>(factory.make_draw_list(driver))),
        best_(verify_list(*draw_list_)) {}

  Ruling find_ruling() {
    if (checks_.size() == 1 && !best_.has_passed()) search_models();
    if (checks_.size() == 1 && best_.has_passed() && given_.infers.ties && given_.ties == TieRule::kAny) infer_ties();
    draw_list_->driver = best_.ruling.driver;
    for (std::size_t k = 0; k < checks_.size(); ++k) {
      Verdict& verdict = best_.ruling.verdicts[k];
      for (const DriverChange& change : list_changes(given_, best_.ruling.driver))
        verdict.inferences.push_back(change.description);
      if (verdict.passed()) continue;
      verdict.diagnoses = mismatches_;
      if (verdict.diagnoses.empty() && verdict.faults() > 0)
        verdict.diagnoses =
            diagnose_faults(factory_.make_setup(*draw_list_), checks_[k], best_.ruling, verdict, compute_);
      if (const std::optional<Bias>& bias = best_.biases[k]; bias && verdict.diagnoses.empty())
        verdict.diagnoses = {describe_bias(*bias)};
    }
    return std::move(best_.ruling);
  }

 private:
  Attempt verify_list(const DrawList& draw_list) const {
    const DrawSetup setup = factory_.make_setup(draw_list);
    Attempt attempt = {verify_images(setup, checks_, covered_, compute_)};
    attempt.ruling.driver = draw_list.driver;
    for (std::size_t k = 0; k < checks_.size(); ++k) {
      attempt.biases.push_back(find_image_bias(setup, checks_[k], attempt.ruling.duties, compute_));
      attempt.ruling.verdicts[k].is_biased = attempt.biases.back().has_value();
    }
    return attempt;
  }

  /// Returns the models that share the snapping of `base`, and differ in what can affect the image. Fewer changes come
  /// first, and anisotropy last, since it widens the bounds.
  std::vector<DriverModel> list_variants(const DriverModel& base) const {
    const DrawSetup setup = factory_.make_setup(*draw_list_);
    const ImageCheck& check = checks_[0];
    std::vector models = {base};
    const auto add_variants = [&](bool is_relevant, const auto& change) {
      for (std::size_t k = 0, count = models.size(); is_relevant && k < count; ++k)
        change(models.emplace_back(models[k]));
    };
    const bool has_samples = setup.samples > 1, is_view = draw_list_->depth_test;
    const bool has_oriented_shader = check.kernel.bindings != nullptr;
    add_variants(has_samples && is_view, [](DriverModel& model) { model.is_multisampled = !model.is_multisampled; });
    add_variants(has_samples && is_view, [](DriverModel& model) { model.mirrors_samples = !model.mirrors_samples; });
    add_variants(has_oriented_shader || (has_samples && !is_view), [](DriverModel& model) {
      model.origin = model.origin == Origin::kTopLeft ? Origin::kBottomLeft : Origin::kTopLeft;
    });
    add_variants(check.has_values() && check.is_averaged() && base.max_anisotropy == 1,
                 [](DriverModel& model) { model.max_anisotropy = kMaxAnisotropy; });
    for (const TieRule ties : kTieRules) {
      if (base.ties != TieRule::kAny && ties != base.ties) models.emplace_back(base).ties = ties;
    }
    return models;
  }

  /// Returns whether a model may explain the failure of `best_`, by a test that is much faster than verification.
  bool is_plausible(const DrawList& draw_list) const {
    const DrawSetup setup = factory_.make_setup(draw_list);
    const std::optional<Bias>& bias = best_.biases[0];
    // Anisotropic filtering only sharpens, but its wide bounds would hide other biases.
    if (draw_list.driver.max_anisotropy > best_.ruling.driver.max_anisotropy && bias &&
        !(bias->kind == Bias::Kind::kLod && bias->amount < 0))
      return false;
    if (best_.count_faults() == 0) return !find_image_bias(setup, checks_[0], best_.ruling.duties, compute_);
    // Most models fail at once, and a failing texel is the slowest to verify.
    const std::vector<std::size_t> first_failures = select_subset(failures_, kFirstSubsetSize);
    return 2 * count_failures(setup, checks_[0], {covered_}, compute_, first_failures) <= first_failures.size() &&
           count_failures(setup, checks_[0], {covered_}, compute_, failures_) * kUnexplainedRatio <= failures_.size();
  }

  /// Returns whether the search is over.
  bool try_model(const std::shared_ptr<DrawList>& draw_list) {
    if (!is_plausible(*draw_list)) return false;
    Attempt attempt = verify_list(*draw_list);
    const std::vector<DriverChange> changes = list_changes(given_, draw_list->driver);
    if (!std::ranges::all_of(changes, &DriverChange::is_allowed)) {
      if (!attempt.has_passed() || !mismatches_.empty()) return false;
      for (const auto& [description, option, is_allowed] : changes)
        mismatches_.push_back(
            {description.fault, format_text("it is right if {}. See {}", description.explanation, option)});
      return false;
    }
    if (!attempt.has_passed() && attempt.count_faults() * kUnexplainedRatio >= best_.count_faults()) return false;
    best_ = std::move(attempt);
    draw_list_ = draw_list;
    mismatches_.clear();
    select_failures();
    return best_.has_passed();
  }

  /// A fast test cannot verify the margin.
  void select_failures() {
    std::vector<std::size_t> failures = find_failed_texels(best_.ruling, best_.ruling.verdicts[0], Duty::kEmpty);
    std::erase_if(failures, [&](std::size_t k) { return best_.ruling.verdicts[0].marks[k] == Mark::kWrongMargin; });
    failures_ = select_subset(failures, kMaxSubsetSize);
  }

  /// Returns whether a shift of a 16th of a texel explains the failures. Where triangles are clipped, that is nearly
  /// within the bounds of the coarsest grid, whose snapping moves nothing so far.
  bool is_shifted() {
    draw_list_->driver = best_.ruling.driver;
    const std::vector<std::size_t> subset = select_subset(failures_, kFirstSubsetSize);
    for (int k = 0; k < 9 && std::ssize(failures_) == kMaxSubsetSize; ++k) {
      const Vec2d shift = Vec2d{k % 3 - 1.0, std::floor(k / 3.0) - 1} * std::ldexp(1, -kMinSubpixelBits);
      const auto is_explained = [&](std::span<const std::size_t> texels) {
        return count_failures(factory_.make_setup(*draw_list_), checks_[0], {.fault = {.value_shift = shift}}, compute_,
                              texels) == 0;
      };
      if (is_explained(subset) && is_explained(failures_)) return true;
    }
    return false;
  }

  void search_models() {
    select_failures();
    if (failures_.empty() && best_.count_faults() > 0) return;
    for (int bits = given_.subpixel_bits; bits >= std::min(kMinSubpixelBits, given_.subpixel_bits); --bits) {
      DriverModel base = given_;
      std::shared_ptr<DrawList> draw_list = draw_list_;
      if (bits < given_.subpixel_bits) {
        if (best_.count_faults() == 0 || (bits == given_.subpixel_bits - 1 && is_shifted())) return;
        // With a known rounding, the image must show this grid, and not just be within its wider bounds.
        base.subpixel_bits = bits = std::min(bits, kSubpixelBits);
        if (base.rounding == SnapRule::kAny) base.rounding = SnapRule::kNearest;
        draw_list = std::make_shared<DrawList>(factory_.make_draw_list(base));
      }
      for (const DriverModel& model : list_variants(base)) {
        draw_list->driver = model;
        if (!list_changes(given_, model).empty() && try_model(draw_list)) return;
      }
    }
  }

  void infer_ties() {
    std::vector<std::size_t> ambiguous;
    for (std::size_t k = 0; k < best_.ruling.duties.size(); ++k) {
      if (best_.ruling.duties[k] == Duty::kFree || best_.ruling.duties[k] == Duty::kShared) ambiguous.push_back(k);
    }
    ambiguous = select_subset(ambiguous, kMaxTieSampleCount);
    draw_list_->driver = best_.ruling.driver;
    std::vector<TieRule> matches;
    for (const TieRule ties : kTieRules) {
      draw_list_->driver.ties = ties;
      if (count_failures(factory_.make_setup(*draw_list_), checks_[0], {covered_}, compute_, ambiguous) == 0)
        matches.push_back(ties);
      if (matches.size() > 1) return;
    }
    if (!matches.empty()) best_.ruling.driver.ties = matches[0];
  }

  const DrawFactory& factory_;
  const DriverModel& given_;
  std::span<const ImageCheck> checks_;
  const Image* covered_;
  const Compute& compute_;
  std::shared_ptr<DrawList> draw_list_;  // Has the snapping of `best_`.
  Attempt best_;
  std::vector<std::size_t> failures_;  // A subset of those of `best_`.
  std::vector<Diagnosis> mismatches_;  // A model that passes, but that DriverModel::infers does not allow.
};

}  // namespace

Ruling verify_draw(const DrawFactory& factory, const DriverModel& driver, std::span<const ImageCheck> checks,
                   const Image* covered, const Compute& compute) {
  return DriverSearch(factory, driver, checks, covered, compute).find_ruling();
}

}  // namespace texkiln::conformance
