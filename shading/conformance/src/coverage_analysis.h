// Determines which primitives may cover the given texels of one tile.
#pragma once

#include <span>
#include <vector>

#include "block_coverage.h"
#include "image_check.h"

namespace texkiln::conformance {

/// The fragment candidates of one sample point, or of one texel's area.
struct CandidateRange {
  std::uint32_t first = 0, end = 0;
  bool must_cover = false;
};

struct TexelCoverage {
  Texel texel;
  Duty duty = Duty::kEmpty;
  std::optional<std::uint32_t> triangle;  // The most likely covering triangle.
  CandidateRange center, area;            // Together, the primitives that may cover it.
  HitRange hits;
  std::uint32_t first_sample = 0;
  bool may_be_discarded = false;
  bool may_show_culled_layer = false;  // All the layers that DrawList::layer_count keeps may be discarded.
  bool is_classified = false;
};

/// Not thread-safe: use one per thread.
class CoverageAnalysis {
 public:
  CoverageAnalysis(const DrawSetup& setup, std::span<const ImageCheck> checks, IntervalShader& shader);

  void analyze_texels(std::span<const Texel> texels, const FaultModel& fault);

  std::span<const TexelCoverage> get_texels() const { return texels_; }
  std::span<const FragmentCandidate> get_candidates() const { return candidates_; }
  /// Empty unless samples are averaged or a sample mask is verified.
  std::span<const CandidateRange> get_samples(const TexelCoverage& texel) const {
    return std::span(samples_).subspan(texel.first_sample, offsets_.size());
  }
  /// Returns the bit masks of the samples that must be covered and of those that may be.
  std::pair<unsigned, unsigned> get_sample_masks(const TexelCoverage& texel) const;

  /// Calls `visit(index)` for each candidate in `range` that is not rejected.
  template <typename Visit>
  void for_each_candidate(CandidateRange range, const Visit& visit) const {
    for (std::uint32_t index = range.first; index < range.end; ++index) {
      if (!candidates_[index].rejected) visit(index);
    }
  }

 private:
  /// Classifies a texel that is far from every edge. Returns false for any other.
  bool classify_interior_texel(Texel texel, const BlockCoverage& block);
  void gather_candidates(Texel texel, Vec2d shift);
  HitRange bound_hits(CandidateRange range);
  void apply_discards();
  void classify_texel(TexelCoverage& texel);
  std::span<FragmentCandidate> slice_candidates(CandidateRange range) {
    return std::span(candidates_).subspan(range.first, range.end - range.first);
  }

  const DrawSetup& setup_;
  IntervalShader& shader_;
  bool counts_hits_, checks_sample_mask_;
  std::span<const SampleOffset> offsets_;
  std::vector<TexelCoverage> texels_;
  std::vector<CandidateRange> samples_;
  std::vector<FragmentCandidate> candidates_;
};

}  // namespace texkiln::conformance
