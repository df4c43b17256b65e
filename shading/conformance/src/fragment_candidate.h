// Finds the primitives that may cover a sample or a texel, under every conformant snapping of their vertices.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "draw_list.h"

namespace texkiln::conformance {

/// Returns block index * 16 + lane index.
inline std::uint16_t get_tile_offset(Texel texel) {
  const int x = texel.x % kTileSide, y = texel.y % kTileSide;
  const int block = y / kBlockSide * kBlocksPerRow + x / kBlockSide;
  return block * kBlockTexels + y % kBlockSide * kBlockSide + x % kBlockSide;
}

struct FragmentCandidate {
  std::uint32_t primitive = 0;
  std::uint16_t tile_offset = 0;        // See get_tile_offset().
  std::uint8_t uncertain_edges = 0;     // Bit k: the edge opposite vertex k may pass on either side of the sample.
  bool inside = false;                  // Covers with its vertices at `snapped`; for a texel area, at any position.
  bool may_be_rejected = false;         // By culling, depth clipping or discard.
  bool rejected = false;                // Certainly occluded or discarded.
  double min_depth = 0, max_depth = 0;  // Depth interval, or negated draw order. The lower value wins.
  Vec2d position;                       // Shading position.
  double radius = 0;                    // Error bound of `position`, per axis. May be infinite.
  Vec2d frag_coord;                     // Value of gl_FragCoord.

  bool is_certain() const { return inside && uncertain_edges == 0 && !may_be_rejected; }
};

/// Returns the candidate of primitive `index` that is shaded at `position`, with its coverage unset.
FragmentCandidate make_candidate(const DrawList& draw_list, std::uint32_t index, Vec2d position);

/// Moves the shading position by `offset`, which may take it outside `primitive`, as multisampling does.
void extrapolate_candidate(const Primitive& primitive, Vec2d offset, FragmentCandidate& candidate);

/// Appends the primitives that may cover `point` in `texel`. May omit occluded ones unless `keep_hidden`.
void find_point_candidates(const DrawList& draw_list, Texel texel, Vec2d point, bool keep_hidden,
                           std::vector<FragmentCandidate>& candidates);

/// Appends the primitives that may overlap `texel`, or contain it if `mode` is Coverage::kInner.
void find_area_candidates(const DrawList& draw_list, Texel texel, Vec2d center, Coverage mode,
                          std::vector<FragmentCandidate>& candidates);

/// Sorts `candidates` and returns whether one must cover. `reject_hidden` marks the occluded ones as rejected.
bool resolve_visibility(const DrawList& draw_list, std::span<FragmentCandidate> candidates, bool reject_hidden);

struct HitRange {
  int min = 0, max = 0;
};

/// Returns the bounds on how many of a point's `candidates` cover it at once.
HitRange count_hits(const DrawList& draw_list, std::span<const FragmentCandidate> candidates);

/// Returns whether an edge shared by two primitives, one on each side, intersects `texel`.
bool has_shared_edge(const DrawList& draw_list, Texel texel);

}  // namespace texkiln::conformance
