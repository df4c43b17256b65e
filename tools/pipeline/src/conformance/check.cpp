#include <algorithm>

#include "atlas/occlusion_culling.h"
#include "base/text.h"
#include "conformance/draw_verification.h"
#include "texkiln/gl_baker.h"
#include "texkiln/model_file.h"
#include "texkiln/read_file.h"
#include "view/programmable_view.h"

namespace texkiln {
namespace {

/// The CPU rasterizer follows the same rules as a driver, and is verified against them too.
constexpr DriverModel kCpuDriver = {kSubpixelBits, SnapRule::kNearest, TieRule::kTopLeft};

void probe_gl_driver(const CheckJob& job, CheckReport& report) {
  GlProbe probe(job.settings.backend.device);
  const DriverModel probed = probe_driver([&](auto corners, Size size) { return probe.draw(corners, size); });
  report.renderer = probe.device().renderer;
  report.driver.subpixel_bits = probed.subpixel_bits;
  report.driver.rounding = probed.rounding;
  report.driver.ties = probed.ties;
  if (to_lower_case(report.renderer).find(to_lower_case(job.expect_renderer)) != std::string::npos) return;
  report.wrong_renderer =
      format_text(R"(the renderer is "{}", but "{}" was expected. See `texkiln devices` and --device.)",
                  report.renderer, job.expect_renderer);
}

DriverModel make_atlas_driver_model(DriverModel driver, const CheckJob& job) {
  driver.given_snapped = job.snap;
  // Conservative and inner coverage are computed by a shader, which snaps like the CPU.
  const bool snaps_like_cpu =
      driver.subpixel_bits == kCpuDriver.subpixel_bits && driver.rounding == kCpuDriver.rounding;
  if (job.settings.bake.coverage != Coverage::kCenter && !snaps_like_cpu) {
    driver.subpixel_bits = std::min(driver.subpixel_bits, kCpuDriver.subpixel_bits);
    driver.rounding = SnapRule::kAny;
  }
  return driver;
}

class AtlasCheck {
 public:
  AtlasCheck(const CheckJob& job, const OpenModel& model, ReportBuilder& builder)
      : scene_(model.scene),
        compute_(job.settings.compute),
        options_(add_auxiliary_maps(model.options)),
        requested_count_(model.options.maps.size()),
        plan_(plan_bake(scene_, options_, compute_)),
        gl_baker_(scene_, options_, {job.settings.backend.device, job.snap}, compute_),
        cpu_baker_(create_baker(scene_, options_, plan_, {}, compute_)),
        gl_verifier_(scene_, make_atlas_driver_model(builder.report.driver, job), compute_),
        cpu_verifier_(scene_, kCpuDriver, compute_),
        builder_(builder) {}

  void check_pages() {
    for (const Page& page : plan_.pages) {
      gl_baker_.bake(plan_, page, gl_page_);
      cpu_baker_->bake(plan_, page, cpu_page_);
      check_page(page);
    }
  }

 private:
  /// Appends the triangle ID and coverage mask maps after the requested ones.
  static BakeOptions add_auxiliary_maps(BakeOptions options) {
    options.maps.push_back({&find_map("triangle-id"), Depth::kFloat});
    options.maps.push_back({&find_map("mask"), Depth::kUint8});
    return options;
  }

  void verify_cases(Judge& verifier, const Page& page, std::span<const ReportBuilder::Case> cases,
                    const Image* covered) {
    std::vector<Exhibit> inputs;
    for (const ReportBuilder::Case& test_case : cases) inputs.push_back(test_case.input);
    const Ruling result = verifier.judge(options_, plan_, page, inputs, covered);
    for (std::size_t k = 0; k < cases.size(); ++k)
      builder_.add_case(scene_, get_page_name(plan_, page), cases[k], result, k);
  }

  void check_page(const Page& page) {
    const auto make_case = [&](std::string subject, std::size_t k, const BakedPage& baked) {
      return ReportBuilder::Case{
          std::move(subject), {&baked.maps[k].image, Holds::kValues, options_.maps[k].map}, &cpu_page_.maps[k].image};
    };
    const bool is_culled = options_.overlap != Overlap::kMean &&
                           has_high_overdraw(plan_.atlas.sets[page.set].layout(scene_.mesh), page.canvas);
    const Image hits = is_culled ? count_overlap(scene_, plan_, page, compute_)
                                 : count_samples(scene_, plan_, page, Holds::kHits, 1, compute_);
    std::vector<ReportBuilder::Case> batched = {make_case("owner", requested_count_, gl_page_),
                                                {"hits",
                                                 {&gl_baker_.hits(), Holds::kHits},
                                                 &hits,
                                                 is_culled ? kOpaqueLayerCount : 255.0F}},
                                     separate;
    for (std::size_t k = 0; k < requested_count_; ++k) {
      const Map& map = *options_.maps[k].map;
      (map.has_own_mask() ? separate : batched).push_back(make_case(map.name, k, gl_page_));
    }
    verify_cases(gl_verifier_, page, batched, &gl_page_.maps.back().image);
    for (const ReportBuilder::Case& test_case : separate) verify_cases(gl_verifier_, page, {&test_case, 1}, nullptr);
    verify_cases(cpu_verifier_, page, std::array{make_case("cpu-owner", requested_count_, cpu_page_)},
                 &cpu_page_.maps.back().image);
  }

