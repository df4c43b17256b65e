#include "tile_verifier.h"

namespace texkiln::conformance {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::array<float, 4> to_array(Vec4 value) { return {value.x, value.y, value.z, value.w}; }

BoundedValue make_exact_value(Vec4 value) {
  BoundedValue bounded = {.nominal = to_array(value)};
  for (int k = 0; k < 4; ++k) bounded.bounds[k].extend_to(bounded.nominal[k]);
  return bounded;
}

/// Returns the one of two findings on a texel with the smaller bound violation, then the smaller error.
const Finding& select_better(const Finding& a, const Finding& b) {
  return std::pair(get_bound_violation(a), a.error()) <= std::pair(get_bound_violation(b), b.error()) ? a : b;
}

Finding with_mark(Finding finding, Mark mark) {
  finding.mark = mark;
  return finding;
}

}  // namespace

double get_bound_violation(const Finding& finding) {
  if (finding.mark == Mark::kRight) return 0;
  if (std::isnan(finding.value)) return kInfinity;
  return std::max({finding.low - finding.value, finding.value - finding.high, std::numeric_limits<double>::min()});
}

TileVerifier::TileVerifier(const DrawSetup& setup, std::span<const ImageCheck> checks)
    : setup_(setup),
      shader_(std::make_unique<IntervalShader>(setup.scene_cache, setup.draw_list)),
      coverage_(setup, checks, *shader_) {}

std::span<const TexelCoverage> TileVerifier::load_texels(const Tile& tile, std::span<const Texel> texels,
                                                         const VerifyContext& context) {
  shader_->tile = tile;
  context_ = context;
  shader_->affine = context.fault.affine;
  coverage_.analyze_texels(texels, context.fault);
  return coverage_.get_texels();
}

BoundedValue TileVerifier::read_texel(const ImageCheck& check, Texel texel) const {
  const Image& image = *check.input.image;
  const FaultModel& fault = context_.fault;
  const std::array stored = load_texel(image, {texel.x, fault.flipped ? image.height() - 1 - texel.y : texel.y});
  BoundedValue actual;
  for (int k = 0; k < 4; ++k) {
    const float value = stored[fault.swizzle[k]];
    actual.nominal[k] = k == 1 && fault.green_inverted ? 1 - value : value;
    actual.bounds[k] = {actual.nominal[k], actual.nominal[k]};
    if (fault.extra_srgb_count == 0 || k == 3) continue;
    // The value may have been quantized before or after the transfer function.
    const float step = is_integer(image.format().depth) ? 1 / greatest_integer(image.format().depth) : 0x1p-10F * value;
    const auto inverse_curve = fault.extra_srgb_count > 0 ? decode_srgb : encode_srgb;
    actual.bounds[k] = {inverse_curve(value - step), inverse_curve(value + step)},
    actual.nominal[k] = inverse_curve(value);
  }
  return actual;
}

Finding TileVerifier::compare_texel(const ImageCheck& check, const TexelCoverage& texel,
                                    const BoundedValue& shaded) const {
  const BoundedValue actual = read_texel(check, texel.texel);
  // Alpha is not compared if the image has no alpha channel.
  const int channels = std::min(check.kernel.channels, std::max(check.input.image->format().channels, 3));
  int worst = 0;
  std::pair<float, float> max_severity = {-1, 0};  // The bound violation, then the error.
  const auto is_unbounded = [&](int k) {
    return shaded.bounds[k].low <= -kUnbounded && shaded.bounds[k].high >= kUnbounded;
  };
  for (int k = 0; k < channels; ++k) {
    const float violation =
        std::max({shaded.bounds[k].low - actual.bounds[k].high, actual.bounds[k].low - shaded.bounds[k].high, 0.0F});
    std::pair severity = {violation, std::abs(actual.nominal[k] - shaded.nominal[k])};
    if (std::isnan(actual.nominal[k])) severity = {kInfinity, kInfinity};
    if (is_unbounded(k)) severity = {0, 0};
    if (!(severity > max_severity)) continue;
    max_severity = severity;
    worst = k;
  }
  return {texel.texel,
          max_severity.first == 0 ? Mark::kRight : Mark::kWrongValue,
          texel.triangle,
          worst,
          is_unbounded(worst) ? shaded.nominal[worst] : actual.nominal[worst],
          shaded.nominal[worst],
          shaded.bounds[worst].low,
          shaded.bounds[worst].high};
}

void TileVerifier::load_background(const ImageCheck& check) {
  const BoundedValue background = make_exact_value(check.is_averaged() ? setup_.background : Vec4{});
  const MapKind kind = check.is_averaged() ? MapKind::kData : check.kernel.kind;
  background_ = to_stored_value(background, kind, {4, check.input.image->format().depth}, 0);
}

