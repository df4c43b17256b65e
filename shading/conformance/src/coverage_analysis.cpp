#include "coverage_analysis.h"

namespace texkiln::conformance {
namespace {

bool has_check_for(std::span<const ImageCheck> charges, Holds holds) {
  return std::ranges::any_of(charges, [&](const ImageCheck& check) { return check.input.holds == holds; });
}

}  // namespace

CoverageAnalysis::CoverageAnalysis(const DrawSetup& setup, std::span<const ImageCheck> checks, IntervalShader& shader)
    : setup_(setup),
      shader_(shader),
      counts_hits_(has_check_for(checks, Holds::kHits)),
      checks_sample_mask_(has_check_for(checks, Holds::kSampleMask)) {
  if (setup.samples > 1 || setup.averages_layers || checks_sample_mask_) offsets_ = get_standard_samples(setup.samples);
}

bool CoverageAnalysis::classify_interior_texel(Texel texel, const BlockCoverage& block) {
  const DrawList& draw_list = setup_.draw_list;
  const std::uint16_t tile_offset = get_tile_offset(texel);
  const int lane = tile_offset % kBlockTexels, hit_count = block.hit_counts[lane];
  if ((block.uncertain_lanes >> lane & 1) != 0 || (draw_list.depth_test && hit_count > 1) ||
      hit_count >= draw_list.layer_count.value_or(std::numeric_limits<int>::max()))
    return false;
  if (hit_count == 0) {
    texels_.push_back({.texel = texel, .is_classified = true});
    return true;
  }
  const Primitive& primitive = draw_list[block.top_primitives[lane]];
  FragmentCandidate candidate = make_candidate(draw_list, block.top_primitives[lane], get_texel_center(texel));
  if (candidate.may_be_rejected || primitive.may_discard) return false;
  candidate.inside = true;
  candidate.tile_offset = tile_offset;
  candidate.frag_coord = candidate.position;
  const auto index = static_cast<std::uint32_t>(candidates_.size());
  candidates_.push_back(candidate);
  texels_.push_back({.texel = texel,
                     .duty = Duty::kCovered,
                     .triangle = primitive.triangle,
                     .center = {index, index + 1},
                     .hits = {hit_count, hit_count},
                     .is_classified = true});
  return true;
}

void CoverageAnalysis::gather_candidates(Texel texel, Vec2d shift) {
  const DrawList& draw_list = setup_.draw_list;
  const Vec2d center = get_texel_center(texel) - shift;
  const auto collect_range = [&](const auto& find_candidates, Vec2d offset = {}) {
    const auto first = static_cast<std::uint32_t>(candidates_.size());
    find_candidates();
    for (FragmentCandidate& candidate : std::span(candidates_).subspan(first)) {
      candidate.tile_offset = get_tile_offset(texel), candidate.frag_coord = get_texel_center(texel) + offset;
    }
    return CandidateRange{first, static_cast<std::uint32_t>(candidates_.size())};
  };
  TexelCoverage& coverage = texels_.emplace_back(TexelCoverage{texel});
  coverage.center = collect_range([&] { find_point_candidates(draw_list, texel, center, counts_hits_, candidates_); });
  const auto always_covers = [&](const FragmentCandidate& candidate) {
    return candidate.is_certain() && !draw_list[candidate.primitive].may_discard;
  };
  const bool center_suffices = setup_.coverage == Coverage::kCenter ||
                               (setup_.coverage == Coverage::kConservative && !draw_list.driver.extrapolates &&
                                std::ranges::any_of(slice_candidates(coverage.center), always_covers));
  if (!center_suffices)
    coverage.area =
        collect_range([&] { find_area_candidates(draw_list, texel, center, setup_.coverage, candidates_); });
  coverage.first_sample = samples_.size();
  const DriverModel& driver = draw_list.driver;
  const double y_sign = (driver.origin == Origin::kBottomLeft) != driver.mirrors_samples ? -1 : 1;
  for (const SampleOffset subpixels : offsets_) {
    const Vec2d offset = Vec2d{1.0 * subpixels.x, y_sign * subpixels.y} * (1.0 / kSubpixels);
    samples_.push_back(collect_range(
        [&] { find_point_candidates(draw_list, texel, center + offset, setup_.averages_layers, candidates_); },
        setup_.is_multisampled() ? Vec2d{} : offset));
    if (!setup_.is_multisampled()) continue;
    for (FragmentCandidate& candidate : slice_candidates(samples_.back()))
      extrapolate_candidate(draw_list[candidate.primitive], offset * -1, candidate);
  }
}

HitRange CoverageAnalysis::bound_hits(CandidateRange range) {
  const HitRange hits = count_hits(setup_.draw_list, slice_candidates(range));
  const std::optional<int> layer_count = setup_.draw_list.layer_count;
  if (!layer_count || std::cmp_less(range.end - range.first, *layer_count)) return hits;
  return {std::min(hits.min, *layer_count), std::numeric_limits<int>::max()};
}

void CoverageAnalysis::apply_discards() {
  std::vector<std::uint32_t> selected;
  for (std::uint32_t index = 0; index < candidates_.size(); ++index) {
    if (setup_.draw_list[candidates_[index].primitive].may_discard && !candidates_[index].rejected)
      selected.push_back(index);
  }
  if (selected.empty()) return;
  std::vector<BoundedValue> discard_values(candidates_.size());
  shader_.shade_candidates(*setup_.discard_kernel, kAllErrors, candidates_, selected, discard_values);
  for (const std::uint32_t index : selected) {
    const BoundedValue& value = discard_values[index];
    candidates_[index].may_be_rejected |= value.bounds[0].low < 0 || value.is_chaotic;
    candidates_[index].rejected = value.bounds[0].high < 0 && !value.is_chaotic;
  }
  // In an atlas, a discard exposes the earlier primitive on a GPU, but leaves the texel empty in a bake. Both pass.
  for (TexelCoverage& texel : texels_) {
    const auto may_be_rejected = [&](CandidateRange range) {
      return std::ranges::any_of(slice_candidates(range), &FragmentCandidate::may_be_rejected);
    };
    texel.may_be_discarded =
        !setup_.draw_list.depth_test && (may_be_rejected(texel.center) || may_be_rejected(texel.area) ||
                                         std::ranges::any_of(get_samples(texel), may_be_rejected));
    const auto exposes_culled_layer = [&](CandidateRange range) {
      return std::ranges::count_if(slice_candidates(range), &FragmentCandidate::may_be_rejected) >=
                 setup_.draw_list.layer_count.value_or(std::numeric_limits<int>::max()) &&
             std::ranges::none_of(slice_candidates(range), &FragmentCandidate::is_certain);
    };
    texel.may_show_culled_layer = exposes_culled_layer(texel.center) || exposes_culled_layer(texel.area) ||
                                  std::ranges::any_of(get_samples(texel), exposes_culled_layer);
  }
}

void CoverageAnalysis::classify_texel(TexelCoverage& texel) {
  const DrawList& draw_list = setup_.draw_list;
  if (counts_hits_) texel.hits = bound_hits(texel.center);
  const bool center_covered = resolve_visibility(draw_list, slice_candidates(texel.center), true);
  const bool area_covered = resolve_visibility(draw_list, slice_candidates(texel.area), true);
  const bool inner = setup_.coverage == Coverage::kInner;
  if (inner || (setup_.coverage == Coverage::kConservative && draw_list.driver.extrapolates)) {
    texel.center = {};
  } else if (center_covered) {
    texel.area = {};
  }
  for (CandidateRange& sample : std::span(samples_).subspan(texel.first_sample, offsets_.size())) {
    sample.must_cover = resolve_visibility(draw_list, slice_candidates(sample), !setup_.averages_layers);
  }

  bool is_ambiguous = false, found_inside = false;
  const auto record_triangle = [&](std::uint32_t index) {
    const std::uint32_t triangle = draw_list[candidates_[index].primitive].triangle;
    is_ambiguous |= texel.triangle.value_or(triangle) != triangle;
    if (!texel.triangle || (candidates_[index].inside && !found_inside)) texel.triangle = triangle;
    found_inside |= candidates_[index].inside;
  };
  bool must_cover = (area_covered || (center_covered && !inner)) && !texel.may_be_discarded;
  for_each_candidate(texel.center, record_triangle);
  for_each_candidate(texel.area, record_triangle);
  if (!texel.triangle && texel.may_be_discarded) {
    for (const CandidateRange sample : get_samples(texel)) for_each_candidate(sample, record_triangle);
  }
  if (checks_sample_mask_ || (draw_list.depth_test && !offsets_.empty())) {
    texel.center = {};
    for (const CandidateRange sample : get_samples(texel)) for_each_candidate(sample, record_triangle);
    const auto [required, allowed] = get_sample_masks(texel);
    if (allowed == 0) texel.triangle.reset();
    must_cover = required != 0 && (required == allowed || !checks_sample_mask_), is_ambiguous = false;
  }
  texel.duty = !texel.triangle ? Duty::kEmpty
               : !must_cover   ? Duty::kFree
               : is_ambiguous  ? Duty::kShared
                               : Duty::kCovered;
}

std::pair<unsigned, unsigned> CoverageAnalysis::get_sample_masks(const TexelCoverage& texel) const {
  unsigned required = 0, allowed = 0, bit = 1;
  for (const CandidateRange sample : get_samples(texel)) {
    if (sample.must_cover) required |= bit;
    for_each_candidate(sample, [&](std::uint32_t) { allowed |= bit; });
    bit <<= 1;
  }
  return {required, allowed};
}

void CoverageAnalysis::analyze_texels(std::span<const Texel> texels, const FaultModel& fault) {
  texels_.clear();
  samples_.clear();
  candidates_.clear();
  const bool tests_centers_only = offsets_.empty() && fault.shift == Vec2d{} && setup_.coverage != Coverage::kInner &&
                                  !setup_.draw_list.driver.extrapolates;
  BlockCoverage block = {.origin = {-1, -1}};
  for (const Texel texel : texels) {
    const Texel origin = {texel.x / kBlockSide * kBlockSide, texel.y / kBlockSide * kBlockSide};
    if (tests_centers_only && origin != block.origin)
      block = compute_block_coverage(setup_.draw_list, origin, setup_.coverage == Coverage::kConservative);
    if (!tests_centers_only || !classify_interior_texel(texel, block)) gather_candidates(texel, fault.shift);
  }
  if (fault.shift != fault.value_shift) {
    for (FragmentCandidate& candidate : candidates_)
      candidate.position = candidate.position + (fault.shift - fault.value_shift);
  }
  if (setup_.discard_kernel) apply_discards();
  for (TexelCoverage& texel : texels_) {
    if (!texel.is_classified) classify_texel(texel);
  }
}

}  // namespace texkiln::conformance
