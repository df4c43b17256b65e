// UV layout diagnostics: whether the atlas from plan_atlas() is suitable for baking, and its defects.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/atlas.h"
#include "texkiln/tile.h"

namespace TEXKILN_API texkiln {

/// Gutters are measured up to this many texels.
inline constexpr int kWidestGutter = 255;

/// The narrowest gap between two islands.
struct Gutter {
  int texels = 0;                       // Width in empty texels (Chebyshev metric).
  std::uint32_t first = 0, second = 0;  // A triangle on each side.
  Texel at;                             // A texel of `first` at the gap.
  UvTile square;

  /// Returns the coarsest mip level at which no bilinear sample of one island reads the other's margin, or -1.
  int last_mip_level() const;
};

/// Texel density in texels per world unit. Percentiles are weighted by surface area.
struct Density {
  static constexpr double kEven = 1.3;

  double low = 0, median = 0, high = 0;  // 5th, 50th and 95th.
  double even_share = 0;                 // Fraction of the area within a factor of kEven of the median.
};

struct SetInspection {
  std::uint32_t triangles = 0, islands = 0;
  std::uint32_t without_area = 0;  // Degenerate or non-finite in world space; excluded from the lists below.
  /// Triangle indices: with reversed UV winding; with zero UV area or non-finite UVs; outside the unit square.
  std::vector<std::uint32_t> flipped, collapsed, outside;
  Density density;
  double uv_area = 0;  // The unit square has area 1.

  std::vector<UvViewport> canvases;   // Empty if the layout exceeds a limit.
  Size drawn_size;                    // Raster size of the results below; see limit_raster_size().
  OverlapCount texels;                // Summed over the viewports.
  std::vector<FaceOverlap> overlaps;  // By descending texel count.
  std::uint32_t overlapping = 0;      // Number of triangles involved in an overlap.
  std::optional<Gutter> gutter;       // Unset if wider than kWidestGutter, or if `drawn_size` was reduced.

  /// Returns the utilization: the fraction of texels whose centre is covered.
  double use() const;
};

struct Inspection {
  Atlas atlas;
  std::vector<SetInspection> sets;     // One per element of `atlas.sets`.
  std::vector<std::string> faults;     // From find_faults().
  std::vector<std::uint32_t> islands;  // Per triangle of the mesh, its island index within its texture set.
};

/// Returns user-facing reasons why `atlas` is unsuitable for baking, if any: a texture set has more than 1% overlap or
/// exceeds a limit, the UV area is negligible, or more than 1% of the selected surface has missing or degenerate UVs.
/// Sets each texture set's `overlap`. Much faster than inspect().
std::vector<std::string> find_faults(const Scene& scene, Atlas& atlas, const Compute& compute = {});

/// Measures each texture set at the image size `size`. Inspection::faults does not depend on `size`.
Inspection inspect(const Scene& scene, Atlas atlas, Size size, const Compute& compute = {});

/// Renders one `viewport` of a texture set in 8-bit sRGB, with defects colour-coded as in docs/inspect.md.
Image draw_layout(const Scene& scene, const Inspection& inspection, std::size_t set, UvViewport viewport, Size size,
                  const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
