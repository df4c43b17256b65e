#include <memory>

#include "option_groups.h"

namespace texkiln {

Option make_model_option(std::filesystem::path& model) {
  return require_value(
      make_path("MODEL", "MODEL", "An OBJ, glTF, GLB, FBX, Collada, PLY or STL file.", model, kRequired));
}

Option make_size_option(const char* help, Size& size) {
  const std::string default_size =
      size.width == size.height ? std::to_string(size.width) : format_text("{}x{}", size.width, size.height);
  return {"--size", "N|WxH", insert_default(help, default_size), ValueKind::kText, [&size](const std::string& text) {
            const std::string expected = format_text("N or WxH, each from 1 to {}", kMaxSize);
            const std::vector<std::string> sides = split_string(text, "xX");
            if (sides.size() > 2) throw_expected(expected);
            size = {parse_number<int>(sides.front(), expected), parse_number<int>(sides.back(), expected)};
          }};
}

Option make_samples_option(const char* help, int& samples) {
  return make_choice("--aa", help, samples, {{"1", 1}, {"2", 2}, {"4", 4}, {"8", 8}, {"16", 16}});
}

Option make_depth_option(const char* help, std::optional<Depth>& depth) {
  return make_enum("--depth", help, depth, {Depth::kUint8, Depth::kUint16, Depth::kHalf, Depth::kFloat},
                   kMergeOverride);
}

Option make_split_option(const char* help, Split& split) {
  return make_enum("--split", help, split,
                   {Split::kAuto, Split::kNone, Split::kMaterial, Split::kObject, Split::kBoth});
}

Option make_normals_option(NormalOptions& normals) {
  using Mode = NormalOptions::Mode;
  Option option = make_choice(
      "--normals",
      "auto: the file's; where it has none, flat for glTF and STL, else smoothing groups or a crease angle.\n"
      "ANGLE: faces that meet at more than this many degrees get a hard edge. Default: {}.",
      normals.mode, {{"auto", Mode::kAuto}, {"smooth", Mode::kSmooth}, {"flat", Mode::kFlat}});
  option.placeholder += "|ANGLE";
  option.kind = ValueKind::kNumber;
  option.parse_value = [&normals, keywords = option.keywords, parse = option.parse_value](const std::string& text) {
    if (std::ranges::contains(keywords, text)) return parse(text);
    const char* const expected = "auto, smooth, flat, or an angle from 0 to 180";
    normals = {Mode::kCrease, parse_number<double>(text, expected)};
    if (normals.crease_degrees < 0 || normals.crease_degrees > 180) throw_expected(expected);
  };
  return option;
}

Option make_copy_outside_images_option(bool& copies) {
  return make_flag("--copy-outside-images",
                   "Also copy textures from outside the model's directory. Default: link them.", copies);
}

Option make_device_option(std::string& device) {
  return make_text(
      "--device", "N|NAME",
      "The OpenGL device, by index or by a substring of its name in `texkiln devices`. Default: the first GPU,\n"
      "else software.",
      device);
}

OptionGroup make_map_options(BakeSettings& settings, bool has_size_option) {
  // The first map or shader removes the default map.
  const auto clear_default = [&settings, is_cleared = std::make_shared<bool>()] {
    if (!std::exchange(*is_cleared, true)) settings.maps.clear();
  };
  const auto add_maps = [&settings, clear_default](const std::string& text) {
    clear_default();
    settings.maps.append_range(split_string(text, ","));
  };
  const std::string help =
      format_text("The maps to bake, all from one rasterization. Default: {}, or a shader's outputs.",
                  join_text(BakeSettings().maps, ","));
  Option maps = {"--map", "NAME,...", help, ValueKind::kText, add_maps, kRepeatable};
  for (const Map& map : get_builtin_maps()) {
    maps.help += format_text("\n  {:<15} {}", map.name, map.description);
    maps.keywords.push_back(map.name);
  }
  std::vector<Option> options = {
      maps, make_depth_option("Bits per channel. Default: float for high-dynamic-range maps, else 8.", settings.depth),
      make_normals_option(settings.normals),
      make_flag("--directx", "Write the tangent-space normal map with green down. Default: green up, as in glTF.",
                settings.bake.directx_normals)};
  if (has_size_option) {
    options.insert(options.begin() + 1,
                   make_size_option("In texels, up to 32768 a side. Default: {}.", settings.bake.size));
  }
  options.append_range(make_shader_options(settings.shader, clear_default));
  return {"Maps", options};
}

OptionGroup make_coverage_options(BakeOptions& options, std::function<void()> on_margin) {
  Option margin =
      add_keyword(make_number("--margin", "N|full", "The dilation of islands in texels, to hide seams. Default: {}.",
                              options.margin, kAtlasOnly, "a number of texels, or full"),
                  "full", options.margin, kFullMargin);
  margin.add_side_effect(std::move(on_margin));
  Option samples = make_samples_option(
      "Samples per texel, at Vulkan's standard positions. Masks and IDs ignore it. Default: {}; 4 with --high.",
      options.samples);
  samples.add_side_effect([&options] { options.high.min_samples = 1; });
  return {"Coverage",
          {make_choice(
               "--coverage",
               "conservative: every texel that a triangle overlaps. center: those whose centre it covers.\n"
               "inner: those wholly inside it. Default: {}.",
               options.coverage,
               {{"conservative", Coverage::kConservative}, {"center", Coverage::kCenter}, {"inner", Coverage::kInner}},
               kAtlasOnly),
           samples, margin,
           make_color_option("--background", "R,G,B,A",
                             "The value of empty texels, from 0 to 1, not sRGB-encoded. Default: {}.",
                             options.background, "R,G,B or R,G,B,A, such as 0.5,0.5,1,1")}};
}

OptionGroup make_layout_options(AtlasOptions& atlas, Overlap* overlap) {
  std::vector<Option> options = {
      make_auto_number("--uv", "auto|N",
                       "The UV set to bake into. auto: the first that does not overlap, else set 0.\n"
                       "ao, light and shadow try set 1 first. Default: {}.",
                       atlas.uv_set),
      make_split_option("How to split the model into images. auto: the first of the others that does not overlap,\n"
                        "else material. Default: {}.",
                        atlas.split),
      make_choice("--outside", "UVs beyond the unit square wrap around, are dropped, or get UDIM tiles. Default: {}.",
                  atlas.outside, {{"repeat", Outside::kRepeat}, {"clip", Outside::kClip}, {"udim", Outside::kUdim}},
                  kAtlasOnly),
      make_text("--only", "GLOB", "Bake only the objects whose names match. May be repeated.", atlas.only),
      make_text("--exclude", "GLOB", "Skip the objects whose names match. May be repeated.", atlas.exclude)};
  if (overlap == nullptr) return {"Layout", options};
  options.insert(
      options.end() - 2,
      make_choice("--overlap", "Where overlapping UVs differ: fail, keep the last face, or average. Default: {}.",
                  *overlap, {{"stop", Overlap::kStop}, {"last", Overlap::kLast}, {"mean", Overlap::kMean}},
                  kAtlasOnly));
  return {"Layout", options};
}

OptionGroup make_backend_options(BackendOptions& backend) {
  return {
      "Back end",
      {make_choice("--backend", "The renderer. cpu: bit-identical on every machine. gl: an OpenGL driver. Default: {}.",
                   backend.backend, {{"cpu", Backend::kCpu}, {"gl", Backend::kGl}}),
       make_device_option(backend.device)}};
}

OptionGroup make_compute_options(Compute& compute, bool has_simd_option) {
  std::vector<Option> options = {
      make_number("--threads", "N", "Default: all cores.", compute.threads, kExecutionControl, "a number of threads")};
  if (has_simd_option) {
    options.push_back(make_enum("--simd", "Default: the widest that the CPU has.", compute.simd,
                                {Simd::kAuto, Simd::kAvx512, Simd::kAvx2, Simd::kSse4, Simd::kPortable},
                                kExecutionControl));
  }
  return {"Performance (no effect on the output)", options};
}

}  // namespace texkiln
