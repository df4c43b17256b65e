#include "base/text.h"
#include "bvh/bvh.h"
#include "lighting/traced_maps.h"
#include "texkiln/error.h"

namespace texkiln::rays {
namespace {

void require_option(bool condition, const std::string& message) {
  if (!condition) throw InputError(message);
}

bool is_valid_length(std::optional<float> value) { return !value || (*value > 0 && *value <= kMaxCoordinate); }
bool is_valid_radiance(Vec3 color) { return is_finite(color) && std::min({color.x, color.y, color.z}) >= 0; }

}  // namespace

void check_ray_options(const BakeOptions& options) {
  const RayOptions& rays = options.rays;
  require_option(rays.rays >= 0 && rays.rays <= kMaxRays, format_text("--rays must be from 1 to {}.", kMaxRays));
  require_option(rays.distance.value_or(1) > 0, "--distance must be above 0, or inf.");
  require_option(is_valid_length(rays.curvature_radius), "--curvature-radius must be a length above 0.");
  require_option(is_valid_length(rays.bevel_radius), "--bevel must be a length above 0.");

  const LightOptions& light = options.light;
  require_option(light.bounces >= kAutoBounces && light.bounces <= kMaxBounces,
                 format_text("--bounces must be from 0 to {}, or auto.", kMaxBounces));
  require_option(!light.sky || is_valid_radiance(light.sky->color), "--sky cannot be negative.");
  require_option(light.sun_degrees >= 0 && light.sun_degrees <= 90, "--sun-angle must be from 0 to 90 degrees.");
  require_option(light.light_radius == 0 || is_valid_length(light.light_radius),
                 "--light-radius must be a length of 0 or more.");
  require_option(std::abs(light.exposure) <= 64, "--exposure is in stops, from -64 to 64.");
  for (const SceneLight& punctual : light.lights) {
    require_option(is_valid_radiance(punctual.intensity),
                   "the intensity and colour of --sun and --point cannot be negative.");
    require_option(punctual.kind == SceneLight::Kind::kPoint || punctual.direction != Vec3{},
                   "--sun needs a direction other than 0,0,0.");
  }

  const HighOptions& high = options.high;
  require_option(is_valid_length(high.reach), "--reach must be a length above 0, or auto.");
  require_option(!high.matches_occlusion || high.match_names, "--match-occlusion needs --match-names.");
  if (high.scene) return;
  require_option(!high.cage && !high.reach && !high.match_names,
                 "--cage, --reach and --match-names need --high MODEL.");
  for (const MapRequest& request : options.maps) {
    require_option(!request.map->needs(Map::kHighMesh),
                   format_text("the map {} needs --high MODEL.", request.map->name));
  }
}

}  // namespace texkiln::rays
