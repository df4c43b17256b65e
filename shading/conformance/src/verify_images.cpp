// Runs a TileVerifier on each tile of an image, and accumulates the findings.
#include <atomic>
#include <mutex>
#include <tuple>

#include "for_each_tile.h"

namespace texkiln::conformance {
namespace {

/// Uses a total order, so that the result is independent of thread scheduling. Ties go to the first in row-major order.
void update_worst(std::optional<Finding>& worst, const Finding& finding) {
  const auto is_passing = [](const Finding& item) { return item.mark == Mark::kRight && item.triangle; };
  if (worst && is_passing(finding) && is_passing(*worst)) {
    const double error = std::abs(finding.value - finding.expected),
                 max_error = std::abs(worst->value - worst->expected);
    if (error < max_error || (error == max_error && finding.texel.y > worst->texel.y)) return;
  }
  const auto get_severity = [](const Finding& item) {
    // A margin texel fails whenever its source texel does, so it ranks below other failures.
    const int rank = item.mark == Mark::kRight ? 0 : item.mark == Mark::kWrongMargin ? 1 : 2;
    return std::tuple(rank, get_bound_violation(item), item.error(), item.triangle.has_value(), -item.texel.y,
                      -item.texel.x);
  };
  if (!worst || get_severity(finding) > get_severity(*worst)) worst = finding;
}

Ruling verify_tiles(const DrawSetup& setup, std::span<const ImageCheck> checks, const VerifyContext& context,
                    const Compute& compute, std::span<std::int64_t> outlier_counts) {
  const Size size = setup.draw_list.size;
  const std::size_t count = static_cast<std::size_t>(size.width) * size.height;
  Ruling page_result = {size, std::vector<Duty>(count), std::vector<std::uint32_t>(count)};
  page_result.verdicts.assign(checks.size(), {.marks = std::vector<Mark>(count)});

  std::mutex mutex;
  std::atomic<std::size_t> finished_count = 0;
  const auto verify_tile = [&](TileVerifier& verifier, std::span<const TexelCoverage> texels) {
    for (const TexelCoverage& texel : texels) {
      page_result.duties[get_texel_index(texel.texel, size)] = texel.duty;
      page_result.triangles[get_texel_index(texel.texel, size)] = texel.triangle ? *texel.triangle + 1 : 0;
    }
    for (std::size_t k = 0; k < checks.size(); ++k) {
      Verdict& image_result = page_result.verdicts[k];
      Verdict tile_result;
      std::int64_t outlier_count = 0;
      for (const TileVerifier::Result& result : verifier.verify_texels(checks[k])) {
        const Finding& finding = result.finding;
        tile_result.widened += result.widened ? 1 : 0;
        tile_result.unbounded += result.unbounded ? 1 : 0;
        tile_result.non_finite += result.non_finite ? 1 : 0;
        outlier_count += result.is_outlier ? 1 : 0;
        if (finding.mark != Mark::kRight) {
          image_result.marks[get_texel_index(finding.texel, size)] = finding.mark;
          ++tile_result.counts[static_cast<std::size_t>(finding.mark)];
        }
        if (finding.mark != Mark::kRight || (finding.triangle && !result.unbounded))
          update_worst(tile_result.worst, finding);
      }
      tile_result.counts[0] = std::ssize(texels) - tile_result.faults();
      const std::lock_guard lock(mutex);
      for (std::size_t mark = 0; mark < kMarks; ++mark) image_result.counts[mark] += tile_result.counts[mark];
      image_result.widened += tile_result.widened;
      image_result.unbounded += tile_result.unbounded;
      image_result.non_finite += tile_result.non_finite;
      outlier_counts[k] += outlier_count;
      if (tile_result.worst) update_worst(image_result.worst, *tile_result.worst);
    }
    finished_count += texels.size();
    if (compute.progress)
      compute.progress("checking", static_cast<double>(finished_count) / static_cast<double>(count));
  };
  for_each_tile(setup, checks, context, compute, std::nullopt, verify_tile);
  for (std::size_t duty = 0; duty < page_result.census.size(); ++duty)
    page_result.census[duty] = std::ranges::count(page_result.duties, static_cast<Duty>(duty));
  return page_result;
}

}  // namespace

std::optional<DilationModel> make_dilation_model(const DrawSetup& setup, const Image* covered, const Compute& compute) {
  if (setup.margin == 0) return std::nullopt;
  const Size size = setup.draw_list.size;
  std::vector<Duty> duties(static_cast<std::size_t>(size.width) * size.height);
  if (covered == nullptr) {
    for_each_tile(setup, {}, {}, compute, std::nullopt, [&](TileVerifier&, std::span<const TexelCoverage> texels) {
      for (const TexelCoverage& texel : texels) duties[get_texel_index(texel.texel, size)] = texel.duty;
    });
  }
  for (Texel texel; covered != nullptr && texel.y < size.height; ++texel.y) {
    for (texel.x = 0; texel.x < size.width; ++texel.x) {
      duties[get_texel_index(texel, size)] = load_texel(*covered, texel)[0] > 0 ? Duty::kCovered : Duty::kEmpty;
    }
  }
  return DilationModel(size, duties, setup.margin, setup.wraps);
}

Ruling verify_images(const DrawSetup& setup, std::span<const ImageCheck> checks, const Image* covered,
                     const Compute& compute) {
  const std::optional<DilationModel> dilation = std::ranges::any_of(checks, &ImageCheck::is_dilated)
                                                    ? make_dilation_model(setup, covered, compute)
                                                    : std::nullopt;
  VerifyContext context = {covered, dilation ? &*dilation : nullptr};
  std::vector<std::int64_t> outlier_counts(checks.size());
  Ruling result = verify_tiles(setup, checks, context, compute, outlier_counts);
  // A driver is one more draw from the distribution that the bounds sample, so it rarely lies outside them.
  const std::int64_t max_count = (std::ssize(result.duties) - result.count(Duty::kEmpty)) / kMaxOutlierRatio;
  context.allows_outliers = std::ranges::all_of(outlier_counts, [&](std::int64_t count) { return count <= max_count; });
  if (!context.allows_outliers) result = verify_tiles(setup, checks, context, compute, outlier_counts);
  return result;
}

}  // namespace texkiln::conformance
