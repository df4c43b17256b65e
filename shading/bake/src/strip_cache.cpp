// A band is one strip plus `margin` texel rows above and below: all the source texels for dilating it.
#include "strip_cache.h"

#include <algorithm>
#include <cstring>

#include "postprocess.h"

namespace texkiln {

StripCache::StripCache(BakerState& state, BakedPage& statistics, int strip_height)
    : state_(state),
      statistics_(statistics),
      viewport_(state.binner.get_viewport()),
      strip_height_(strip_height),
      bands_(state.get_requested_maps().size()) {
  statistics.maps = std::vector<BakedMap>(bands_.size());
}

StripCache::RowRange StripCache::get_band_range(int row) const {
  const int height = viewport_.size.height, margin = state_.options.margin;
  const RowRange rows = {row * strip_height_ - margin, std::min((row + 1) * strip_height_, height) + margin};
  return viewport_.repeat ? rows : RowRange{std::max(rows.first, 0), std::min(rows.end, height)};
}

int StripCache::wrap_y(int y) const {
  return static_cast<int>(y - floor_div(y, viewport_.size.height) * viewport_.size.height);
}

std::vector<int> StripCache::get_rows_within_margin(int row) const {
  std::vector<int> rows;
  const RowRange band = get_band_range(row);
  for (int y = band.first; y < band.end; ++y) {
    if (y == band.first || wrap_y(y) % strip_height_ == 0) rows.push_back(wrap_y(y) / strip_height_);
  }
  return rows;
}

void StripCache::shade_strip(Region region, Strip& strip) {
  strip.page = {std::move(strip.page.maps)};
  for (BakedMap& map : strip.page.maps) map = {std::move(map.image)};
  state_.shade_region(region, strip.page, strip.masks);
  postprocess_region(state_, strip.page, strip.masks);
}

void StripCache::ensure_row_cached(int row) {
  if (strips_.contains(row)) return;
  Strip& strip = strips_[row] = std::exchange(scratch_strip_, {});
  const int top = row * strip_height_;
  shade_strip({{0, top}, {viewport_.size.width, std::min(strip_height_, viewport_.size.height - top)}}, strip);

  statistics_.covered += strip.page.covered;
  statistics_.overlapped += strip.page.overlapped;
  statistics_.missed += strip.page.missed;
  statistics_.times.add(strip.page.times);
  for (std::size_t k = 0; k < bands_.size(); ++k) {
    const BakedMap& map = strip.page.maps[k];
    statistics_.maps[k].non_finite.add(map.non_finite);
    statistics_.maps[k].unfilled += map.unfilled, statistics_.maps[k].clipped += map.clipped;
  }
}

void StripCache::reshade_columns(int row, int first_column, int end_column) {
  Strip& strip = strips_.at(row);
  const int left = first_column * kTileSide;
  const Size size = {std::min(end_column * kTileSide, viewport_.size.width) - left, strip.page.maps[0].image.height()};
  shade_strip({{left, row * kTileSide}, size}, scratch_strip_);
  for (std::size_t k = 0; k < bands_.size(); ++k) {
    Image& image = strip.page.maps[k].image;
    const std::size_t texel_bytes = image.format().bytes();
    for (int y = 0; y < size.height; ++y)
      std::memcpy(image.row(y) + left * texel_bytes, scratch_strip_.page.maps[k].image.row(y),
                  size.width * texel_bytes);
    if (!needs_per_map_mask(*state_.options.maps[k].map, state_.options)) continue;
    for (int column = first_column; column < end_column; ++column) {
      strip.masks.filled[k].set_tile(column, scratch_strip_.masks.filled[k].rows(column - first_column));
    }
  }
}

void StripCache::evict_row(int row) {
  if (auto node = strips_.extract(row)) scratch_strip_ = std::move(node.mapped());
}

void StripCache::build_dilated_band(std::size_t map, RowRange rows) {
  const MapRequest& request = state_.options.maps[map];
  Image& band = bands_[map];
  band.reshape({viewport_.size.width, rows.end - rows.first}, request.format());
  const auto get_strip = [&](int y) -> const Strip& { return strips_.at(wrap_y(rows.first + y) / strip_height_); };
  const auto get_strip_y = [&](int y) { return wrap_y(rows.first + y) % strip_height_; };
  parallel_for_ranges(band.height(), 8, [&](int begin, int end) {
    for (int y = begin; y < end; ++y)
      std::memcpy(band.row(y), get_strip(y).page.maps[map].image.row(get_strip_y(y)), band.stride());
  });
  if (state_.options.margin == 0 || request.map->kind == MapKind::kMask) return;

  const bool has_per_map_mask = needs_per_map_mask(*request.map, state_.options);
  filled_.reshape(band.size());
  parallel_for_ranges(filled_.grid().count(), 64, [&](int begin, int end) {
    for (int tile = begin; tile < end; ++tile) {
      const Tile region = filled_.grid().tile(tile);
      TexelMask::TileRows bits{};
      for (int k = 0; k < region.size.height; ++k) {
        const PageMasks& masks = get_strip(region.origin.y + k).masks;
        const int y = get_strip_y(region.origin.y + k);
        const int strip_tile = y / kTileSide * filled_.grid().across() + region.origin.x / kTileSide;
        bits[k] = (has_per_map_mask ? masks.filled[map] : masks.covered).rows(strip_tile)[y % kTileSide];
      }
      filled_.set_tile(tile, bits);
    }
  });
  // The band also wraps vertically, which affects only rows that are discarded.
  dilate(std::array{&band}, filled_, state_.options.margin, viewport_.repeat, state_.compute);
}

void StripCache::dilate_and_emit_row(int row, const RowSink& sink) {
  for (const int dependency : get_rows_within_margin(row)) ensure_row_cached(dependency);
  Stopwatch stopwatch;
  const RowRange band = get_band_range(row);
  for (std::size_t map = 0; map < bands_.size(); ++map) build_dilated_band(map, band);
  statistics_.times.add("dilate", stopwatch.measure_lap());
  const int top = row * strip_height_;
  parallel_for_each(bands_.size(), [&](std::size_t map) {
    sink(map, bands_[map], top - band.first, std::min(strip_height_, viewport_.size.height - top));
  });
  statistics_.times.add("write", stopwatch.measure_lap());
}

}  // namespace texkiln
