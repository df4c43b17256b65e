// Seam stitching: makes bilinear samples match on both sides of UV seams.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "texkiln/atlas.h"
#include "texkiln/dilate.h"

namespace TEXKILN_API texkiln {

/// One side of a seam.
struct SeamSide {
  std::uint32_t set = 0;     // Index in Atlas::sets.
  std::array<Vec2, 2> ends;  // UVs. Equal indices on the two sides are the same point in 3D.
  UvTile square;             // The UV tile that contains the triangle's centroid.
  std::uint32_t material = 0;
};

/// An edge segment along which a smooth surface is discontinuous in the atlas.
using Seam = std::array<SeamSide, 2>;

inline bool crosses_materials(const Seam& seam) { return seam[0].material != seam[1].material; }

/// Returns all seams, including those between objects or texture sets and at T-junctions. `scene` must have normals.
/// Light is continuous `across_materials`; their own values are not.
std::vector<Seam> find_seams(const Scene& scene, const Atlas& atlas, const Compute& compute = {},
                             bool across_materials = false);

/// One page of one map.
struct StitchPage {
  std::size_t set = 0;  // Index in Atlas::sets.
  UvViewport canvas;
  Image* image = nullptr;
  const TexelMask* shaded = nullptr;  // The texels that were filled before dilation.
  const TexelMask* filled = nullptr;  // The texels filled after dilation. No others are read or changed.
};

/// Adjusts the texels along `seams` by least squares. Each stays within the range of the texels that it is filtered
/// with or compared against. The images must hold linear floats with the same meaning on both sides, so neither IDs nor
/// tangent-space normals. Seams with a side outside `pages` are skipped.
void stitch(std::span<const Seam> seams, std::span<const StitchPage> pages, const Compute& compute = {});

/// Returns the RMS difference between bilinear samples on the two sides, over all seams and channels, in stored values
/// of any depth; 0 without seams. The masks may be null.
double seam_step(std::span<const Seam> seams, std::span<const StitchPage> pages);

/// Returns a copy of `mask`, such as to preserve it before dilation.
TexelMask copy_of(const TexelMask& mask);

}  // namespace TEXKILN_API texkiln
