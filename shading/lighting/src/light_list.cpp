// Collects the punctual lights of a bake, with their modes and shadow mask channels.
#include <ranges>

#include "atlas/selection.h"
#include "base/text.h"
#include "texkiln/bake_options.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

bool are_overlapping(const SceneLight& a, const SceneLight& b) {
  const auto is_unbounded = [](const SceneLight& light) {
    return light.kind == SceneLight::Kind::kSun || !light.range;
  };
  return is_unbounded(a) || is_unbounded(b) ||
         length(to_double(a.position) - to_double(b.position)) < *a.range + *b.range;
}

}  // namespace

std::vector<SceneLight> list_lights(const Scene& scene, const BakeOptions& options) {
  std::vector<SceneLight> added;
  for (const std::shared_ptr<const Scene>& occluder : options.rays.occluders) added.append_range(occluder->lights);
  added.append_range(options.light.lights);
  for (SceneLight& light : added) light.node = -1;
  std::vector<SceneLight> lights = scene.lights;
  std::erase_if(lights, [&](const SceneLight& light) {
    const auto replacement = std::ranges::find(added, light.name, &SceneLight::name);
    if (!light.is_added || replacement == added.end()) return false;
    replacement->mode = light.mode;
    return true;
  });
  lights.append_range(added);
  for (const auto& [pattern, mode] : options.light.modes) {
    auto matches =
        lights | std::views::filter([&](const SceneLight& light) { return matches_name(light.name, pattern); });
    for (SceneLight& light : matches) light.mode = mode;
    if (!matches.empty()) continue;
    throw InputError("{}: --light-mode \"{}\" matches no light. The lights are: {}.", scene.name, pattern,
                     lights.empty()
                         ? "none"
                         : join_text(lights | std::views::take(20) | std::views::transform(&SceneLight::name), ", "));
  }
  return lights;
}

void assign_mask_channels(std::vector<SceneLight>& lights) {
  const bool are_all_baked =
      std::ranges::all_of(lights, [](const SceneLight& light) { return light.mode == LightMode::kBaked; });
  std::array<std::vector<const SceneLight*>, 4> channels;
  for (SceneLight& light : lights) {
    light.mask_channel = -1;
    if (light.mode == LightMode::kBaked && !are_all_baked) continue;
    auto* const channel = std::ranges::find_if(channels, [&](const auto& users) {
      return std::ranges::none_of(users, [&](const SceneLight* user) { return are_overlapping(*user, light); });
    });
    if (channel == channels.end()) {
      throw InputError(
          "shadow-mask has no channel left for light \"{}\", which overlaps four others. Give the lights "
          "shorter ranges, or select fewer with --light-mode.",
          light.name);
    }
    channel->push_back(&light);
    light.mask_channel = static_cast<int>(channel - channels.begin());
  }
}

}  // namespace texkiln
