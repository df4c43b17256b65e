// A vertex holds the mean light over the nearest third of its faces, as a texel does over its area.
#include "hidden_point_filter.h"
#include "point_lighting.h"
#include "texkiln/bake_probes.h"

namespace texkiln {
namespace {

using namespace rays;

constexpr int kRaysPerVertex = 256;

/// The corners that have one position and normal. They share a value, so that UV seams do not show.
using CornerGroup = std::span<const std::uint32_t>;

std::uint32_t get_vertex(const Mesh& mesh, std::uint32_t corner) { return mesh.triangles[corner / 3][corner % 3]; }

/// Sorts `corners`, and returns their runs.
std::vector<CornerGroup> group_corners(const Mesh& mesh, std::vector<std::uint32_t>& corners) {
  const auto get_key = [&](std::uint32_t corner) {
    const std::uint32_t vertex = get_vertex(mesh, corner);
    return std::bit_cast<std::array<std::uint32_t, 6>>(
        std::array{mesh.positions[vertex], mesh.normals.empty() ? Vec3{} : mesh.normals[vertex]});
  };
  std::ranges::stable_sort(corners, {}, get_key);
  const auto is_same = [&](std::uint32_t a, std::uint32_t b) { return get_key(a) == get_key(b); };
  std::vector<CornerGroup> groups;
  for (const auto& run : corners | std::views::chunk_by(is_same)) groups.emplace_back(run);
  return groups;
}

/// Spreads the points over the group's faces by area, and returns the site's width.
float set_site_points(const LightSet& lights, CornerGroup group, SampleSite& site) {
  DiscreteDistribution areas;
  for (const std::uint32_t corner : group)
    areas.add_weight(length(compute_area_normal(lights.scene.get_corners(corner / 3))));
  const FibonacciLattice lattice(kPacketWidth, 1U << 31, 0);
  for (int lane = 0; lane < kPacketWidth; ++lane) {
    Vec2 u = lattice[lane];
    const std::uint32_t corner = group[areas.sample_index(u.x)], face = corner / 3;
    const Vec2 offset = sample_triangle(u);
    std::array weights = {1 - (offset.x + offset.y) / 3, offset.x / 3, offset.y / 3};
    std::ranges::rotate(weights, weights.begin() + (3 - corner % 3) % 3);
    site.points[lane] = make_smooth_point(lights.scene, face, lights.scene.get_normals(face), {weights[1], weights[2]},
                                          lights.sides.get_sign(face));
  }
  return static_cast<float>(std::sqrt(areas.get_total_weight() / 18));
}

/// Returns no value for a group that is inside a solid.
std::vector<std::optional<Vec3>> integrate_groups(const PointLighting& lighting, std::span<const CornerGroup> groups) {
  const LightSet& lights = lighting.get_lights();
  std::vector<std::optional<Vec3>> values(groups.size());
  parallel_for_traced(lights.scene, groups.size(), 32, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
    std::vector<SampleSite> sites;
    std::vector<Vec2> sizes;
    for (std::size_t k = begin; k < end; ++k) {
      const float width =
          set_site_points(lights, groups[k], sites.emplace_back(lighting.make_site(groups[k][0], kRaysPerVertex)));
      sizes.push_back({width, width});
    }
    std::vector<SiteEstimate> estimates(sites.size());
    PathIntegrator integrator(tracer, lights, lighting.get_integrator_options());
    const std::vector<std::size_t> interior =
        HiddenPointFilter(tracer, lights.sides).integrate_visible_points(integrator, sites, sizes, estimates);
    for (std::size_t k = 0; k < sites.size(); ++k) {
      const auto [r, g, b] = estimates[k].get_total() * lighting.get_gain();
      values[begin + k] = Vec3{std::max(r, 0.0F), std::max(g, 0.0F), std::max(b, 0.0F)};
    }
    for (const std::size_t k : interior) values[begin + k].reset();
  });
  return values;
}

std::vector<Vec3> compute_vertex_light(const Scene& scene, std::span<const std::uint32_t> submeshes,
                                       const PointLighting& lighting) {
  const Mesh& mesh = scene.mesh;
  std::vector<std::uint32_t> corners;
  for (const std::uint32_t index : submeshes) {
    for (std::uint32_t corner = 3 * scene.parts[index].first_triangle; corner < 3 * scene.parts[index].end_triangle();
         ++corner) {
      if (lighting.get_lights().scene.get_facet(corner / 3).normal != Vec3{}) corners.push_back(corner);
    }
  }
  const std::vector<CornerGroup> groups = group_corners(mesh, corners);
  const std::vector<std::optional<Vec3>> values = integrate_groups(lighting, groups);
  std::vector<std::optional<Vec3>> by_vertex(mesh.positions.size());
  for (const auto& [group, value] : std::views::zip(groups, values)) {
    for (const std::uint32_t corner : group) by_vertex[get_vertex(mesh, corner)] = value;
  }
  std::vector<Vec3> light = mesh.vertex_light;
  light.resize(mesh.positions.size());
  for (const auto& [group, value] : std::views::zip(groups, values)) {
    // A buried vertex takes the mean of its neighbours, or it would darken the visible part of their faces.
    Vec3 sum;
    float count = 0;
    for (const std::uint32_t corner : value ? CornerGroup() : group) {
      for (const std::uint32_t vertex : mesh.triangles[corner / 3]) {
        sum += by_vertex[vertex].value_or(Vec3{});
        count += by_vertex[vertex] ? 1 : 0;
      }
    }
    for (const std::uint32_t corner : group)
      light[get_vertex(mesh, corner)] = value.value_or(sum / std::max(count, 1.0F));
  }
  return light;
}

}  // namespace

void bake_vertex_light(Scene& scene, std::span<const std::uint32_t> submeshes, const BakeOptions& options,
                       const Compute& compute) {
  run_in_task_arena(
      compute, [&] { scene.mesh.vertex_light = compute_vertex_light(scene, submeshes, {scene, options, compute}); });
  for (const std::uint32_t index : submeshes) scene.parts[index].has_vertex_light = true;
}

}  // namespace texkiln
