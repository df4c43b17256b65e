#include "page_blender.h"

#include <algorithm>
#include <atomic>

#include "atlas/bin_texture_set.h"
#include "rasterizer/coverage.h"
#include "texkiln/bake.h"
#include "texkiln/error.h"
#include "texkiln/exact_math.h"

namespace texkiln {
namespace {

using TexelValue = std::array<float, 4>;

/// Decodes stored texels to linear values.
class TexelDecoder {
 public:
  TexelDecoder(MapKind kind, Depth depth) : kind_(kind) {
    if (kind != MapKind::kColor || !is_integer(depth)) return;
    srgb_table_.resize(depth == Depth::kUint8 ? 256 : 65536);
    for (std::size_t k = 0; k < srgb_table_.size(); ++k) {
      srgb_table_[k] = static_cast<float>(exact::srgb_to_linear(static_cast<double>(k) / (srgb_table_.size() - 1)));
    }
  }

  TexelValue operator()(Vec4 stored) const {
    TexelValue value = {stored.x, stored.y, stored.z, stored.w};
    for (float& channel : value) channel = std::isnan(channel) ? 0 : std::clamp(channel, -kMaxFloat, kMaxFloat);
    for (int k = 0; k < 3; ++k) {
      if (!srgb_table_.empty())
        value[k] = srgb_table_[std::lround(value[k] * static_cast<float>(srgb_table_.size() - 1))];
      if (kind_ == MapKind::kDirection) value[k] = 2 * value[k] - 1;
    }
    return value;
  }

 private:
  static constexpr float kMaxFloat = std::numeric_limits<float>::max();
  MapKind kind_;
  std::vector<float> srgb_table_;
};

/// Blends with straight (non-premultiplied) alpha. A source alpha of 0 returns exactly `destination`.
TexelValue blend_texel(Blend mode, const TexelValue& source, TexelValue destination) {
  const float alpha = std::clamp(source[3], 0.0F, 1.0F);
  if (alpha == 0) return destination;
  float weight = alpha;
  if (mode == Blend::kAlpha) {
    destination[3] = alpha + destination[3] * (1 - alpha);
    weight = destination[3] > alpha ? alpha / destination[3] : 1;
  }
  for (int k = 0; k < 3; ++k) {
    destination[k] = mode == Blend::kAlpha ? source[k] * weight + destination[k] * (1 - weight)
                     : mode == Blend::kAdd ? destination[k] + source[k] * weight
                                           : destination[k] * (source[k] * weight + (1 - weight));
  }
  return destination;
}

void check_destination(const FloatPage& page, const Image& destination_image) {
  const Map& map = *page.request.map;
  if (destination_image.size() != page.baked.image.size()) {
    throw InputError("--over: the earlier {} is {}x{}. Bake with --size {}x{}.", map.name, destination_image.width(),
                     destination_image.height(), destination_image.width(), destination_image.height());
  }
  check_blendable(destination_image, map);
}

/// Returns `set` as it would be without --only and --exclude, or nullopt if neither was given.
std::optional<TextureSet> find_unfiltered_set(const FloatPage& page, const TextureSet& set) {
  AtlasOptions unfiltered = page.options.atlas;
  if (unfiltered.only.empty() && unfiltered.exclude.empty()) return std::nullopt;
  unfiltered.only = unfiltered.exclude = {};
  unfiltered.uv_set = set.uv_set;
  try {
    for (TextureSet& full_set : plan_atlas(page.scene_cache.scene, unfiltered, page.compute).sets) {
      if (std::ranges::find(full_set.parts, set.parts[0]) != full_set.parts.end()) return std::move(full_set);
    }
  } catch (const InputError&) {
    // The unfiltered model cannot be baked into this UV set, so the destination image cannot contain it.
  }
  return std::nullopt;
}

void mark_covered_texels(FloatPage& page, const TextureSet& set) {
  TileBinner binner;
  bin_texture_set(binner, page.scene_cache.scene, set, page.binner.get_viewport(), page.scene_cache.simd);
  parallel_for_ranges(binner.get_grid().count(), 16, [&](int begin, int end) {
    TileRasterizer rasterizer(page.scene_cache.simd);
    TileCoverage coverage;
    for (int tile = begin; tile < end; ++tile) {
      rasterizer.load_tile(binner, binner.get_grid().tile(tile));
      compute_coverage(rasterizer, page.options.coverage, coverage);
      page.filled.set_tile(tile, coverage.covered_mask);
    }
  });
}

}  // namespace

void check_blendable(const Image& destination, const Map& map) {
  if (destination.format().channels <= map.channels) return;
  std::atomic<bool> loses_data = false;
  parallel_for_ranges(destination.height(), kTileSide, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < destination.width(); ++x) {
        const Vec4 texel = destination.texel(x, y);
        if (texel.w != 1 || (map.channels == 1 && (texel.y != texel.x || texel.z != texel.x))) loses_data = true;
      }
    }
  });
  if (!loses_data) return;
  throw InputError(
      "--over: the earlier image has {}, which {} lacks and would lose. Blend a map with "
      "as many channels, such as a shader's vec4.",
      map.channels == 1 ? "colour or alpha" : "alpha", map.name);
}

