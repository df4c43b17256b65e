#include "texkiln/inspect.h"

#include <algorithm>
#include <ranges>

#include "atlas/bin_texture_set.h"
#include "atlas/face_area.h"
#include "atlas/offset_copies.h"
#include "atlas/overlap.h"
#include "atlas/uv_area.h"
#include "base/buckets.h"
#include "gutter.h"
#include "islands.h"

namespace texkiln {
namespace {

struct FaceDensity {
  double density, area;
  auto operator<=>(const FaceDensity&) const = default;
};

/// Computes area-weighted percentiles.
Density summarize_density(std::vector<FaceDensity> faces) {
  sort_in_parallel(std::span(faces));
  double total_area = 0, cumulative_area = 0;
  for (const auto& face : faces) total_area += face.area;
  Density summary;
  for (const auto& [density, area] : faces) {
    if (cumulative_area <= 0.05 * total_area) summary.low = density;
    if (cumulative_area <= 0.5 * total_area) summary.median = density;
    if (cumulative_area <= 0.95 * total_area) summary.high = density;
    cumulative_area += area;
  }
  double uniform_area = 0;
  for (const auto& [density, area] : faces) {
    if (density <= summary.median * Density::kEven && density * Density::kEven >= summary.median) uniform_area += area;
  }
  if (summary.median > 0) summary.even_share = uniform_area / total_area;
  return summary;
}

bool is_outside(Vec2 uv) { return std::min(uv.x, uv.y) < -kUvTolerance || std::max(uv.x, uv.y) > 1 + kUvTolerance; }

void measure_faces(const Mesh& mesh, const TextureSet& set, Size size, SetInspection& result) {
  const Layout layout = set.layout(mesh);
  std::vector<FaceDensity> densities;
  result.triangles = result.without_area = set.broken;
  for_each_triangle(set, [&](std::uint32_t triangle) {
    const std::array<Vec2, 3> uvs = layout.corners(triangle);
    const double area = compute_face_area(get_triangle_positions(mesh, triangle)),
                 uv_area = compute_signed_uv_area(uvs);
    ++result.triangles;
    result.uv_area += std::abs(uv_area);
    if (area == 0) {
      ++result.without_area;
      return;
    }
    if (uv_area < 0) result.flipped.push_back(triangle);
    if (uv_area == 0) result.collapsed.push_back(triangle);
    if (std::ranges::any_of(uvs, is_outside)) result.outside.push_back(triangle);
    densities.emplace_back(std::sqrt(std::abs(uv_area) * size.width * size.height / area), area);
  });
  result.density = summarize_density(std::move(densities));
}

void measure_texels(const Scene& scene, const TextureSet& set, Size size, const std::vector<std::uint32_t>& islands,
                    const Compute& compute, SetInspection& result) {
  result.drawn_size = limit_raster_size(scene, set, size);
  result.canvases = make_viewports(scene, set, result.drawn_size);
  OverlapReport overlaps = find_overlaps(scene, set, result.drawn_size, compute);
  std::ranges::stable_sort(overlaps.faces, std::greater(), &FaceOverlap::texels);
  result.texels = overlaps.count, result.overlaps = std::move(overlaps.faces),
  result.overlapping = overlaps.involved_count;
  if (result.drawn_size != size || result.islands < 2) return;
  TileBinner binner;
  for (const UvViewport& viewport : result.canvases) {
    bin_texture_set(binner, scene, set, viewport, compute.simd);
    const std::optional<Gutter> gutter = find_narrowest_gutter(binner, islands, compute);
    if (gutter && (!result.gutter || gutter->texels < result.gutter->texels)) result.gutter = gutter;
  }
}

}  // namespace

double SetInspection::use() const {
  return canvases.empty()
             ? 0
             : static_cast<double>(texels.covered) / drawn_size.width / drawn_size.height / canvases.size();
}

Inspection inspect(const Scene& scene, Atlas atlas, Size size, const Compute& compute) {
  check_image_size(size);
  Inspection inspection = {atlas};
  for (TextureSet& set : inspection.atlas.sets) {
    if (set.outside == Outside::kRepeat) set = omit_offset_copies(scene, set).value_or(set);
  }
  inspection.faults = find_faults(scene, inspection.atlas, compute);
  inspection.islands.resize(scene.mesh.triangles.size());
  run_in_task_arena(compute, [&] {
    for (const auto& [set, with_copies] : std::views::zip(inspection.atlas.sets, atlas.sets)) {
      if (compute.progress) compute.progress("inspect", 1.0 * inspection.sets.size() / inspection.atlas.sets.size());
      SetInspection& result = inspection.sets.emplace_back();
      measure_faces(scene.mesh, with_copies, size, result);
      result.islands = label_islands(scene.mesh, with_copies, size, inspection.islands);
      // `overlap` is unset if the set exceeds a limit, which `faults` already reports.
      if (set.overlap) measure_texels(scene, set, size, inspection.islands, compute, result);
    }
  });
  return inspection;
}

}  // namespace texkiln
