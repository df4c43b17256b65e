// Selects the UV set to bake into, and partitions triangles into texture sets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/raster_types.h"
#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

enum class Split : std::uint8_t { kAuto, kNone, kMaterial, kObject, kBoth };
std::string_view name(Split split);

/// The handling of UVs outside the unit square.
enum class Outside : std::uint8_t { kRepeat, kClip, kUdim };

struct AtlasOptions {
  std::optional<int> uv_set;   // Unset: the first set that passes the overlap test, else the first.
  Split split = Split::kAuto;  // kAuto: the first mode that passes the overlap test, else kMaterial.
  Outside outside = Outside::kRepeat;
  std::vector<std::string> only, exclude;  // Glob patterns for object names.
  /// Empty, or the page that unwrap() assigned to each submesh. Each page is a separate image and needs no split.
  std::vector<int> part_pages;
  bool lightmap = false;  // Whether UV set 1 is tried first.
  /// With Split::kAuto, instances with identical material, UVs and vertex colours share the first one's texels.
  bool merge_instances = false;
};

/// Overlap is measured at this fixed size, so that atlas selection is independent of the bake size. It is prime, so
/// that texel centres do not align with the grids that UVs and textures are authored on.
inline constexpr Size kOverlapTestSize = {1021, 1021};

struct OverlapCount {
  std::int64_t covered = 0;     // Texels whose centre is inside a triangle.
  std::int64_t overlapped = 0;  // Texels whose centre is inside two or more triangles.

  bool is_fit() const { return overlapped * 100 <= covered; }
};

/// A triangle overlapped by another in UV space. With wrapping, a triangle can overlap itself.
struct FaceOverlap {
  std::uint32_t hidden = 0, owner = 0;  // `owner` is one of the triangles that cover `hidden`.
  std::int64_t texels = 0;              // Number of texels at which `hidden` is overlapped.
};

/// The triangles that share an image, or a set of UDIM tiles.
struct TextureSet {
  std::string name;  // Built from the page, object and material. Empty if no split was requested or needed.
  int uv_set = 0;
  Outside outside = Outside::kRepeat;
  std::vector<std::uint32_t> parts;
  std::vector<TriangleRange> ranges;  // The submeshes' triangles, excluding non-finite ones and merged instances.
  std::uint32_t broken = 0;           // Triangles with a position or normal that is not finite.
  /// The result of measure_overlap(). Unset if there was only one candidate atlas.
  std::optional<OverlapCount> overlap;

  Layout layout(const Mesh& mesh) const { return {mesh.uvs[uv_set], mesh.triangles, ranges}; }
};

template <typename Visit>
void for_each_triangle(const TextureSet& set, const Visit& visit) {
  for (const TriangleRange& range : set.ranges) {
    for (std::uint32_t triangle = range.first; triangle < range.end; ++triangle) visit(triangle);
  }
}

struct Atlas {
  int uv_set = 0;
  Split split = Split::kNone;
  std::vector<TextureSet> sets;
  std::vector<std::uint32_t> parts_without_uvs;  // Selected submeshes that are omitted because they have no UVs.
};

/// Throws InputError unless the width and height are in [1, kMaxSize].
void check_image_size(Size size);

/// Selects the UV set and split mode, and builds the texture sets. Throws InputError if there is nothing to bake.
Atlas plan_atlas(const Scene& scene, const AtlasOptions& options, const Compute& compute = {});

/// Measures overlap at kOverlapTestSize, or at a smaller size if that is conclusive. For UDIM, returns the worst tile.
OverlapCount measure_overlap(const Scene& scene, const TextureSet& set, const Compute& compute = {});

/// Returns `size`, or a smaller size if wrapping causes so much overdraw that rasterization would be slow.
Size limit_raster_size(const Scene& scene, const TextureSet& set, Size size);

/// Returns one viewport or, with Outside::kUdim, one per UDIM tile that `set` intersects, in ascending order.
/// Intersections of up to 1e-4 UV units are ignored as rounding error.
std::vector<UvViewport> make_viewports(const Scene& scene, const TextureSet& set, Size size);

constexpr int get_udim_number(UvTile uv_tile) { return 1001 + uv_tile.u - 10 * uv_tile.v; }

}  // namespace TEXKILN_API texkiln
