// Andersson et al., "FLIP: A Difference Evaluator for Alternating Images" (2020), and "Visualizing Errors in Rendered
// High Dynamic Range Images" (2021). All filters are sums of separable ones, and are applied tile by tile.
#include "texkiln/flip.h"

#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <vector>

#include "interval.h"
#include "load_texel.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

using Color = std::array<float, 3>;
using Plane = std::vector<float>;
using Filter1d = std::vector<float>;

float dot(const Color& a, const Color& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Color transform_color(const std::array<Color, 3>& rows, const Color& color) {
  return {dot(rows[0], color), dot(rows[1], color), dot(rows[2], color)};
}

/// Between linear sRGB, and XYZ divided by the D65 white point.
constexpr std::array<Color, 3> kXyzFromRgb = {
    {{0.433895F, 0.376242F, 0.189863F}, {0.212637F, 0.715183F, 0.072180F}, {0.017752F, 0.109465F, 0.872783F}}};
constexpr std::array<Color, 3> kRgbFromXyz = {
    {{3.080342F, -1.537399F, -0.542943F}, {-0.921178F, 1.875930F, 0.045248F}, {0.052881F, -0.204011F, 1.151130F}}};

/// CIELAB, with the chroma scaled by lightness for the Hunt effect.
Color to_hunt_lab(const Color& rgb) {
  Color roots = transform_color(kXyzFromRgb, rgb);
  constexpr float kKnee = 6.0F / 29;
  for (float& value : roots)
    value = value > kKnee * kKnee * kKnee ? std::cbrt(value) : value / (3 * kKnee * kKnee) + 4.0F / 29;
  const float lightness = 116 * roots[1] - 16;
  return {lightness, 5 * lightness * (roots[0] - roots[1]), 2 * lightness * (roots[1] - roots[2])};
}

/// The HyAB distance, to the power of 0.7.
float compute_color_distance(const Color& first_rgb, const Color& second_rgb) {
  const Color a = to_hunt_lab(first_rgb), b = to_hunt_lab(second_rgb);
  return std::pow(std::abs(a[0] - b[0]) + std::hypot(a[1] - b[1], a[2] - b[2]), 0.7F);
}

/// Maps the first 40% of the distances to the first 95% of the errors.
float compute_color_error(const Color& first_rgb, const Color& second_rgb) {
  static const float kMaxDistance = compute_color_distance({0, 1, 0}, {0, 0, 1});
  const float fraction = compute_color_distance(first_rgb, second_rgb) / kMaxDistance;
  return fraction < 0.4F ? fraction * (0.95F / 0.4F) : 0.95F + (fraction - 0.4F) * (0.05F / 0.6F);
}

template <typename Function>
Filter1d tabulate_filter(int radius, const Function& function) {
  Filter1d weights;
  for (int x = -radius; x <= radius; ++x) weights.push_back(static_cast<float>(function(x)));
  return weights;
}

/// Scales the positive weights to a sum of 1, and the negative ones to -1.
Filter1d normalize_filter(Filter1d weights) {
  std::array<float, 2> sums{};
  for (const float weight : weights) sums[weight > 0 ? 1 : 0] += std::abs(weight);
  for (float& weight : weights) weight = weight == 0 ? 0 : weight / sums[weight > 0 ? 1 : 0];
  return weights;
}

struct FlipFilters {
  explicit FlipFilters(double pixels_per_degree) {
    using std::numbers::pi;
    const int color_radius = static_cast<int>(std::ceil(3 * std::sqrt(0.04 / (2 * pi * pi)) * pixels_per_degree));
    // Returns one Gaussian of a contrast sensitivity function, and its sum in two dimensions.
    const auto make_sensitivity = [&](double amplitude, double scale) {
      const Filter1d weights = tabulate_filter(
          color_radius, [&](int x) { return std::exp(-std::pow(pi * x / pixels_per_degree, 2) / scale); });
      return std::pair(normalize_filter(weights),
                       amplitude * std::sqrt(pi / scale) * std::pow(std::reduce(weights.begin(), weights.end()), 2));
    };
    const auto [wide, wide_sum] = make_sensitivity(34.1, 0.04);
    const auto [narrow, narrow_sum] = make_sensitivity(13.5, 0.025);
    achromatic = make_sensitivity(1, 0.0047).first;
    red_green = make_sensitivity(1, 0.0053).first;
    blue_yellow = {wide, narrow};
    narrow_fraction = static_cast<float>(narrow_sum / (wide_sum + narrow_sum));

    const double sigma = 0.041 * pixels_per_degree;
    const int feature_radius = static_cast<int>(std::ceil(3 * sigma));
    const auto make_derivative = [&](const auto& hermite) {
      return normalize_filter(tabulate_filter(
          feature_radius, [&](int x) { return hermite(x / sigma) * std::exp(-x * x / (2 * sigma * sigma)); }));
    };
    gaussian = make_derivative([](double) { return 1; });
    features = {make_derivative([](double x) { return -x; }), make_derivative([](double x) { return x * x - 1; })};
    radius = std::max(color_radius, feature_radius);
  }

  Filter1d achromatic, red_green, gaussian;
  std::array<Filter1d, 2> blue_yellow, features;  // The features are edges and points.
  float narrow_fraction = 0;
  int radius = 0;
};

/// `padded` is a tile with a border of `radius`. Returns the filtered tile.
Plane convolve_tile(const Plane& padded, int radius, const Filter1d& horizontal, const Filter1d& vertical) {
  const auto filter_rows = [radius](const float* source, int stride, int step, int row_count, const Filter1d& weights) {
    Plane result(row_count * kTileSide);
    source += (radius - std::ssize(weights) / 2) * step;
    for (int y = 0; y < row_count; ++y) {
      std::array<float, kTileSide> sums{};
      for (int k = 0; k < std::ssize(weights); ++k) {
        for (int x = 0; x < kTileSide; ++x) sums[x] += weights[k] * source[y * stride + k * step + x];
      }
      std::ranges::copy(sums, &result[y * kTileSide]);
    }
    return result;
  };
  const int side = kTileSide + 2 * radius;
  return filter_rows(filter_rows(padded.data(), side, 1, side, horizontal).data(), kTileSide, kTileSide, kTileSide,
                     vertical);
}

/// A tile as the model of the eye sees it.
struct FilteredTile {
  std::vector<Color> colors;
  std::array<Plane, 2> features;
};

/// Narkowicz's fit of ACES, without its exposure.
float apply_tone_map(float x) {
  x *= 0.6F;
  return std::min(x * (2.51F * x + 0.03F) / (x * (2.43F * x + 0.59F) + 0.14F), 1.0F);
}

/// `gain` is the exposure of an HDR image.
FilteredTile filter_tile(const std::vector<Color>& padded, std::optional<float> gain, const FlipFilters& filters) {
  // YCxCz, without its scales and offset, which commute with the filters.
  std::array<Plane, 3> opponent;
  for (Color rgb : padded) {
    for (float& value : rgb) value = gain ? apply_tone_map(value * *gain) : value;
    const auto [x, y, z] = transform_color(kXyzFromRgb, rgb);
    opponent[0].push_back(y);
    opponent[1].push_back(x - y);
    opponent[2].push_back(y - z);
  }
  const auto blur_plane = [&](int k, const Filter1d& weights) {
    return convolve_tile(opponent[k], filters.radius, weights, weights);
  };
  const Plane luminance = blur_plane(0, filters.achromatic), red_green = blur_plane(1, filters.red_green);
  const Plane wide = blur_plane(2, filters.blue_yellow[0]), narrow = blur_plane(2, filters.blue_yellow[1]);
  FilteredTile tile;
  for (int i = 0; i < kTileTexels; ++i) {
    const float blue_yellow = wide[i] + (narrow[i] - wide[i]) * filters.narrow_fraction;
    Color rgb = transform_color(kRgbFromXyz, {luminance[i] + red_green[i], luminance[i], luminance[i] - blue_yellow});
    for (float& value : rgb) value = std::clamp(value, 0.0F, 1.0F);
    tile.colors.push_back(rgb);
  }
  for (int k = 0; k < 2; ++k) {
    const Plane along_x = convolve_tile(opponent[0], filters.radius, filters.features[k], filters.gaussian);
    const Plane along_y = convolve_tile(opponent[0], filters.radius, filters.gaussian, filters.features[k]);
    for (int i = 0; i < kTileTexels; ++i)
      tile.features[k].push_back(std::sqrt(along_x[i] * along_x[i] + along_y[i] * along_y[i]));
  }
  return tile;
}

float compute_error(const FilteredTile& a, const FilteredTile& b, int i) {
  if (a.colors[i] == b.colors[i]) return 0;
  const float feature_distance =
      std::max(std::abs(a.features[0][i] - b.features[0][i]), std::abs(a.features[1][i] - b.features[1][i]));
  return std::pow(compute_color_error(a.colors[i], b.colors[i]),
                  1 - std::sqrt(feature_distance / std::numbers::sqrt2_v<float>));
}

/// Reads an image as linear colours, with NaN as 0.
struct ColorReader {
  const Image& image;
  bool is_linear;
  float max_value;

  Color read_color(Texel texel) const {
    const std::array stored = conformance::load_texel(image, texel);
    Color rgb;
    for (int k = 0; k < 3; ++k) {
      rgb[k] = stored[k] > 0 ? std::min(stored[k], max_value) : 0;
      if (!is_linear) rgb[k] = conformance::decode_srgb(rgb[k]);
    }
    return rgb;
  }

  /// Repeats the texels of the image's border.
  std::vector<Color> read_tile(Texel origin, int radius) const {
    std::vector<Color> colors;
    for (int y = origin.y - radius; y < origin.y + kTileSide + radius; ++y) {
      for (int x = origin.x - radius; x < origin.x + kTileSide + radius; ++x)
        colors.push_back(read_color({std::clamp(x, 0, image.width() - 1), std::clamp(y, 0, image.height() - 1)}));
    }
    return colors;
  }
};

/// Returns gains about a stop apart, from the one that maps the maximum luminance to 0.85 to the one that maps the
/// median there. Returns none for a black image.
std::vector<std::optional<float>> choose_gains(const ColorReader& reader) {
  Plane luminances;
  for (Texel texel; texel.y < reader.image.height(); ++texel.y) {
    for (texel.x = 0; texel.x < reader.image.width(); ++texel.x)
      luminances.push_back(dot(kXyzFromRgb[1], reader.read_color(texel)));
  }
  const auto median = luminances.begin() + std::ssize(luminances) / 2;
  std::ranges::nth_element(luminances, median);
  constexpr float kMinLuminance = std::numeric_limits<float>::epsilon();
  const float max_luminance = std::ranges::max(luminances);
  if (max_luminance < kMinLuminance) return {};
  constexpr float kTarget = 2.11887F;  // apply_tone_map() of this is 0.85.
  const float stop_count = std::log2(max_luminance / std::max(*median, kMinLuminance));
  std::vector<std::optional<float>> gains(std::max(2, static_cast<int>(std::ceil(stop_count))));
  for (std::size_t k = 0; k < gains.size(); ++k)
    gains[k] =
        kTarget / max_luminance * std::exp2(stop_count * static_cast<float>(k) / static_cast<float>(gains.size() - 1));
  return gains;
}

}  // namespace

