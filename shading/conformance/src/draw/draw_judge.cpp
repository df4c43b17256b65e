// Bounds start at the rounding error, and each further source of error costs a few frames. So they are added only while
// some pixel is still outside its bounds.
#include "texkiln/draw_judge.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/flip_rows.h"
#include "base/text.h"
#include "bias.h"
#include "draw/draw_errors.h"
#include "draw/uncertain_edges.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

using conformance::DrawErrorGroup;
using Color = std::array<double, 4>;

/// The error that GLSL allows for sin and cos. Relative for values above 1.
constexpr double kFunctionError = 0x1p-11;
/// Covers a 24-bit depth buffer.
constexpr double kDepthError = 0x1p-22;
/// As for a bake; see user_shader_bounds.cpp.
constexpr double kArithmeticMargin = 2, kMaxStableDeviation = 0.125;
constexpr std::size_t kMaxBiasPixels = 8192;
constexpr int kMinInferredBits = 4;

struct BoundedPixel {
  Texel texel;
  Color expected, actual, low, high;
};

/// Verifies one image for one model of the driver.
class ImageJudge {
 public:
  ImageJudge(const CommandList& list, CpuRenderer& renderer, std::size_t readback, const Image& reference,
             const Image& image, const DriverModel& driver, const Compute& compute)
      : list_(list),
        renderer_(renderer),
        readback_(readback),
        reference_(reference),
        image_(image),
        driver_(driver),
        compute_(compute) {
    for (std::size_t index = 0; const auto& command : list.commands) {
      if (const auto* const read = std::get_if<ReadCommand>(&command); read != nullptr && index++ == readback)
        read_ = *read;
    }
    format_ = list.get_format(read_);
    channel_count_ = std::min(format_.texel.channels, image.format().channels);
  }

  Ruling judge_image() {
    const std::size_t pixel_count = std::size_t{1} * list_.size.width * list_.size.height;
    ruling_ = {.size = list_.size,
               .duties = find_duties(),
               .triangles = std::vector<std::uint32_t>(pixel_count),
               .verdicts = {{}},
               .driver = driver_};
    Verdict& verdict = ruling_.verdicts[0];
    verdict.marks.resize(pixel_count);
    std::vector<BoundedPixel> outliers =
        select_pixels([&](const BoundedPixel& pixel) { return !is_within_bounds(pixel); });
    const std::size_t initial_count = outliers.size();
    widen_bounds(outliers);
    verdict.widened = static_cast<std::int64_t>(initial_count - outliers.size()) - verdict.unbounded;
    for (const BoundedPixel& pixel : outliers) verdict.marks[get_index(pixel.texel)] = Mark::kWrongValue;
    for (const Mark mark : verdict.marks) ++verdict.counts[static_cast<std::size_t>(mark)];
    for (const Duty duty : ruling_.duties) ++ruling_.census[static_cast<std::size_t>(duty)];
    for (const BoundedPixel& pixel :
         outliers.empty() ? std::span(&worst_passed_, has_passed_pixel_ ? 1 : 0) : std::span(outliers))
      record_worst(pixel, verdict.marks[get_index(pixel.texel)]);
    if (outliers.empty() && is_continuous() && read_.attachment == ReadCommand::Attachment::kColor) test_bias();
    return std::move(ruling_);
  }

 private:
  std::size_t get_index(Texel texel) const { return std::size_t{1} * texel.y * list_.size.width + texel.x; }
  int to_row(int y) const { return list_.conventions.is_bottom_up ? list_.size.height - 1 - y : y; }
  bool is_continuous() const { return !format_.is_integer() && read_.attachment != ReadCommand::Attachment::kStencil; }

