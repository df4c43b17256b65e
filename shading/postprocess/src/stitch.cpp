// Each sample on a seam gives one equation: the bilinear samples on its two sides are equal. The unknowns are the
// texels in their footprints.
#include "texkiln/stitch.h"

#include <climits>
#include <cmath>
#include <map>
#include <optional>

#include "base/parallel_arrays.h"
#include "bounded_least_squares.h"

namespace texkiln {
namespace {

/// Samples per texel of seam length. The error metric also samples between the fitted positions.
constexpr double kFitSamplesPerTexel = 3, kMetricSamplesPerTexel = 8;
/// The limit on the total; above it the sample density is reduced.
constexpr double kMaxSampleCount = 1 << 24;
/// The cost of changing a texel, relative to an equal mismatch along one texel of seam. Margin texels are only copies.
constexpr float kShadedRegularization = 1e-3F, kMarginRegularization = 2e-4F;

/// The footprint and weights of a bilinear sample.
struct BilinearSample {
  std::size_t page = 0;
  std::array<Texel, 4> texels;
  std::array<double, 4> weights;
};

class SeamSampler {
 public:
  explicit SeamSampler(std::span<const StitchPage> pages) : pages_(pages) {
    for (std::size_t k = 0; k < pages.size(); ++k) {
      const UvViewport& viewport = pages[k].canvas;
      page_indices_.emplace(std::tuple(pages[k].set, viewport.square.u, viewport.square.v), k);
    }
  }

  /// Returns `samples_per_texel`, or less if that would give `seams` more than kMaxSampleCount samples.
  double limit_density(std::span<const Seam> seams, double samples_per_texel) const {
    double total_length = 0;
    for (const Seam& seam : seams) total_length += compute_seam_length(seam);
    return total_length * samples_per_texel > kMaxSampleCount ? kMaxSampleCount / total_length : samples_per_texel;
  }

  /// Calls `visit(samples, length)` at uniform intervals along `seams`; `length` is the interval in texels.
  template <typename Visit>
  void for_each_sample_pair(std::span<const Seam> seams, double samples_per_texel, const Visit& visit) const {
    for (const Seam& seam : seams) {
      const double length = compute_seam_length(seam);
      const int sample_count = static_cast<int>(std::ceil(length * samples_per_texel));
      for (int k = 0; k < sample_count; ++k) {
        const std::optional<BilinearSample> a = compute_sample(seam[0], (k + 0.5) / sample_count),
                                            b = compute_sample(seam[1], (k + 0.5) / sample_count);
        if (a && b) visit(std::array{*a, *b}, length / sample_count);
      }
    }
  }

 private:
  /// Returns the index of the page that contains `uv_tile` of `set`.
  std::optional<std::size_t> find_page(std::size_t set, UvTile uv_tile) const {
    const auto match = page_indices_.find({set, uv_tile.u, uv_tile.v});
    if (match != page_indices_.end()) return match->second;
    const auto first = page_indices_.find({set, 0, 0});
    if (first != page_indices_.end() && pages_[first->second].canvas.repeat) return first->second;
    return std::nullopt;
  }

  /// Returns the length of the longer side, in texels.
  double compute_seam_length(const Seam& seam) const {
    double max_length = 0;
    for (const SeamSide& side : seam) {
      const auto any_page = page_indices_.lower_bound({side.set, INT_MIN, INT_MIN});
      if (any_page == page_indices_.end() || std::get<0>(any_page->first) != side.set) return 0;
      const Size size = pages_[any_page->second].canvas.size;
      const auto& [a, b] = side.ends;
      max_length =
          std::max(max_length, length({(double{b.x} - a.x) * size.width, (double{b.y} - a.y) * size.height, 0}));
    }
    return max_length;
  }

