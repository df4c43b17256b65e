#include "overlap_conflict.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "atlas/bin_texture_set.h"
#include "raytrace/ray_sampler.h"
#include "tile_baker.h"

namespace texkiln {
namespace {

constexpr float kVisibilityThreshold = 3.0F / 255;

bool is_visible_difference(float a, float b, MapKind kind) {
  if (a == b) return false;
  if (kind == MapKind::kId) return true;
  // The square root approximates the sRGB transfer function.
  if (kind == MapKind::kColor) a = std::sqrt(std::max(a, 0.0F)), b = std::sqrt(std::max(b, 0.0F));
  return std::abs(a - b) > kVisibilityThreshold * std::max({1.0F, std::abs(a), std::abs(b)});
}

/// Off-centre, because at an odd size the middle texel's centre lies on a texel boundary of most textures.
constexpr SampleOffset kComparisonOffset = {37, -23};

bool is_stochastic(const MapRequest& request) { return request.map->needs(Map::kTrials); }

/// The number of independent estimates of a block's mean.
constexpr int kTrialCount = 8;
using TrialMeans = std::array<float, kTrialCount>;

/// Returns whether the mean difference is still visible after subtracting five standard errors. Both layers use common
/// random numbers, which cancels the noise for a copied surface but not for a mirrored one.
bool is_significant_difference(const TrialMeans& top, const TrialMeans& bottom, MapKind kind) {
  float mean = 0, difference = 0, sum_squares = 0;
  for (int k = 0; k < kTrialCount; ++k) mean += top[k] / kTrialCount, difference += (bottom[k] - top[k]) / kTrialCount;
  for (int k = 0; k < kTrialCount; ++k)
    sum_squares += (bottom[k] - top[k] - difference) * (bottom[k] - top[k] - difference);
  const float lower_bound = std::abs(difference) - 5 * std::sqrt(sum_squares / (kTrialCount * (kTrialCount - 1)));
  return lower_bound > 0 && is_visible_difference(mean, mean + std::copysign(lower_bound, difference), kind);
}

/// Returns per-axis factors that scale the extent of `set` to about 1, independent of units and other objects.
std::array<float, 4> compute_position_scales(const Scene& scene, const TextureSet& set) {
  Mesh set_mesh;
  for (const TriangleRange& range : set.ranges) {
    for (std::uint32_t triangle = range.first; triangle < range.end; ++triangle) {
      for (const std::uint32_t vertex : scene.mesh.triangles[triangle])
        set_mesh.positions.push_back(scene.mesh.positions[vertex]);
    }
  }
  const auto [low, high] = compute_bounds(set_mesh);
  // On an axis with zero extent, all differences are rounding error.
  const float min_extent = 1e-4F * std::max({-low.x, -low.y, -low.z, high.x, high.y, high.z, 1e-30F});
  const auto get_scale = [min_extent](float extent) { return 1 / std::max(extent, min_extent); };
  return {get_scale(high.x - low.x), get_scale(high.y - low.y), get_scale(high.z - low.z), 1};
}

/// Returns whether all lanes of some 2x2 quad of a 4x4 block are set.
bool contains_quad(LaneMask lanes) {
  constexpr unsigned kQuadOrigins = 0x0777;
  return (lanes & lanes >> 1 & lanes >> kBlockSide & lanes >> (kBlockSide + 1) & kQuadOrigins) != 0;
}

/// Keeps a pseudo-random sample of about `max_count`, so that thousands of layers cost no more rays than a few.
void subsample_fragments(std::vector<Fragment>& fragments, std::size_t max_count) {
  if (fragments.size() <= max_count) return;
  const std::uint64_t threshold = UINT64_MAX / fragments.size() * max_count;
  std::erase_if(fragments, [&](const Fragment& fragment) {
    return rays::mix_bits(std::uint64_t{fragment.slot} * kTileBlocks + fragment.block) > threshold;
  });
}

/// Returns whether triangles `a` and `b`, or the other triangles of their quads, share a vertex in space and in UV.
bool are_adjacent(const Mesh& mesh, int uv_set, std::uint32_t a, std::uint32_t b) {
  const auto list_vertices = [&](std::uint32_t triangle) {
    const auto is_same_face = [&](std::uint32_t other) {
      return other < mesh.faces.size() && mesh.faces[other] == mesh.faces[triangle];
    };
    const std::uint32_t first = triangle - (is_same_face(triangle - 1) ? 1 : 0);
    const std::uint32_t end = triangle + (is_same_face(triangle + 1) ? 2 : 1);
    return std::span(mesh.triangles).subspan(first, end - first) | std::views::join;
  };
  return std::ranges::any_of(list_vertices(a), [&](std::uint32_t p) {
    return std::ranges::any_of(list_vertices(b), [&](std::uint32_t q) {
      return mesh.positions[p] == mesh.positions[q] && mesh.uvs[uv_set][p] == mesh.uvs[uv_set][q];
    });
  });
}

struct TileComparison {
  int covered_count = 0, overlapped_count = 0, differing_count = 0;
  bool has_quad = false;
  OverlapConflict example;
};

/// Finds the texels of a tile at which hidden layers differ from the top layer. Use one instance per thread.
class LayerComparator {
 public:
  LayerComparator(const SceneCache& scene_cache, std::span<const MapRequest> maps, std::array<float, 4> scales,
                  Folds folds)
      : maps_(maps),
        folds_(folds),
        position_scales_(scales),
        trial_count_(is_stochastic(maps[0]) ? kTrialCount : 1),
        rasterizer_(scene_cache.simd),
        batch_(scene_cache) {
    coverage_.record_hidden = true;
    for (std::size_t k = 0; k < maps.size() * trial_count_; ++k) {
      const Map& map = *maps[k / trial_count_].map;
      for (std::vector<Layer>* layers : {&top_, &bottom_}) {
        layers->push_back({{map.kind, {map.channels, Depth::kFloat}, Vec4{}, scene_cache.simd}});
      }
    }
  }

