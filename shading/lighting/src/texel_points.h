#pragma once

#include "lights.h"
#include "site_estimate.h"

namespace texkiln::rays {

/// The points of all texels of a batch: 16 for each if it can be subsampled, and otherwise its shading point.
class TexelPoints {
 public:
  explicit TexelPoints(const LightSet& lights) : lights_(lights) {}

  void load_batch(ShadingBatch& batch);
  /// `element` is an index in a channel of the batch.
  std::uint32_t get_face(int element) const { return centers_.triangles[element]; }
  Vec3 get_center(int element) const {
    return interpolate_corners(lights_.scene.get_corners(get_face(element)), centers_.barycentrics[element]);
  }
  /// Returns the world-space lengths of the texel's sides, the shorter first.
  Vec2 get_texel_size(int element) const;
  /// Sets `site.points`, on the visible side or else on the opposite one. Returns false if no face there has an area.
  bool set_points(int element, bool is_opposite, SampleSite& site) const;

 private:
  const LightSet& lights_;
  ShadingBatch::SurfacePoints centers_;
  Lanes<ShadingBatch::SurfacePoints> subsamples_;
  std::array<LaneMask, kTileTexels> subsample_masks_{};  // By element.
  Channels dp_dx_{}, dp_dy_{};
};

}  // namespace texkiln::rays
