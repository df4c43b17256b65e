// The reflected radiance of cells on the scene's surfaces, at which paths end. Cells subdivide the faces themselves, so
// none spans a corner, and they need no UVs. Their density follows the hits of pilot rays and photons.
#pragma once

#include "area_lights.h"
#include "receivers.h"

namespace texkiln::rays {

class LightSet;

class RadianceCache {
 public:
  static constexpr std::uint32_t kNotBright = UINT32_MAX;
  struct Cell {
    Vec3 radiance;  // The mean of the Lambertian lobe, without emission.
    /// Shorter rays must not use the cell: they would resolve its shape. Infinite if a wall or a cover divides it.
    float min_distance = kInfinity;
    std::uint32_t bright_piece = kNotBright;  // In get_bright_cells(). Its radiance is a part of `radiance`.
    bool is_glossy = false;
  };

  /// Solves for all bounces, with a budget in proportion to `rays_per_texel`. Call it within run_in_task_arena().
  RadianceCache(const LightSet& lights, int rays_per_texel);

  SubdivisionForest::Query begin_query(const SurfaceHit& hit, bool is_back) const {
    return forest_.begin_query(get_side_index(hit.face, is_back), hit.barycentrics);
  }
  void finish_queries(std::span<SubdivisionForest::Query> queries) const { forest_.finish_queries(queries); }
  /// Returns the cell that stands for the hit of a finished `query`, or null if the path must continue.
  const Cell* get_cell(const SubdivisionForest::Query& query, float hit_distance) const {
    const std::optional<std::uint32_t> index = forest_.get_value(query);
    return index && hit_distance > cells_[*index].min_distance ? &cells_[*index] : nullptr;
  }
  std::uint32_t get_cell_index(const Cell& cell) const { return &cell - cells_.data(); }
  /// Returns the excess radiance of sun patches and of walls near lamps, which is sampled like an emitter's.
  const AreaLights& get_bright_cells() const { return bright_cells_; }
  /// Returns the samples that they deserve for each scattered ray, at most 1.
  float get_bright_rate() const { return bright_rate_; }

 private:
  friend class RadianceCacheBuilder;

  SubdivisionForest forest_;  // By get_side_index().
  std::vector<Cell> cells_;
  AreaLights bright_cells_;
  float bright_rate_ = 1;
};

}  // namespace texkiln::rays
