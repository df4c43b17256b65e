#include "view/baked_texture.h"

#include "texture/sample.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "baked_texture.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// Returns the UV `derivatives`, clamped to the footprint of BakedTexture::kCoarsestLevel.
std::array<const float*, 2> clamp_derivatives(ShadingBatch& batch, const Channels& derivatives, Size size) {
  float *const u = batch.allocate_channel(), *const v = batch.allocate_channel();
  const Floats max_length = splat(1 << BakedTexture::kCoarsestLevel);
  for (int i = 0; i < batch.get_blocks().get_value_count(); i += kLanes) {
    const Floats x = load(derivatives[0] + i) * splat(size.width), y = load(derivatives[1] + i) * splat(size.height);
    const Floats scale = max_length / clamp_min(hn::Sqrt(x * x + y * y), max_length);
    store(load(derivatives[0] + i) * scale, u + i), store(load(derivatives[1] + i) * scale, v + i);
  }
  return {u, v};
}

/// Writes each lane's nearest tile to `tile_indices`, and returns which tiles an active lane uses.
std::vector<bool> select_tiles(const BlockList& list, const Channels& uv, const std::vector<TextureRef>& tiles,
                               float* tile_indices) {
  std::vector<bool> is_used(tiles.size());
  for (int i = 0; i < list.get_value_count(); i += kLanes) {
    const Floats u = load(uv[0] + i), v = load(uv[1] + i);
    Floats min_distance = splat(0x1p127F), nearest = splat(0);
    for (std::size_t k = 0; k < tiles.size(); ++k) {
      const auto center_distance = [&](const std::array<float, 3>& row) HWY_ATTR {
        return hn::Abs(u * splat(row[0]) + v * splat(row[1]) + splat(row[2] - 0.5F));
      };
      const Floats distance = clamp_min(center_distance(tiles[k].transform.u), center_distance(tiles[k].transform.v));
      nearest = hn::IfThenElse(distance < min_distance, splat(static_cast<float>(k)), nearest);
      min_distance = clamp_max(distance, min_distance);
    }
    store(nearest, tile_indices + i);
  }
  for (int entry = 0; entry < list.count; ++entry) {
    for_each_bit(list.lanes[entry],
                 [&](int lane) { is_used[static_cast<int>(tile_indices[entry * kBlockTexels + lane])] = true; });
  }
  return is_used;
}

void copy_tile_lanes(const Channels& source, const float* tile_indices, float tile, int count,
                     const std::array<float*, 4>& target) {
  for (int i = 0; i < count; i += kLanes) {
    for (int k = 0; k < 4; ++k) store_masked(load(tile_indices + i) == splat(tile), load(source[k] + i), target[k] + i);
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {
namespace {

HWY_EXPORT(clamp_derivatives);
HWY_EXPORT(select_tiles);
HWY_EXPORT(copy_tile_lanes);

std::array<float*, 4> allocate_rgba(ShadingBatch& batch) {
  return {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel()};
}

struct CachedSample {
  std::optional<std::uint64_t> serial;
  Channels values;
};

}  // namespace

Channels sample_tile(ShadingBatch& batch, const TextureUse& use) {
  if (!needs_derivatives(use.ref.sampler)) return batch.sample_texture(use);
  const Texture& texture = batch.get_texture(use);
  static constexpr ThreadSlot<std::map<const Texture*, CachedSample>> kSlot;
  CachedSample& cached = batch.get_thread_state(kSlot)[&texture];  // Each baked tile has its own image.
  if (cached.serial == batch.get_serial_number()) return cached.values;
  const Channels uv = batch.interpolate_uv(use.ref.uv_set);
  const auto clamp_length = TEXKILN_KERNEL(clamp_derivatives, batch.scene_cache.simd);
  const SamplePoints points = {
      batch.get_blocks().get_value_count(),
      {uv[0], uv[1]},
      clamp_length(batch, batch.interpolate_uv(use.ref.uv_set, Derivative::kX), texture.get_size()),
      clamp_length(batch, batch.interpolate_uv(use.ref.uv_set, Derivative::kY), texture.get_size())};
  const std::array<float*, 4> out = allocate_rgba(batch);
  sample_texture(texture, use.ref.sampler, use.ref.transform, points, out, batch.scene_cache.simd);
  cached = {batch.get_serial_number(), {out[0], out[1], out[2], out[3]}};
  return cached.values;
}

void append_texture_uses(const BakedTexture& texture, bool srgb, std::vector<TextureUse>& uses) {
  for (const TextureRef& tile : texture.tiles) uses.push_back({tile, srgb});
}

Channels sample_baked(ShadingBatch& batch, const BakedTexture& texture, bool srgb) {
  const std::vector<TextureRef>& tiles = texture.tiles;
  if (tiles.size() == 1) return sample_tile(batch, {tiles[0], srgb});
  const Simd simd = batch.scene_cache.simd;
  const std::array<float*, 4> out = allocate_rgba(batch);
  float* const tile_indices = batch.allocate_channel();
  const std::vector<bool> is_used = TEXKILN_KERNEL(select_tiles, simd)(
      batch.get_blocks(), batch.interpolate_uv(tiles[0].uv_set), tiles, tile_indices);
  for (std::size_t k = 0; k < tiles.size(); ++k) {
    if (!is_used[k]) continue;
    const Channels tile_values = sample_tile(batch, {tiles[k], srgb});
    TEXKILN_KERNEL(copy_tile_lanes, simd)(tile_values, tile_indices, static_cast<float>(k),
                                          batch.get_blocks().get_value_count(), out);
  }
  return {out[0], out[1], out[2], out[3]};
}

}  // namespace texkiln
#endif