Finding TileVerifier::verify_background(const ImageCheck& check, const TexelCoverage& texel) const {
  return compare_texel(check, texel, background_);
}

Finding TileVerifier::verify_empty(const ImageCheck& check, const TexelCoverage& texel) const {
  const bool is_dilated = setup_.margin > 0 && check.is_dilated();
  const DilationModel* const dilation = context_.dilation;
  const Finding passed = {texel.texel};
  if (is_dilated && dilation == nullptr) return passed;
  const bool in_margin = is_dilated && dilation->may_be_filled(texel.texel);
  if (in_margin && (setup_.draw_list.driver.own_dilation || dilation->is_valid_copy(*check.input.image, texel.texel))) {
    return passed;
  }
  const Finding background = verify_background(check, texel);
  if (background.mark == Mark::kRight && !(in_margin && dilation->must_be_filled(texel.texel))) return background;
  return with_mark(background, in_margin ? Mark::kWrongMargin : Mark::kExtra);
}

bool TileVerifier::is_averaged(const ImageCheck& check, const TexelCoverage& texel) const {
  return check.is_averaged() && !coverage_.get_samples(texel).empty();
}

void TileVerifier::collect_samples(const TexelCoverage& texel) {
  for (const CandidateRange range : coverage_.get_samples(texel)) {
    const std::size_t first_index = samples_.size();
    const auto add_sample = [&](const BoundedValue& value, bool optional) {
      if (samples_.size() == first_index || setup_.averages_layers) return samples_.push_back({value, optional});
      samples_.back().shaded.extend_to(value.bounds);
      samples_.back().shaded.is_chaotic |= value.is_chaotic;
    };
    coverage_.for_each_candidate(range, [&](std::uint32_t index) {
      add_sample(shaded_[index], setup_.averages_layers ? !coverage_.get_candidates()[index].is_certain()
                                                        : !range.must_cover && !setup_.empty_sample);
    });
    if (setup_.empty_sample && !range.must_cover) add_sample(make_exact_value(*setup_.empty_sample), false);
  }
}

BoundedValue TileVerifier::encode_value(const ImageCheck& check, const BoundedValue& shaded) const {
  return to_stored_value(shaded, check.kernel.kind, {check.kernel.channels, check.input.image->format().depth},
                         static_cast<float>(setup_.draw_list.driver.tolerance));
}

void TileVerifier::collect_stored_samples(const ImageCheck& check, const TexelCoverage& texel) {
  for (const CandidateRange range : coverage_.get_samples(texel)) {
    std::optional<BoundedValue> sample;
    const auto add_value = [&](const BoundedValue& value) {
      if (!sample) sample = value;
      sample->extend_to(value.bounds);
      sample->is_chaotic |= value.is_chaotic;
    };
    coverage_.for_each_candidate(range, [&](std::uint32_t index) { add_value(encode_value(check, shaded_[index])); });
    if (!range.must_cover) add_value(background_);
    samples_.push_back({sample.value()});
  }
}

template <typename Visit>
void TileVerifier::for_each_outcome(const ImageCheck& check, const TexelCoverage& texel, const Visit& visit) {
  const Kernel& kernel = check.kernel;
  samples_.clear();
  if (is_averaged(check, texel) && setup_.is_multisampled()) {
    collect_stored_samples(check, texel);
    const TexelFormat format = check.input.image->format();
    visit(resolve_samples(samples_, format, false), texel.triangle);
    // An sRGB target is resolved in linear light, but not one that the shader encodes for.
    const auto is_first_value = [&](const BoundedSample& sample) {
      return sample.shaded.nominal == samples_[0].shaded.nominal;
    };
    if (kernel.kind == MapKind::kColor && is_integer(format.depth) && !std::ranges::all_of(samples_, is_first_value))
      visit(resolve_samples(samples_, format, true), texel.triangle);
    return;
  }
  if (is_averaged(check, texel)) collect_samples(texel);
  if (!samples_.empty()) {
    visit(encode_value(check, average_samples(samples_, kernel.kind, kernel.channels)), texel.triangle);
    if (std::ranges::any_of(coverage_.get_samples(texel), &CandidateRange::must_cover)) return;
  }
  for (const CandidateRange range : {texel.center, texel.area}) {
    coverage_.for_each_candidate(range, [&](std::uint32_t index) {
      visit(encode_value(check, shaded_[index]),
            setup_.draw_list[coverage_.get_candidates()[index].primitive].triangle);
    });
  }
}

