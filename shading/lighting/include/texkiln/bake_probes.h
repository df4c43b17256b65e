// Bakes light at points in space, and at vertices. Of BakeOptions, only `rays` and `light` apply.
#pragma once

#include <memory>
#include <span>

#include "texkiln/bake_options.h"
#include "texkiln/light_probes.h"

namespace TEXKILN_API texkiln {

inline constexpr int kMaxProbes = 1 << 20;
inline constexpr int kMaxCubeSize = 512;

struct ProbeOptions {
  std::vector<Double3> points;
  bool has_grid = false;                          // Without points, there is always a grid.
  std::optional<std::array<int, 3>> grid_counts;  // Unset: about 512 cubic cells.
  int cube_size = 0;                              // The side of a reflection cube map at each of `points`, or 0.
};

/// Returns the grid, and the probes with their positions only. Throws InputError.
ProbeSet plan_probes(const Scene& scene, const ProbeOptions& options);

/// A probe does not depend on which others are baked.
class ProbeBaker {
 public:
  /// `scene` must outlive it. Throws InputError.
  ProbeBaker(const Scene& scene, const BakeOptions& options, const Compute& compute = {});
  ~ProbeBaker();

  /// Completes the probes `indices` of a plan. Those of the grid move out of geometry, by up to half a cell.
  void bake_probes(ProbeSet& set, std::span<const int> indices) const;
  /// Returns the radiance around `position`: the faces +X, -X, +Y, -Y, +Z and -Z from top to bottom, each oriented as
  /// in OpenGL.
  Image bake_cube_map(Double3 position, int size) const;
  bool has_default_sky() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Returns the mip levels from 1 on of a cube map. Level k of n is convolved with GGX for a roughness of k / n.
std::vector<Image> prefilter_cube_map(const Image& cube, const Compute& compute = {});

/// Sets Mesh::vertex_light and Submesh::has_vertex_light of `submeshes`. Throws InputError.
void bake_vertex_light(Scene& scene, std::span<const std::uint32_t> submeshes, const BakeOptions& options,
                       const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