  std::vector<Duty> find_duties() {
    const bool has_known_ties =
        driver_.ties == (list_.conventions.is_bottom_up ? TieRule::kBottomLeft : TieRule::kTopLeft);
    const std::vector<std::uint8_t> uncertain = conformance::find_uncertain_pixels(
        list_, renderer_.assemble_for_error_analysis(), driver_.subpixel_bits, has_known_ties, compute_);
    std::vector<Duty> duties(uncertain.size());
    for (int y = 0; y < list_.size.height; ++y) {
      for (int x = 0; x < list_.size.width; ++x)
        duties[get_index({x, y})] = uncertain[get_index({x, to_row(y)})] != 0 ? Duty::kFree : Duty::kCovered;
    }
    return duties;
  }

  /// One step of the coarser of the target's and the image's format, and the shader's error.
  double get_rounding_error(double value) const {
    if (!is_continuous()) return format_.is_integer() ? 0 : 0.25 / 255;
    const double scale = std::max(1.0, std::abs(value));
    const auto get_step = [&](Depth depth) {
      return depth == Depth::kUint8    ? 1 / 255.0
             : depth == Depth::kUint16 ? 1 / 65535.0
             : depth == Depth::kHalf   ? 0x1p-10 * scale
                                       : 0;
    };
    const bool is_depth = read_.attachment == ReadCommand::Attachment::kDepth;
    return std::max(get_step(format_.texel.depth), get_step(image_.format().depth)) +
           (is_depth ? kDepthError : kFunctionError * scale) + driver_.tolerance;
  }

  bool is_within_bounds(const BoundedPixel& pixel) const {
    for (int k = 0; k < channel_count_; ++k) {
      if (!(pixel.actual[k] >= pixel.low[k] && pixel.actual[k] <= pixel.high[k])) return false;
    }
    return true;
  }

  /// Returns the checked pixels that satisfy `predicate`, with the bounds of rounding alone.
  template <typename Predicate>
  std::vector<BoundedPixel> select_pixels(const Predicate& predicate) {
    std::vector<BoundedPixel> pixels;
    for (int y = 0; y < list_.size.height; ++y) {
      compute_.throw_if_cancelled();
      for (int x = 0; x < list_.size.width; ++x) {
        if (ruling_.duties[get_index({x, y})] == Duty::kFree) continue;
        BoundedPixel pixel = {{x, y}, format_.load_pixel(reference_, x, y), format_.load_pixel(image_, x, y), {}, {}};
        for (int k = 0; k < 4; ++k) {
          const double error = get_rounding_error(pixel.expected[k]);
          pixel.low[k] = pixel.expected[k] - error;
          pixel.high[k] = pixel.expected[k] + error;
        }
        if (predicate(pixel)) {
          pixels.push_back(pixel);
        } else {
          note_passed_pixel(pixel);
        }
      }
    }
    return pixels;
  }

  double get_max_error(const BoundedPixel& pixel) const {
    double error = 0;
    for (int k = 0; k < channel_count_; ++k) error = std::max(error, std::abs(pixel.actual[k] - pixel.expected[k]));
    return error;
  }

  void note_passed_pixel(const BoundedPixel& pixel) {
    if (!is_within_bounds(pixel) || (has_passed_pixel_ && get_max_error(pixel) <= get_max_error(worst_passed_))) return;
    worst_passed_ = pixel;
    has_passed_pixel_ = true;
  }

  std::vector<Color> render_pixels(const DrawPerturbation& perturbation, std::span<const BoundedPixel> pixels) {
    renderer_.render_perturbed(perturbation, frame_);
    std::vector<Color> colors;
    for (const BoundedPixel& pixel : pixels)
      colors.push_back(format_.load_pixel(frame_[readback_], pixel.texel.x, to_row(pixel.texel.y)));
    return colors;
  }

  std::vector<Color> render_pixels(const conformance::Perturbation& perturbation,
                                   std::span<const BoundedPixel> pixels) {
    return render_pixels(conformance::to_draw_perturbation(perturbation, driver_, compute_.simd), pixels);
  }