  TileComparison compare_tile(const TileBinner& binner, const Tile& tile) {
    rasterizer_.load_tile(binner, tile);
    compute_sample_coverage(rasterizer_, kComparisonOffset, make_tile_mask(tile.size), coverage_);
    TileComparison comparison = {count_texels(coverage_.covered_mask), count_texels(coverage_.overlap_mask)};
    if (coverage_.hidden_fragments.empty()) return comparison;
    for (Fragment& top_fragment : coverage_.fragments) top_fragment.lanes &= coverage_.overlap_mask[top_fragment.block];
    std::erase_if(coverage_.fragments, [](const Fragment& top_fragment) { return top_fragment.lanes == 0; });
    constexpr std::size_t kMaxStochasticFragments = 8 * kTileBlocks;
    if (trial_count_ > 1) subsample_fragments(coverage_.hidden_fragments, kMaxStochasticFragments);
    shade_layer(coverage_.fragments, top_);
    BlockMasks differing_masks{};
    for_each_layer(coverage_.hidden_fragments, [&](std::span<const Fragment> layer) {
      if (comparison.has_quad && 4 * comparison.differing_count > comparison.overlapped_count) return;
      shade_layer(layer, bottom_);
      for (const Fragment& fragment : layer) {
        for (std::size_t k = 0; k < maps_.size(); ++k) {
          LaneMask lanes = find_differing_lanes(k, fragment) & ~differing_masks[fragment.block];
          if (folds_ == Folds::kAccept)
            lanes = rays::filter_lanes(lanes, [&](int lane) { return !is_fold(fragment, lane); });
          if (lanes == 0) continue;
          differing_masks[fragment.block] |= lanes;
          if (comparison.differing_count == 0)
            comparison.example = make_conflict(binner, *maps_[k].map, fragment, std::countr_zero(lanes));
          comparison.differing_count += std::popcount(lanes);
          comparison.has_quad |= contains_quad(lanes);
        }
      }
    });
    return comparison;
  }

 private:
  /// One trial of one map.
  struct Layer {
    TileImage image;
    BlockMasks filled{};
  };