  std::optional<BilinearSample> compute_sample(const SeamSide& side, double t) const {
    const auto& [a, b] = side.ends;
    const double u = a.x + (double{b.x} - a.x) * t, v = a.y + (double{b.y} - a.y) * t;
    // A point on the border between two UV tiles belongs to its triangle's tile.
    const auto get_tile_index = [](double coordinate, int triangle_tile) {
      return coordinate == triangle_tile + 1 ? triangle_tile : static_cast<int>(std::floor(coordinate));
    };
    const UvTile uv_tile = {get_tile_index(u, side.square.u), get_tile_index(v, side.square.v)};
    const std::optional<std::size_t> page_index = find_page(side.set, uv_tile);
    if (!page_index) return std::nullopt;

    const StitchPage& page = pages_[*page_index];
    const Size size = page.canvas.size;
    const double x = (u - uv_tile.u) * size.width - 0.5, y = (v - uv_tile.v) * size.height - 0.5;
    const int left = static_cast<int>(std::floor(x)), top = static_cast<int>(std::floor(y));
    const auto wrap_index = [&](int coordinate, int side_length) {
      return page.canvas.repeat ? (coordinate + side_length) % side_length : std::clamp(coordinate, 0, side_length - 1);
    };
    BilinearSample result = {*page_index};
    for (int k = 0; k < 4; ++k) {
      result.weights[k] = (k % 2 == 1 ? x - left : 1 - (x - left)) * (k / 2 == 1 ? y - top : 1 - (y - top));
      const Texel texel = {wrap_index(left + k % 2, size.width), wrap_index(top + k / 2, size.height)};
      result.texels[k] = result.weights[k] == 0 ? result.texels[0] : texel;  // weights[0] is never 0.
      if (!is_usable(page, result.texels[k])) return std::nullopt;
    }
    return result;
  }

  static bool is_usable(const StitchPage& page, Texel texel) {
    if (page.filled != nullptr && !page.filled->at(texel.x, texel.y)) return false;
    const Vec4 value = page.image->texel(texel.x, texel.y);
    return std::isfinite(double{value.x} + value.y + value.z + value.w);
  }

  std::span<const StitchPage> pages_;
  std::map<std::tuple<std::size_t, int, int>, std::size_t> page_indices_;  // Keyed by set and UV tile.
};

/// Assigns unknown indices to texels in order of first use.
class UnknownTable {
 public:
  explicit UnknownTable(std::span<const StitchPage> pages) : pages_(pages) {
    for (const StitchPage& page : pages) indices_.emplace_back(TileGrid{page.canvas.size}.count());
  }

  std::int32_t get_unknown_index(std::size_t page_index, Texel texel) {
    const StitchPage& page = pages_[page_index];
    std::vector<std::int32_t>& tile =
        indices_[page_index][texel.y / kTileSide * TileGrid{page.canvas.size}.across() + texel.x / kTileSide];
    if (tile.empty()) tile.assign(kTileTexels, -1);
    std::int32_t& index = tile[texel.y % kTileSide * kTileSide + texel.x % kTileSide];
    if (index < 0) {
      index = static_cast<std::int32_t>(texels.size());
      texels.push_back(page.image->row<float>(texel.y) + texel.x * page.image->format().stored_channels());
      regularization.push_back(page.shaded->at(texel.x, texel.y) ? kShadedRegularization : kMarginRegularization);
    }
    return index;
  }

  std::vector<float*> texels;
  std::vector<float> regularization;