  /// Returns those of `pixels` that do not depend on a read with an arbitrary LOD.
  std::vector<BoundedPixel> select_defined_lods(const std::vector<BoundedPixel>& pixels) {
    if (pixels.empty() || !conformance::reads_textures(list_)) return pixels;
    const std::vector<bool> is_arbitrary = conformance::find_arbitrary_lods(
        pixels.size(), [&](const conformance::Perturbation& probe) { return render_pixels(probe, pixels); });
    std::vector<BoundedPixel> selected;
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      if (!is_arbitrary[i]) selected.push_back(pixels[i]);
    }
    return selected;
  }

  /// Returns the least and the greatest change of each of `pixels` in the frames of `group`.
  std::vector<std::array<Color, 2>> measure_deviations(const DrawErrorGroup& group,
                                                       std::span<const BoundedPixel> pixels) {
    std::vector<std::array<Color, 2>> deviations(pixels.size());
    for (const DrawPerturbation& perturbation : group.members) {
      const std::vector<Color> colors = render_pixels(perturbation, pixels);
      for (std::size_t i = 0; i < pixels.size(); ++i) {
        for (int k = 0; k < channel_count_; ++k) {
          const double change = colors[i][k] - pixels[i].expected[k], finite = std::isnan(change) ? HUGE_VAL : change;
          deviations[i][0][k] = std::min(deviations[i][0][k], finite);
          deviations[i][1][k] = std::max(deviations[i][1][k], finite);
        }
      }
    }
    return deviations;
  }

  /// Widens the bounds by `margin` times the deviations of `group`. Returns the greatest relative deviation of each
  /// pixel.
  std::vector<double> add_errors(const DrawErrorGroup& group, double margin, std::vector<BoundedPixel>& pixels) {
    const std::vector<std::array<Color, 2>> deviations = measure_deviations(group, pixels);
    std::vector<double> magnitudes(pixels.size());
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      for (int k = 0; k < channel_count_; ++k) {
        const double low = deviations[i][0][k], high = deviations[i][1][k], magnitude = std::max(-low, high);
        const double padding = group.padding.value_or(0) * (high - low);
        pixels[i].low[k] -= margin * (group.padding ? padding - low : magnitude);
        pixels[i].high[k] += margin * (group.padding ? padding + high : magnitude);
        magnitudes[i] = std::max(magnitudes[i], magnitude / std::max(1.0, std::abs(pixels[i].expected[k])));
      }
    }
    return magnitudes;
  }

  /// Removes from `pixels` those that some conformant error explains.
  void widen_bounds(std::vector<BoundedPixel>& pixels) {
    Verdict& verdict = ruling_.verdicts[0];
    verdict.unbounded = verdict.non_finite =
        static_cast<std::int64_t>(std::erase_if(pixels, [&](const BoundedPixel& pixel) {
          return !std::ranges::all_of(std::span(pixel.expected).first(channel_count_),
                                      [](double value) { return std::isfinite(value); });
        }));
    // `is_explained(pixel, magnitude)` may accept a pixel that is still outside its bounds.
    const auto apply_group = [&](const DrawErrorGroup& group, double margin, const auto& is_explained) {
      if (pixels.empty()) return;
      const std::vector<double> magnitudes = add_errors(group, margin, pixels);
      std::size_t kept = 0;
      for (std::size_t i = 0; i < pixels.size(); ++i) {
        if (is_explained(pixels[i], magnitudes[i])) continue;
        note_passed_pixel(pixels[i]);
        if (!is_within_bounds(pixels[i])) pixels[kept++] = pixels[i];
      }
      pixels.resize(kept);
    };
    // Of three surfaces that are equally deep, these two frames show only two.
    apply_group(conformance::make_depth_error_group(driver_), 1, [&](const BoundedPixel& pixel, double magnitude) {
      const bool is_contested = magnitude > 0 && read_.attachment != ReadCommand::Attachment::kDepth;
      if (is_contested) ruling_.duties[get_index(pixel.texel)] = Duty::kFree;
      return is_contested;
    });
    for (const DrawErrorGroup& group : conformance::make_draw_error_groups(list_, driver_, false, compute_.simd))
      apply_group(group, 1, [](const BoundedPixel& /*pixel*/, double /*magnitude*/) { return false; });
    apply_group(conformance::make_arithmetic_error_group(compute_.simd), kArithmeticMargin,
                [&](const BoundedPixel& /*pixel*/, double magnitude) {
                  verdict.unbounded += magnitude > kMaxStableDeviation ? 1 : 0;
                  return magnitude > kMaxStableDeviation;
                });
    // As for a bake, too many outliers show a fault even where each has no bound.
    std::vector<BoundedPixel> faults = select_defined_lods(pixels);
    const auto outlier_count = std::ssize(pixels) - std::ssize(faults);
    if (conformance::kMaxOutlierRatio * outlier_count > std::ranges::count(ruling_.duties, Duty::kCovered)) return;
    verdict.unbounded += outlier_count;
    pixels = std::move(faults);
  }

  void record_worst(const BoundedPixel& pixel, Mark mark) {
    std::optional<Finding>& worst = ruling_.verdicts[0].worst;
    const auto get_severity = [&](const Finding& finding) {
      return mark == Mark::kRight || std::isnan(finding.value)
                 ? finding.error()
                 : std::max(finding.low - finding.value, finding.value - finding.high);
    };
    for (int k = 0; k < channel_count_; ++k) {
      const Finding finding = {pixel.texel,       mark,         {},           k, pixel.actual[k],
                               pixel.expected[k], pixel.low[k], pixel.high[k]};
      if (!worst || get_severity(finding) > get_severity(*worst)) worst = finding;
    }
  }

  std::optional<conformance::Bias> detect_bias(std::span<const BoundedPixel> pixels, bool allows_shift) {
    std::vector<std::vector<Color>> frames;  // For each probe; empty if it is skipped.
    for (const auto& [lod_bias, shift, uv_offset] : conformance::list_bias_probes(driver_)) {
      std::vector<Color>& frame = frames.emplace_back();
      if (lod_bias == 0 && !allows_shift) continue;
      if (shift != Vec2()) {
        frame = render_pixels(conformance::make_shift_perturbation(shift, driver_), pixels);
      } else if (conformance::reads_textures(list_)) {
        frame = render_pixels(conformance::Perturbation{{.uv_offset = uv_offset, .lod_bias = lod_bias}}, pixels);
      }
    }
    for (int k = 0; k < channel_count_; ++k) {
      std::vector<conformance::BiasSample> samples;
      for (std::size_t i = 0; i < pixels.size(); ++i) {
        const auto narrow = [&](const Color& color) { return static_cast<float>(color[k]); };
        std::array<float, conformance::kBiasProbeCount> values;
        for (std::size_t probe = 0; probe < values.size(); ++probe)
          values[probe] = narrow(frames[probe].empty() ? pixels[i].expected : frames[probe][i]);
        auto& sample = samples.emplace_back(narrow(pixels[i].expected), narrow(pixels[i].low), narrow(pixels[i].high),
                                            narrow(pixels[i].actual));
        conformance::apply_bias_probes(values, sample);
      }
      if (const std::optional<conformance::Bias> bias = conformance::detect_bias(samples)) return bias;
    }
    return std::nullopt;
  }

  void test_bias() {
    if (!has_passed_pixel_ || get_max_error(worst_passed_) == 0) return;
    const std::size_t period = ruling_.duties.size() / kMaxBiasPixels + 1;
    std::vector<BoundedPixel> pixels = select_pixels(
        [&](const BoundedPixel& pixel) { return (get_index(pixel.texel) * 0x9E3779B97F4A7C15 >> 40) % period == 0; });
    if (!detect_bias(pixels, false)) return;
    // The other errors are costly to model, and can only excuse a bias.
    pixels = select_defined_lods(pixels);
    for (const DrawErrorGroup& group : conformance::make_draw_error_groups(list_, driver_, true, compute_.simd))
      add_errors(group, 1, pixels);
    add_errors(conformance::make_arithmetic_error_group(compute_.simd), kArithmeticMargin, pixels);
    const std::optional<conformance::Bias> bias = detect_bias(pixels, true);
    ruling_.verdicts[0].is_biased = bias.has_value();
    if (bias) ruling_.verdicts[0].diagnoses.push_back(conformance::describe_bias(*bias));
  }

  const CommandList& list_;
  CpuRenderer& renderer_;
  std::size_t readback_;
  const Image &reference_, &image_;
  const DriverModel& driver_;
  const Compute& compute_;
  ReadCommand read_;
  TargetFormat format_;
  int channel_count_;
  Ruling ruling_;
  std::vector<Image> frame_;
  BoundedPixel worst_passed_{};
  bool has_passed_pixel_ = false;
};

}  // namespace

