// Renders a scene through a camera. Pixel coverage follows Coverage::kCenter: vertices are clipped in double, snapped
// once to 1/256 pixel, and tested exactly. The depth test is less-or-equal.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/camera.h"
#include "texkiln/compute.h"
#include "texkiln/maps.h"
#include "texkiln/stopwatch.h"

namespace TEXKILN_API texkiln {

enum class Combine : std::uint8_t {
  kLinear,  // Albedo times any lightmap, plus emission, in linear light.
  kDual,    // XNA's DualTextureEffect, on the stored values.
};

/// The shading model of Combine::kLinear.
enum class Shading : std::uint8_t {
  kAuto,  // kDiffuse. open_view() chooses kPbr for a scene with baked light or with probes.
  kDiffuse,
  kPbr,  // glTF's metallic-roughness model, with baked light, probes and the lights that are shown. Needs normals.
};

enum class ToneMap : std::uint8_t { kNone, kReinhard, kAces };

struct Fog {
  float start = 0, end = 1;  // Distances from the camera.
  Vec3 color;
};

/// Shading options for a view. Baked images are part of the materials; see BakedTexture.
struct Look {
  Combine combine = Combine::kLinear;

  // For kLinear.
  bool headlight = false;        // Lights the scene from the camera. The scene must have normals.
  bool directx_normals = false;  // The green channel of Material::baked_normal is inverted.
  double exposure = 0;           // Stops.
  ToneMap tone_map = ToneMap::kNone;

  // For kDual.
  std::optional<Vec4> diffuse;  // Unset: the material's base colour factor, or white under a baked colour.
  bool vertex_color = false;
  std::optional<Fog> fog;

  Shading shading = Shading::kAuto;

  /// Returns 2 to the power of `exposure`.
  float gain() const;
  Vec4 diffuse_of(const Material& material) const;
};

enum class DepthOutput : std::uint8_t {
  kNone,
  kWindow,    // (z / w + 1) / 2, as in a depth buffer; 1 where nothing is drawn.
  kDistance,  // Along the camera's axis, in world units; 0 where nothing is drawn.
};

struct ViewOptions {
  Size size = {1024, 1024};
  CameraOptions camera;
  std::vector<std::string> only, exclude;  // Shell patterns for object names.
  bool cull = false;                       // Culls back faces, except those of double-sided materials.
  bool alpha_test = true;                  // See alpha_cutoff().

  const Map* map = nullptr;  // If set, rendered instead of `look`, and encoded as in a bake.
  int uv_set = 0;            // The UV set for the maps "uv" and "normal".
  Look look;
  Depth depth = Depth::kUint8;
  int samples = 1;  // Per pixel: 1, 2, 4, 8 or 16.
  Vec4 background;  // Stored without sRGB encoding. Masks and IDs use 0.

  DepthOutput depth_output = DepthOutput::kNone;
  bool triangle_ids = false;
  /// Composites BLEND materials, and transmissive ones under Shading::kPbr. Only for Combine::kLinear on the CPU.
  bool blends = false;

  TexelFormat format() const { return {map != nullptr ? map->channels : 4, depth}; }
  MapKind kind() const;
  /// Returns the shaded value that encodes to `background`.
  Vec4 shaded_background() const;
  bool is_averaged() const { return map == nullptr || map->is_averaged(); }
  /// Returns whether uncovered samples are averaged in as the background: true for colour, false for data.
  bool mixes_background() const { return map == nullptr || map->kind == MapKind::kColor; }
};

/// Returns the alpha-test threshold for the base colour's alpha: the cutoff of a MASK material, 0.5 for a BLEND
/// material unless the view blends, and nullopt for a material that is drawn opaque.
std::optional<float> alpha_cutoff(const Material& material, const ViewOptions& options);

struct ViewPlan {
  std::vector<std::uint32_t> parts;  // The submeshes to draw, in ascending order.
  Camera camera;
};

/// Returns the submeshes that `only` and `exclude` select. Throws InputError if there are none.
std::vector<std::uint32_t> viewed_parts(const Scene& scene, const ViewOptions& options);

/// Throws InputError for options that are invalid for every scene.
void check_view_options(const ViewOptions& options);

/// Validates `options` against `scene` and computes the camera. Throws InputError.
ViewPlan plan_view(const Scene& scene, const ViewOptions& options);

/// Depths and IDs are floats, sampled at pixel centres, and are empty unless requested.
struct View {
  Image color, depth;
  Image triangle_ids;        // As the map "triangle-id": the index in file order + 1, and 0 where nothing is drawn.
  std::int64_t covered = 0;  // The number of covered pixels.
  StageTimes times;
  double timer_ms = 0;  // OpenGL only: the GPU time of the colour pass, from a timer query.

  /// Resizes the images that `options` requests.
  void reshape(const ViewOptions& options);
};

/// The interface of a rendering back end: the CPU or an OpenGL driver.
class Viewer {
 public:
  virtual ~Viewer() = default;

  /// Renders `plan` into `result`, reusing its memory.
  virtual void draw(const ViewPlan& plan, View& result) = 0;
};

/// Returns a CPU viewer, which caches decoded textures and scratch memory across views. `scene` must outlive it.
std::unique_ptr<Viewer> make_cpu_viewer(const Scene& scene, const ViewOptions& options, const Compute& compute = {});

/// Returns an OpenGL viewer, which shares none of the CPU's clipping, coverage or shading code; the output depends on
/// the driver. The image's top row is the framebuffer's row 0. See choose_gl_device() for `device`. Throws InputError
/// for a map without a GLSL implementation or a size above the driver's limit, and MachineError if OpenGL is
/// unavailable.
std::unique_ptr<Viewer> make_gl_viewer(const Scene& scene, const ViewOptions& options, const std::string& device = {},
                                       const Compute& compute = {});

/// Plans and draws on the CPU.
View view(const Scene& scene, const ViewOptions& options, const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
