#include "base/text.h"
#include "lighting/traced_maps.h"
#include "material/material_maps.h"
#include "texkiln/error.h"
#include "texkiln/maps.h"

#include <ranges>

namespace texkiln {

std::span<const Map> get_builtin_maps() {
  using namespace rays;
#define TEXKILN_MAKE_MAP(name) make_##name##_map(),
  static const std::vector<Map> maps = {TEXKILN_MATERIAL_MAPS(TEXKILN_MAKE_MAP) TEXKILN_TRACED_MAPS(TEXKILN_MAKE_MAP)};
  return maps;
}

const Map& get_light_map(LightEncoding encoding) {
  static const auto maps = [] {
    std::array<Map, kLightEncodingNames.size()> result;
    for (std::size_t k = 1; k < result.size(); ++k)
      result[k] = rays::make_encoded_light_map(static_cast<LightEncoding>(k));
    return result;
  }();
  return encoding == LightEncoding::kLinear ? find_map("light") : maps[std::to_underlying(encoding)];
}

const Map& find_map(std::string_view name) {
  for (const Map& map : get_builtin_maps()) {
    if (map.name == name) return map;
  }
  throw InputError("there is no map \"{}\". The maps are {}.", name,
                   join_text(get_builtin_maps() | std::views::transform(&Map::name), ", "));
}

Depth get_default_depth(const Map& map, const Scene& scene) {
  const bool needs_range = map.kind == MapKind::kId || (map.greatest != nullptr && map.greatest(scene) > 1);
  return needs_range ? Depth::kFloat : Depth::kUint8;
}

}  // namespace texkiln
