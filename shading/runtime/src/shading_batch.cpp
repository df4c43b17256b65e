#include "runtime/shading_batch.h"

#include <algorithm>
#include <cstring>

#include "rasterizer/interpolate.h"
#include "runtime/channel_math.h"
#include "texture/sample.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shading_batch.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

void compact_blocks(const BlockMasks& texels, BlockList& list) {
  const hn::Rebind<LaneMask, IntTag> mask_tag;
  const hn::Rebind<std::uint8_t, IntTag> index_tag;
  std::size_t count = 0;
  for (int block = 0; block < kTileBlocks; block += kLanes) {
    const Ints lanes = hn::PromoteTo(IntTag(), hn::LoadU(mask_tag, &texels[block]));
    const auto is_active = hn::RebindMask(FloatTag(), lanes != splat_int(0));
    hn::StoreU(hn::DemoteTo(mask_tag, compress(lanes, is_active)), mask_tag, &list.lanes[count]);
    hn::StoreU(hn::DemoteTo(index_tag, compress(hn::Iota(IntTag(), 0) + splat_int(block), is_active)), index_tag,
               &list.blocks[count]);
    count += hn::CountTrue(FloatTag(), is_active);
  }
  list.count = static_cast<int>(count);
}

void fill_flat_attribute(const InterpolationJob& job, std::span<const Fragment> fragments,
                         const std::function<float(std::uint32_t)>& get_value) {
  std::uint32_t slot = ~0U;
  float value = 0;
  for (const Fragment fragment : fragments) {
    if (fragment.slot != slot) value = get_value(job.entries[slot = fragment.slot].triangle);
    float* const out = job.outputs[0] + job.output_block_indices[fragment.block] * kBlockTexels;
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      store_masked(bits_to_mask(FloatTag(), fragment.lanes >> lane), splat(value), out + lane);
    }
  }
}

}  // namespace
}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(compact_blocks);
HWY_EXPORT(fill_flat_attribute);

namespace {

/// Returns a lower bound on the mip level that sample_texture() reads for the active lanes.
int find_finest_level(const TextureRef& ref, Size size, const SamplePoints& points, const BlockList& list) {
  if (ref.sampler.mip == MipFilter::kNone) return 0;
  const auto compute_squared_length = [&](const std::array<const float*, 2>& derivative, int index) {
    const float x =
        (derivative[0][index] * ref.transform.u[0] + derivative[1][index] * ref.transform.u[1]) * size.width;
    const float y =
        (derivative[0][index] * ref.transform.v[0] + derivative[1][index] * ref.transform.v[1]) * size.height;
    return x * x + y * y;
  };
  float min_footprint = 0x1p60F;
  for (int entry = 0; entry < list.count; ++entry) {
    for_each_bit(list.lanes[entry], [&](int lane) {
      const float x_squared = compute_squared_length(points.ddx, entry * kBlockTexels + lane);
      const float y_squared = compute_squared_length(points.ddy, entry * kBlockTexels + lane);
      min_footprint = std::isnan(x_squared + y_squared) ? 0 : std::min(min_footprint, std::max(x_squared, y_squared));
    });
  }
  // The factor allows for the rounding of the sampler's logarithm.
  return std::ilogb(std::max(0.99F * min_footprint, 1.0F)) / 2;
}

}  // namespace

BlockList::BlockList(const BlockMasks& texels, Simd simd) { TEXKILN_KERNEL(compact_blocks, simd)(texels, *this); }

void ShadingBatch::begin_batch(std::span<const Fragment> fragments, const BlockMasks* texels) {
  fragments_ = fragments;
  BlockMasks union_masks{};
  if (texels == nullptr) {
    for (const Fragment& fragment : fragments) union_masks[fragment.block] |= fragment.lanes;
  }
  blocks_ = BlockList(texels != nullptr ? *texels : union_masks, scene_cache.simd);
  const int count = blocks_.count;
  block_to_entry_ = blocks_.blocks;  // Already the identity mapping if every block is listed.
  for (int entry = 0; entry < count % kTileBlocks; ++entry) block_to_entry_[blocks_.blocks[entry]] = entry;
  attribute_cache_.clear();
  sample_cache_.clear();
  acquired_textures_.clear();
  scratch_count_ = 0;
  ++serial_number_;
}

void ShadingBatch::for_each_batch(const FragmentSource& source, std::span<const Fragment> fragments,
                                  const BlockMasks* texels, bool by_material, const std::function<void()>& shade) {
  if (fragments.empty()) return;
  source_ = &source;
  const Scene& scene = scene_cache.scene;
  bool has_multiple_materials = false;
  if (by_material) {
    slot_materials_.resize(source.bin_entries.size());
    const Submesh* submesh = &scene.parts[find_submesh_index(scene, source.bin_entries[fragments[0].slot].triangle)];
    material_ = &scene.materials[submesh->material];
    for (const Fragment& fragment : fragments) {
      const std::uint32_t triangle = source.bin_entries[fragment.slot].triangle;
      if (triangle - submesh->first_triangle >= submesh->triangle_count) {
        submesh = &scene.parts[find_submesh_index(scene, triangle)];
        has_multiple_materials |= &scene.materials[submesh->material] != material_;
      }
      slot_materials_[fragment.slot] = submesh->material;
    }
  }
  if (!has_multiple_materials) {
    begin_batch(fragments, texels);
    return shade();
  }

  const auto get_material_index = [&](const Fragment& fragment) { return slot_materials_[fragment.slot]; };
  sorted_fragments_.assign(fragments.begin(), fragments.end());
  std::ranges::stable_sort(sorted_fragments_, {}, get_material_index);
  for (auto first = sorted_fragments_.begin(); first != sorted_fragments_.end();) {
    const auto end =
        std::ranges::upper_bound(first, sorted_fragments_.end(), get_material_index(*first), {}, get_material_index);
    material_ = &scene.materials[get_material_index(*first)];
    begin_batch({first, end}, nullptr);
    shade();
    first = end;
  }
}

