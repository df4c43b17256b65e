#pragma once

#include <memory>
#include <vector>

#include "texkiln/bands.h"

namespace TEXKILN_API texkiln {

/// A texture-space shading cache: retains one baked page and reshades only dirty regions.
/// Between updates, material factors, vertex positions, normals and colours, and the state of custom maps may change.
/// Data derived from the scene (textures, tangents, bounds, the BVH) is not rebuilt, and the UVs must not change.
class RetainedBaker {
 public:
  /// Bakes `page` once. `scene` must outlive the baker. Throws InputError, also unless can_bake_in_bands(options).
  RetainedBaker(const Scene& scene, const BakeOptions& options, const Compute& compute = {}, std::size_t page = 0);
  ~RetainedBaker();

  /// Returns the image of `map`, an index in BakeOptions::maps.
  const Image& image(std::size_t map = 0) const;

  /// Reshades the 64x64 tiles that `dirty_region` intersects and dilates the adjacent margins again. Returns the rows
  /// that may have changed, for uploading.
  std::vector<Region> update(Region dirty_region);

 private:
  struct Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace TEXKILN_API texkiln
