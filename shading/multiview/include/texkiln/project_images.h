// Multi-view texturing: photographs or generated views of a model become one texture. See docs/photographs.md.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "texkiln/bake_options.h"
#include "texkiln/source_camera.h"

namespace TEXKILN_API texkiln {

struct SourceView {
  SceneImage image;  // May be decoded twice. Pixels whose alpha is below 0.5 are ignored.
  SourceCamera camera;
  std::optional<SceneImage> mask;  // Its first channel multiplies alpha.
};

struct ProjectionOptions {
  /// Only `size`, `atlas`, `margin`, `background`, `overlap` and `stitch` apply. The texture is always one image.
  BakeOptions bake;
  std::optional<Depth> depth;   // Unset: that of the first image.
  bool is_srgb = true;          // Whether integer images, and an integer texture, are sRGB.
  double max_angle = 80;        // Degrees between the normal and the direction to the camera.
  int sharpness = 6;            // The exponent of the blending weights, from 0 to 16.
  bool levels_exposure = true;  // Multiplies each view by an RGB gain, so that overlapping views agree.
  bool fills_unseen = true;     // If false, unseen texels are the background.
};

struct ViewContribution {
  Vec3 gain = {1, 1, 1};
  std::int64_t seen_count = 0;  // Texels.
};

struct ProjectedTexture {
  Image image;      // RGB.
  Image seen_mask;  // 8 bits: 255 where a view sees the texel.
  bool srgb = false;
  int uv_set = 0;
  std::vector<std::uint32_t> parts;  // The submeshes that have texels.
  std::int64_t covered_count = 0, seen_count = 0;
  std::vector<ViewContribution> views;
  std::vector<std::string> warnings;
};

/// `scene` must have normals; see set_normals(). All of its triangles occlude, whatever their materials and winding.
/// The near and far planes of the cameras are ignored. Throws InputError, also if no view sees any texel.
ProjectedTexture project_images(const Scene& scene, std::span<const SourceView> views,
                                const ProjectionOptions& options = {}, const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
