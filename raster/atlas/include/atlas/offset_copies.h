// Faces that repeat the UVs of others, a whole number of tiles outside the unit square. Artists move mirrored halves
// and duplicates there, so that they read the texels of their originals and stay out of a bake.
#pragma once

#include <optional>
#include <span>

#include "texkiln/atlas.h"

namespace texkiln {

/// Returns the copies among `submeshes`, in ascending order. Returns none unless they are nearly all the faces outside
/// the unit square, or if the UVs run on from tile to tile, as those of a tiling texture do.
std::vector<std::uint32_t> find_offset_copies(const Scene& scene, std::span<const std::uint32_t> submeshes, int uv_set);

/// Returns `set` without the triangles of its copies, or nullopt if it has none.
std::optional<TextureSet> omit_offset_copies(const Scene& scene, const TextureSet& set);

}  // namespace texkiln
