// Maps that integrate over the hemisphere above or below a point: ambient occlusion, bent normal and thickness.
#include "kernels.h"
#include "surface_points.h"

namespace texkiln::rays {
namespace {

Channels shade_ao(ShadingBatch& batch, Depth /*depth*/) {
  return shade_groups(batch, Side::kFront, true, [](RayTracer& tracer, const SampleGroup& group, Lanes<Vec4>& values) {
    const Lanes<float> visibility = compute_ambient_occlusion(tracer, group, tracer.scene.get_occlusion_distance());
    for (int lane = 0; lane < kPacketWidth; ++lane) values[lane].x = visibility[lane];
  });
}

Channels shade_bent_normal(ShadingBatch& batch, Depth /*depth*/) {
  return shade_groups(batch, Side::kFront, true, [](RayTracer& tracer, const SampleGroup& group, Lanes<Vec4>& values) {
    Lanes<Vec3> total_sum, visible_sum;
    Lanes<float> visible_count{};
    generate_hemisphere_rays(
        tracer, group, tracer.scene.get_occlusion_distance(), [&](RayStream packets, int /*first*/) {
          const PerPacket<LaneMask> occluded = tracer.test_occlusion(packets);
          for (std::size_t k = 0; k < packets.size(); ++k) {
            const Vec3Lanes& directions = packets[k]->direction;
            for_each_bit(group.lanes, [&](int lane) { total_sum[lane] += directions[lane]; });
            for_each_bit(group.lanes & ~occluded[k],
                         [&](int lane) { visible_sum[lane] += directions[lane], visible_count[lane] += 1; });
          }
        });
    for_each_bit(group.lanes, [&](int lane) {
      // Control variate: the mean of all directions is 2/3 of the normal. This makes an unoccluded point exact.
      const Vec3 normal = group.normal[lane];
      const Vec3 sum = visible_sum[lane] - total_sum[lane] * (visible_count[lane] / group.ray_count) +
                       normal * (visible_count[lane] * 2 / 3);
      const Vec3 bent = normalize_or(sum, normal);
      values[lane] = {bent.x, bent.y, bent.z};
    });
  });
}

Channels shade_thickness(ShadingBatch& batch, Depth /*depth*/) {
  return shade_groups(batch, Side::kBack, false, [](RayTracer& tracer, const SampleGroup& group, Lanes<Vec4>& values) {
    const float t_max = tracer.scene.get_occlusion_distance() < kInfinity ? tracer.scene.get_occlusion_distance()
                                                                          : tracer.scene.get_diagonal();
    Lanes<float> deficit{};
    PerPacket<HitPacket> hits;
    generate_hemisphere_rays(tracer, group, t_max, [&](RayStream packets, int /*first*/) {
      const PerPacket<LaneMask> hit_lanes = tracer.find_closest_hit(packets, hits);
      for (int k = 0; k < kStreamPackets; ++k) {
        for_each_bit(hit_lanes[k], [&](int lane) { deficit[lane] += 1 - hits[k].distance[lane] / t_max; });
      }
    });
    for_each_bit(group.lanes, [&](int lane) { values[lane].x = 1 - deficit[lane] / group.ray_count; });
  });
}

}  // namespace

void prepare_occlusion(const PrepareContext& context) {
  context.scene_cache.shared.choices.distance = RayTracingScene::get_or_create(context).get_occlusion_distance();
}

Map make_ao_map() {
  Map map =
      make_monte_carlo_map("ao", "ambient occlusion: unoccluded hemisphere fraction", shade_ao, prepare_occlusion);
  map.needed |= Map::kLightmapUvs;
  map.stitching = Stitching::kByDefault;
  return map;
}

Map make_bent_normal_map() {
  Map map = make_monte_carlo_map("bent-normal", "the mean unoccluded direction, in world space", shade_bent_normal,
                                 prepare_occlusion);
  map.channels = 3;
  map.kind = MapKind::kDirection;
  return map;
}

Map make_thickness_map() {
  return make_monte_carlo_map("thickness", "the mean distance through the model, as a fraction of --distance",
                              shade_thickness, prepare_occlusion);
}

}  // namespace texkiln::rays
