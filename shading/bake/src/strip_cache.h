#pragma once

#include <map>
#include <vector>

#include "baker_state.h"
#include "texkiln/bands.h"

namespace texkiln {

/// Caches the current page's strips of tile rows, finished except for dilation. Use it within run_in_task_arena().
class StripCache {
 public:
  /// Counts and times are added to `statistics`. `strip_height` is a multiple of kTileSide.
  StripCache(BakerState& state, BakedPage& statistics, int strip_height = kTileSide);

  /// Dilates strip `row` and passes it to `sink`, first shading any required strips that are not cached.
  void dilate_and_emit_row(int row, const RowSink& sink);
  /// Returns the strips within the margin of `row`, including itself. May contain duplicates.
  std::vector<int> get_rows_within_margin(int row) const;
  /// Strip `row` must be cached, and one tile high.
  void reshade_columns(int row, int first_column, int end_column);
  void evict_row(int row);

 private:
  struct Strip {
    BakedPage page;
    PageMasks masks;
  };
  /// A range of texel rows. If the image wraps, it may extend outside the image.
  struct RowRange {
    int first, end;
  };

  RowRange get_band_range(int row) const;
  int wrap_y(int y) const;
  void shade_strip(Region region, Strip& strip);
  void ensure_row_cached(int row);
  void build_dilated_band(std::size_t map, RowRange rows);

  BakerState& state_;
  BakedPage& statistics_;
  UvViewport viewport_;
  int strip_height_;
  std::map<int, Strip> strips_;
  Strip scratch_strip_;
  std::vector<Image> bands_;
  TexelMask filled_;
};

}  // namespace texkiln
