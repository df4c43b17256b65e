#pragma once

#include <span>
#include <vector>

#include "runtime/shading_batch.h"
#include "texkiln/view.h"
#include "view/pbr_model.h"

namespace texkiln {

/// Returns whether the map may discard fragments, which exposes the surfaces behind them.
bool may_discard(const ViewOptions& options);

class Backdrop;

/// These return whether surfaces behind `material` show through it: by its alpha, and by its transmission.
bool is_blended(const Material& material, const ViewOptions& options);
bool is_transmissive(const Material& material, const ViewOptions& options);

/// Returns whether Combine::kLinear adds the emission of `material`.
bool shows_emission(const Material& material);

/// A surface in front of others: the result is `color` + `transmittance` * what is behind it.
struct ShadedLayer {
  Channels color;
  const float* transmittance;
};

/// Throws InputError unless `submeshes` have all the attributes and textures that the view reads.
void check_view_inputs(const Scene& scene, const ViewOptions& options, std::span<const std::uint32_t> submeshes);

/// The fragment shader of a view. One instance is shared by all threads.
class ViewShader {
 public:
  /// Prepares `resources` for the plan's submeshes, so call within run_in_task_arena(). `options` must outlive it.
  ViewShader(SceneCache& resources, const ViewOptions& options, const ViewPlan& plan, const Compute& compute = {});

  const Backdrop* backdrop = nullptr;  // What transmissive surfaces show. Null: they are opaque.
  bool skips_transmissive_fronts = false;

  /// Returns whether shade_batch() requires each batch to have a single material.
  bool needs_material_batches() const { return options_.map == nullptr || options_.map->textures != nullptr; }
  /// Returns the values to be stored according to ViewOptions::kind() and format().
  Channels shade_batch(ShadingBatch& batch) const;
  /// As shade_batch(), for a view that blends.
  ShadedLayer shade_layer(ShadingBatch& batch) const;
  /// Returns the textures that shade_batch() samples.
  std::vector<TextureUse> list_textures(const Material& material) const;
  /// Sets the bits in `passed` of the pixels that neither the alpha test nor the map discards. `batch` must have a
  /// single material.
  void test_alpha(ShadingBatch& batch, BlockMasks& passed) const;
  /// Returns the distance along the camera's axis.
  const float* compute_view_depth(ShadingBatch& batch) const;

 private:
  /// Ignores the material's alpha.
  Channels shade_linear(ShadingBatch& batch) const;
  /// Returns 1 on front faces, and -1 on back faces.
  const float* compute_side(ShadingBatch& batch) const;
  Channels shade_lit_surface(ShadingBatch& batch, const Channels& color, const Channels& light) const;
  Channels compute_mapped_normal(ShadingBatch& batch) const;
  Channels shade_dual(ShadingBatch& batch) const;
  const float* compute_fog_factor(ShadingBatch& batch, const Fog& fog) const;

  const ViewOptions& options_;
  Camera camera_;
  std::vector<ShownLight> lights_;
};

}  // namespace texkiln
