// Splits a draw's elements into primitives: section 10.1 and table 13.2 of the OpenGL 4.6 compatibility specification.
#pragma once

#include <array>
#include <cstdint>

#include "texkiln/render_state.h"

namespace texkiln {

/// A point, a line or a triangle. Its corners and its provoking vertex count from the draw's first element.
struct PrimitiveElements {
  std::array<std::uint32_t, 3> corners;
  std::uint32_t provoking;
  std::uint32_t id;            // gl_PrimitiveID, which the triangles of a quad or a polygon share.
  std::uint8_t edge_mask = 7;  // Bit k: the edge from corner k to the next is on the outline.
};

constexpr int get_corner_count(Topology topology) {
  return topology == Topology::kPoints ? 1 : topology < Topology::kTriangles ? 2 : 3;
}

constexpr std::uint32_t count_primitives(Topology topology, std::uint32_t element_count) {
  if (element_count < static_cast<std::uint32_t>(get_corner_count(topology))) return 0;
  switch (topology) {
    case Topology::kPoints:
    case Topology::kLineLoop: return element_count;
    case Topology::kLines: return element_count / 2;
    case Topology::kLineStrip: return element_count - 1;
    case Topology::kTriangles: return element_count / 3;
    case Topology::kQuads: return element_count / 4 * 2;
    case Topology::kQuadStrip: return (element_count - 2) / 2 * 2;
    default: return element_count - 2;
  }
}

constexpr PrimitiveElements get_primitive_elements(const RenderState& state, std::uint32_t element_count,
                                                   std::uint32_t k) {
  const auto choose_provoking = [&](std::uint32_t first, std::uint32_t last) {
    return state.is_first_vertex_provoking ? first : last;
  };
  const auto split_quad = [&](std::array<std::uint32_t, 4> quad, std::uint32_t last) -> PrimitiveElements {
    if (k % 2 == 0) return {{quad[0], quad[1], quad[3]}, choose_provoking(quad[0], last), k / 2, 0b101};
    return {{quad[1], quad[2], quad[3]}, choose_provoking(quad[0], last), k / 2, 0b011};
  };
  const std::uint32_t pair = k / 2 * 2;
  switch (state.topology) {
    case Topology::kTriangles: return {{3 * k, 3 * k + 1, 3 * k + 2}, choose_provoking(3 * k, 3 * k + 2), k};
    case Topology::kPoints: return {{k, k, k}, k, k};
    case Topology::kLines: return {{2 * k, 2 * k + 1, 2 * k}, choose_provoking(2 * k, 2 * k + 1), k};
    case Topology::kLineLoop:
    case Topology::kLineStrip:
      return {{k, (k + 1) % element_count, k}, choose_provoking(k, (k + 1) % element_count), k};
    case Topology::kTriangleStrip: return {{k + k % 2, k + 1 - k % 2, k + 2}, choose_provoking(k, k + 2), k};
    case Topology::kTriangleFan: return {{0, k + 1, k + 2}, choose_provoking(k + 1, k + 2), k};
    case Topology::kQuads: return split_quad({2 * pair, 2 * pair + 1, 2 * pair + 2, 2 * pair + 3}, 2 * pair + 3);
    case Topology::kQuadStrip: return split_quad({pair, pair + 1, pair + 3, pair + 2}, pair + 3);
    case Topology::kPolygon: break;
  }
  return {{0, k + 1, k + 2}, 0, 0, static_cast<std::uint8_t>((k == 0 ? 1 : 0) | 2 | (k + 3 == element_count ? 4 : 0))};
}

}  // namespace texkiln
