// Generates a lightmap UV set: non-overlapping charts of uniform texel density where they are visible.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/atlas.h"
#include "texkiln/compute.h"
#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

inline constexpr int kMaxPages = 1024;
/// A gutter of 4 texels, or of 2 where gutters of 4 would fill much of the page.
inline constexpr int kAutoGutter = -1;

/// Multiplies the texel density of objects or materials whose name matches the glob `pattern`.
struct DensityScale {
  std::string pattern;
  double factor = 1;
};

struct UnwrapOptions {
  Size size = {1024, 1024};  // Page size. `gutter` and `least_width` are guaranteed at this size.
  int gutter = kAutoGutter;  // Empty texels between charts, including across the image border.
  int least_width = 1;       // The texels that a chart spans at least, each way; thinner ones are stretched.
  /// Texels per world unit, using as many pages as required. Unset: the highest density that fits one page.
  std::optional<double> density;
  /// In each list the last match takes precedence. Object and material factors are multiplied.
  std::vector<DensityScale> object_scales, material_scales;
  /// The destination UV set. Unset: the first set that no submesh has, else the last that no material samples.
  std::optional<int> uv_set;
  std::vector<std::string> only, exclude;  // As in AtlasOptions. Other objects are not unwrapped.
  double hidden_scale = 0.25;              // Multiplies the texel density of charts that are inside solids or covered.
  /// Gives the instances of a mesh one layout, and each a square of the page; see Object::atlas_rect.
  bool shares_instances = false;
  /// Islands of UV set 0 become charts as they are, if they have little stretch and do not overlap themselves.
  bool keeps_islands = false;
  int max_auto_gutter = 4;  // Raise it for images that are sampled with mips.
};

struct Unwrapped {
  static constexpr int kNoPage = -1;

  int uv_set = 0;
  int page_count = 0;
  /// The zero-based page of each submesh; kNoPage if not selected. An object spans several pages only if it exceeds
  /// one; its faces of one material are always on one page.
  std::vector<int> part_pages;
  /// The input vertex index of each output vertex. Input vertices keep their indices, and duplicates are appended.
  std::vector<std::uint32_t> source_vertices;
  std::uint32_t charts = 0;
  std::uint32_t triangles_without_area = 0;  // Includes non-finite triangles. Their three UVs are equal.
  double density = 0;                        // Texels per world unit, before DensityScale factors.
  std::vector<std::string> warnings;

  /// Configures `options` to bake into the generated UV set, with one texture set per page.
  void select(AtlasOptions& options) const {
    options.uv_set = uv_set;
    options.part_pages = part_pages;
  }
};

/// Throws InputError if a field of `options` is out of range.
void check_options(const UnwrapOptions& options);

/// Adds the UV set, duplicating vertices on its seams. Preserves the order of submeshes, triangles and corners. The
/// layout depends only on positions, triangles and materials, so it is identical before and after set_normals() and on
/// every machine. Throws InputError, leaving `scene` unchanged.
Unwrapped unwrap(Scene& scene, const UnwrapOptions& options = {}, const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