FlipResult compute_flip(const Image& reference, const Image& test, const DiffOptions& options, double pixels_per_degree,
                        const Compute& compute) {
  if (!(pixels_per_degree >= 12 && pixels_per_degree <= 200))
    throw InputError("--pixels-per-degree must be from 12 to 200.");
  FlipResult result = {.is_hdr = !is_integer(reference.format().depth) && !is_integer(test.format().depth)};
  // That validates the images, and marks the texels that the mask excludes.
  Difference difference = compare_images(reference, test, options, compute);
  result.errors = std::move(difference.errors);
  const auto make_reader = [&](const Image& image) {
    return ColorReader{image, !is_integer(image.format().depth) && (result.is_hdr || options.srgb),
                       result.is_hdr ? 65536.0F : 1.0F};
  };
  const std::array readers = {make_reader(reference), make_reader(test)};
  std::vector<std::optional<float>> gains;
  for (std::size_t k = 0; result.is_hdr && gains.empty() && k < readers.size(); ++k) gains = choose_gains(readers[k]);
  if (!result.is_hdr) gains.emplace_back();

  const FlipFilters filters(pixels_per_degree);
  const TileGrid grid = {reference.size()};
  std::vector<double> sums(grid.count());
  const auto compare_tile = [&](int index) {
    const Tile tile = grid.tile(index);
    const std::vector<Color> first = readers[0].read_tile(tile.origin, filters.radius),
                             second = readers[1].read_tile(tile.origin, filters.radius);
    Plane errors(kTileTexels);
    for (std::size_t k = 0; k < gains.size() && first != second; ++k) {
      compute.throw_if_cancelled();
      const FilteredTile a = filter_tile(first, gains[k], filters), b = filter_tile(second, gains[k], filters);
      for (int i = 0; i < kTileTexels; ++i) errors[i] = std::max(errors[i], compute_error(a, b, i));
    }
    for (int y = 0; y < tile.size.height; ++y) {
      float* const row = result.errors.row<float>(tile.origin.y + y) + tile.origin.x;
      for (int x = 0; x < tile.size.width; ++x) {
        if (std::isnan(row[x])) continue;
        row[x] = errors[y * kTileSide + x];
        sums[index] += row[x];
      }
    }
  };
  run_in_task_arena(compute, [&] { parallel_for_each(grid.count(), compare_tile); });
  result.mean = std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(difference.compared);
  return result;
}

}  // namespace texkiln
