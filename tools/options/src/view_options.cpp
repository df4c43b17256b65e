#include <memory>

#include "option_groups.h"

namespace texkiln {
namespace {

Option make_point_option(const char* name, const char* help, std::optional<Double3>& field) {
  return {name, "X,Y,Z", help, ValueKind::kNumberList, [&field](const std::string& text) {
            const std::vector<double> values = parse_numbers<double>(text, {3}, "X,Y,Z, such as 0,1.5,-4");
            field = {values[0], values[1], values[2]};
          }};
}

/// An existing path is not split, so a file name may contain a colon.
Option make_baked_source_option(const char* name, const char* help, std::optional<BakedSource>& field) {
  return {name, "FILE|DIR[:MAP]", help, ValueKind::kPath, [&field](const std::string& text) {
            const std::size_t colon = text.rfind(':');
            std::error_code ignored;
            const bool is_plain_path = colon == std::string::npos || std::filesystem::exists(text, ignored);
            field = is_plain_path ? BakedSource{text} : BakedSource{text.substr(0, colon), text.substr(colon + 1)};
          }};
}

OptionGroup make_camera_options(CameraOptions& camera) {
  const auto parse_orbit = [&camera](const std::string& text) {
    const auto values = parse_numbers<double>(text, {2, 3}, "two angles and an optional distance, such as 45,30");
    camera.orbit = {values[0], values[1], values.size() == 3 ? std::optional(values[2]) : std::nullopt};
  };
  const auto parse_matrix = [&camera](const std::string& text) {
    std::ranges::copy(parse_numbers<double>(text, {16}, "16 numbers with commas between them"),
                      camera.clip_from_world.emplace().values.begin());
  };
  return {
      "Camera",
      {{"--orbit", "AZIMUTH,ELEVATION[,DISTANCE]",
        "Degrees around +Y from +Z, and upwards. Default: 30,20, from where the model fills the view.",
        ValueKind::kNumberList, parse_orbit},
       make_point_option("--eye", "The camera position.", camera.eye),
       make_point_option("--look-at", "Default: the model's centre.", camera.look_at),
       make_point_option("--up", "Default: 0,1,0.", camera.up),
       make_text("--camera", "NAME|N", "One of a glTF file's cameras, by name or by number from 0.",
                 camera.scene_camera),
       make_number("--fov", "DEGREES", "The vertical field of view. Default: 40.", camera.fov),
       make_flag("--orthographic", "Orthographic projection, with the extent that --fov gives at the look-at point.",
                 camera.orthographic),
       make_number("--near", "DISTANCE", "Default: just before the model.", camera.near),
       make_number("--far", "DISTANCE", "Default: just behind the model.", camera.far),
       {"--matrix", "M0,...,M15", "The view-projection matrix, from world to OpenGL's clip space, column-major.",
        ValueKind::kNumberList, parse_matrix},
       make_flag("--zero-to-one", "That matrix gives depths from 0 to 1, as for Direct3D and Vulkan.",
                 camera.zero_to_one)}};
}

OptionGroup make_face_options(ViewOptions& options) {
  return {"Faces",
          {make_flag("--cull", "Cull back faces, except those of double-sided materials. Default: draw both sides.",
                     options.cull),
           make_flag("--no-alpha-test",
                     "Draw every material opaque. Default: MASK is cut at its cut-off, and BLEND is blended.",
                     options.alpha_test, {}, false)}};
}

OptionGroup make_look_options(Look& look, BakedInputs& baked) {
  Keywords<LightEncoding> encodings = list_light_encodings();
  encodings.insert(encodings.begin(), {"srgb", LightEncoding::kLinear});
  Option curve = make_choice("--lightmap-curve",
                             "Of an 8- or 16-bit lightmap: srgb, linear or an --encoding. Default: srgb, but linear "
                             "for a bake's ao and shadow.",
                             baked.lightmap_encoding, encodings);
  curve.parse_value = [&baked, parse = curve.parse_value](const std::string& text) {
    parse(text);
    baked.lightmap_srgb = text == "srgb";
  };
  const auto parse_fog = [&look](const std::string& text) {
    auto values = parse_numbers<float>(text, {2, 5}, "START,END or START,END,R,G,B, such as 2,10,0.5,0.5,0.6");
    values.resize(5);
    look.fog = {values[0], values[1], {values[2], values[3], values[4]}};
  };
  return {
      "Look (default: the materials, with any light or occlusion that the model has)",
      {make_baked_source_option("--image", "A baked image, or a bake's directory, to show in place of the base colour.",
                                baked.color),
       make_baked_source_option("--normal-map", "A baked tangent-space normal map. Turns --headlight on.",
                                baked.normal),
       make_flag("--headlight", "Shade by the angle to the camera, to show shape and normal maps.", look.headlight),
       make_baked_source_option("--lightmap", "Multiplies the colour in linear light; emission is added.",
                                baked.lightmap),
       make_auto_number("--lightmap-uv", "auto|N",
                        "auto: for a file, set 1 if there is one; for a directory, the bake's choice. Default: {}.",
                        baked.lightmap_uv_set),
       curve,
       make_path("--probes", "FILE.json", "Light the objects that have no baked light with these probes.",
                 baked.probes),
       make_choice(
           "--shading",
           "diffuse: the base colour times any lightmap. pbr: glTF's metallic-roughness model, with the live lights.\n"
           "auto: pbr for an export with light, and with --probes. Default: {}.",
           look.shading, {{"auto", Shading::kAuto}, {"diffuse", Shading::kDiffuse}, {"pbr", Shading::kPbr}}),
       make_choice("--filter", "The texture filter for baked images. Default: {}.", baked.sampler,
                   {{"bilinear", kBilinearSampler}, {"trilinear", {}}, {"nearest", kNearestSampler}}),
       make_number("--exposure", "STOPS", "Each stop doubles the light. Default: {}.", look.exposure),
       make_choice("--tonemap", "none clips at 1 in integer formats. Default: {}.", look.tone_map,
                   {{"none", ToneMap::kNone}, {"reinhard", ToneMap::kReinhard}, {"aces", ToneMap::kAces}}),
       make_choice(
           "--combine",
           "dual: as XNA's DualTextureEffect, 2 * texture * lightmap * diffuse on the stored values, with no gamma.\n"
           "A missing texture or lightmap is opaque black. Default: {}.",
           look.combine, {{"linear", Combine::kLinear}, {"dual", Combine::kDual}}),
       make_color_option("--diffuse", "R,G,B[,A]", "For dual. Default: the material's base colour factor.",
                         look.diffuse),
       make_flag("--vertex-color", "For dual: multiply by the vertex colour too.", look.vertex_color),
       {"--fog", "START,END[,R,G,B]", "For dual: linear fog between two distances. Default colour: black.",
        ValueKind::kNumberList, parse_fog}}};
}

OptionGroup make_image_options(ViewSettings& settings) {
  ViewOptions& view = settings.view;
  Option map = make_text("--map", "NAME",
                         "Show one of bake's maps, computed at each pixel. Any but the traced ones.\n"
                         "With --shader, which of its outputs is shown. Default: the first.",
                         settings.map);
  for (const Map& builtin : get_builtin_maps()) map.keywords.push_back(builtin.name);
  return {"Image",
          {make_size_option("In pixels, up to 32768 a side. Default: {}.", view.size),
           make_samples_option("Samples per pixel, each of them shaded. Depths, masks and IDs ignore it. Default: {}.",
                               view.samples),
           make_color_option("--background", "R,G,B[,A]",
                             "The value of empty pixels, from 0 to 1, not sRGB-encoded. Default: {}.", view.background),
           make_depth_option("Bits per channel. Default: float for EXR and high-dynamic-range maps, else 8.",
                             settings.depth),
           map,
           make_auto_number(
               "--uv", "auto|N",
               "The UV set of --image, --normal-map and --map. auto: the bake's choice; for --map, 0. Default: {}.",
               settings.baked.uv_set),
           make_split_option("How a directory was baked, if its file names are ambiguous.", settings.baked.split),
           make_flag("--directx", "Green is down in --normal-map and --map normal.", view.look.directx_normals),
           make_normals_option(settings.normals),
           make_text("--only", "GLOB", "Draw only the objects whose names match. May be repeated.", view.only),
           make_text("--exclude", "GLOB", "Skip the objects whose names match. May be repeated.", view.exclude)}};
}

/// Returns whether `applied` selects a view. Throws InputError if it has atlas options too.
bool is_view_selected(const OptionSet& options, const std::vector<GivenOption>& applied) {
  std::string atlas_option, view_option;
  for (const GivenOption& option : applied) {
    const OptionScope scope = options.get_option(option.name).traits.scope;
    if (scope == OptionScope::kAtlas) atlas_option = option.name;
    if (scope == OptionScope::kView) view_option = option.name;
  }
  if (view_option.empty() || atlas_option.empty()) return !view_option.empty();
  throw InputError("{} is for an atlas, and {} for a view. Remove one of them.", atlas_option, view_option);
}

}  // namespace

OptionSet add_atlas_and_view_options(std::vector<OptionGroup> groups, BakeSettings& settings,
                                     std::optional<ViewSettings>& view) {
  groups.push_back(make_coverage_options(settings.bake));
  groups.push_back(make_layout_options(settings.bake.atlas, &settings.bake.overlap));
  const auto pending = std::make_shared<ViewSettings>();
  OptionGroup camera = make_camera_options(pending->view.camera);
  camera.options.insert(
      camera.options.begin(),
      Option{"--view", "",
             "A camera view, not an atlas, as `texkiln view` draws it. The options from here to Faces imply it.",
             ValueKind::kFlag, [](const std::string&) {}});
  for (OptionGroup group :
       {camera, make_look_options(pending->view.look, pending->baked), make_face_options(pending->view)}) {
    for (Option& option : group.options) option.traits.scope = OptionScope::kView;
    groups.push_back(std::move(group));
  }
  groups.push_back(make_compute_options(settings.compute));
  return {std::move(groups), [&view, pending](const OptionSet& options, const std::vector<GivenOption>& applied) {
            if (is_view_selected(options, applied)) view = *pending;
          }};
}

OptionSet declare_camera_options(CameraOptions& camera) { return {{make_camera_options(camera)}}; }

OptionSet declare_options(ViewJob& job) {
  ViewSettings& settings = job.settings;
  const OptionGroup files = {
      "Files",
      {make_model_option(job.model),
       make_path("-o,--output", "NAME.EXT", "The image: .png, .exr, .tif or .tga. Or .html, for an interactive page.",
                 job.output, kRequiredDestination),
       make_path("--save-depth", "NAME.EXT",
                 "Write each pixel's depth too: as floats in .exr or .tif, or in 16 bits in .png.", job.depth_output,
                 kNoOutputEffect),
       make_choice("--depth-kind",
                   "window: 0 on the near plane to 1 on the far one, as in a depth buffer; 1 where empty.\n"
                   "distance: along the camera's axis, in world units; 0 where empty. Default: {}.",
                   job.depth_kind, {{"window", DepthOutput::kWindow}, {"distance", DepthOutput::kDistance}})}};
  const OptionGroup shader = {"Shader, run at each pixel", make_shader_options(settings.shader)};
  return {{files, make_image_options(settings), shader, make_camera_options(settings.view.camera),
           make_look_options(settings.view.look, settings.baked), make_face_options(settings.view),
           make_backend_options(settings.backend), make_compute_options(settings.compute)}};
}

OptionSet declare_options(CasesJob& job) {
  const OptionGroup cases = {
      "Cases",
      {make_path("-o,--output", "DIR", "The output directory.", job.output, kRequiredDestination),
       make_number("--seed", "N", "The same seed gives the same files. Default: {}.", job.seed, {},
                   "a whole number, from 0"),
       make_size_option("In pixels, from 16 a side. At powers of two, GPU rounding error is smallest. Default: {}.",
                        job.size)}};
  return {{cases, make_compute_options(job.compute)}};
}

}  // namespace texkiln
