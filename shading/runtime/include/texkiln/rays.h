// Options of the ray-traced maps. Lengths are in scene units.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/light_encoding.h"
#include "texkiln/maps.h"
#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

inline constexpr int kMaxRays = 1 << 16;
inline constexpr int kMaxBounces = 64;
/// As many bounces as change the result, read from a radiance cache. A given count is path-traced without the cache.
inline constexpr int kAutoBounces = -1;

enum class UpAxis : std::uint8_t { kY, kZ };

struct RayOptions {
  int rays = 0;            // Per texel, divided among its samples, at least 8 each. 0: a per-map default.
  std::uint64_t seed = 0;  // The output is deterministic for a given seed.
  /// The maximum ray length for ao, bent-normal and thickness. May be infinite. Unset: 1/10 of the scene's diagonal.
  std::optional<float> distance;
  std::optional<float> curvature_radius;  // Unset: 1/50 of the scene's diagonal.
  std::optional<bool> denoise;            // Unset: only if `rays` is 0, so that a given count gets exactly those rays.

  /// Additional scenes that occlude, reflect and emit light, but are not baked.
  std::vector<std::shared_ptr<const Scene>> occluders;
  bool ground = false;
  std::optional<double> ground_height;  // Unset: the scene's lowest point.
  UpAxis up = UpAxis::kY;               // For the ground plane and the environment map.
  std::vector<std::string> no_shadow;   // Globs of objects that block no rays.

  std::optional<float> bevel_radius;  // Of the hard edges in get_beveled_normal_map().

  bool is_denoised() const { return denoise.value_or(rays == 0); }
};

struct Sky {
  Vec3 color = {1, 1, 1};  // Radiance; it multiplies the environment map.
  /// An equirectangular environment map, with +X at the centre. Integer values are sRGB.
  std::shared_ptr<const Image> panorama;
};

enum class LightPart : std::uint8_t { kAll, kDirect, kIndirect };

/// Sets the mode of the lights whose name matches the glob `pattern`.
struct LightModeRule {
  std::string pattern;
  LightMode mode = LightMode::kBaked;
};

struct LightOptions {
  int bounces = kAutoBounces;
  std::optional<Sky> sky;          // Unset: black, or white if the other sources give almost no light.
  std::vector<SceneLight> lights;  // In addition to the scene's lights.
  float sun_degrees = 0;           // The angular diameter of every directional light.
  float light_radius = 0;          // The radius of every point and spot light.
  LightPart part = LightPart::kAll;
  float exposure = 0;                // Stops.
  std::vector<LightModeRule> modes;  // The last match takes precedence.
};

/// Returns the map `light` with `encoding`. find_map() returns the linear one.
const Map& get_light_map(LightEncoding encoding);

/// Returns the map `normal`, with hard edges rounded by RayOptions::bevel_radius.
const Map& get_beveled_normal_map();

/// Options for high-to-low projection: a high-poly model is shaded instead of the baked low-poly one.
struct HighOptions {
  std::shared_ptr<const Scene> scene;  // Null disables projection.
  /// The low-poly model's faces in the same order, offset outwards. Null: rays follow face normals, smoothed near
  /// edges.
  std::shared_ptr<const Scene> cage;
  std::optional<float> reach;      // The maximum projection distance on each side of the surface. Unset: estimated.
  bool match_names = false;        // NAME_low is projected only from NAME_high.
  bool matches_occlusion = false;  // ao and bent-normal see only front faces of the same NAME. Needs `match_names`.
  int min_samples = 4;             // Raises BakeOptions::samples, since the high-poly model has edges inside texels.
  /// The baked model is a simplification of `scene`, with the same objects. Rays then take the nearest surface of their
  /// own object, whatever its alpha.
  bool is_source = false;
};

/// The values that were chosen for unset options.
struct RayChoices {
  std::optional<float> distance, reach;
  bool white_sky = false;

  void add(const RayChoices& other) {
    if (other.distance) distance = other.distance;
    if (other.reach) reach = other.reach;
    white_sky |= other.white_sky;
  }
};

}  // namespace TEXKILN_API texkiln