struct DrawJudge::State {
  const CommandList& list;
  Compute compute;
  CpuRenderer renderer{list, compute};
  std::vector<Image> references;
};

DrawJudge::DrawJudge(const CommandList& list, const Compute& compute) : state_(std::make_unique<State>(list, compute)) {
  state_->renderer.render_frame(state_->references);
  if (list.conventions.is_bottom_up) std::ranges::for_each(state_->references, flip_rows);
}

DrawJudge::~DrawJudge() = default;

const Image& DrawJudge::get_reference(std::size_t readback) const { return state_->references.at(readback); }

Ruling DrawJudge::verify_image(std::size_t readback, const Image& image, const DriverModel& driver) {
  check_driver_model(driver);
  const Size size = state_->list.size;
  if (image.size() != size)
    throw InputError("the image is {}x{}, but the draw is {}x{}.", image.width(), image.height(), size.width,
                     size.height);
  const auto judge_image = [&](const Image& candidate, const DriverModel& model) {
    Ruling ruling;
    run_in_task_arena(state_->compute, [&] {
      ruling = ImageJudge(state_->list, state_->renderer, readback, get_reference(readback), candidate, model,
                          state_->compute)
                   .judge_image();
    });
    return ruling;
  };
  const auto judge_as = [&](const DriverModel& model) { return judge_image(image, model); };
  Ruling ruling = judge_as(driver);
  if (ruling.verdicts[0].faults() == 0) return ruling;
  Image flipped(size, image.format());
  for (int y = 0; y < size.height; ++y) std::memcpy(flipped.row(size.height - 1 - y), image.row(y), image.stride());
  if (judge_image(flipped, driver).verdicts[0].faults() == 0) {
    ruling.verdicts[0].diagnoses.push_back({"flipped-y", "the image is upside down. See --flip-y"});
    return ruling;
  }
  DriverModel model = driver;
  model.ties = TieRule::kAny;
  if (driver.ties != TieRule::kAny && judge_as(model).verdicts[0].faults() == 0) {
    ruling.verdicts[0].diagnoses.push_back(
        {"fill-rule", format_text("only samples exactly on an edge differ: the rule is not {}", name(driver.ties))});
    return ruling;
  }
  model = driver;
  model.subpixel_bits = kMinInferredBits;
  if (!driver.infers.subpixel_bits || !judge_as(model).verdicts[0].passed()) return ruling;
  for (model.subpixel_bits = driver.subpixel_bits - 1;; --model.subpixel_bits) {
    ruling = judge_as(model);
    if (ruling.verdicts[0].passed()) break;
  }
  ruling.verdicts[0].inferences.push_back(
      {"subpixel-bits", format_text("the image is right for a driver with {} subpixel bits", model.subpixel_bits)});
  return ruling;
}

}  // namespace texkiln