PageBlender::PageBlender(FloatPage& page, Image destination, const TexelMask& covered, const TextureSet& set)
    : page_(page), destination_(std::move(destination)) {
  const Image& destination_image = destination_;
  check_destination(page, destination_image);
  const Map& map = *page.request.map;
  const TexelDecoder decode(map.kind, destination_image.format().depth);
  parallel_for_ranges(destination_image.height(), 16, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < destination_image.width(); ++x) {
        float* const texel = page.get_texel_data({x, y});
        TexelValue value = decode(destination_image.texel(x, y));
        if (page.filled.at(x, y)) {
          TexelValue source = {0, 0, 0, 1};
          std::copy_n(texel, map.channels, source.begin());
          const float length = std::sqrt(source[0] * source[0] + source[1] * source[1] + source[2] * source[2]);
          for (int k = 0; k < 3 && map.kind == MapKind::kDirection && length > 0; ++k) source[k] /= length;
          value = blend_texel(page.options.over.blend, source, value);
        }
        std::copy_n(value.begin(), map.channels, texel);
      }
    }
  });
  page.baked.unfilled = 0;
  if (const std::optional<TextureSet> full_set = find_unfiltered_set(page, set)) {
    mark_covered_texels(page, *full_set);
    baked_mask_.emplace(destination_image.size(), TexelFormat{1});
    for (int y = 0; y < destination_image.height(); ++y) {
      for (int x = 0; x < destination_image.width(); ++x) baked_mask_->row<bool>(y)[x] = covered.at(x, y);
    }
  } else {
    page.filled = copy_of(covered);
  }
}

void PageBlender::dilate_margins(int margin, bool wrap) {
  std::vector<Image*> images = {&page_.baked.image};
  if (baked_mask_) images.push_back(&*baked_mask_);
  texkiln::dilate(images, page_.filled, margin, wrap, page_.compute);
  if (!baked_mask_) return;
  const Map& map = *page_.request.map;
  const TexelDecoder decode(map.kind, destination_.format().depth);
  parallel_for_ranges(destination_.height(), 16, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < destination_.width(); ++x) {
        if (!baked_mask_->row<bool>(y)[x])
          std::copy_n(decode(destination_.texel(x, y)).begin(), map.channels, page_.get_texel_data({x, y}));
      }
    }
  });
}

void fill_mask(TexelMask& mask) {
  for (int tile = 0; tile < mask.grid().count(); ++tile)
    mask.set_tile(tile, make_tile_mask(mask.grid().tile(tile).size));
}

}  // namespace texkiln
