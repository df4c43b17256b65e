#include "texkiln/diff.h"

#include <cstring>
#include <vector>

#include "interval.h"
#include "texkiln/error.h"
#include "texkiln/flip.h"

namespace texkiln {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

class ImageComparator {
 public:
  ImageComparator(const Image& a, const Image& b, const DiffOptions& options)
      : a_(a), b_(b), options_(options), channel_count_(std::max(a.format().channels, b.format().channels)) {
    const Depth coarser = std::min(a.format().depth, b.format().depth);
    has_half_ =
        a.format().depth != b.format().depth && (a.format().depth == Depth::kHalf || b.format().depth == Depth::kHalf);
    if (a.format().depth != b.format().depth && is_integer(coarser)) {
      // Each integer format adds its own quantization error.
      for (const Image* image : {&a, &b}) {
        if (is_integer(image->format().depth)) half_step_ += 0.5 / greatest_integer(image->format().depth);
      }
    }
  }

  int get_channel_count() const { return channel_count_; }
  double get_rounding_error() const { return half_step_ > 0 ? half_step_ : has_half_ ? kHalfRounding : 0; }

  struct RowStatistics {
    std::int64_t compared = 0, differing = 0, non_finite = 0, value_count = 0;
    double squared_error = 0, max_error = 0;
    int worst_x = 0, first_non_finite_x = 0;
  };

  RowStatistics compare_row(int y, float* errors) const {
    RowStatistics row;
    for (int x = 0; x < a_.width(); ++x) {
      // Runs of equal bytes are common, and need no decoding.
      if (const int run = std::min(kRunLength, a_.width() - x); x % kRunLength == 0 && has_equal_bytes(x, y, run)) {
        std::fill_n(errors + x, run, 0.0F);
        row.compared += run;
        row.value_count += std::int64_t{run} * channel_count_;
        x += run - 1;
        continue;
      }
      errors[x] = std::numeric_limits<float>::quiet_NaN();
      if (options_.mask != nullptr && !(options_.mask->texel(x, y).x > 0.5F)) continue;
      const std::array<double, 4> p = read_texel(a_, b_, x, y), q = read_texel(b_, a_, x, y);
      bool differs = false, non_finite = false;
      double texel_error = 0;
      for (int k = 0; k < channel_count_; ++k) {
        const bool is_equal = p[k] == q[k] || (std::isnan(p[k]) && std::isnan(q[k]));
        const double error = is_equal ? 0 : std::abs(p[k] - q[k]);
        non_finite |= !std::isfinite(error);
        if (!std::isfinite(error)) continue;
        ++row.value_count, row.squared_error += error * error, texel_error = std::max(texel_error, error);
        differs |= error > 0 && error > get_tolerance(std::max(std::abs(p[k]), std::abs(q[k])));
      }
      ++row.compared;
      row.differing += differs || non_finite ? 1 : 0;
      if (non_finite && row.non_finite++ == 0) row.first_non_finite_x = x;
      if (texel_error > row.max_error) row.max_error = texel_error, row.worst_x = x;
      errors[x] =
          static_cast<float>(non_finite ? kInfinity : std::min<double>(texel_error, std::numeric_limits<float>::max()));
    }
    return row;
  }

 private:
  static constexpr double kHalfRounding = 0x1p-11;
  static constexpr int kRunLength = 8;

  bool has_equal_bytes(int x, int y, int texel_count) const {
    const int texel_bytes = a_.format().bytes();
    return options_.mask == nullptr && a_.format() == b_.format() &&
           std::memcmp(a_.row(y) + x * texel_bytes, b_.row(y) + x * texel_bytes, texel_count * texel_bytes) == 0;
  }

  /// The last term keeps a tolerance of exactly 1 or 0.5 quantization steps from failing by float rounding.
  double get_tolerance(double magnitude) const {
    const double sum = options_.tolerance + half_step_ + (has_half_ ? std::max(kHalfRounding * magnitude, 0x1p-25) : 0);
    return sum + (sum > 0 && (is_integer(a_.format().depth) || is_integer(b_.format().depth)) ? 0x1p-21 : 0);
  }