 private:
  std::span<const StitchPage> pages_;
  std::vector<std::vector<std::vector<std::int32_t>>> indices_;  // By page, tile and texel.
};

/// An Equation before its unknowns are numbered.
struct SeamEquation {
  std::array<std::size_t, 2> pages;
  std::array<Texel, Equation::kTermCount> texels;
  std::array<float, Equation::kTermCount> weights;
};

std::vector<Equation> build_equations(std::span<const Seam> seams, std::span<const StitchPage> pages,
                                      UnknownTable& unknowns) {
  constexpr std::size_t kSeamsPerTask = 16;
  const SeamSampler sampler(pages);
  const double density = sampler.limit_density(seams, kFitSamplesPerTexel);
  std::vector<std::vector<SeamEquation>> blocks(count_blocks(seams.size(), kSeamsPerTask));
  const auto sample_block = [&](std::size_t block) {
    const std::span<const Seam> remaining = seams.subspan(block * kSeamsPerTask);
    sampler.for_each_sample_pair(
        remaining.first(std::min(kSeamsPerTask, remaining.size())), density,
        [&](const std::array<BilinearSample, 2>& samples, double length) {
          SeamEquation& equation = blocks[block].emplace_back(std::array{samples[0].page, samples[1].page});
          for (int k = 0; k < Equation::kTermCount; ++k) {
            equation.texels[k] = samples[k / 4].texels[k % 4];
            equation.weights[k] =
                static_cast<float>(samples[k / 4].weights[k % 4] * std::sqrt(length) * (k < 4 ? 1 : -1));
          }
        });
  };
  std::vector<Equation> equations;
  run_ordered_pipeline(blocks.size(), sample_block, [&](std::size_t block) {
    for (const SeamEquation& source : std::exchange(blocks[block], {})) {
      Equation& equation = equations.emplace_back(Equation{.weights = source.weights});
      for (int k = 0; k < Equation::kTermCount; ++k)
        equation.unknowns[k] = unknowns.get_unknown_index(source.pages[k / 4], source.texels[k]);
    }
  });
  return equations;
}

}  // namespace

void stitch(std::span<const Seam> seams, std::span<const StitchPage> pages, const Compute& compute) {
  for (const StitchPage& page : pages) {
    if (page.image->format() != TexelFormat{pages[0].image->format().channels, Depth::kFloat}) {
      throw InputError("stitch requires float images with the same channel count.");
    }
  }
  run_in_task_arena(compute, [&] {
    UnknownTable unknowns(pages);
    const std::vector<Equation> equations = build_equations(seams, pages, unknowns);
    if (equations.empty()) return;

    std::vector<std::vector<float>> channels(pages[0].image->format().channels);
    for (std::size_t k = 0; k < channels.size(); ++k) {
      for (const float* texel : unknowns.texels) channels[k].push_back(texel[k]);
    }
    solve_bounded_least_squares(equations, unknowns.regularization, channels, compute);
    for (std::size_t k = 0; k < channels.size(); ++k) {
      for (std::size_t i = 0; i < unknowns.texels.size(); ++i) unknowns.texels[i][k] = channels[k][i];
    }
  });
}

double seam_step(std::span<const Seam> seams, std::span<const StitchPage> pages) {
  double sum_squares = 0, total_length = 0;
  const SeamSampler sampler(pages);
  sampler.for_each_sample_pair(seams, sampler.limit_density(seams, kMetricSamplesPerTexel),
                               [&](const std::array<BilinearSample, 2>& samples, double length) {
                                 std::array<double, 4> difference{};
                                 for (int k = 0; k < Equation::kTermCount; ++k) {
                                   const BilinearSample& sample = samples[k / 4];
                                   const Vec4 value =
                                       pages[sample.page].image->texel(sample.texels[k % 4].x, sample.texels[k % 4].y);
                                   const std::array values = {value.x, value.y, value.z, value.w};
                                   for (int c = 0; c < 4; ++c)
                                     difference[c] += values[c] * sample.weights[k % 4] * (k < 4 ? 1 : -1);
                                 }
                                 for (int c = 0; c < pages[0].image->format().channels; ++c)
                                   sum_squares += difference[c] * difference[c] * length, total_length += length;
                               });
  return total_length > 0 ? std::sqrt(sum_squares / total_length) : 0;
}

TexelMask copy_of(const TexelMask& mask) {
  TexelMask copy;
  copy.reshape(mask.grid().image);
  for (int tile = 0; tile < mask.grid().count(); ++tile) copy.set_tile(tile, mask.rows(tile));
  return copy;
}

}  // namespace texkiln
