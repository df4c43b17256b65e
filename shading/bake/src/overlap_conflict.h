#pragma once

#include <optional>
#include <span>

#include "runtime/scene_cache.h"
#include "texkiln/bake.h"

namespace texkiln {

/// Two triangles that cover the same texels and shade to visibly different values.
struct OverlapConflict {
  const Map* map = nullptr;
  std::uint32_t top_triangle = 0, bottom_triangle = 0;
  Vec2 uv;  // One conflicting texel, in the unit square.
};

/// Whether a face may differ from a neighbour that it folds over, if the layout is fit. No split or other UV tile could
/// separate the two, and the last one then wins.
enum class Folds : std::uint8_t { kAccept, kReject };

/// Shades every overlapping layer of `set` at low resolution and compares it with the top layer. Vertex snapping alone
/// causes isolated differences at sharp texture edges, so up to 1/1000 of the covered texels may differ, but no 2x2
/// quad. A stochastic map may differ on 1/200 of the overlapped texels. Call it within run_in_task_arena().
std::optional<OverlapConflict> find_overlap_conflict(const SceneCache& scene_cache, const TextureSet& set,
                                                     OverlapCount overlap, std::span<const MapRequest> maps,
                                                     Folds folds, const Compute& compute);

}  // namespace texkiln
