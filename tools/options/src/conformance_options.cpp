#include "option_groups.h"

namespace texkiln {
namespace {

Option make_file_option(const char* name, const char* help, std::filesystem::path& path, OptionTraits traits = {}) {
  return require_value(make_path(name, name[0] == '-' ? "FILE" : name, help, path, traits));
}

/// Also accepts a fraction, such as 2/255.
template <typename Field>
Option make_error_option(const char* name, const char* help, Field& field) {
  return {name, "X|N/255", insert_default(help, field), ValueKind::kNumber, [&field](const std::string& text) {
            const char* const expected = "a number, or steps such as 2/255";
            const std::vector<std::string> terms = split_string(text, "/");
            const double divisor = terms.size() == 1 ? 1 : parse_number<double>(terms[1], expected);
            if (terms.size() > 2 || divisor <= 0) throw_expected(expected);
            field = parse_number<double>(terms[0], expected) / divisor;
          }};
}

OptionGroup make_report_options(ReportFiles& reports) {
  return {"Reports",
          {make_file_option("--junit", "Write JUnit XML, with one test case for each image.", reports.junit,
                            kNoOutputEffect),
           make_file_option("--html", "Write one page with reference, candidate and difference, zoomable to the texel.",
                            reports.html, kNoOutputEffect)}};
}

Option make_tolerance_option(DriverModel& driver) {
  return make_error_option("--tolerance", "Add this to the bound of every value but masks and IDs. Default: {}.",
                           driver.tolerance);
}

OptionGroup make_image_options(VerifyJob& job) {
  Option size = make_size_option("Needed for --raw. Default: the image's, or else {}.", job.settings.bake.size);
  size.add_side_effect([&job] { job.size = job.settings.bake.size; });
  return {
      "Image",
      {make_model_option(job.model),
       make_file_option("IMAGE", "The image to verify: PNG, EXR, TIFF, TGA, or a raw readback.", job.image),
       {"--raw", "LAYOUT", "IMAGE has no header: r, rgb, rgba or bgra, followed by 8, 16, 16f, 32f, 32i or 32ui.",
        ValueKind::kText, [&job](const std::string& text) { job.raw = parse_raw_layout(text); }},
       size,
       make_number("--row-bytes", "N", "The row pitch of a raw file. Default: no padding.", job.row_bytes),
       make_flag("--flip-y", "The image's first row is the bottom one. Saved images are then so too.", job.flip_y),
       make_enum("--holds",
                 "values: the map. hits: how many triangles were drawn at each centre. depth: a view's depth buffer.\n"
                 "sample-mask: bit k is set where standard sample k of --aa is covered. Default: {}.",
                 job.holds, {Holds::kValues, Holds::kHits, Holds::kSampleMask, Holds::kDepth}),
       make_attachment_option("For a draw file: the attachment that IMAGE holds. Default: 0.", job.attachment),
       make_text("--page", "SET|UDIM|SET.UDIM", "The atlas page to verify, if the model has several.", job.page,
                 kAtlasOnly),
       make_file_option("--save-mask",
                        "Write 0 where a texel must be empty, 255 where it must be covered, 128 where free.",
                        job.save_mask, kNoOutputEffect),
       make_file_option("--save-reference",
                        "Write the CPU reference image. With this or --save-mask, IMAGE is optional.",
                        job.save_reference, kNoOutputEffect)}};
}

OptionGroup make_driver_options(VerifyJob& job) {
  DriverModel& driver = job.driver;
  return {
      "Driver model",
      {make_auto_number("--subpixel-bits", "auto|N",
                        "The precision of vertices. auto: 8, or from 4 to 7 if the image shows it. Default: {}.",
                        job.subpixel_bits),
       make_auto_number("--anisotropy", "auto|N",
                        "The maximum anisotropy of texture filters. auto: 1, or 16 if the image shows it. Default: {}.",
                        job.max_anisotropy),
       make_enum("--origin",
                 "Where gl_FragCoord starts. It also orients dFdy and the sample positions.\n"
                 "Default: top-left; with --flip-y, whichever the image shows.",
                 job.origin, {Origin::kTopLeft, Origin::kBottomLeft}),
       make_enum("--rounding", "How vertices are snapped. Default: {}.", driver.rounding,
                 {SnapRule::kAny, SnapRule::kNearest, SnapRule::kDown}),
       make_enum("--ties", "The fill rule for samples exactly on an edge. Default: {}.", driver.ties,
                 {TieRule::kAny, TieRule::kTopLeft, TieRule::kBottomLeft, TieRule::kTopRight, TieRule::kBottomRight}),
       make_number("--subtexel-bits", "N", "The precision of texture coordinates. Default: {}.", driver.subtexel_bits),
       make_flag("--touch", "Conservative coverage counts a triangle that only touches a texel, as Vulkan's does.",
                 driver.touch_covers, kAtlasOnly),
       make_flag("--extrapolate",
                 "Conservative coverage shades the last triangle at the texel's centre, as hardware does.",
                 driver.extrapolates, kAtlasOnly),
       make_number("--overestimate", "X", "Maximum overestimation of conservative coverage, in texels. Default: {}.",
                   driver.overestimate, kAtlasOnly),
       make_flag("--own-dilation", "Texels within --margin of an island may have any value.", driver.own_dilation,
                 kAtlasOnly),
       make_tolerance_option(driver)}};
}

}  // namespace

OptionSet declare_options(CheckJob& job) {
  const auto add_all_maps = [&job](const std::string&) {
    job.settings.maps.clear();
    for (const Map& map : get_builtin_maps()) {
      if (is_judgeable(map) && map.semantic != MapSemantic::kNone) job.settings.maps.push_back(map.name);
    }
  };
  const OptionGroup check = {
      "Check",
      {make_model_option(job.model),
       {"--all-maps", "", "Every map that OpenGL can render.", ValueKind::kFlag, add_all_maps},
       make_device_option(job.settings.backend.device),
       require_value(
           make_text("--expect-renderer", "TEXT", "Fail unless the renderer's name contains this text, ignoring case.",
                     job.expect_renderer),
           "a substring of the renderer's name"),
       make_flag("--snap", "Snap UVs to the subpixel grid before passing them to the driver.", job.snap, kAtlasOnly),
       make_tolerance_option(job.driver)}};
  return add_atlas_and_view_options({check, make_report_options(job.reports), make_map_options(job.settings)},
                                    job.settings, job.view);
}

OptionSet declare_options(VerifyJob& job) {
  return add_atlas_and_view_options(
      {make_image_options(job), make_driver_options(job), make_report_options(job.reports),
       make_map_options(job.settings, /*has_size_option=*/false)},
      job.settings, job.view);
}

OptionSet declare_options(DiffJob& job) {
  const OptionGroup images = {
      "Images",
      {make_file_option("A", "The reference.", job.first, kRequired),
       make_file_option("B", "The candidate, of the same size. Format and depth may differ.", job.second, kRequired),
       make_file_option("--mask", "Compare only the texels where this image is white.", job.mask),
       make_flag("--srgb", "Where one image stores integers and the other floats, the integers are sRGB colours.",
                 job.srgb),
       make_file_option("--heat-map", "Write the error of each texel as an image.", job.heat_map, kNoOutputEffect),
       make_file_option("--flip-map", "Write the FLIP error of each texel as an image.", job.flip_map, kNoOutputEffect),
       make_number("--pixels-per-degree", "X", "The viewing distance that FLIP assumes. Default: {:.0f}.",
                   job.pixels_per_degree)}};
  const OptionGroup limits = {
      "Limits (with none of the last five, no texel may differ)",
      {make_error_option("--tolerance",
                         "A texel differs if a channel's error exceeds this, on a scale of 0 to 1. Default: {}.",
                         job.tolerance),
       make_number("--max-texels", "N", "The maximum number of differing texels.", job.max_texels),
       make_error_option("--max-error", "The maximum error in any channel.", job.max_error),
       make_error_option("--max-rmse", "The maximum root mean square error.", job.max_rmse),
       make_number("--min-psnr", "X", "The minimum peak signal-to-noise ratio, in dB.", job.min_psnr),
       make_number("--max-flip", "X", "The maximum mean FLIP error, from 0 to 1. It is HDR-FLIP for two float images.",
                   job.max_flip)}};
  return {
      {images, limits, make_report_options(job.reports), make_compute_options(job.compute, /*has_simd_option=*/false)}};
}

}  // namespace texkiln