float* ShadingBatch::allocate_channel() {
  if (scratch_count_ == scratch_.size()) {
    constexpr std::size_t kBytes = kTileTexels * sizeof(float);
    scratch_.emplace_back().reserve_bytes(kBytes);
    std::memset(scratch_.back().data(), 0, kBytes);
  }
  return reinterpret_cast<float*>(scratch_[scratch_count_++].data());
}

Channels ShadingBatch::interpolate_cached(const AttributeKey& key) {
  for (const auto& [cached_key, channels] : attribute_cache_) {
    if (cached_key == key) return channels;
  }
  InterpolationJob job = {source_->bin_entries.data(),
                          key.per_corner ? nullptr : scene_cache.scene.mesh.triangles.data(),
                          key.values,
                          key.component_count,
                          key.derivative,
                          block_to_entry_.data(),
                          {}};
  for (int k = 0; k < key.component_count; ++k) job.outputs[k] = allocate_channel();
  const TileRasterizer* const rasterizer = source_->rasterizer;
  std::size_t offset =
      rasterizer != nullptr ? rasterizer->interpolate_fast_path(job, fragments_, get_location().offset) : 0;
  std::array<BlockBarycentrics, 64> barycentrics;  // Small enough to stay in the L1 cache.
  for (; offset < fragments_.size(); offset += barycentrics.size()) {
    const auto chunk = fragments_.subspan(offset, std::min(barycentrics.size(), fragments_.size() - offset));
    source_->compute_barycentrics(chunk, key.derivative, barycentrics.data());
    texkiln::interpolate_attribute(job, chunk, barycentrics.data(), scene_cache.simd);
  }
  return attribute_cache_.emplace_back(key, Channels{job.outputs[0], job.outputs[1], job.outputs[2], job.outputs[3]})
      .second;
}

const float* ShadingBatch::compute_flat_attribute(const std::function<float(std::uint32_t)>& get_value) {
  const InterpolationJob job = {.entries = source_->bin_entries.data(),
                                .output_block_indices = block_to_entry_.data(),
                                .outputs = {allocate_channel()}};
  TEXKILN_KERNEL(fill_flat_attribute, scene_cache.simd)(job, fragments_, get_value);
  return job.outputs[0];
}

Channels ShadingBatch::interpolate_color() {
  if (!scene_cache.scene.mesh.colors.empty()) return interpolate_attribute(scene_cache.scene.mesh.colors);
  const float* const one = make_constant_channel(*this, 1);
  return {one, one, one, one};
}

Channels ShadingBatch::compute_world_position(Derivative derivative) {
  const Channels local = interpolate_position(derivative);
  const Vec3 origin = scene_cache.scene.origin;
  if (derivative != Derivative::kNone || origin == Vec3{}) return local;
  return {scale_and_offset(*this, local[0], 1, origin.x), scale_and_offset(*this, local[1], 1, origin.y),
          scale_and_offset(*this, local[2], 1, origin.z)};
}

const Texture& ShadingBatch::get_texture(const TextureUse& use, int level) {
  const TextureCache::Key key = {use.ref.image, use.srgb};
  if (const Texture* resident = scene_cache.textures.find_resident_texture(key)) return *resident;
  return *acquired_textures_.emplace_back(scene_cache.textures.acquire_texture(key, level));
}

Channels ShadingBatch::sample_texture(const TextureUse& use) {
  for (const auto& [cached_key, channels] : sample_cache_) {
    if (cached_key.ref == use.ref && cached_key.srgb == use.srgb) return channels;
  }
  const auto get_uv_pair = [&](Derivative derivative) {
    const Channels channels = interpolate_uv(use.ref.uv_set, derivative);
    return std::array{channels[0], channels[1]};
  };
  SamplePoints points = {blocks_.get_value_count(), get_uv_pair(Derivative::kNone)};
  if (needs_derivatives(use.ref.sampler))
    points.ddx = get_uv_pair(Derivative::kX), points.ddy = get_uv_pair(Derivative::kY);
  const std::array<float*, 4> out = {allocate_channel(), allocate_channel(), allocate_channel(), allocate_channel()};
  const TextureCache::Key key = {use.ref.image, use.srgb};
  const Texture* texture = scene_cache.textures.find_resident_texture(key);
  if (texture == nullptr) {
    texture = &get_texture(use, find_finest_level(use.ref, scene_cache.textures.get_size(key), points, blocks_));
  }
  texkiln::sample_texture(*texture, use.ref.sampler, use.ref.transform, points, out, scene_cache.simd);
  return sample_cache_.emplace_back(use, Channels{out[0], out[1], out[2], out[3]}).second;
}

}  // namespace texkiln
#endif