template <typename Visit>
void TileVerifier::for_each_source(const ImageCheck& check, const TexelCoverage& texel, const Visit& visit) const {
  if (is_averaged(check, texel)) {
    for (const CandidateRange range : coverage_.get_samples(texel)) coverage_.for_each_candidate(range, visit);
    if (std::ranges::any_of(coverage_.get_samples(texel), &CandidateRange::must_cover)) return;
  }
  for (const CandidateRange range : {texel.center, texel.area}) coverage_.for_each_candidate(range, visit);
}

Finding TileVerifier::verify_covered(const ImageCheck& check, const TexelCoverage& texel) {
  std::optional<Finding> best;
  for_each_outcome(check, texel, [&](const BoundedValue& stored, std::optional<std::uint32_t> triangle) {
    Finding finding = compare_texel(check, texel, stored);
    finding.triangle = triangle;
    best = best ? select_better(*best, finding) : finding;
  });
  return best.value();
}

Finding TileVerifier::verify_count(const ImageCheck& check, const TexelCoverage& texel) const {
  const Depth depth = check.input.image->format().depth;
  const float stored = read_texel(check, texel.texel).nominal[0];
  const double value = is_integer(depth) ? std::round(stored * greatest_integer(depth)) : stored;
  Finding finding = {texel.texel, Mark::kRight, texel.triangle, 0, value};
  if (check.input.holds == Holds::kHits) {
    finding.low = std::min<double>(texel.hits.min, is_integer(depth) ? greatest_integer(depth) : kInfinity);
    finding.high = texel.hits.max;
    finding.expected = std::clamp(value, finding.low, finding.high);
    if (value > finding.high) return with_mark(finding, finding.high == 0 ? Mark::kExtra : Mark::kDoubleHit);
    return value >= finding.low ? finding : with_mark(finding, Mark::kMissing);
  }
  const auto [required, allowed] = coverage_.get_sample_masks(texel);
  const bool is_mask = value >= 0 && value <= 0xFFFF && value == std::floor(value);
  const unsigned bits = is_mask ? static_cast<unsigned>(value) : 0;
  finding.low = required, finding.high = allowed, finding.expected = (bits | required) & allowed;
  if (!is_mask) return with_mark(finding, Mark::kWrongValue);
  return with_mark(finding, (required & ~bits) != 0  ? Mark::kMissing
                            : (bits & ~allowed) != 0 ? Mark::kExtra
                                                     : Mark::kRight);
}

Finding TileVerifier::verify_depth(const ImageCheck& check, const TexelCoverage& texel) const {
  const auto compare_depth = [&](double min_depth, double max_depth) {
    const BoundedValue depth = {{Interval{static_cast<float>(min_depth), static_cast<float>(max_depth)}},
                                {static_cast<float>((min_depth + max_depth) / 2)}};
    return compare_texel(check, texel,
                         to_stored_value(depth, MapKind::kData, {1, check.input.image->format().depth},
                                         setup_.draw_list.driver.tolerance));
  };
  const Finding empty = compare_depth(1, 1);
  if (texel.duty == Duty::kEmpty) return empty.mark == Mark::kRight ? empty : with_mark(empty, Mark::kExtra);
  std::optional<Finding> best = texel.duty == Duty::kFree ? std::optional(empty) : std::nullopt;
  coverage_.for_each_candidate(texel.center, [&](std::uint32_t index) {
    const Finding finding =
        compare_depth(coverage_.get_candidates()[index].min_depth, coverage_.get_candidates()[index].max_depth);
    best = best ? select_better(*best, finding) : finding;
  });
  return best->mark != Mark::kRight && empty.mark == Mark::kRight ? with_mark(*best, Mark::kMissing) : *best;
}

void TileVerifier::shade_sources(const ImageCheck& check, ErrorModel error_model,
                                 std::span<const std::uint32_t> texel_indices) {
  std::vector<std::uint32_t> selected;
  selected.reserve(texel_indices.size());
  // The samples that a triangle covers in a multisampled pixel share one invocation of the shader.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> copies;
  const std::span<const FragmentCandidate> candidates = coverage_.get_candidates();
  for (const std::uint32_t texel_index : texel_indices) {
    const auto first = std::ssize(selected);
    for_each_source(check, coverage_.get_texels()[texel_index], [&](std::uint32_t index) {
      const auto source =
          std::find_if(selected.begin() + (setup_.is_multisampled() ? first : std::ssize(selected)), selected.end(),
                       [&](std::uint32_t other) { return candidates[other].primitive == candidates[index].primitive; });
      if (source == selected.end()) return selected.push_back(index);
      copies.emplace_back(*source, index);
    });
  }
  if (shaded_.size() < candidates.size()) shaded_.resize(candidates.size());
  shader_->shade_candidates(check.kernel, error_model, candidates, std::move(selected), shaded_);
  for (const auto& [source, copy] : copies) shaded_[copy] = shaded_[source];
}

