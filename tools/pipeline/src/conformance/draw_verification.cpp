#include "conformance/draw_verification.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/flip_rows.h"
#include "base/text.h"
#include "draw/readback.h"
#include "texkiln/draw_judge.h"
#include "texkiln/error.h"
#include "view/programmable_view.h"

namespace texkiln {
namespace {

/// Returns a float image, with `convert(value)` for each value.
template <typename Convert>
Image convert_values(const Image& source, const TargetFormat& format, const Convert& convert) {
  Image image(source.size(), {source.format().channels, Depth::kFloat});
  const int stored_count = image.format().stored_channels();
  for (int y = 0; y < image.height(); ++y) {
    for (int k = 0; k < image.width() * stored_count; ++k)
      image.row<float>(y)[k] = convert(format.load_pixel(source, k / stored_count, y)[k % stored_count]);
  }
  return image;
}

void add_case(const std::string& subject, const TargetFormat& format, const Image& reference, const Image& image,
              const Ruling& ruling, ReportBuilder& builder) {
  const Scene scene = {.name = builder.report.model.string()};
  if (ruling.count(Duty::kCovered) < ruling.count(Duty::kFree) / 9) {
    throw InputError("{}: over 90% of the pixels are near an edge, so too few are left to verify. Draw a larger image.",
                     scene.name);
  }
  if (!format.is_integer()) return builder.add_case(scene, "", {subject, {&image}, &reference}, ruling, 0);
  const auto to_float = [](double value) { return static_cast<float>(value); };
  const Image shown = convert_values(image, format, to_float),
              shown_reference = convert_values(reference, format, to_float);
  builder.add_case(scene, "", {subject, {&shown}, &shown_reference}, ruling, 0);
}

/// The probe's rule refers to the framebuffer's first row.
TieRule to_image_rule(TieRule rule, const DrawConventions& conventions) {
  if (rule != TieRule::kTopLeft) return TieRule::kAny;
  return conventions.is_bottom_up ? TieRule::kBottomLeft : TieRule::kTopLeft;
}

/// OpenGL leaves open which sample a resolve of integers, depth or stencil takes.
void add_final_readbacks(DrawFile& file, std::vector<std::string>& warnings) {
  const CommandList& list = file.commands;
  const auto add_readback = [&](const ReadCommand& read, bool is_averaged) {
    if (list.samples == 1 || is_averaged) {
      file.add_readback(read);
    } else {
      warnings.push_back(
          format_text("{}: {} is not checked, because a driver may resolve it to any sample. Check it with 1 sample.",
                      list.name, get_attachment_name(read)));
    }
  };
  for (int target = 0; target < std::ssize(list.targets); ++target)
    add_readback({.target = target}, !list.targets[target].is_integer());
  const auto has_state = [&](auto RenderState::* member) {
    return std::ranges::any_of(list.commands, [&](const auto& command) {
      const auto* const draw = std::get_if<DrawCommand>(&command);
      return draw != nullptr && (draw->state.*member).has_value();
    });
  };
  if (has_state(&RenderState::depth_test)) add_readback({ReadCommand::Attachment::kDepth}, false);
  if (has_state(&RenderState::stencil)) add_readback({ReadCommand::Attachment::kStencil}, false);
}

}  // namespace

DrawFile make_view_draw_file(const OpenView& view, const Compute& compute) {
  DrawFile file = {.readback_count = 2};
  run_in_task_arena(compute, [&] { file.commands = make_view_commands(view.scene, view.options, view.plan); });
  return file;
}

DrawFile load_judged_draw_file(const JudgingJob& job, InputFiles& inputs) {
  const BakeSettings& settings = job.settings;
  if (job.view || !settings.maps.empty() || !settings.shader.path.empty() || settings.bake.samples != 1 ||
      settings.depth)
    throw InputError("{}: a draw file has its own shaders, camera, samples and formats. Omit those options.",
                     job.model.string());
  return load_draw_file(job.model, inputs, settings.compute);
}

void check_draws(DrawFile file, const CheckJob& job, ReportBuilder& builder) {
  if (!job.view) add_final_readbacks(file, builder.report.warnings);
  const CommandList& list = file.commands;
  DriverModel driver = builder.report.driver;
  driver.ties = to_image_rule(driver.ties, list.conventions);
  std::vector<Image> images;
  make_gl_renderer(list, job.settings.backend.device)->render_frame(images);
  DrawJudge judge(list, job.settings.compute);
  const std::vector<ReadCommand> reads = file.list_readbacks();
  for (std::size_t k = 0; k < reads.size(); ++k) {
    if (list.samples > 1 && reads[k].attachment != ReadCommand::Attachment::kColor) continue;
    if (list.conventions.is_bottom_up) flip_rows(images[k]);
    const auto probe = std::ranges::find(file.probes, k, &PixelProbe::readback);
    const std::string suffix = probe == file.probes.end() ? "" : " at " + probe->location.substr(list.name.size() + 1);
    add_case(get_attachment_name(reads[k]) + suffix, list.get_format(reads[k]), judge.get_reference(k), images[k],
             judge.verify_image(k, images[k], driver), builder);
  }
}

void verify_draws(DrawFile file, const VerifyJob& job, const DriverModel& given_driver, const Image* candidate,
                  ReportBuilder& builder, StagedFiles& files) {
  ReadCommand read = job.view ? file.list_readbacks()[0] : job.attachment;
  if (job.holds == Holds::kDepth) read = {ReadCommand::Attachment::kDepth};
  const std::size_t readback = file.add_readback(read);
  const CommandList& list = file.commands;
  DrawJudge judge(list, job.settings.compute);
  const TargetFormat format = list.get_format(read);
  const Image& reference = judge.get_reference(readback);
  DriverModel driver = given_driver;
  if (driver.ties == TieRule::kAny && file.requires_top_left_rule) driver.ties = TieRule::kTopLeft;

  Image integers;
  if (candidate != nullptr && format.is_integer() && !(job.raw && job.raw->is_uint32)) {
    integers = convert_values(*candidate, {},
                              [&](double value) { return std::bit_cast<float>(encode_scalar(value, format.scalar)); });
    candidate = &integers;
  }
  const Ruling ruling = judge.verify_image(readback, candidate != nullptr ? *candidate : reference, driver);
  builder.report.driver = ruling.driver;
  if (candidate != nullptr) add_case(get_attachment_name(read), format, reference, *candidate, ruling, builder);

  Image mask = three_way_mask(ruling), saved(reference.size(), reference.format());
  std::memcpy(saved.row(0), reference.row(0), reference.stride() * reference.height());
  if (job.flip_y) std::ranges::for_each(std::array{&mask, &saved}, [](Image* image) { flip_rows(*image); });
  if (!job.save_mask.empty()) stage_image(mask, false, job.save_mask, files);
  if (!job.save_reference.empty()) stage_attachment(saved, format, job.save_reference, files);
}

}  // namespace texkiln