  std::array<double, 4> read_texel(const Image& image, const Image& other, int x, int y) const {
    const Vec4 texel = image.texel(x, y);
    std::array<double, 4> values = {texel.x, texel.y, texel.z, texel.w};
    const Depth depth = image.format().depth;
    for (int k = 0; k < 4; ++k) {
      if (is_integer(depth)) {
        const double max_value = greatest_integer(depth);
        values[k] = std::round(values[k] * max_value) / max_value;
      } else if (options_.srgb && k < 3 && is_integer(other.format().depth) && std::isfinite(values[k])) {
        values[k] = conformance::encode_srgb(std::clamp(static_cast<float>(values[k]), 0.0F, 1.0F));
      }
    }
    return values;
  }

  const Image &a_, &b_;
  const DiffOptions& options_;
  int channel_count_;
  double half_step_ = 0;
  bool has_half_;
};

}  // namespace

double Difference::psnr() const { return rmse > 0 ? -20 * std::log10(rmse) : kInfinity; }

Difference compare_images(const Image& a, const Image& b, const DiffOptions& options, const Compute& compute) {
  for (const Image* other : {&b, options.mask}) {
    if (other == nullptr || other->size() == a.size()) continue;
    throw InputError("the first image is {}x{}, but the {} is {}x{}. The sizes must be equal.", a.width(), a.height(),
                     other == &b ? "second" : "mask", other->width(), other->height());
  }
  const ImageComparator comparator(a, b, options);
  Difference result = {.channels = comparator.get_channel_count(), .rounding = comparator.get_rounding_error()};
  result.errors.reshape(a.size(), {1, Depth::kFloat});
  std::vector<ImageComparator::RowStatistics> rows(a.height());
  run_in_task_arena(compute, [&] {
    parallel_for_ranges(rows.size(), 16, [&](int begin, int end) {
      compute.throw_if_cancelled();
      for (int y = begin; y < end; ++y) rows[y] = comparator.compare_row(y, result.errors.row<float>(y));
    });
  });

  double squared_error = 0, value_count = 0;
  for (int y = 0; y < a.height(); ++y) {
    const ImageComparator::RowStatistics& row = rows[y];
    if (result.non_finite == 0 && row.max_error > result.max_error) result.worst = {row.worst_x, y};
    if (result.non_finite == 0 && row.non_finite > 0) result.worst = {row.first_non_finite_x, y};
    result.compared += row.compared, result.differing += row.differing, result.non_finite += row.non_finite;
    result.max_error = std::max(result.max_error, row.max_error);
    squared_error += row.squared_error, value_count += static_cast<double>(row.value_count);
  }
  if (result.compared == 0) throw InputError("the mask selects no texel. It must be white at the texels to compare.");
  result.rmse = value_count > 0 ? std::sqrt(squared_error / value_count) : 0;
  return result;
}

Image heat_map(const Difference& difference) { return heat_map(difference.errors, difference.max_error); }

Image heat_map(const Image& errors, double max_error) {
  using Color = std::array<std::uint8_t, 4>;
  static constexpr std::array<Color, 4> kRamp = {
      {{40, 40, 200, 255}, {230, 40, 40, 255}, {255, 220, 0, 255}, {255, 255, 255, 255}}};
  const auto error_to_color = [&](float error) -> Color {
    if (std::isnan(error)) return {64, 64, 64, 255};
    if (std::isinf(error)) return {0, 255, 0, 255};
    if (error == 0) return {0, 0, 0, 255};
    const double position = std::min(error / max_error, 1.0) * 3;
    const int stop = std::min(static_cast<int>(position), 2);
    Color color;
    for (int k = 0; k < 4; ++k) color[k] = std::lround(std::lerp(kRamp[stop][k], kRamp[stop + 1][k], position - stop));
    return color;
  };
  Image heat(errors.size(), {3, Depth::kUint8});
  for (int y = 0; y < heat.height(); ++y) {
    std::transform(errors.row<float>(y), errors.row<float>(y) + heat.width(), heat.row<Color>(y), error_to_color);
  }
  return heat;
}

}  // namespace texkiln
