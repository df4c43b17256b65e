#include "interval_shader.h"

#include <bitset>

#include "texture_bounds.h"
#include "view/baked_texture.h"

namespace texkiln::conformance {
namespace {

bool contains_tile(const BakedTexture& texture, const TextureUse& use) {
  return std::ranges::find(texture.tiles, use.ref) != texture.tiles.end();
}

bool is_baked(const Material& material, const TextureUse& use) {
  return contains_tile(material.baked_color, use) || contains_tile(material.baked_normal, use) ||
         contains_tile(material.lightmap, use);
}

bool is_normal_map(const Material& material, const TextureUse& use) {
  return material.normal_texture == use.ref || contains_tile(material.baked_normal, use);
}

Channels sample_texture_use(ShadingBatch& batch, const TextureUse& use) {
  return is_baked(batch.get_material(), use) ? sample_tile(batch, use) : batch.sample_texture(use);
}

}  // namespace

std::vector<std::uint32_t> IntervalShader::extract_layer(std::vector<std::uint32_t>& selected) {
  std::vector<std::uint32_t> indices;
  std::bitset<kTileTexels> used;
  layer_.fragments.clear();
  layer_.bin_entries.clear();
  std::erase_if(selected, [&](std::uint32_t index) {
    const FragmentCandidate& candidate = layer_.candidates[index];
    if (used[candidate.tile_offset]) return false;
    used[candidate.tile_offset] = true;
    indices.push_back(index);
    layer_.candidate_indices[candidate.tile_offset] = index;
    const std::uint32_t triangle = draw_list_[candidate.primitive].triangle;
    const auto block = static_cast<std::uint8_t>(candidate.tile_offset / kBlockTexels);
    if (indices.size() == 1 || layer_.fragments.back().block != block ||
        layer_.bin_entries.back().triangle != triangle) {
      layer_.fragments.push_back({static_cast<std::uint32_t>(layer_.bin_entries.size()), 0, block, false});
      layer_.bin_entries.push_back({triangle});
    }
    layer_.fragments.back().lanes |= 1 << candidate.tile_offset % kBlockTexels;
    return true;
  });
  return indices;
}

void IntervalShader::for_each_batch(const Kernel& kernel, const std::function<void(std::span<const Lane>)>& visit) {
  const auto load_barycentrics = [&](std::span<const Fragment> fragments, Derivative derivative,
                                     BlockBarycentrics* out) {
    Vec2 BarycentricSample::* const field = derivative == Derivative::kNone ? &BarycentricSample::barycentrics
                                            : derivative == Derivative::kX  ? &BarycentricSample::ddx
                                                                            : &BarycentricSample::ddy;
    for (const Fragment& fragment : fragments) {
      for (int lane = 0; lane < kBlockTexels; ++lane) {
        const Vec2 weights = layer_.samples[fragment.block * kBlockTexels + lane].*field;
        out->second[lane] = weights.x, out->third[lane] = weights.y;
      }
      ++out;
    }
  };
  std::vector<Lane> lanes;
  batch_.for_each_batch(
      {layer_.bin_entries, load_barycentrics, {tile}}, layer_.fragments, nullptr, kernel.textures != nullptr, [&] {
        const BlockList& list = batch_.get_blocks();
        lanes.clear();
        for (int entry = 0; entry < list.count; ++entry) {
          for_each_bit(list.lanes[entry], [&](int lane) {
            lanes.push_back(
                {layer_.candidate_indices[list.blocks[entry] * kBlockTexels + lane], entry * kBlockTexels + lane});
          });
        }
        visit(lanes);
      });
}

std::vector<TextureUse> IntervalShader::get_texture_uses(const Kernel& kernel) const {
  std::vector<TextureUse> uses;
  if (!kernel.textures) return uses;
  for (const TextureUse& use : kernel.textures(batch_.get_material())) {
    const auto is_same = [&](const TextureUse& other) { return other.ref == use.ref && other.srgb == use.srgb; };
    if (std::ranges::none_of(uses, is_same)) uses.push_back(use);
  }
  return uses;
}

void IntervalShader::include_extremes(const Kernel& kernel, std::span<const Lane> lanes,
                                      std::span<const TextureUse> uses, bool all_combinations,
                                      std::span<BoundedValue> out) {
  const auto is_per_channel = [&](const TextureUse& use) {
    return all_combinations && is_normal_map(batch_.get_material(), use);
  };
  const bool any_per_channel = std::ranges::any_of(uses, is_per_channel),
             all_per_channel = std::ranges::all_of(uses, is_per_channel);
  // Bit 0 selects the low or high bound of the colours, and bits 1 to 3 that of each normal map channel.
  for (int bound_mask = 0; bound_mask < (any_per_channel ? 16 : 2); bound_mask += all_per_channel ? 2 : 1) {
    for (std::size_t use = 0; use < uses.size(); ++use) {
      // Each read is cached in the batch's scratch memory, so overwriting it changes what the kernel samples.
      const Channels cached = sample_texture_use(batch_, uses[use]);
      for (int k = 0; k < 4; ++k) {
        auto* const values = const_cast<float*>(cached[k]);
        const bool high = (bound_mask >> (is_per_channel(uses[use]) ? k % 3 + 1 : 0) & 1) != 0;
        for (const Lane& lane : lanes)
          values[lane.index] = high ? get_read_bounds(use, lane)[k].high : get_read_bounds(use, lane)[k].low;
      }
    }
    const Channels values = kernel.shade(batch_);
    for (const Lane& lane : lanes) {
      for (int k = 0; k < kernel.channels; ++k) out[lane.candidate].bounds[k].extend_to(values[k][lane.index]);
    }
  }
}

void IntervalShader::offset_reads(const Kernel& kernel) {
  for (const TextureUse& use : get_texture_uses(kernel)) {
    const Size size = batch_.get_texture(use).get_size();
    TextureUse moved = use;
    moved.ref.transform.u[2] += errors_.uv_offset.x / static_cast<float>(size.width);
    moved.ref.transform.v[2] += errors_.uv_offset.y / static_cast<float>(size.height);
    const Channels source =
        is_baked(batch_.get_material(), use) ? sample_tile(batch_, moved) : batch_.sample_texture(moved);
    const Channels cached = sample_texture_use(batch_, use);
    for (int k = 0; k < 4 && source != cached; ++k)
      std::copy_n(source[k], batch_.get_blocks().get_value_count(), const_cast<float*>(cached[k]));
  }
}

void IntervalShader::shade_nominal(const Kernel& kernel, std::span<const Lane> lanes, std::span<BoundedValue> out) {
  if (errors_.uv_offset != Vec2()) offset_reads(kernel);
  const Channels values = kernel.shade(batch_);
  for (const Lane& lane : lanes) {
    BoundedValue& shaded = out[lane.candidate] = {};
    for (int k = 0; k < 4; ++k) {
      const float value = k < kernel.channels ? values[k][lane.index] : 1;
      shaded.bounds[k].extend_to(value);
      shaded.nominal[k] = std::isnan(value) ? 0 : value;
      shaded.is_finite &= std::isfinite(value);
    }
  }
  const std::vector<TextureUse> uses = get_texture_uses(kernel);
  if (uses.empty()) return;
  read_bounds_.resize(std::max(read_bounds_.size(), uses.size()));
  for (std::size_t use = 0; use < uses.size(); ++use) {
    const Channels nominal = sample_texture_use(batch_, uses[use]);
    const Texture& texture = batch_.get_texture(uses[use]);
    for (const Lane& lane : lanes) {
      const int i = lane.index;
      get_read_bounds(use, lane) =
          bound_nominal_read(texture, uses[use], {nominal[0][i], nominal[1][i], nominal[2][i], nominal[3][i]});
    }
  }
  include_extremes(kernel, lanes, uses, false, out);
}

void IntervalShader::shade_corner(const Kernel& kernel, std::span<const Lane> lanes, bool is_first,
                                  std::span<BoundedValue> out) {
  const SceneCache& resources = batch_.scene_cache;
  const Mesh& mesh = resources.scene.mesh;
  const std::vector<TextureUse> uses = get_texture_uses(kernel);
  for (std::size_t use = 0; is_first && use < uses.size(); ++use) {
    const Texture& texture = batch_.get_texture(uses[use]);
    const int max_level =
        is_baked(batch_.get_material(), uses[use]) ? BakedTexture::kCoarsestLevel : Texture::kMaxLevels;
    const Layout layout = {mesh.uvs[uses[use].ref.uv_set], mesh.triangles};
    for (const Lane& lane : lanes) {
      const FragmentCandidate& candidate = layer_.candidates[lane.candidate];
      get_read_bounds(use, lane) = bound_region_reads(
          texture, uses[use], layout.corners(draw_list_[candidate.primitive].triangle), regions_[candidate.tile_offset],
          {max_level, draw_list_.driver.subtexel_bits, draw_list_.driver.max_anisotropy, errors_.is_systematic},
          resources.simd);
    }
  }
  include_extremes(kernel, lanes, uses, true, out);
}

void IntervalShader::load_samples(std::span<const std::uint32_t> indices, Vec2d offset) {
  std::optional<BarycentricPlane> plane;
  for (std::uint32_t primitive = 0; const std::uint32_t index : indices) {
    const FragmentCandidate& candidate = layer_.candidates[index];
    if (std::exchange(primitive, candidate.primitive) != candidate.primitive || !plane)
      plane.emplace(draw_list_[primitive], affine);
    layer_.samples[candidate.tile_offset] =
        plane->compute_sample(candidate.position + offset + errors_.shift * std::min(candidate.radius, 1.0));
  }
}

void IntervalShader::shade_built_in(const Kernel& kernel, std::span<const std::uint32_t> indices,
                                    std::span<BoundedValue> out) {
  if (errors_.lod_bias != 0) {
    const float scale = std::exp2(errors_.lod_bias);
    for (const std::uint32_t index : indices) {
      BarycentricSample& sample = layer_.samples[layer_.candidates[index].tile_offset];
      for (Vec2* derivative : {&sample.ddx, &sample.ddy}) *derivative = {derivative->x * scale, derivative->y * scale};
    }
  }
  for_each_batch(kernel, [&](std::span<const Lane> lanes) { shade_nominal(kernel, lanes, out); });
  for (int corner = 0; errors_.has_input_errors && corner < 4; ++corner) {
    for (const std::uint32_t index : indices) {
      const int offset = layer_.candidates[index].tile_offset;
      layer_.samples[offset] = regions_[offset].corners[corner];
    }
    for_each_batch(kernel, [&](std::span<const Lane> lanes) { shade_corner(kernel, lanes, corner == 0, out); });
  }
}

void IntervalShader::shade_candidates(const Kernel& kernel, ErrorModel error_model,
                                      std::span<const FragmentCandidate> candidates,
                                      std::vector<std::uint32_t> selected, std::span<BoundedValue> out) {
  layer_.candidates = candidates;
  errors_ = error_model;
  while (!selected.empty()) {
    const std::vector<std::uint32_t> indices = extract_layer(selected);
    load_samples(indices);
    for (const std::uint32_t index : errors_.has_input_errors ? indices : std::span<const std::uint32_t>()) {
      const FragmentCandidate& candidate = candidates[index];
      regions_[candidate.tile_offset] = compute_shading_region(draw_list_[candidate.primitive], candidate.position,
                                                               errors_.is_systematic ? 0 : candidate.radius, affine);
    }
    if (kernel.bindings != nullptr) {
      shade_user_shader(kernel, indices, out);
    } else {
      shade_built_in(kernel, indices, out);
    }
    for (const std::uint32_t index : indices) {
      const FragmentCandidate& candidate = candidates[index];
      finalize_sample(out[index], kernel.kind,
                      errors_.has_input_errors ? regions_[candidate.tile_offset].division_error : 0);
      if (errors_.has_input_errors && std::isinf(candidate.radius)) out[index].bounds.fill({-kUnbounded, kUnbounded});
    }
  }
}

}  // namespace texkiln::conformance
