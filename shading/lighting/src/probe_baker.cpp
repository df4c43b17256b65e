#include "cube_map.h"
#include "point_lighting.h"
#include "texkiln/bake_probes.h"

namespace texkiln {
namespace {

using namespace rays;

constexpr int kRaysPerAxis = 256, kRaysPerCubeTexel = 64;
/// A point is inside geometry if more than a quarter of these rays hit back faces.
constexpr int kInteriorRayCount = 64;
constexpr int kMaxMoves = 3;

/// Returns the offset to the nearest back face if `point` is inside geometry.
std::optional<Vec3> find_exit(LightTracer& tracer, const VisibleSides& sides, Vec3 point) {
  const FibonacciLattice lattice(kInteriorRayCount, 1U << 31, 0);
  RayBuffer rays;
  for (int k = 0; k < kInteriorRayCount; ++k) {
    const float z = 1 - 2 * lattice[k].x, radius = std::sqrt(1 - square(z));
    const Vec2 azimuth = sample_unit_circle(lattice[k].y);
    rays.add_ray(point, {azimuth.x * radius, azimuth.y * radius, z}, kInfinity);
  }
  tracer.trace_buffer(rays, RayKind::kScattered);
  int back_hit_count = 0;
  std::pair<float, int> nearest = {kInfinity, 0};
  for (int k = 0; k < kInteriorRayCount; ++k) {
    if (!rays.has_hit(k)) continue;
    const SurfaceHit hit = rays.get_hit(k);
    const RayTracingScene::Geometry& geometry = tracer.scene.get_geometry(hit.face);
    const float facing = dot(tracer.scene.get_facet(hit.face).normal, rays.get_direction(k)) * sides.get_sign(hit.face);
    if (facing <= 0 || !geometry.is_opaque() || sides.get_side(hit.face) > VisibleSide::kBack) continue;
    ++back_hit_count;
    nearest = std::min(nearest, {hit.distance, k});
  }
  if (4 * back_hit_count <= kInteriorRayCount) return std::nullopt;
  return rays.get_direction(nearest.second) * nearest.first;
}

}  // namespace

struct ProbeBaker::State {
  State(const Scene& scene, const BakeOptions& options, const Compute& job_compute)
      : compute(job_compute), lighting(scene, options, job_compute) {}

  Compute compute;
  PointLighting lighting;

  Vec3 to_local(Double3 position) const {
    return to_float(position - to_double(lighting.get_lights().scene.get_origin()));
  }

  /// `grid` is null for a probe that must stay.
  void place_probe(LightTracer& tracer, const ProbeGrid* grid, LightProbe& probe) const {
    Double3 offset;
    for (int move = 0; move <= kMaxMoves; ++move) {
      const std::optional<Vec3> exit =
          find_exit(tracer, lighting.get_lights().sides, to_local(probe.position + offset));
      probe.is_valid = !exit;
      if (!exit) probe.position = probe.position + offset;
      if (!exit || grid == nullptr) return;
      const auto [x, y, z] = grid->spacing;
      offset = offset + to_double(*exit) + normalize(to_double(*exit)) * (std::min({x, y, z}) / 16);
      if (std::max({std::abs(offset.x) / x, std::abs(offset.y) / y, std::abs(offset.z) / z}) > 0.5) return;
    }
  }

  void integrate_probe(PathIntegrator& integrator, LightProbe& probe) const {
    const Vec3 position = to_local(probe.position);
    std::uint64_t key = 0;
    for (const float coordinate : {position.x, position.y, position.z})
      key = mix_bits(key + std::bit_cast<std::uint32_t>(coordinate));
    std::array<SampleSite, kCubeFaceCount> sites;
    for (int k = 0; k < kCubeFaceCount; ++k) {
      sites[k] = lighting.make_site(key + k, kRaysPerAxis);
      sites[k].points.fill({position, kCubeFaces[k].forward, kCubeFaces[k].forward});
    }
    std::array<SiteEstimate, kCubeFaceCount> estimates;
    std::array<SphericalHarmonics, kCubeFaceCount> terms;
    integrator.integrate_sites(sites, estimates, terms);
    probe.sh = {};
    const float gain = lighting.get_gain();
    for (const SphericalHarmonics& term : terms) {
      for (int k = 0; k < 9; ++k) probe.sh[k] += term[k] * gain;
    }
  }
};

ProbeBaker::ProbeBaker(const Scene& scene, const BakeOptions& options, const Compute& compute) {
  run_in_task_arena(compute, [&] { state_ = std::make_unique<State>(scene, options, compute); });
}

ProbeBaker::~ProbeBaker() = default;

bool ProbeBaker::has_default_sky() const { return state_->lighting.get_lights().has_default_sky; }

void ProbeBaker::bake_probes(ProbeSet& set, std::span<const int> indices) const {
  const LightSet& lights = state_->lighting.get_lights();
  IntegratorOptions options = state_->lighting.get_integrator_options();
  options.detail = LightDetail::kHarmonics;
  std::atomic<std::size_t> finished_count = 0;
  run_in_task_arena(state_->compute, [&] {
    parallel_for_traced(lights.scene, indices.size(), 4, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
      PathIntegrator integrator(tracer, lights, options);
      for (const int index : indices.subspan(begin, end - begin)) {
        LightProbe& probe = set.probes[index];
        state_->place_probe(tracer, set.grid && index < set.grid->get_count() ? &*set.grid : nullptr, probe);
        state_->integrate_probe(integrator, probe);
      }
      if (state_->compute.progress)
        state_->compute.progress(
            "baking", static_cast<double>(finished_count += end - begin) / static_cast<double>(indices.size()));
    });
  });
}

Image ProbeBaker::bake_cube_map(Double3 position, int size) const {
  const PointLighting& lighting = state_->lighting;
  const Vec3 eye = state_->to_local(position);
  const float gain = lighting.get_gain();
  Image cube({size, kCubeFaceCount * size}, {3, Depth::kFloat});
  const auto bake_row = [&](LightTracer& tracer, std::size_t row, std::size_t /*end*/) {
    const int y = static_cast<int>(row);
    const FibonacciLattice lattice(kPacketWidth, 1U << 31, 1U << 27);
    std::vector<SampleSite> sites;
    for (int x = 0; x < size; ++x) {
      SampleSite& site = sites.emplace_back(lighting.make_site(y * size + x, kRaysPerCubeTexel));
      site.is_camera = true;
      for (int k = 0; k < kPacketWidth; ++k)
        site.points[k] = {.position = eye, .normal = get_cube_direction(size, x, y, lattice[k])};
    }
    std::vector<SiteEstimate> estimates(size);
    PathIntegrator(tracer, lighting.get_lights(), lighting.get_integrator_options()).integrate_sites(sites, estimates);
    for (int x = 0; x < size; ++x) {
      const auto [r, g, b] = estimates[x].get_total() * gain;
      cube.row<Vec4>(y)[x] = {std::max(r, 0.0F), std::max(g, 0.0F), std::max(b, 0.0F), 1};
    }
  };
  run_in_task_arena(state_->compute,
                    [&] { parallel_for_traced(lighting.get_lights().scene, cube.height(), 1, bake_row); });
  return cube;
}

}  // namespace texkiln
