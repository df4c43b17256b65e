// A coverage-weighted box filter, so that neither the background nor the margin contributes. Each level propagates its
// coverage to the next.
#include "texkiln/mips.h"

#include <cmath>
#include <utility>

#include "texkiln/error.h"

namespace texkiln {
namespace {

using TexelValues = std::array<double, 4>;

/// The source texels along one axis under a texel of the next level. An odd size gives three, two of them partial.
struct Footprint {
  int first = 0, count = 0;
  std::array<double, 3> weights{};

  Footprint(int index, int source_size) {
    const std::int64_t half = std::max(source_size / 2, 1), begin = std::int64_t{index} * source_size,
                       end = begin + source_size;
    first = static_cast<int>(begin / half);
    for (std::int64_t k = first; k * half < end; ++k) {
      weights[count++] = static_cast<double>(std::min(end, (k + 1) * half) - std::max(begin, k * half)) / source_size;
    }
  }
};

void normalize_direction(TexelValues& values) {
  const Double3 unit = normalize({values[0], values[1], values[2]});
  values = {unit.x, unit.y, unit.z, values[3]};
}

/// Filters the source texels under one texel of the next level.
class BoxFilter {
 public:
  void add_tap(const TexelValues& values, double weight) {
    taps_[tap_count_++] = {values, weight};
    total_weight_ += weight;
  }

  double get_total_weight() const { return total_weight_; }

  TexelValues compute_result(MapKind kind) const {
    if (kind == MapKind::kId) return find_most_frequent();
    TexelValues sum{}, alpha_weighted{};
    for (int i = 0; i < tap_count_; ++i) {
      const Tap& tap = taps_[i];
      for (int k = 0; k < 4; ++k) {
        sum[k] += tap.values[k] * tap.weight;
        alpha_weighted[k] += tap.values[k] * tap.weight * tap.values[3];
      }
    }
    const bool use_alpha = kind == MapKind::kColor && sum[3] > 0;
    for (int k = 0; k < 3; ++k) sum[k] = use_alpha ? alpha_weighted[k] / sum[3] : sum[k] / total_weight_;
    sum[3] /= total_weight_;
    const bool is_degenerate = kind == MapKind::kDirection && length({sum[0], sum[1], sum[2]}) < 0x1p-20;
    return is_degenerate ? find_most_frequent() : sum;
  }

 private:
  struct Tap {
    TexelValues values;
    double weight;
  };

  /// Returns the value with the largest total weight; the first on ties.
  TexelValues find_most_frequent() const {
    Tap best = {{}, 0};
    for (int i = 0; i < tap_count_; ++i) {
      double weight = 0;
      for (int k = i; k < tap_count_; ++k) weight += taps_[k].values == taps_[i].values ? taps_[k].weight : 0;
      if (weight > best.weight) best = {taps_[i].values, weight};
    }
    return best.values;
  }

