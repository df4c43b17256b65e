#include <cstring>

#include "base/flip_rows.h"
#include "base/text.h"
#include "conformance/draw_verification.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"
#include "view/programmable_view.h"

namespace texkiln {
namespace {

DriverModel make_driver_model(const VerifyJob& job) {
  DriverModel driver = job.driver;
  const DriverModel defaults;
  driver.infers = {.subpixel_bits = !job.subpixel_bits && driver.subpixel_bits == defaults.subpixel_bits,
                   .origin = job.flip_y && !job.origin && driver.origin == defaults.origin,
                   .multisampling = true,
                   .anisotropy = !job.max_anisotropy && driver.max_anisotropy == defaults.max_anisotropy,
                   .ties = true};
  driver.subpixel_bits = job.subpixel_bits.value_or(driver.subpixel_bits);
  driver.max_anisotropy = job.max_anisotropy.value_or(driver.max_anisotropy);
  // OpenGL, the usual source of flipped images, is tried first.
  driver.origin = job.origin.value_or(job.flip_y && !job.image.empty() ? Origin::kBottomLeft : driver.origin);
  return driver;
}

void check_job(const VerifyJob& job, InputFiles& inputs) {
  check_driver_model(make_driver_model(job));
  if (job.pixels != nullptr && job.image.empty()) throw InputError("VerifyJob::image must name VerifyJob::pixels.");
  if (job.image.empty() && job.save_mask.empty() && job.save_reference.empty()) {
    throw InputError("an IMAGE is required, unless --save-mask or --save-reference is given.");
  }
  if (check_inputs(job, inputs).size() > 1)
    throw InputError("only one map can be verified per image. Give --map one name.");
  if (is_draw_file(job.model)) {
    if (job.holds != Holds::kValues) throw InputError("--holds is for a model. Use --attachment for a draw file.");
    return;
  }
  if (job.attachment.attachment != ReadCommand::Attachment::kColor || job.attachment.target != 0)
    throw InputError("--attachment is for a draw file. Use --holds or --map for a model.");
  if (job.holds != Holds::kValues && job.view.has_value() != (job.holds == Holds::kDepth)) {
    throw InputError("--holds {} is for {}.", name(job.holds),
                     job.view ? "an atlas, not a view" : "a view. Add --view");
  }
  if (job.raw && !job.size) throw InputError("--raw requires --size, since a raw file has no header.");
  if (!job.raw && job.row_bytes != 0) throw InputError("--row-bytes is for --raw files.");
}

Image copy_image(const Image& source) {
  Image image(source.size(), source.format());
  for (int y = 0; y < image.height(); ++y) std::memcpy(image.row(y), source.row(y), image.stride());
  return image;
}

Image read_candidate(const VerifyJob& job, InputFiles& inputs, ImageRole role) {
  const std::string name = job.image.string(), extension = get_lower_case_extension(job.image);
  if (job.pixels == nullptr && !job.raw && (extension == ".raw" || extension == ".bin")) {
    throw InputError(name + ": give the layout of a raw file, as in --raw rgba8 --size 1024x1024.");
  }
  Image image = job.pixels != nullptr ? copy_image(*job.pixels)
                : job.raw ? decode_raw_image(inputs.read_file(job.image), *job.raw, *job.size, job.row_bytes, name)
                          : read_image(inputs, job.image, role, kMaxImageTexels);
  if (job.size.value_or(image.size()) != image.size()) {
    throw InputError("{}: it is {}x{}, which contradicts --size. Omit --size.", name, image.width(), image.height());
  }
  if (job.holds == Holds::kSampleMask && job.settings.bake.samples > 8 &&
      get_bytes_per_channel(image.format().depth) < 2) {
    throw InputError(name + ": 8 bits cannot hold a mask of 16 samples. Read it back with 16 or 32.");
  }
  if (job.flip_y) flip_rows(image);
  return image;
}

const Page& select_page(const VerifyJob& job, const BakePlan& plan) {
  if (job.page.empty() && plan.pages.size() == 1) return plan.pages[0];
  std::vector<std::string> names;
  for (const Page& page : plan.pages) {
    if (!job.page.empty() && get_page_name(plan, page) == job.page) return page;
    if (names.size() < 20) names.push_back('"' + get_page_name(plan, page) + '"');
  }
  if (plan.pages.size() == 1) throw InputError("{}: the atlas has only one page. Omit --page.", job.model.string());
  throw InputError("{}: the atlas has {} pages. Select one with --page ({}), or use --split none.", job.model.string(),
                   plan.pages.size(), join_text(names, ", "));
}

/// Renders the CPU reference and verifies the candidate image, or the reference itself if there is no candidate.
class VerificationRun {
 public:
  VerificationRun(const VerifyJob& job, OutputGuard& guard, ReportBuilder& builder)
      : job_(job), guard_(guard), builder_(builder), settings_(apply_default_map(job.settings)) {
    settings_.bake.size = job.size.value_or(settings_.bake.size);
    input_ = {&reference_, job.holds};
    if (job.image.empty()) return;
    input_.image = &candidate_.emplace(read_candidate(job, *guard.inputs, ImageRole::kData));
    settings_.bake.size = candidate_->size();
    settings_.depth = candidate_->format().depth;
  }

