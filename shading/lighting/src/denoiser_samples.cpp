#include "denoiser_samples.h"

#include <bit>

#include "rasterizer/coverage.h"
#include "raytrace/ray_tracer.h"
#include "runtime/shading_batch.h"
#include "transfer/projected_maps.h"

namespace texkiln::rays {
namespace {

struct TileSamples {
  std::vector<SampleSphere> spheres;
  std::vector<DenoiserGuide> guides;
};

/// Collects the denoiser samples of tiles. One instance per thread.
class SampleCollector {
 public:
  SampleCollector(const FloatPage& page, const RayTracingScene& world, const Map& normal_map,
                  const AdjustSample& adjust_sample)
      : page_(page),
        adjust_sample_(adjust_sample),
        normal_map_(normal_map),
        rasterizer_(page.scene_cache.simd),
        batch_(page.scene_cache),
        tracer_(world) {}

  void collect_tile(int tile, TileSamples& samples) {
    rasterizer_.load_tile(page_.binner, page_.filled.grid().tile(tile));
    compute_coverage(rasterizer_, page_.options.coverage, coverage_);
    batch_.for_each_batch(make_fragment_source(rasterizer_, {}), coverage_.fragments, &coverage_.covered_mask, false,
                          [&] { add_batch(samples); });
  }

 private:
  void add_batch(TileSamples& samples) {
    const Channels dp_dx = batch_.interpolate_position(Derivative::kX),
                   dp_dy = batch_.interpolate_position(Derivative::kY);
    const ShadingResult normals = batch_.run_kernel(normal_map_, Depth::kFloat);
    batch_.compute_surface_points(points_);
    for (int entry = 0; entry < normals.filled.count; ++entry) {
      Lanes<SampleSphere> spheres;
      Lanes<DenoiserGuide> guides;
      Lanes<Vec3> face_normals;
      const LaneMask lanes = filter_lanes(normals.filled.lanes[entry], [&](int lane) {
        const int i = entry * kPacketWidth + lane;
        const auto load_vector = [i](const Channels& values) { return Vec3{values[0][i], values[1][i], values[2][i]}; };
        const Texel texel = batch_.get_texel(i);
        if (!page_.filled.at(texel.x, texel.y)) return false;
        const Facet& facet = tracer_.scene.get_facet(points_.triangles[i]);
        const auto [offset, side, is_hidden] =
            adjust_sample_ ? adjust_sample_(texel, points_.triangles[i]) : SampleAdjustment{};
        if (is_hidden) return false;
        spheres[lane] = {
            facet.get_ray_origin(tracer_.scene.get_corners(points_.triangles[i]), points_.barycentrics[i], side) +
                offset,
            static_cast<float>(std::sqrt(length(cross(to_double(load_vector(dp_dx)), to_double(load_vector(dp_dy)))))),
            std::countr_zero(static_cast<unsigned>(texel.x | texel.y))};
        guides[lane] = {normalize_or(load_vector(normals.values), facet.normal) * side, texel};
        face_normals[lane] = facet.normal * side;
        return spheres[lane].radius > 0 && spheres[lane].radius < kInfinity && facet.normal != Vec3{};
      });
      trace_probes(lanes, spheres, face_normals, guides);
      for_each_bit(lanes,
                   [&](int lane) { samples.spheres.push_back(spheres[lane]), samples.guides.push_back(guides[lane]); });
    }
  }