  std::array<Tap, 9> taps_;
  int tap_count_ = 0;
  double total_weight_ = 0;
};

TexelValues load_texel(const Image& image, int x, int y) {
  if (image.format().channels == 1) return {image.row<float>(y)[x], 0, 0, 1};
  const Vec4 texel = image.row<Vec4>(y)[x];
  return {texel.x, texel.y, texel.z, image.format().channels == 4 ? texel.w : 1};
}

void store_texel(const TexelValues& values, Image& image, int x, int y) {
  const int channel_count = image.format().stored_channels();
  for (int k = 0; k < channel_count; ++k) image.row<float>(y)[x * channel_count + k] = static_cast<float>(values[k]);
}

/// A level before finalization: directions are not normalized, and masks are not yet multiplied by coverage.
struct RawLevel {
  MipLevel level;
  Image coverage;
};

/// Returns the next level. `add_texel(x, y, weight, filter)` adds a texel of `source` if its coverage is not 0.
template <typename AddTexel>
RawLevel downsample_level(const Image& source, MapKind kind, const Compute& compute, const AddTexel& add_texel) {
  const Size size = {std::max(source.width() / 2, 1), std::max(source.height() / 2, 1)};
  RawLevel raw = {{Image(size, source.format())}, Image(size, {1, Depth::kFloat})};
  raw.level.filled.reshape(size);
  std::vector<Footprint> columns;
  columns.reserve(size.width);
  for (int x = 0; x < size.width; ++x) columns.emplace_back(x, source.width());

  const TileGrid grid = {size};
  parallel_for_each(grid.count(), [&](std::size_t index) {
    compute.throw_if_cancelled();
    const Tile tile = grid.tile(static_cast<int>(index));
    TexelMask::TileRows filled{};
    for (int y = tile.origin.y; y < tile.origin.y + tile.size.height; ++y) {
      const Footprint rows(y, source.height());
      for (int x = tile.origin.x; x < tile.origin.x + tile.size.width; ++x) {
        BoxFilter filter;
        for (int j = 0; j < rows.count; ++j) {
          for (int i = 0; i < columns[x].count; ++i) {
            add_texel(columns[x].first + i, rows.first + j, columns[x].weights[i] * rows.weights[j], filter);
          }
        }
        store_texel(filter.get_total_weight() > 0 ? filter.compute_result(kind) : TexelValues{}, raw.level.image, x, y);
        store_texel({filter.get_total_weight()}, raw.coverage, x, y);
        if (filter.get_total_weight() > 0) filled[y - tile.origin.y] |= std::uint64_t{1} << (x - tile.origin.x);
      }
    }
    raw.level.filled.set_tile(tile.index, filled);
  });
  return raw;
}

MipLevel finalize_level(RawLevel raw, const MipOptions& options, const Compute& compute) {
  Image& image = raw.level.image;
  if (options.kind == MapKind::kDirection || options.kind == MapKind::kMask) {
    parallel_for_each(image.height(), [&](int y) {
      for (int x = 0; x < image.width(); ++x) {
        TexelValues values = load_texel(image, x, y);
        if (options.kind == MapKind::kDirection) normalize_direction(values);
        if (options.kind == MapKind::kMask) values[0] *= raw.coverage.row<float>(y)[x];
        store_texel(values, image, x, y);
      }
    });
  }
  if (options.kind != MapKind::kMask) {
    dilate(std::array{&image}, raw.level.filled, options.margin, options.repeat, compute);
  }
  return std::move(raw.level);
}

}  // namespace

std::vector<MipLevel> make_mips(const Image& image, const TexelMask& shaded_mask, const MipOptions& options,
                                const Compute& compute) {
  if (image.format().depth != Depth::kFloat || image.size() != shaded_mask.grid().image) {
    throw InputError("make_mips requires a float image and a mask of the same size.");
  }
  constexpr Size kCoarsestSize = {1, 1};
  std::vector<MipLevel> levels;
  if (image.size() == kCoarsestSize) return levels;
  run_in_task_arena(compute, [&] {
    RawLevel raw = downsample_level(image, options.kind, compute, [&](int x, int y, double weight, BoxFilter& filter) {
      if (!shaded_mask.at(x, y)) return;
      TexelValues values = load_texel(image, x, y);
      if (!std::isfinite(values[0] + values[1] + values[2] + values[3])) return;  // It would propagate to every level.
      if (options.kind == MapKind::kDirection) normalize_direction(values);
      filter.add_tap(values, weight);
    });
    while (raw.level.image.size() != kCoarsestSize) {
      RawLevel next =
          downsample_level(raw.level.image, options.kind, compute, [&](int x, int y, double weight, BoxFilter& filter) {
            const float coverage = raw.coverage.row<float>(y)[x];
            if (coverage > 0) filter.add_tap(load_texel(raw.level.image, x, y), weight * coverage);
          });
      levels.push_back(finalize_level(std::exchange(raw, std::move(next)), options, compute));
    }
    levels.push_back(finalize_level(std::move(raw), options, compute));
  });
  return levels;
}

}  // namespace texkiln