  void verify_atlas() {
    if (job_.holds != Holds::kValues)
      settings_.maps = {"mask"}, settings_.shader = {}, settings_.bake.coverage = Coverage::kCenter;
    const Compute& compute = settings_.compute;
    OpenModel model = open_model(job_.model, settings_, guard_.inputs);
    reserve_outputs(guard_, job_.reports, {job_.save_mask, job_.save_reference});
    BakeOptions& options = model.options;
    MapRequest& request = options.maps[0];
    request.depth = settings_.depth.value_or(request.depth);  // Overrides the default depth of ID maps.
    const BakePlan plan = plan_bake(model.scene, options, compute);
    const Page& page = select_page(job_, plan);
    if (job_.holds == Holds::kValues) {
      input_.map = request.map;
      kind_ = request.map->kind;
      BakedPage baked;
      create_baker(model.scene, options, plan, {}, compute)->bake(plan, page, baked);
      reference_ = std::move(baked.maps[0].image);
    } else {
      reference_ = count_samples(model.scene, plan, page, job_.holds, options.samples, compute);
    }
    convert_exr_candidate();
    result_ = Judge(model.scene, make_driver_model(job_), compute).judge(options, plan, page, {&input_, 1});
    record_result(model.scene, get_page_name(plan, page), request.map->name);
  }

  /// Returns false if it has staged the outputs already.
  bool verify_view(StagedFiles& files) {
    const std::string map = job_.settings.maps.empty() ? "" : job_.settings.maps[0];
    OpenView opened = open_view(job_.model, view_settings(job_.view.value(), settings_, map), guard_.inputs);
    reserve_outputs(guard_, job_.reports, {job_.save_mask, job_.save_reference});
    ViewOptions& options = opened.options;
    options.depth = settings_.depth.value_or(options.depth);
    if (needs_programmable_pipeline(options)) {
      const Image* const candidate = candidate_ ? &*candidate_ : nullptr;
      verify_draws(make_view_draw_file(opened, settings_.compute), job_, make_driver_model(job_), candidate, builder_,
                   files);
      return false;
    }
    if (job_.holds == Holds::kDepth) options.depth_output = DepthOutput::kWindow;
    View rendered = view(opened.scene, options, settings_.compute);
    reference_ = std::move(job_.holds == Holds::kDepth ? rendered.depth : rendered.color);
    kind_ = options.kind();
    convert_exr_candidate();
    result_ = Judge(opened.scene, make_driver_model(job_), settings_.compute).judge(options, opened.plan, input_);
    record_result(opened.scene, "view", options.map == nullptr ? "look" : options.map->name);
    return true;
  }

  void stage_outputs(StagedFiles& files) {
    const auto stage = [&](Image image, bool is_color, const std::filesystem::path& path) {
      if (job_.flip_y) flip_rows(image);
      if (!path.empty()) stage_image(image, is_color, path, files);
    };
    stage(three_way_mask(result_), false, job_.save_mask);
    stage(std::move(reference_), kind_ == MapKind::kColor, job_.save_reference);
  }

 private:
  /// EXR colour is premultiplied, which rounds it, or loses it where alpha is 0. A candidate texel that equals the
  /// reference's EXR encoding is replaced by the reference texel.
  void convert_exr_candidate() {
    if (!candidate_ || job_.raw || job_.pixels != nullptr || kind_ != MapKind::kColor ||
        get_lower_case_extension(job_.image) != ".exr")
      return;
    const Image stored = std::exchange(*candidate_, read_candidate(job_, *guard_.inputs, ImageRole::kColor));
    if (stored.format().channels != 4 || stored.format() != reference_.format()) return;
    const Image expected =
        decode_image(encode_image(reference_, {FileFormat::kExr, false, true}), "the reference", kMaxImageTexels);
    const std::size_t texel_bytes = stored.format().bytes();
    for (int y = 0; y < stored.height(); ++y) {
      for (int x = 0; x < stored.width(); ++x) {
        if (stored.texel(x, y) != expected.texel(x, y)) continue;
        std::memcpy(candidate_->row(y) + x * texel_bytes, reference_.row(y) + x * texel_bytes, texel_bytes);
      }
    }
  }

  void record_result(const Scene& scene, const std::string& page, const std::string& map_name) {
    builder_.report.warnings = scene.warnings;
    builder_.report.driver = result_.driver;
    const std::string subject = job_.holds == Holds::kValues ? map_name : std::string(name(job_.holds));
    if (candidate_) builder_.add_case(scene, page, {subject, input_, &reference_}, result_, 0);
  }

  const VerifyJob& job_;
  OutputGuard& guard_;
  ReportBuilder& builder_;
  BakeSettings settings_;
  std::optional<Image> candidate_;
  Image reference_;
  MapKind kind_ = MapKind::kData;
  Exhibit input_;
  Ruling result_;
};

void verify_draw_file(const VerifyJob& job, OutputGuard& guard, ReportBuilder& builder, StagedFiles& files) {
  DrawFile file = load_judged_draw_file(job, *guard.inputs);
  VerifyJob image_job = job;
  if (job.raw && !job.size) image_job.size = file.commands.size;
  // The judge takes the bits of 32-bit integers, which a float would round.
  if (job.raw) image_job.raw->is_uint32 = false;
  const std::optional<Image> candidate =
      job.image.empty() ? std::nullopt : std::optional(read_candidate(image_job, *guard.inputs, ImageRole::kData));
  reserve_outputs(guard, job.reports, {job.save_mask});
  guard.reserve_output(job.save_reference);
  verify_draws(std::move(file), job, make_driver_model(job), candidate ? &*candidate : nullptr, builder, files);
}

}  // namespace

CheckReport verify(const VerifyJob& job) {
  OutputGuard guard;
  check_job(job, *guard.inputs);
  ReportBuilder builder("verify", job);
  builder.report.renderer = job.image.string();
  StagedFiles files(guard);
  if (is_draw_file(job.model)) {
    verify_draw_file(job, guard, builder, files);
  } else if (VerificationRun verification(job, guard, builder); !job.view) {
    verification.verify_atlas();
    verification.stage_outputs(files);
  } else if (verification.verify_view(files)) {
    verification.stage_outputs(files);
  }
  return builder.commit_reports(files);
}

}  // namespace texkiln