  /// Probe rays start half a texel above the surface, so that slight curvature does not obstruct them.
  void trace_probes(LaneMask lanes, const Lanes<SampleSphere>& spheres, const Lanes<Vec3>& face_normals,
                    Lanes<DenoiserGuide>& guides) {
    static_assert(FilterSupport::kProbeCount == kStreamPackets);
    BvhEntrySet entry_nodes;
    Vec3Lanes tangents, bitangents, normals;
    RayPacket prototype = {.lanes = lanes, .entry_nodes = &entry_nodes};
    for_each_bit(lanes, [&](int lane) {
      const Vec3 normal = face_normals[lane], origin = spheres[lane].center + normal * (spheres[lane].radius / 2);
      const auto project_to_plane = [&](Vec2 azimuth) {
        const Vec3 direction = tangent_to_world(guides[lane].normal, azimuth);
        return direction - normal * dot(direction, normal);
      };
      tangents.set_lane(lane, project_to_plane({1, 0})), bitangents.set_lane(lane, project_to_plane({0, 1})),
          normals.set_lane(lane, normal);
      prototype.set_ray(lane, origin, {}, FilterSupport::kMaxRadius * spheres[lane].radius);
      entry_nodes.add_lane(tracer_.scene.get_bvh(), lane, {origin, 0, normal, normal, prototype.t_max[lane]},
                           page_.scene_cache.simd);
      guides[lane].support.extents.fill(FilterSupport::kMaxExtent);
    });
    PerPacket<const RayPacket*> stream;
    for (int k = 0; k < kStreamPackets; ++k) {
      const Vec2 azimuth = sample_unit_circle(static_cast<float>(k) / FilterSupport::kProbeCount);
      stream[k] = &(probes_[k] = prototype);
      for (int lane = 0; lane < kPacketWidth; ++lane) {
        // A small positive elevation lets the entry nodes' horizons cull.
        const Vec3 direction = tangents[lane] * azimuth.x + bitangents[lane] * azimuth.y + normals[lane] * 0x1p-16F;
        probes_[k].direction.set_lane(lane, direction * (1 / length(direction)));
      }
    }
    const PerPacket<LaneMask> hit_lanes = tracer_.find_closest_hit(stream, hits_);
    for (int k = 0; k < kStreamPackets; ++k) {
      for_each_bit(hit_lanes[k], [&](int lane) {
        const float fraction = std::min(1.0F, hits_[k].distance[lane] / prototype.t_max[lane]);
        guides[lane].support.extents[k] = static_cast<std::uint8_t>(fraction * FilterSupport::kMaxExtent);
      });
    }
  }

  const FloatPage& page_;
  const AdjustSample& adjust_sample_;
  const Map& normal_map_;
  TileRasterizer rasterizer_;
  TileCoverage coverage_;
  ShadingBatch batch_;
  ShadingBatch::SurfacePoints points_;
  RayTracer tracer_;
  PerPacket<RayPacket> probes_;
  PerPacket<HitPacket> hits_;
};

}  // namespace

DenoiserSamples collect_denoiser_samples(const FloatPage& page, const AdjustSample& adjust_sample) {
  const Map world_normals = make_world_normal_map();
  const Map normal_map = page.options.high.scene ? make_projected_map(world_normals) : world_normals;
  // With a high-poly model, the low-poly one has no BVH yet.
  SceneCache temporary_cache(page.scene_cache.scene, page.scene_cache.simd);
  const RayTracingScene* world = page.scene_cache.shared.ray_tracing_scene.get();
  if (world == nullptr) world = &RayTracingScene::get_or_create({temporary_cache, {}, 0, page.options, page.compute});

  std::vector<TileSamples> tiles(page.filled.grid().count());
  std::vector<std::optional<SampleCollector>> collectors(get_thread_count());
  parallel_for_workers(tiles.size(), [&](std::size_t worker, std::size_t tile) {
    page.compute.throw_if_cancelled();
    if (!collectors[worker]) collectors[worker].emplace(page, *world, normal_map, adjust_sample);
    collectors[worker]->collect_tile(static_cast<int>(tile), tiles[tile]);
  });
  DenoiserSamples result;
  concatenate_into(tiles, &TileSamples::spheres, result.spheres);
  concatenate_into(tiles, &TileSamples::guides, result.guides);
  return result;
}

}  // namespace texkiln::rays
