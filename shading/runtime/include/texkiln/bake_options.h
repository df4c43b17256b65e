#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "texkiln/atlas.h"
#include "texkiln/maps.h"
#include "texkiln/raster_types.h"
#include "texkiln/rays.h"

namespace TEXKILN_API texkiln {

/// The policy for surfaces that overlap in UV space.
enum class Overlap : std::uint8_t {
  kStop,  // As kLast, but a layout is rejected if its overlapping surfaces shade differently.
  kLast,
  kMean,
};

struct MapRequest {
  const Map* map = nullptr;
  Depth depth = Depth::kUint8;

  TexelFormat format() const { return {map->channels, depth}; }
};

/// One output image per map: a texture set, or one UDIM tile of it.
struct Page {
  std::size_t set = 0;  // Index in Atlas::sets.
  UvViewport canvas;
  std::size_t group = 0;  // Shared by pages that are stitched to each other; these are contiguous in the plan.
};

enum class Blend : std::uint8_t { kAlpha, kAdd, kMultiply };

/// Options for blending the bake onto an existing image.
struct OverOptions {
  /// Returns the destination image, which has the bake's size and any depth. Null disables blending.
  std::function<Image(const Page& page, const Map& map)> earlier;
  Blend blend = Blend::kAlpha;
};

struct BakeOptions {
  std::vector<MapRequest> maps;
  Size size = {1024, 1024};
  AtlasOptions atlas;
  Coverage coverage = Coverage::kConservative;
  int margin = 16;  // Texels, or kFullMargin.
  Vec4 background;  // Stored in empty texels without sRGB encoding. Masks and IDs use 0.
  int samples = 1;  // Per texel: 1, 2, 4, 8 or 16.
  Overlap overlap = Overlap::kStop;
  bool directx_normals = false;  // Inverts the green channel of the tangent-space normal map.
  RayOptions rays;
  LightOptions light;
  HighOptions high;
  OverOptions over;
  std::optional<bool> stitch;  // Unset: ao and light. Masks, IDs, directions and uv are never stitched.
  bool mips = false;

  /// Returns the scene on which `map` is shaded: `low_scene`, or the high-poly scene.
  const Scene& shaded_scene(const Scene& low_scene, const Map& map) const {
    return high.scene && !map.needs(Map::kLowMesh) ? *high.scene : low_scene;
  }
};

/// Returns the punctual lights of `scene`, of the occluders and of the options, with LightOptions::modes applied.
/// Throws InputError for a pattern that matches none.
std::vector<SceneLight> list_lights(const Scene& scene, const BakeOptions& options);

/// Sets SceneLight::mask_channel of the lights that are not baked, or of all if there are none such. Lights share a
/// channel only if their ranges are disjoint. Throws InputError if four channels are too few.
void assign_mask_channels(std::vector<SceneLight>& lights);

}  // namespace TEXKILN_API texkiln
