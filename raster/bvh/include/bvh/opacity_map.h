// Precomputed results of the alpha test, which spare most hits a texture read. They serve as opacity micromaps do, but
// are in texture space, so that all triangles of a material share one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "texkiln/image.h"
#include "texkiln/material.h"

namespace texkiln::rays {

enum class Opacity : std::uint8_t { kUnknown, kTransparent, kOpaque };

/// Cell (x, y) is the square between the centres of texels (x - 1, y - 1) and (x, y), so there is one more cell than
/// texels on each axis.
struct OpacityMap {
  static constexpr std::size_t kCellsPerByte = 4;
  Vec2 texture_size;
  Wrap wrap_u = Wrap::kRepeat, wrap_v = Wrap::kRepeat;
  std::size_t row_bytes = 0;
  std::vector<std::uint8_t> cells;

  Opacity get_cell(std::size_t x, std::size_t y) const {
    return static_cast<Opacity>(cells[y * row_bytes + x / kCellsPerByte] >> x % kCellsPerByte * 2 & 3);
  }
  /// The cell must be kUnknown.
  void set_cell(std::size_t x, std::size_t y, Opacity opacity) {
    cells[y * row_bytes + x / kCellsPerByte] |= static_cast<int>(opacity) << x % kCellsPerByte * 2;
  }
};

/// Maps a triangle onto an OpacityMap.
struct FaceOpacity {
  const OpacityMap* map = nullptr;  // Null if every point is kUnknown.
  Vec2 origin, first_edge, second_edge;
  /// A point this far from a cell's centre, in texels on either axis, may be rounded into another cell by the sampler.
  float max_offset = 0;

  [[gnu::always_inline]] Opacity classify_point(Vec2 barycentrics) const {
    if (map == nullptr) return Opacity::kUnknown;
    const float x = to_cell_space(origin.x + first_edge.x * barycentrics.x + second_edge.x * barycentrics.y,
                                  map->texture_size.x, map->wrap_u);
    const float y = to_cell_space(origin.y + first_edge.y * barycentrics.x + second_edge.y * barycentrics.y,
                                  map->texture_size.y, map->wrap_v);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): neither is negative, and `offset` rejects a tie.
    const int column = static_cast<int>(x + 0.5F), row = static_cast<int>(y + 0.5F);
    const float offset = std::max(std::abs(x - static_cast<float>(column)), std::abs(y - static_cast<float>(row)));
    return offset < max_offset ? map->get_cell(column, row) : Opacity::kUnknown;
  }

 private:
  /// Returns a value from 0 to `size`, even for NaN. Cell centres are integers.
  [[gnu::always_inline]] static float to_cell_space(float coordinate, float size, Wrap wrap) {
    if (coordinate >= 0 && coordinate <= 1) return coordinate * size;
    if (wrap == Wrap::kRepeat) coordinate -= std::floor(coordinate);
    if (wrap == Wrap::kMirror) coordinate = std::abs(coordinate - 2 * std::floor(coordinate / 2 + 0.5F));
    return std::min(std::max(0.0F, coordinate), 1.0F) * size;
  }
};

}  // namespace texkiln::rays