void TileVerifier::verify_candidates(const ImageCheck& check, ErrorModel error_model,
                                     std::vector<std::uint32_t>& pending) {
  if (pending.empty()) return;
  shade_sources(check, error_model, pending);
  std::erase_if(pending, [&](std::uint32_t index) {
    const TexelCoverage& texel = coverage_.get_texels()[index];
    Result& result = results_[index];
    result = {verify_covered(check, texel), error_model.has_input_errors};
    bool is_chaotic = false;
    for_each_source(check, texel, [&](std::uint32_t candidate) {
      const BoundedValue& value = shaded_[candidate];
      for (int k = 0; k < check.kernel.channels; ++k) result.unbounded |= value.bounds[k].high >= kUnbounded;
      result.non_finite |= !value.is_finite;
      is_chaotic |= value.is_chaotic || (value.has_arbitrary_lod && result.finding.mark != Mark::kRight);
    });
    result.unbounded |= is_chaotic;
    result.is_outlier = is_chaotic && context_.allows_outliers && result.finding.mark != Mark::kRight;
    if (result.is_outlier) result.finding.mark = Mark::kRight;
    return result.finding.mark == Mark::kRight;
  });
}

std::vector<std::optional<BoundedValue>> TileVerifier::shade_texels(const ImageCheck& check, ErrorModel error_model) {
  const std::span<const TexelCoverage> texels = coverage_.get_texels();
  std::vector<std::uint32_t> covered;
  for (std::uint32_t index = 0; index < texels.size(); ++index) {
    if (texels[index].duty == Duty::kCovered) covered.push_back(index);
  }
  load_background(check);
  shade_sources(check, error_model, covered);
  std::vector<std::optional<BoundedValue>> values(texels.size());
  for (const std::uint32_t index : covered) {
    bool has_arbitrary_lod = false;
    for_each_source(check, texels[index],
                    [&](std::uint32_t candidate) { has_arbitrary_lod |= shaded_[candidate].has_arbitrary_lod; });
    if (has_arbitrary_lod) continue;
    int outcome_count = 0;
    for_each_outcome(check, texels[index], [&](const BoundedValue& stored, std::optional<std::uint32_t> /*triangle*/) {
      values[index] = ++outcome_count == 1 ? std::optional(stored) : std::nullopt;
    });
  }
  return values;
}

std::span<const TileVerifier::Result> TileVerifier::verify_texels(const ImageCheck& check) {
  const std::span<const TexelCoverage> texels = coverage_.get_texels();
  results_.resize(texels.size());
  load_background(check);
  std::vector<std::uint32_t> open;
  for (std::uint32_t index = 0; index < texels.size(); ++index) {
    const TexelCoverage& texel = texels[index];
    Finding& finding = (results_[index] = {}).finding;
    if (!check.has_values()) {
      finding = check.input.holds == Holds::kDepth ? verify_depth(check, texel) : verify_count(check, texel);
      continue;
    }
    const bool has_mask = context_.covered != nullptr;
    const bool covered = has_mask ? load_texel(*context_.covered, texel.texel)[0] > 0 : texel.duty > Duty::kFree;
    if (covered && texel.duty == Duty::kEmpty) {
      finding = with_mark(verify_background(check, texel), Mark::kExtra);
    } else if (covered) {
      const double id = texel.triangle.value_or(0) + 1.0;
      if (check.holds_float_ids && read_texel(check, texel.texel).nominal[0] == id) {
        finding = {texel.texel, Mark::kRight, texel.triangle, 0, id, id, id, id};
      } else {
        open.push_back(index);
      }
    } else if (texel.duty > Duty::kFree) {
      finding = with_mark(verify_background(check, texel), Mark::kMissing);
    } else {
      finding = verify_empty(check, texel);
      if (!has_mask && texel.duty == Duty::kFree && finding.mark != Mark::kRight) open.push_back(index);
    }
  }
  verify_candidates(check, {}, open);
  if (check.is_averaged()) verify_candidates(check, kInputErrors, open);
  if (check.kernel.bindings != nullptr) verify_candidates(check, kAllErrors, open);
  for (const std::uint32_t index : open) {
    const bool is_background = context_.covered == nullptr && texels[index].duty != Duty::kFree &&
                               verify_background(check, texels[index]).mark == Mark::kRight;
    results_[index] = {with_mark(results_[index].finding, is_background ? Mark::kMissing : Mark::kWrongValue)};
  }
  for (std::size_t index = 0; setup_.discard_kernel && index < texels.size(); ++index) {
    if (texels[index].may_show_culled_layer && results_[index].finding.mark != Mark::kRight)
      results_[index] = {.finding = {texels[index].texel}, .unbounded = true};
  }
  return results_;
}

}  // namespace texkiln::conformance
