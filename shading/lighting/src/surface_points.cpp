#include "surface_points.h"

#include "base/object_pool.h"
#include "base/parallel_arrays.h"
#include "surface_probes.h"

namespace texkiln::rays {
namespace {

/// The blocks of one region that are in a batch, and their texel-to-group permutations.
struct SampleRegion {
  Texel corner;
  LaneMask block_mask = 0;
  Lanes<int> entries{};
  Lanes<Lanes<std::uint8_t>> permutations{};

  SampleRegion(const ShadingBatch& batch, int first_block, std::uint64_t seed)
      : corner(batch.get_location().tile.texel(first_block, 0)) {
    for (int k = 0; k < kPacketWidth; ++k) {
      const int block = first_block + k / kBlockSide * kBlocksPerRow + k % kBlockSide;
      entries[k] = batch.get_entry_index(block);
      if (entries[k] >= batch.get_blocks().count || batch.get_blocks().blocks[entries[k]] != block) continue;
      block_mask |= 1U << k;
      permutations[k] = make_block_permutation(seed, batch.get_location().tile.texel(block, 0));
    }
  }
};

}  // namespace

Channels shade_groups(ShadingBatch& batch, Side side, bool skip_interior,
                      const std::function<void(RayTracer&, const SampleGroup&, Lanes<Vec4>&)>& shade) {
  const RayTracingScene& world = RayTracingScene::get_prepared(batch.scene_cache);
  const SampleLocation& location = batch.get_location();
  static constexpr ThreadSlot<ShadingBatch::SurfacePoints> kSlot;
  ShadingBatch::SurfacePoints& points = batch.get_thread_state(kSlot);
  batch.compute_surface_points(points);
  const Channels dp_dx = batch.interpolate_position(Derivative::kX), dp_dy = batch.interpolate_position(Derivative::kY);
  const std::array<float*, 4> out = {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel(),
                                     batch.allocate_channel()};
  const int ray_count = get_rays_per_sample(get_rays_per_texel(world.options, kDefaultRayCount), location);

  BlockMasks unfilled{};  // By entry.
  constexpr int kRegionsAcross = kTileSide / kRegionSide;
  const auto shade_region = [&](int region_index, RayTracer& tracer) {
    ProbeRays probes;
    const int first_block =
        (region_index / kRegionsAcross * kBlocksPerRow + region_index % kRegionsAcross) * kBlockSide;
    const SampleRegion region(batch, first_block, world.options.seed);
    for (int group_index = 0; group_index < kPacketWidth && region.block_mask != 0; ++group_index) {
      world.compute.throw_if_cancelled();
      SampleGroup group = {{}, RaySampler(world.options.seed, region.corner, group_index, location), {}, {}, ray_count};
      for (int lane = 0; lane < kPacketWidth; ++lane) group.rotations[lane] = group.sampler.get_rotation(lane);
      const auto get_index = [&](int lane) {
        return region.entries[lane] * kPacketWidth + region.permutations[lane][group_index];
      };
      const LaneMask active = filter_lanes(region.block_mask, [&](int lane) {
        return (batch.get_blocks().lanes[region.entries[lane]] >> region.permutations[lane][group_index] & 1) != 0;
      });
      Lanes<float> border_width{};
      for_each_bit(active, [&](int lane) {
        const int i = get_index(lane);
        const auto get_step_length = [i](const Channels& derivative) {
          return length(Vec3{derivative[0][i], derivative[1][i], derivative[2][i]});
        };
        border_width[lane] = kBorderTexels * std::max(get_step_length(dp_dx), get_step_length(dp_dy));
        group.object[lane] = world.get_geometry(points.triangles[i]).submesh->object;
        const std::uint32_t face = points.triangles[i];
        if (world.get_facet(face).normal == Vec3{}) return;
        group.set_point(lane, make_smooth_point(world, face, world.get_normals(face), points.barycentrics[i],
                                                side == Side::kFront ? 1 : -1));
      });
      if (skip_interior && !world.object_groups.empty()) tracer.source_objects = &group.object;
      const std::unique_ptr<RayTracer, decltype([](RayTracer* used) { used->source_objects = nullptr; })> reset(
          &tracer);
      probes.trace_probes(tracer, group, skip_interior);
      if (skip_interior) group.lanes &= ~probes.find_interior_points(tracer, group, border_width, {});
      for_each_bit(active & ~group.lanes,
                   [&](int lane) { unfilled[region.entries[lane]] |= 1U << region.permutations[lane][group_index]; });
      if (group.lanes == 0) continue;
      probes.clamp_terminator_offsets(group);
      Lanes<Vec4> values;
      shade(tracer, group, values);
      for_each_bit(group.lanes, [&](int lane) {
        const int i = get_index(lane);
        out[0][i] = values[lane].x, out[1][i] = values[lane].y, out[2][i] = values[lane].z, out[3][i] = values[lane].w;
      });
    }
  };
  // A small image has fewer tiles than a large machine has threads.
  static constexpr ThreadSlot<ObjectPool<RayTracer>> kTracerSlot;
  ObjectPool<RayTracer>& tracers = batch.get_thread_state(kTracerSlot);
  const auto run_task = [&](ArrayBlock task) {
    tracers.use_object([&](RayTracer& tracer) { shade_region(task.index, tracer); }, world);
  };
  parallel_for_blocks(std::size_t{kRegionsAcross} * kRegionsAcross, run_task, 1);
  batch.mark_unfilled(unfilled);
  return {out[0], out[1], out[2], out[3]};
}

}  // namespace texkiln::rays
