#include "programmable/tile_pipeline.h"

#include <algorithm>

namespace texkiln {
namespace {

/// Returns the pixels of `tile` that are inside `rectangle`.
BlockMasks make_rectangle_mask(const Tile& tile, const PixelRectangle& rectangle) {
  const auto get_mask = [&](int right, int bottom) {
    return make_tile_mask({std::clamp(right - tile.origin.x, 0, tile.size.width),
                           std::clamp(bottom - tile.origin.y, 0, tile.size.height)});
  };
  const int right = rectangle.x + rectangle.width, bottom = rectangle.y + rectangle.height;
  BlockMasks mask = get_mask(right, bottom);
  if (rectangle.x <= tile.origin.x && rectangle.y <= tile.origin.y) return mask;
  const BlockMasks left = get_mask(rectangle.x, bottom), above = get_mask(right, rectangle.y);
  for (int block = 0; block < kTileBlocks; ++block) mask[block] &= ~(left[block] | above[block]);
  return mask;
}

BlockMasks make_scissor_mask(const Tile& tile, const PreparedDraw& draw) {
  // Wide points and lines may extend beyond the viewport.
  const bool is_filled = draw.state.topology >= Topology::kTriangles && draw.state.polygon_mode == PolygonMode::kFill;
  BlockMasks mask = is_filled ? make_rectangle_mask(tile, draw.viewport) : make_tile_mask(tile.size);
  if (!draw.state.scissor) return mask;
  const BlockMasks scissor = make_rectangle_mask(tile, *draw.state.scissor);
  for (int block = 0; block < kTileBlocks; ++block) mask[block] &= scissor[block];
  return mask;
}

}  // namespace

TilePipeline::TilePipeline(const CommandList& list, const PreparedDraws& prepared, const Compute& compute)
    : list_(list),
      prepared_(prepared),
      compute_(compute),
      rasterizer_(compute.simd),
      framebuffer_(list, compute.simd),
      fragment_stage_(list, framebuffer_, compute.simd) {}

void TilePipeline::merge_sample_fragments() {
  merged_fragments_.clear();
  sample_masks_.clear();
  std::array<std::size_t, kMaxSamples> cursors{};
  std::array<std::size_t, kTileBlocks> block_indices{};  // In `merged_fragments_`, + 1.
  for (std::uint32_t slot = rasterized_group_; slot < rasterized_group_ + TileRasterizer::kGroupSize; ++slot) {
    const std::size_t first = merged_fragments_.size();
    for (int sample = 0; sample < list_.samples; ++sample) {
      const std::vector<Fragment>& fragments = sample_fragments_[sample];
      for (std::size_t& k = cursors[sample]; k < fragments.size() && fragments[k].slot == slot; ++k) {
        std::size_t& index = block_indices[fragments[k].block];
        if (index <= first) {
          merged_fragments_.push_back(fragments[k]);
          sample_masks_.emplace_back();
          index = merged_fragments_.size();
        }
        merged_fragments_[index - 1].lanes |= fragments[k].lanes;
        sample_masks_[index - 1][sample] = fragments[k].lanes;
      }
    }
  }
  fragments_ = merged_fragments_;
}

void TilePipeline::rasterize_group(std::uint32_t first_slot) {
  if (std::exchange(rasterized_group_, first_slot) == first_slot) return;
  compute_.throw_if_cancelled();
  for (int sample = 0; sample < list_.samples; ++sample) {
    fragments_ = rasterizer_.generate_fragments(
        first_slot, {CoverageTest::Kind::kContainsSample, get_standard_samples(list_.samples)[sample]});
    if (list_.samples > 1) sample_fragments_[sample].assign_range(fragments_);
  }
  if (list_.samples > 1) merge_sample_fragments();
}

void TilePipeline::draw_slots(const PreparedDraw& draw, const RasterPrimitives& primitives, std::uint32_t first_slot,
                              std::uint32_t end_slot) {
  constexpr std::size_t kChunkSize = 64;  // Its barycentrics stay in the L1 cache.
  std::array<Fragment, kChunkSize> chunk;
  std::array<SampleMasks, kChunkSize> masks;
  std::array<BlockBarycentrics, kChunkSize> barycentrics;
  const BlockMasks scissor = make_scissor_mask(rasterizer_.get_tile(), draw);
  const bool is_multisampled = list_.samples > 1;
  while (end_slot > first_slot) {
    end_slot = (end_slot - 1) / TileRasterizer::kGroupSize * TileRasterizer::kGroupSize;
    rasterize_group(end_slot);
    std::size_t remaining = fragments_.size();
    while (remaining > 0 && fragments_[remaining - 1].slot >= first_slot) {
      std::size_t count = 0;
      while (count < kChunkSize && remaining > 0 && fragments_[remaining - 1].slot >= first_slot) {
        Fragment fragment = fragments_[--remaining];
        fragment.lanes &= scissor[fragment.block];
        for (int sample = 0; is_multisampled && sample < list_.samples; ++sample)
          masks[count][sample] =
              (draw.state.sample_mask >> sample & 1) * (sample_masks_[remaining][sample] & fragment.lanes);
        chunk[count] = fragment;
        count += fragment.lanes != 0 ? 1 : 0;
      }
      const std::span<const Fragment> fragments(chunk.data(), count);
      rasterizer_.compute_barycentrics(fragments, {}, Derivative::kNone, barycentrics.data());
      fragment_stage_.add_fragments({fragments, masks.data(), barycentrics.data(), rasterizer_.get_entries(),
                                     primitives, rasterizer_.get_tile().origin});
    }
    fragments_ = fragments_.first(remaining);
  }
  fragment_stage_.flush_batch();
}

void TilePipeline::render_tile(const TileBinner& binner, const RasterPrimitives& primitives, const Tile& tile,
                               const DrawPerturbation& perturbation, std::vector<Image>& readbacks) {
  compute_.throw_if_cancelled();
  rasterizer_.load_tile(binner, tile);
  rasterized_group_ = ~0U;
  framebuffer_.clear_attachments({Vec4(), 1, 0});
  std::span<const BinEntry> entries = rasterizer_.get_entries();  // Those not drawn yet, the last primitive first.
  std::size_t draw_index = 0, readback_index = 0;
  for (const auto& command : list_.commands) {
    if (const auto* const clear = std::get_if<ClearCommand>(&command)) {
      framebuffer_.clear_attachments(*clear);
    } else if (const auto* const read = std::get_if<ReadCommand>(&command)) {
      framebuffer_.read_attachment(*read, tile, perturbation.averages_encoded_samples, readbacks[readback_index++]);
    } else if (const std::uint32_t end = primitives.draw_ends[draw_index++];
               !entries.empty() && entries.back().triangle < end) {
      const std::size_t first_slot =
          std::ranges::partition_point(entries, [end](const BinEntry& entry) { return entry.triangle >= end; }) -
          entries.begin();
      const PreparedDraw& draw = prepared_.draws[draw_index - 1];
      fragment_stage_.begin_draw(draw, perturbation);
      draw_slots(draw, primitives, first_slot, entries.size());
      entries = entries.first(first_slot);
    }
  }
  TileImage::flush_streaming_stores();
}

}  // namespace texkiln
