#include <limits>
#include <numbers>

#include "option_groups.h"

namespace texkiln {
namespace {

Option make_punctual_light_option(const char* name, const char* unit, const char* help, SceneLight::Kind kind,
                                  std::vector<SceneLight>& lights) {
  const std::string placeholder = format_text("X,Y,Z[,{}[,R,G,B]]", unit);
  const auto add_light = [&lights, name, placeholder, kind](const std::string& text) {
    const std::vector<float> v = parse_numbers<float>(text, {3, 4, 7}, placeholder);
    const float intensity = v.size() > 3 ? v[3] : std::numbers::pi_v<float>;
    const Vec3 color = v.size() == 7 ? Vec3{v[4], v[5], v[6]} : Vec3{1, 1, 1};
    lights.push_back({kind, to_float(to_double(color) * intensity), {v[0], v[1], v[2]}, {-v[0], -v[1], -v[2]}});
    const std::vector<double> precise = parse_numbers<double>(text, {3, 4, 7}, placeholder);
    lights.back().set_position({precise[0], precise[1], precise[2]});
    lights.back().name = format_text("{}{}", name + 2, std::ranges::count(lights, kind, &SceneLight::kind));
  };
  return {name, placeholder, help, ValueKind::kNumberList, add_light, kRepeatable};
}

void parse_sky(const std::string& text, BakeSettings& settings) {
  if (!is_number_list(text)) {
    if (settings.ray_files.panorama) throw InputError("an environment map was given already.");
    settings.ray_files.panorama = text;
    return;
  }
  const std::vector<float> v = parse_numbers<float>(text, {1, 3}, "R,G,B, one number for grey, or an image file");
  if (settings.bake.light.sky) throw InputError("a colour was given already.");
  settings.bake.light.sky = Sky{{v.front(), v[v.size() / 2], v.back()}};
}

}  // namespace

OptionGroup make_ray_options(BakeSettings& settings) {
  RayOptions& rays = settings.bake.rays;
  Option count = make_number(
      "--rays", "N", "Per texel. Default: 64, or 32 to 256 for light, by its noise, with --denoise.", rays.rays);
  count.add_side_effect([&rays] {
    if (rays.rays < 1) throw_expected("1 or more");
  });
  Option ground = make_auto_number("--ground", "auto|HEIGHT",
                                   "Add a grey ground plane. auto: at the scene's lowest point.", rays.ground_height);
  ground.add_side_effect([&rays] { rays.ground = true; });
  return {"Rays",
          {count, make_number("--seed", "N", "The random seed of the ray samples. Default: {}.", rays.seed),
           make_flag("--denoise", "Denoise along the surface, across seams too. Default: only without --rays.",
                     rays.denoise),
           make_flag("--no-denoise", "Disable denoising.", rays.denoise, {}, false),
           add_keyword(
               make_number("--distance", "D|inf",
                           "The ray length of ao, bent-normal and thickness. Default: a tenth of the scene's diagonal.",
                           rays.distance, {}, "a length, or inf"),
               "inf", rays.distance, std::numeric_limits<float>::infinity()),
           make_number("--curvature-radius", "R",
                       "The sampling radius of curvature. Default: a fiftieth of the scene's diagonal.",
                       rays.curvature_radius),
           make_path("--occluder", "MODEL",
                     "A model that casts shadows and emits light, but is not baked. May be repeated.",
                     settings.ray_files.occluders),
           make_text("--no-shadow", "GLOB", "Objects that block no rays. May be repeated.", rays.no_shadow), ground,
           make_choice("--up", "The up axis, for --ground and an environment map. Default: {}.", rays.up,
                       {{"y", UpAxis::kY}, {"z", UpAxis::kZ}})}};
}

OptionGroup make_light_options(BakeSettings& settings) {
  LightOptions& light = settings.bake.light;
  Option bounces = make_number(
      "--bounces", "auto|N",
      "auto: as many as change the result, from a radiance cache. N: exactly so many, without it. Default: auto.",
      light.bounces, {}, "a whole number, or auto");
  bounces.add_side_effect([&light] {
    if (light.bounces < 0) throw_expected("0 or more, or auto");
  });
  const auto add_mode = [&light](const std::string& text) {
    const std::size_t separator = text.rfind('=');  // The name may contain '=' too.
    const auto* const mode = std::ranges::find(kLightModeNames, text.substr(separator + 1));
    if (separator == std::string::npos || mode == kLightModeNames.end())
      throw_expected("a name and baked, indirect or live, such as 'sun*=indirect'");
    light.modes.push_back({text.substr(0, separator), static_cast<LightMode>(mode - kLightModeNames.begin())});
  };
  return {"Light",
          {{"--sky", "R,G,B|FILE",
            "The sky's radiance, or an equirectangular environment map; give both to scale the map.\n"
            "Default: black, or white if there is no other light source.",
            ValueKind::kPathOrColor, [&settings](const std::string& text) { parse_sky(text, settings); }, kRepeatable},
           make_punctual_light_option(
               "--sun", "LUX",
               "A sun, in that direction from the scene. The default, pi lux, gives a light of 1. May be repeated.",
               SceneLight::Kind::kSun, light.lights),
           make_punctual_light_option(
               "--point", "CANDELA",
               "A point light. The default, pi candela, gives a light of 1 at a distance of 1. May be repeated.",
               SceneLight::Kind::kPoint, light.lights),
           make_number("--sun-angle", "DEGREES", "The angular diameter of suns, for soft shadows. Default: {}.",
                       light.sun_degrees),
           make_number("--light-radius", "R", "The radius of point and spot lights, for soft shadows. Default: {}.",
                       light.light_radius),
           add_keyword(bounces, "auto", light.bounces, kAutoBounces),
           make_choice("--light", "The lighting component to bake. Default: {}.", light.part,
                       {{"all", LightPart::kAll}, {"direct", LightPart::kDirect}, {"indirect", LightPart::kIndirect}}),
           {"--light-mode", "GLOB=MODE",
            "For the lights whose names match. baked, the default; indirect: only its bounces are baked; live: nothing "
            "is.\n"
            "Those of --sun and --point are named sun1, point1 and so on. May be repeated.",
            ValueKind::kAssignment, add_mode, kRepeatable},
           make_number("--exposure", "STOPS", "Multiplies light by 2 to this power, before encoding. Default: {}.",
                       light.exposure)}};
}

Keywords<LightEncoding> list_light_encodings() {
  Keywords<LightEncoding> keywords;
  for (const std::string_view word : kLightEncodingNames)
    keywords.emplace_back(word, static_cast<LightEncoding>(keywords.size()));
  return keywords;
}

OptionGroup make_high_poly_options(BakeSettings& settings) {
  RayFiles& files = settings.ray_files;
  HighOptions& high = settings.bake.high;
  const auto add_model = [&files](const std::string& text) {
    (files.high ? files.more_high.emplace_back() : files.high.emplace()) = text;
  };
  return {
      "High to low",
      {{"--high", "MODEL", "A high-poly model, whose maps are projected onto the baked one. May be repeated.",
        ValueKind::kPath, add_model, kRepeatable},
       make_path("--cage", "MODEL",
                 "The baked model, inflated to enclose the high-poly one. Default: rays follow the normals.",
                 files.cage),
       make_auto_number("--reach", "auto|D",
                        "The maximum projection distance from the surface. auto: measured. Default: {}.", high.reach),
       make_flag("--match-names", "Project only NAME_high onto NAME_low.", high.match_names),
       make_flag("--match-occlusion", "With --match-names, ao ignores other names, and details that float.",
                 high.matches_occlusion),
       make_number("--bevel", "R", "Round hard edges to this radius in the normal map, with or without --high.",
                   settings.bake.rays.bevel_radius)}};
}

}  // namespace texkiln