  void shade_layer(std::span<const Fragment> fragments, std::vector<Layer>& layers) {
    for (Layer& layer : layers) layer.filled = {};
    FragmentSource source = make_fragment_source(rasterizer_, kComparisonOffset);
    for (int trial = 0; trial < trial_count_; ++trial) {
      source.location.trial = trial + 1;
      batch_.for_each_batch(source, fragments, nullptr, has_material_map(maps_), [&] {
        for (std::size_t k = 0; k < maps_.size(); ++k) {
          // At integer depths `height` is normalized by the projection distance, so scene units do not matter.
          const Map& map = *maps_[k].map;
          const bool use_float = map.kind == MapKind::kId || map.needs(Map::kBounds);
          const ShadingResult shaded = batch_.run_kernel(map, use_float ? Depth::kFloat : Depth::kUint16);
          Layer& layer = layers[k * trial_count_ + trial];
          layer.image.store_values(shaded.values, shaded.filled);
          shaded.filled.add_to_masks(layer.filled);
        }
      });
    }
  }

  /// Returns the lanes of `fragment` that differ between the layers. Unfilled samples never differ.
  LaneMask find_differing_lanes(std::size_t map, const Fragment& fragment) const {
    const int block = fragment.block;
    const LaneMask filled = top_[map * trial_count_].filled[block] & bottom_[map * trial_count_].filled[block];
    LaneMask differing_lanes = 0;
    for (int channel = 0; channel < maps_[map].map->channels && filled != 0; ++channel) {
      const MapKind kind = channel < 3 ? maps_[map].map->kind : MapKind::kData;
      const auto get_value = [&](const std::vector<Layer>& layers, int trial, int lane) {
        const int index = (block * kBlockTexels + lane) * maps_[map].format().stored_channels() + channel;
        return reinterpret_cast<const float*>(layers[map * trial_count_ + trial].image.get_texels())[index];
      };
      if (trial_count_ == 1) {
        for_each_bit(filled & fragment.lanes, [&](int lane) {
          const float top = get_value(top_, 0, lane), bottom = get_value(bottom_, 0, lane);
          const bool differs = maps_[map].map->needs(Map::kBounds)
                                   ? std::abs(top - bottom) * position_scales_[channel] > kVisibilityThreshold
                                   : is_visible_difference(top, bottom, kind);
          if (differs) differing_lanes |= 1U << lane;
        });
        continue;
      }
      TrialMeans top{}, bottom{};
      const float weight = 1.0F / std::popcount(filled);
      for (int trial = 0; trial < kTrialCount; ++trial) {
        for_each_bit(filled, [&](int lane) {
          top[trial] += weight * get_value(top_, trial, lane),
              bottom[trial] += weight * get_value(bottom_, trial, lane);
        });
      }
      if (is_significant_difference(top, bottom, kind)) return filled & fragment.lanes;
    }
    return differing_lanes;
  }

  std::uint32_t get_triangle(const Fragment& fragment) const {
    return rasterizer_.get_entries()[fragment.slot].triangle;
  }

  std::uint32_t find_top_triangle(const Fragment& hidden, int lane) const {
    return get_triangle(*std::ranges::find_if(coverage_.fragments, [&](const Fragment& fragment) {
      return fragment.block == hidden.block && (fragment.lanes >> lane & 1) != 0;
    }));
  }

  bool is_fold(const Fragment& hidden, int lane) const {
    const SceneCache& cache = batch_.scene_cache;
    const std::uint32_t top = find_top_triangle(hidden, lane), bottom = get_triangle(hidden);
    // Only wrapping lays a triangle over itself.
    return top != bottom && are_adjacent(cache.scene.mesh, cache.uv_set, top, bottom);
  }

  OverlapConflict make_conflict(const TileBinner& binner, const Map& map, const Fragment& hidden, int lane) const {
    const Texel texel = rasterizer_.get_tile().texel(hidden.block, lane);
    const Size size = binner.get_viewport().size;
    return {&map,
            find_top_triangle(hidden, lane),
            get_triangle(hidden),
            {(texel.x + 0.5F) / size.width, (texel.y + 0.5F) / size.height}};
  }

