// How SurfaceProjector measures the distance between the two models, from a sample of its lines.
#include "raytrace/ray_sampler.h"
#include "texkiln/error.h"
#include "transfer/surface_projector.h"

namespace texkiln::rays {

std::vector<float> SurfaceProjector::sample_lines(const Measurement& measure) const {
  constexpr int kPacketCount = 1024;
  std::vector<std::vector<float>> shards(128);
  parallel_for_each(shards.size(), [&](std::size_t shard) {
    RayTracer tracer(RayTracingScene::get_prepared(high_));
    for (std::size_t packet = shard; packet < kPacketCount; packet += shards.size()) {
      Lanes<ProjectionLine> lines;
      const LaneMask lanes = filter_lanes(kAllLanes, [&](int lane) {
        const std::uint64_t index = packet * kPacketWidth + lane, random = mix_bits(index);
        const auto triangle = static_cast<std::uint32_t>(index * directions_.size() / (kPacketCount * kPacketWidth));
        const Vec2 barycentrics = sample_triangle({bits_to_unit_float(random), bits_to_unit_float(random << 24)});
        lines[lane] = make_line(triangle, barycentrics);
        return low_.parts[find_submesh_index(low_, triangle)].uv_sets.any();
      });
      measure(tracer, lines, lanes, shards[shard]);
    }
  });
  std::vector<float> values = shards | std::views::join | std::ranges::to<std::vector>();
  std::ranges::sort(values);
  return values;
}

// A line is reversed if it finds a back face nearby, and the nearest front face, if any, is the far wall of the solid.
void SurfaceProjector::check_orientation() const {
  const std::vector<float> votes =
      sample_lines([&](RayTracer& tracer, Lanes<ProjectionLine> lines, LaneMask lanes, std::vector<float>& values) {
        Lanes<float> limits, start_heights{};
        limits.fill(kInfinity);
        HitPacket front, back;
        const LaneMask has_front = search_inwards(tracer, lines, lanes, limits, start_heights, front);
        for (ProjectionLine& line : lines) line.direction = -line.direction, line.cage_distance.reset();
        const LaneMask has_back = search_inwards(tracer, lines, lanes, limits, start_heights, back);
        const LaneMask reversed = filter_lanes(has_back, [&](int lane) {
          return std::abs(back.distance[lane]) < initial_distance_ &&
                 ((has_front >> lane & 1) == 0 || front.distance[lane] < -initial_distance_);
        });
        for_each_bit(lanes, [&](int lane) { values.push_back(reversed >> lane & 1); });
      });
  if (votes.empty() || votes[votes.size() / 2] == 0) return;
  throw InputError(
      "{}: its faces point the opposite way to those of {}. Flip the normals of the model that is inside out.",
      high_.scene.name, low_.name);
}

// The initial distance is the padded 90th percentile, with a lower bound that preserves floating details. Retries
// exclude the outliers that hit another object.
void SurfaceProjector::measure_distances(const HighOptions& options) {
  const auto measure_heights = [&](RayTracer& tracer, const Lanes<ProjectionLine>& lines, LaneMask lanes,
                                   std::vector<float>& values) {
    HitPacket hits;
    for_each_bit(cast_rays(tracer, lines, lanes, hits),
                 [&](int lane) { values.push_back(std::abs(hits.distance[lane])); });
  };
  initial_distance_ = std::max(low_size_ / 50, 0x1p-60F), retry_distance_ = low_size_ / 4;
  check_orientation();
  std::vector<float> heights = sample_lines(measure_heights);
  const auto get_padded_quantile = [&](std::size_t tail_divisor) {
    return heights.empty() ? 0 : 1.25F * heights[heights.size() - 1 - heights.size() / tail_divisor];
  };
  initial_distance_ = std::max(initial_distance_, get_padded_quantile(10));
  retry_distance_ = max_distance_ = std::clamp(get_padded_quantile(1000), initial_distance_, 4 * initial_distance_);

  if (!has_cage_) {
    aim_directions();
    // Rays that turned within a narrower band would cross before they reach the high-poly model, or pass by it.
    const std::vector<float> depths = sample_lines([&](RayTracer& tracer, const Lanes<ProjectionLine>& lines,
                                                       LaneMask lanes, std::vector<float>& values) {
      HitPacket hits;
      for_each_bit(cast_rays(tracer, lines, lanes, hits), [&](int lane) { values.push_back(-hits.distance[lane]); });
    });
    const float depth = depths.empty() ? 0 : depths[depths.size() - 1 - depths.size() / 20];
    bent_edges_.emplace(
        low_, std::max(1.5F * initial_distance_, 6 * depth), [&](std::uint32_t edge, std::uint32_t twin) {
          const auto get_normal = [&](std::uint32_t corner) {
            return normalize(compute_area_normal(gather_corners(low_.mesh.positions, low_.mesh.triangles[corner / 3])));
          };
          return dot(get_normal(edge), get_normal(twin)) < 0.9999;
        });
  }
  if (options.reach) initial_distance_ = retry_distance_ = max_distance_ = *options.reach;
  if (!low_bvh_) return;
  exit_distance_ = 4 * initial_distance_;
  heights = sample_lines(measure_heights);
  if (!heights.empty() && heights.back() > max_distance_) max_distance_ = 1.25F * heights.back();
}

}  // namespace texkiln::rays