  const Scene& scene_;
  const Compute& compute_;
  BakeOptions options_;
  std::size_t requested_count_;
  BakePlan plan_;
  GlBaker gl_baker_;
  std::unique_ptr<PageBaker> cpu_baker_;
  Judge gl_verifier_, cpu_verifier_;
  BakedPage gl_page_, cpu_page_;
  ReportBuilder& builder_;
};

void check_atlas(const CheckJob& job, OutputGuard& guard, ReportBuilder& builder) {
  const OpenModel model = open_model(job.model, apply_default_map(job.settings), guard.inputs);
  reserve_outputs(guard, job.reports);
  builder.report.warnings = model.scene.warnings;
  AtlasCheck(job, model, builder).check_pages();
}

/// Triangle IDs and depths are verified with the first map only, since they do not depend on the map.
void check_view(const CheckJob& job, const std::string& map, bool is_first, OutputGuard& guard,
                ReportBuilder& builder) {
  const Compute& compute = job.settings.compute;
  OpenView opened = open_view(job.model, view_settings(job.view.value(), job.settings, map), guard.inputs);
  if (is_first) reserve_outputs(guard, job.reports);
  const Scene& scene = opened.scene;
  ViewOptions& options = opened.options;
  if (needs_programmable_pipeline(options)) return check_draws(make_view_draw_file(opened, compute), job, builder);
  if (is_first)
    builder.report.warnings = scene.warnings, options.triangle_ids = true, options.depth_output = DepthOutput::kWindow;
  View gl_view;
  start_viewer(scene, options, {Backend::kGl, job.settings.backend.device}, compute)->draw(opened.plan, gl_view);
  View cpu_view;
  make_cpu_viewer(scene, options, compute)->draw(opened.plan, cpu_view);

  Judge gl_verifier(scene, builder.report.driver, compute), cpu_verifier(scene, kCpuDriver, compute);
  const auto verify_case = [&](Judge& verifier, const ReportBuilder::Case& test_case) {
    builder.add_case(scene, "view", test_case, verifier.judge(options, opened.plan, test_case.input), 0);
  };
  if (is_first) {
    const Map* const id_map = &find_map("triangle-id");
    verify_case(cpu_verifier, {"cpu-owner", {&cpu_view.triangle_ids, Holds::kValues, id_map}, &cpu_view.triangle_ids});
    verify_case(gl_verifier, {"owner", {&gl_view.triangle_ids, Holds::kValues, id_map}, &cpu_view.triangle_ids});
    verify_case(gl_verifier, {"depth", {&gl_view.depth, Holds::kDepth}, &cpu_view.depth});
  }
  verify_case(gl_verifier, {map.empty() ? "look" : map, {&gl_view.color}, &cpu_view.color});
}

void check_atlas_or_views(const CheckJob& job, std::vector<std::string> maps, OutputGuard& guard,
                          ReportBuilder& builder) {
  if (!job.view) return check_atlas(job, guard, builder);
  if (maps.empty()) maps.emplace_back();
  for (const std::string& map : maps) check_view(job, map, &map == maps.data(), guard, builder);
}

}  // namespace

CheckReport check(const CheckJob& job) {
  OutputGuard guard;
  const std::vector<std::string> maps = check_inputs(job, *guard.inputs);
  ReportBuilder builder("check", job);
  probe_gl_driver(job, builder.report);
  if (is_draw_file(job.model)) {
    DrawFile file = load_judged_draw_file(job, *guard.inputs);
    reserve_outputs(guard, job.reports);
    if (!builder.report.wrong_renderer) check_draws(std::move(file), job, builder);
  } else if (builder.report.wrong_renderer) {
    load_model(job.model, guard.inputs);  // Registers the input files, so that reports cannot overwrite them.
    reserve_outputs(guard, job.reports);
  } else {
    check_atlas_or_views(job, maps, guard, builder);
  }
  StagedFiles files(guard);
  return builder.commit_reports(files);
}

}  // namespace texkiln
