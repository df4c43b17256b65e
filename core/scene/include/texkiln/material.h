#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/light_probes.h"
#include "texkiln/linear.h"

namespace TEXKILN_API texkiln {

enum class Wrap : std::uint8_t { kRepeat, kClamp, kMirror };
enum class Filter : std::uint8_t { kNearest, kLinear };
enum class MipFilter : std::uint8_t { kNone, kNearest, kLinear };

struct Sampler {
  Wrap wrap_u = Wrap::kRepeat, wrap_v = Wrap::kRepeat;
  Filter magnify = Filter::kLinear, minify = Filter::kLinear;
  MipFilter mip = MipFilter::kLinear;
  bool operator==(const Sampler&) const = default;
};

/// u' = u[0] * u + u[1] * v + u[2], and likewise v'. Both spaces have their origin at the top left.
struct UvTransform {
  std::array<float, 3> u = {1, 0, 0}, v = {0, 1, 0};
  bool operator==(const UvTransform&) const = default;
};

struct TextureRef {
  std::uint32_t image = 0;  // Index in Scene::images.
  Sampler sampler;
  int uv_set = 0;
  UvTransform transform;
  bool operator==(const TextureRef&) const = default;
};

/// One channel of a texture that holds data.
struct ChannelRef {
  TextureRef texture;
  int channel = 0;
};

/// A baked image that overrides a material input in rendered views. Baking ignores it.
struct BakedTexture {
  /// The coarsest mip level that is sampled. The bilinear footprint at level 3 extends 12 texels beyond an island,
  /// within the default margin of 16; at level 4 the background would bleed in.
  static constexpr int kCoarsestLevel = 3;

  /// Empty, one image, or one per UDIM tile. A lookup uses the tile whose transform maps the UV nearest to the unit
  /// square. Tiles differ only in their image and their transform's offset.
  std::vector<TextureRef> tiles;
  bool srgb = false;  // Whether integer values are sRGB.

  explicit operator bool() const { return !tiles.empty(); }
};

enum class AlphaMode : std::uint8_t { kOpaque, kMask, kBlend };

/// glTF's metallic-roughness model, with its defaults. Factors are linear, and multiply their textures.
struct Material {
  std::string name;
  /// Nonempty if the definition failed to load: the error message thrown on any use of this material.
  std::string fault;

  Vec4 base_color = {1, 1, 1, 1};
  std::optional<TextureRef> base_color_texture;  // sRGB, unless it holds floats.
  /// Multiplies alpha. It is read from the image's alpha where it has one, else from its first channel.
  std::optional<TextureRef> opacity_texture;
  AlphaMode alpha_mode = AlphaMode::kOpaque;
  float alpha_cutoff = 0.5F;

  float metallic = 1, roughness = 1;
  std::optional<ChannelRef> metallic_texture, roughness_texture;

  std::optional<ChannelRef> occlusion_texture;
  float occlusion_strength = 1;

  Vec3 emissive;                               // Emissive strength included.
  std::optional<TextureRef> emissive_texture;  // sRGB, unless it holds floats.

  std::optional<TextureRef> normal_texture;  // Tangent space, green up.
  float normal_scale = 1;

  bool double_sided = false;
  bool unlit = false;

  BakedTexture baked_color;   // Replaces the base colour, including its factor and vertex colour.
  BakedTexture baked_normal;  // Replaces the normal texture.
  BakedTexture lightmap;

  /// The fraction of light that a dielectric lets through, tinted by the base colour.
  float transmission = 0;
  std::optional<ChannelRef> transmission_texture;
  bool is_default = false;  // Stands in for the missing material of a mesh.

  // Like `lightmap`, these affect only views.
  BakedTexture light_direction, shadow_mask;
  bool has_vertex_light = false;            // Whether Mesh::vertex_light stands in for a lightmap.
  std::optional<SphericalHarmonics> probe;  // The radiance that lights it if it has neither.
};

}  // namespace TEXKILN_API texkiln
