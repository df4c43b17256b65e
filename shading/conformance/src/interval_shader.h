// Bounds the output of a kernel over all inputs that a conformant driver may give it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "interval.h"
#include "perturbations.h"
#include "runtime/shading_batch.h"
#include "shading_region.h"

namespace texkiln {
struct ResolvedBindings;
}

namespace texkiln::conformance {

/// Each output channel must be monotonic in each of `textures`; for normal maps, in each of their channels.
struct Kernel {
  MapKind kind = MapKind::kData;
  int channels = 4;
  std::function<Channels(ShadingBatch&)> shade;
  std::function<std::vector<TextureUse>(const Material&)> textures;  // Empty if independent of the material.
  const ResolvedBindings* bindings = nullptr;  // Set for a user shader, which need not be monotonic.
};

/// The errors that a bound allows. The default is rounding, at the nominal position and LOD. Each flag is slower.
struct ErrorModel {
  bool has_input_errors = false;       // Of the position, the LOD and the filter.
  bool has_arithmetic_errors = false;  // Of each operation of a user shader. Requires `has_input_errors`.
  /// Gives the bounds of a BiasSample: the position, the LOD and the texture coordinates are exact.
  bool is_systematic = false;
  // These apply to the nominal value.
  float lod_bias = 0;
  Vec2d shift;     // In units of the position's error bound.
  Vec2 uv_offset;  // In texels.
};
inline constexpr ErrorModel kInputErrors = {true}, kAllErrors = {true, true};

/// Not thread-safe: use one per thread.
class IntervalShader {
 public:
  IntervalShader(const SceneCache& resources, const DrawList& draw_list) : draw_list_(draw_list), batch_(resources) {}

  /// Sets `out[k]` for each k in `selected`. Those candidates must all be in `tile`.
  void shade_candidates(const Kernel& kernel, ErrorModel error_model, std::span<const FragmentCandidate> candidates,
                        std::vector<std::uint32_t> selected, std::span<BoundedValue> out);

  Tile tile;
  bool affine = false;  // See BarycentricPlane.

 private:
  /// Candidates on distinct texels.
  struct Layer {
    std::span<const FragmentCandidate> candidates;
    std::array<std::uint32_t, kTileTexels> candidate_indices;
    std::vector<Fragment> fragments;
    std::vector<BinEntry> bin_entries;
    std::array<BarycentricSample, kTileTexels> samples;
  };
  /// A candidate in the current batch, and its index in a channel.
  struct Lane {
    std::uint32_t candidate;
    int index;
  };

  /// Removes the candidates of one layer from `selected`, and returns them.
  std::vector<std::uint32_t> extract_layer(std::vector<std::uint32_t>& selected);
  void for_each_batch(const Kernel& kernel, const std::function<void(std::span<const Lane>)>& visit);
  /// Shades with the texture reads at their bounds: all low and then all high, unless `all_combinations`.
  void include_extremes(const Kernel& kernel, std::span<const Lane> lanes, std::span<const TextureUse> uses,
                        bool all_combinations, std::span<BoundedValue> out);
  /// Applies ErrorModel::uv_offset to the reads that the batch caches.
  void offset_reads(const Kernel& kernel);
  void shade_nominal(const Kernel& kernel, std::span<const Lane> lanes, std::span<BoundedValue> out);
  void shade_corner(const Kernel& kernel, std::span<const Lane> lanes, bool is_first, std::span<BoundedValue> out);
  /// Sets the samples of `layer_` to the nominal positions, moved by `offset`.
  void load_samples(std::span<const std::uint32_t> indices, Vec2d offset = {});
  void shade_built_in(const Kernel& kernel, std::span<const std::uint32_t> indices, std::span<BoundedValue> out);
  /// Writes the shader's outputs to `outputs_`.
  void run_perturbed_shader(const Kernel& kernel, const Perturbation& perturbation,
                            std::span<const std::uint32_t> indices);
  /// Returns the range of the outputs under `perturbations`, relative to the nominal ones, for each of `indices`.
  std::vector<Interval4> measure_deviations(const Kernel& kernel, std::span<const Perturbation> perturbations,
                                            std::span<const std::uint32_t> indices, std::span<const BoundedValue> out,
                                            const std::function<void()>& after_run = {});
  void add_arithmetic_errors(const Kernel& kernel, std::span<const PerturbationGroup> groups,
                             std::span<const std::uint32_t> indices, std::span<BoundedValue> out);
  void shade_user_shader(const Kernel& kernel, std::span<const std::uint32_t> indices, std::span<BoundedValue> out);

  std::vector<TextureUse> get_texture_uses(const Kernel& kernel) const;
  Interval4& get_read_bounds(std::size_t use, const Lane& lane) {
    return read_bounds_[use][layer_.candidates[lane.candidate].tile_offset];
  }

  const DrawList& draw_list_;
  ShadingBatch batch_;
  Layer layer_;
  ErrorModel errors_;
  std::array<ShadingRegion, kTileTexels> regions_;
  // For user shaders, by tile offset.
  std::array<BarycentricSample, kTileTexels> nominal_samples_;
  std::array<Vec2, kTileTexels> frag_coords_;
  std::array<std::array<float, 4>, kTileTexels> outputs_;
  std::array<std::uint32_t, kTileTexels> chaos_signatures_;
  std::vector<std::array<Interval4, kTileTexels>> read_bounds_;  // For each texture of the kernel.
};

}  // namespace texkiln::conformance
