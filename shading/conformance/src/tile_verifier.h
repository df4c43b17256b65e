// Verifies the texels of one tile against the value bounds of their fragment candidates.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "coverage_analysis.h"
#include "dilation_model.h"
#include "load_texel.h"

namespace texkiln::conformance {

/// Inputs that apply to the whole image.
struct VerifyContext {
  const Image* covered = nullptr;           // See Judge::judge().
  const DilationModel* dilation = nullptr;  // If null, texels that may be in the margin pass.
  FaultModel fault;
  bool allows_outliers = true;  // A chaotic texel passes with any value.
};

/// Returns the distance of `finding.value` outside its bounds; 0 if it passes.
double get_bound_violation(const Finding& finding);

/// Not thread-safe: use one per thread.
class TileVerifier {
 public:
  TileVerifier(const DrawSetup& setup, std::span<const ImageCheck> checks);

  std::span<const TexelCoverage> load_texels(const Tile& tile, std::span<const Texel> texels,
                                             const VerifyContext& context);

  struct Result {
    Finding finding;
    bool widened = false, unbounded = false, non_finite = false;
    bool is_outlier = false;  // It passes only by VerifyContext::allows_outliers.
  };
  /// Returns one result per loaded texel, valid until the next call.
  std::span<const Result> verify_texels(const ImageCheck& check);
  /// Returns the stored value of each loaded texel that must be covered, has a single outcome, and reads no
  /// arbitrary LOD.
  std::vector<std::optional<BoundedValue>> shade_texels(const ImageCheck& check, ErrorModel error_model);

 private:
  /// Returns a texel of the image with the fault of `context_` inverted.
  BoundedValue read_texel(const ImageCheck& check, Texel texel) const;
  Finding compare_texel(const ImageCheck& check, const TexelCoverage& texel, const BoundedValue& shaded) const;
  Finding verify_empty(const ImageCheck& check, const TexelCoverage& texel) const;
  void load_background(const ImageCheck& check);
  Finding verify_background(const ImageCheck& check, const TexelCoverage& texel) const;
  /// Calls `visit(stored_value, triangle)` for each way in which a driver may cover `texel`, from `shaded_`.
  template <typename Visit>
  void for_each_outcome(const ImageCheck& check, const TexelCoverage& texel, const Visit& visit);
  /// Calls `visit(index)` for each candidate that an outcome depends on.
  template <typename Visit>
  void for_each_source(const ImageCheck& check, const TexelCoverage& texel, const Visit& visit) const;
  void shade_sources(const ImageCheck& check, ErrorModel error_model, std::span<const std::uint32_t> texel_indices);
  Finding verify_covered(const ImageCheck& check, const TexelCoverage& texel);
  Finding verify_count(const ImageCheck& check, const TexelCoverage& texel) const;
  Finding verify_depth(const ImageCheck& check, const TexelCoverage& texel) const;
  void collect_samples(const TexelCoverage& texel);
  void collect_stored_samples(const ImageCheck& check, const TexelCoverage& texel);
  BoundedValue encode_value(const ImageCheck& check, const BoundedValue& shaded) const;
  bool is_averaged(const ImageCheck& check, const TexelCoverage& texel) const;
  /// Verifies the `pending` texels as covered, and removes those that pass.
  void verify_candidates(const ImageCheck& check, ErrorModel error_model, std::vector<std::uint32_t>& pending);

  const DrawSetup& setup_;
  std::unique_ptr<IntervalShader> shader_;
  CoverageAnalysis coverage_;
  VerifyContext context_;
  BoundedValue background_;           // As the current check stores it.
  std::vector<BoundedValue> shaded_;  // Indexed by candidate.
  std::vector<BoundedSample> samples_;
  std::vector<Result> results_;
};

}  // namespace texkiln::conformance
