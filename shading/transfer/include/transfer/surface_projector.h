#pragma once

#include <vector>

#include "base/parallel_arrays.h"
#include "raytrace/ray_tracer.h"
#include "transfer/nearby_edges.h"

namespace texkiln::rays {

/// Projects points of the low-poly (baked) model onto the high-poly model by ray casting.
class SurfaceProjector {
 public:
  /// Creates the projector on the first call. Throws InputError, also if a submesh has no match by name.
  static SurfaceProjector& get_or_create(const PrepareContext& context);
  static const SurfaceProjector& get_prepared(const SceneCache& scene_cache) {
    TEXKILN_ASSERT(scene_cache.shared.projector);
    return *scene_cache.shared.projector;
  }

  explicit SurfaceProjector(const PrepareContext& context);

  /// Prepares the high-poly model's resources for `map`.
  void prepare_map(const Map& map, const PrepareContext& context);

  /// A point on the low-poly model, and its outward projection direction.
  struct ProjectionLine {
    Vec3 point, direction;
    std::optional<float> cage_distance;
    std::uint32_t match_id = 0;
    float clearance = 0;  // Along `direction`, it exceeds the rounding error of `point`.
  };
  ProjectionLine make_line(std::uint32_t triangle, Vec2 barycentrics) const;

  /// Finds the outermost front-facing triangle along each line, and returns the lanes that hit. An estimated search
  /// distance starts short, and grows only for misses and inside tall details, so that rays do not reach a neighbouring
  /// object. `hits.distance` is the signed height along the line.
  LaneMask cast_rays(RayTracer& tracer, const Lanes<ProjectionLine>& lines, LaneMask lanes, HitPacket& hits) const;

  const SceneCache& get_high_cache() const { return high_; }
  float get_max_distance() const { return max_distance_; }

 private:
  void match_objects();
  void compute_smooth_directions();
  void compute_cage_directions(const Scene& cage);
  void build_low_bvh(const AtlasOptions& atlas);
  void measure_distances(const HighOptions& options);
  void check_orientation() const;
  /// Turns the line of each vertex that is far outside the high-poly model through the nearest part of that.
  void aim_directions();
  /// Returns the direction from the nearest front faces below `line` to its point, or its own if there are none.
  Vec3 find_surface_direction(RayTracer& tracer, const ProjectionLine& line) const;

  using Measurement = std::function<void(RayTracer&, const Lanes<ProjectionLine>&, LaneMask, std::vector<float>&)>;
  /// Calls `measure` on lines that sample the low-poly model. Returns the values that it appended, sorted.
  std::vector<float> sample_lines(const Measurement& measure) const;

  bool is_match(const ProjectionLine& line, const RayTracingScene& scene, std::uint32_t face) const;
  /// Returns the height from which another low-poly surface is nearer to each line.
  Lanes<float> find_height_limits(const Lanes<ProjectionLine>& lines, LaneMask lanes) const;
  LaneMask search_inwards(RayTracer& tracer, const Lanes<ProjectionLine>& lines, LaneMask lanes,
                          const Lanes<float>& limits, Lanes<float>& start_heights, HitPacket& hits) const;
  /// Moves the lines that started inside a solid to the point where they leave it, and returns their lanes.
  LaneMask search_outwards(RayTracer& tracer, const Lanes<ProjectionLine>& lines, LaneMask lanes,
                           const Lanes<float>& limits, Lanes<float> start_heights, HitPacket& hits) const;

  const Scene& low_;
  float low_size_;
  UninitializedVector<Facet> facets_;  // Of `low_`.
  SceneCache high_;
  std::vector<const Map*> prepared_maps_;
  /// Indexed by triangle: smoothed normals, or the offset from each corner to the cage.
  std::vector<Corners> directions_;
  bool has_cage_, is_source_;
  std::optional<NearbyEdges> bent_edges_;  // Away from them, rays follow the face normal.
  std::optional<Bvh> low_bvh_;             // Set if the distances are estimated.
  /// Indexed by object: an ID that matching objects share. Empty unless names are matched.
  std::vector<std::uint32_t> low_match_ids_, high_match_ids_;
  /// Inward rays start at the first and retry up to the second. Outward rays end at the third.
  float initial_distance_ = 0, retry_distance_ = 0, exit_distance_ = 0;
  float max_distance_ = 0;
};

}  // namespace texkiln::rays
