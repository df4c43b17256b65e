#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

/// How a map's values are averaged and stored.
enum class MapKind : std::uint8_t {
  kData,
  kColor,      // sRGB in integer formats, and averaged by alpha.
  kDirection,  // Normalized, and stored as 0.5 * n + 0.5.
  kId,         // An integer, stored exactly and never averaged.
  kMask,       // Never averaged or dilated.
};

/// Identifies the built-in maps that other code treats specially. A map's name never affects behaviour.
enum class MapSemantic : std::uint8_t {
  kNone,
  kBaseColor,
  kMetallic,
  kRoughness,
  kEmissive,
  kOrm,
  kNormal,
  kWorldNormal,
  kPosition,
  kUv,
  kVertexColor,
  kMask,
  kMaterialId,
  kObjectId,
  kTriangleId,
  kShadow,
  kLight,
};

/// When a map's seams are stitched. Masks, IDs and directions never are.
enum class Stitching : std::uint8_t { kOnRequest, kByDefault, kNever };

/// A texture, and whether its integer values are sRGB.
struct TextureUse {
  TextureRef ref;
  bool srgb = false;
};

class ShadingBatch;
struct FloatPage;
struct PrepareContext;
struct ResolvedBindings;
/// Linear values, one array for each channel.
using Channels = std::array<const float*, 4>;

/// A shading kernel and its output encoding. The functions may capture state, so a map can be created at run time; it
/// must then outlive the bake.
struct Map {
  std::string name, description;
  int channels = 3;
  MapKind kind = MapKind::kData;
  /// Shades a batch of texels that will be stored at `depth`. Called concurrently.
  std::function<Channels(ShadingBatch& batch, Depth depth)> shade;
  /// Returns the textures that `shade` samples. Null for a map that does not depend on materials.
  std::function<std::vector<TextureUse>(const Material& material)> textures;
  /// Returns the maximum value in `scene`. Set only if that can exceed 1; such maps default to float.
  std::function<double(const Scene& scene)> greatest;

  /// Flags for the map's requirements, other than textures, and for its properties.
  enum Need : std::uint16_t {
    kNormals = 1,
    kTangents = 2,
    kBounds = 4,
    kOwnMask = 8,             // May call ShadingBatch::mark_unfilled(), so dilation uses a per-map mask.
    kRays = 16,               // Traces rays; CPU only.
    kTrials = 32,             // Stochastic, so overlapping surfaces are compared over several trials.
    kLightmapUvs = 64,        // Prefers UV set 1.
    kLowMesh = 128,           // Shaded on the low-poly mesh even if there is a high-poly one.
    kHighMesh = 256,          // Requires a high-poly mesh.
    kSameForInstances = 512,  // Independent of the object transform, so instances can share an image.
    kClamped = 1024,          // Clamping to [0, 1] in integer formats is intended.
    kWorldPosition = 2048,    // Computes with absolute world coordinates in float, at any depth.
    kObjectPosition = 4096,   // As kWorldPosition, in object space.
    kIntegratesTexel = 8192,  // Averages over the texel itself, with ShadingBatch::compute_subsample_points().
  };
  std::uint16_t needed = 0;
  bool needs(Need need) const { return (needed & need) != 0; }

  /// If set, called before a texture set is shaded, to build any other data that `shade` reads. May throw InputError.
  std::function<void(const PrepareContext& context)> prepare;
  /// Post-processing hooks. If either is set, the entire image stays in linear floats until both have run: `refine`
  /// before dilation, `pack` after it, just before quantization.
  std::function<void(FloatPage& page)> refine, pack;

  MapSemantic semantic = MapSemantic::kNone;
  Stitching stitching = Stitching::kOnRequest;
  /// Set if `shade` computes an output of a user shader, which OpenGL can then run too.
  struct ShaderOutput {
    const ResolvedBindings* bindings;
    std::size_t index;               // In ShaderInterface::outputs.
    bool is_tangent_normal = false;  // Whether BakeOptions::directx_normals applies.
  };
  std::optional<ShaderOutput> shader_output;

  /// If set and RayOptions::is_denoised(), runs first of all post-processing. `features` are then shaded too, after
  /// this map on the same batch, and are passed as FloatPage::features.
  std::function<void(FloatPage& page)> denoise;
  std::vector<const Map*> features;

  bool is_averaged() const { return kind != MapKind::kId && kind != MapKind::kMask; }
  bool has_stages() const { return denoise || refine || pack; }
  bool has_own_mask() const { return needs(kOwnMask) || has_stages(); }
};

std::span<const Map> get_builtin_maps();

/// Returns the built-in map called `name`. Throws InputError, listing the valid names, if there is none.
const Map& find_map(std::string_view name);

/// Returns Depth::kFloat for IDs and values that can exceed 1, else Depth::kUint8.
Depth get_default_depth(const Map& map, const Scene& scene);

/// Returns whether `depth` represents every ID of an ID map exactly. True for other maps.
bool can_store_ids(const Map& map, const Scene& scene, Depth depth);

/// Returns one tangent per triangle corner for `uv_set`: the file's tangents if they belong to that set (the normal
/// texture's, or else set 0), and otherwise MikkTSpace tangents.
std::vector<Vec4> compute_corner_tangents(const Scene& scene, int uv_set);

}  // namespace TEXKILN_API texkiln