  std::span<const MapRequest> maps_;
  Folds folds_;
  std::array<float, 4> position_scales_;
  int trial_count_;
  TileRasterizer rasterizer_;
  TileCoverage coverage_;
  ShadingBatch batch_;
  std::vector<Layer> top_, bottom_;
};

/// Bins `set`, lowering the resolution under heavy overdraw so that the cost stays near that of an ordinary bake.
void fill_bins_within_budget(TileBinner& binner, const SceneCache& scene_cache, const TextureSet& set,
                             UvViewport viewport) {
  constexpr std::size_t kBinEntryBudget = 8192;
  std::size_t triangle_count = 0;
  for (const TriangleRange& range : set.ranges) triangle_count += range.end - range.first;
  bin_texture_set(binner, scene_cache.scene, set, viewport, scene_cache.simd);
  for (const int smaller_prime : {251, 61}) {
    if (smaller_prime >= viewport.size.width) continue;
    if (binner.count_entries() <= 3 * triangle_count + kBinEntryBudget) return;
    viewport.size = {smaller_prime, smaller_prime};
    bin_texture_set(binner, scene_cache.scene, set, viewport, scene_cache.simd);
  }
}

/// `maps` must be all stochastic or all deterministic.
std::optional<OverlapConflict> compare_layers(const SceneCache& scene_cache, const TextureSet& set,
                                              OverlapCount overlap, std::span<const MapRequest> maps, Folds folds,
                                              const Compute& compute) {
  if (maps.empty()) return std::nullopt;
  const bool stochastic = is_stochastic(maps[0]);
  const bool has_position =
      std::ranges::any_of(maps, [](const MapRequest& request) { return request.map->needs(Map::kBounds); });
  const std::array<float, 4> scales =
      has_position ? compute_position_scales(scene_cache.scene, set) : std::array<float, 4>{};
  std::vector<std::optional<LayerComparator>> comparators(get_thread_count());
  TileBinner binner;
  const Size size =
      limit_raster_size(scene_cache.scene, set, stochastic && !overlap.is_fit() ? Size{251, 251} : kOverlapTestSize);
  for (const UvViewport& viewport : make_viewports(scene_cache.scene, set, size)) {
    fill_bins_within_budget(binner, scene_cache, set, viewport);
    std::vector<TileComparison> comparisons(binner.get_grid().count());
    parallel_for_workers(comparisons.size(), [&](std::size_t worker, std::size_t tile) {
      compute.throw_if_cancelled();
      if (!comparators[worker])
        comparators[worker].emplace(scene_cache, maps, scales, overlap.is_fit() ? folds : Folds::kReject);
      comparisons[tile] = comparators[worker]->compare_tile(binner, binner.get_grid().tile(tile));
    });
    std::int64_t covered_count = 0, overlapped_count = 0, differing_count = 0;
    TileComparison worst;
    for (const TileComparison& comparison : comparisons) {
      covered_count += comparison.covered_count;
      overlapped_count += comparison.overlapped_count;
      differing_count += comparison.differing_count;
      if (std::pair(comparison.has_quad, comparison.differing_count) > std::pair(worst.has_quad, worst.differing_count))
        worst = comparison;
    }
    const bool is_visible = stochastic ? differing_count * 200 > (worst.has_quad ? overlapped_count : covered_count)
                                       : worst.has_quad || differing_count * 1000 > covered_count;
    if (is_visible) return worst.example;
  }
  return std::nullopt;
}

}  // namespace

std::optional<OverlapConflict> find_overlap_conflict(const SceneCache& scene_cache, const TextureSet& set,
                                                     OverlapCount overlap, std::span<const MapRequest> maps,
                                                     Folds folds, const Compute& compute) {
  std::vector<MapRequest> deterministic_maps, stochastic_maps;
  for (const MapRequest& request : maps)
    (is_stochastic(request) ? stochastic_maps : deterministic_maps).push_back(request);
  const std::optional<OverlapConflict> conflict =
      compare_layers(scene_cache, set, overlap, deterministic_maps, folds, compute);
  return conflict ? conflict : compare_layers(scene_cache, set, overlap, stochastic_maps, folds, compute);
}

}  // namespace texkiln
