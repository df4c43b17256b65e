#include "write_uvs.h"

#include <set>

#include "atlas/face_area.h"
#include "atlas/overlap.h"
#include "atlas/uv_area.h"
#include "base/text.h"

namespace texkiln::unwrapping {
namespace {

/// Widens the faces of `chart` that float UVs have flipped or collapsed. That may flip a neighbour, so it repeats.
void repair_slivers(const Chart& chart, int uv_set, Mesh& mesh) {
  std::vector<Vec2>& uvs = mesh.uvs[uv_set];
  bool has_repaired = true;
  for (int pass = 0; pass < 32 && has_repaired; ++pass) {
    has_repaired = false;
    const double step = 0x1p-23 * (1 + pass);
    for (const std::uint32_t triangle : chart.triangles) {
      Triangle vertices = mesh.triangles[triangle];
      if (compute_signed_uv_area({uvs[vertices[0]], uvs[vertices[1]], uvs[vertices[2]]}) > 0 ||
          compute_face_area(get_triangle_positions(mesh, triangle)) == 0)
        continue;
      has_repaired = true;
      const auto get_edge = [&](int from, int to) {
        return Vec2d{uvs[vertices[to]].x - uvs[vertices[from]].x, uvs[vertices[to]].y - uvs[vertices[from]].y};
      };
      const auto move_vertex = [&](int k, Vec2d offset) {
        uvs[vertices[k]] = {static_cast<float>(uvs[vertices[k]].x + offset.x),
                            static_cast<float>(uvs[vertices[k]].y + offset.y)};
      };
      const int base = std::ranges::max({0, 1, 2}, {},
                                        [&](int k) { return dot(get_edge(k, (k + 1) % 3), get_edge(k, (k + 1) % 3)); });
      std::ranges::rotate(vertices, vertices.begin() + base);
      if (get_edge(0, 1) == Vec2d{}) move_vertex(1, {step, 0});
      const Vec2d tangent = to_unit_vector(get_edge(0, 1)), normal = {tangent.y, -tangent.x};
      move_vertex(2, normal * (step - dot(normal, get_edge(0, 2))));
    }
  }
}

void write_uvs(const Chart& chart, const ChartTransform& transform, Vec2d jitter, Size size, int uv_set, Mesh& mesh) {
  // Joined pieces keep a few subpixels apart, or snapping would make them overlap along their T-junctions.
  const double gap = std::max(1.0, std::max(size.width, size.height) / static_cast<double>(kOverlapTestSize.width)) /
                     128 / transform.scale.x;
  const auto get_point = [&](std::uint32_t index) {
    if (chart.insets.empty()) return chart.points[index];
    const Vec2d inset = chart.insets[index];
    return chart.points[index] + to_unit_vector(inset) * std::min(gap, std::sqrt(dot(inset, inset)));
  };
  for (std::size_t face = 0; face < chart.triangles.size(); ++face) {
    for (int k = 0; k < 3; ++k) {
      const Vec2d texel = transform(get_point(chart.corners[face][k])) + jitter;
      mesh.uvs[uv_set][mesh.triangles[chart.triangles[face]][k]] = {static_cast<float>(texel.x / size.width),
                                                                    static_cast<float>(texel.y / size.height)};
    }
  }
  repair_slivers(chart, uv_set, mesh);
}

/// Snapping can flip a sliver, which may then cover the same texel centre as its neighbours. Jitters such charts within
/// kChartPadding until no overlap remains.
void resolve_snapping_overlaps(Scene& scene, const std::vector<Chart>& charts,
                               const std::vector<ChartTransform>& transforms, Size size, Unwrapped& result,
                               const Compute& compute) {
  constexpr int kMaxAttempts = 24;
  std::vector<std::uint32_t> chart_by_triangle(scene.mesh.triangles.size());
  parallel_for_each(charts.size(), [&](std::uint32_t chart) {
    for (const std::uint32_t triangle : charts[chart].triangles) chart_by_triangle[triangle] = chart;
  });
  std::vector<TextureSet> pages(result.page_count, {.uv_set = result.uv_set, .outside = Outside::kClip});
  for (std::size_t index = 0; index < scene.parts.size(); ++index) {
    const Submesh& submesh = scene.parts[index];
    if (result.part_pages[index] == Unwrapped::kNoPage) continue;
    pages[result.part_pages[index]].ranges.push_back({submesh.first_triangle, submesh.end_triangle()});
  }
  for (const TextureSet& page : pages) {
    for (int attempt = 1;; ++attempt) {
      std::set<std::uint32_t> overlapping_charts;
      for (const Size test_size : {size, kOverlapTestSize}) {
        for (const FaceOverlap& overlap : find_overlaps(scene, page, test_size, compute).faces) {
          overlapping_charts.insert(chart_by_triangle[overlap.hidden]);
        }
        if (attempt > kMaxAttempts) break;
      }
      if (overlapping_charts.empty()) break;
      if (attempt > kMaxAttempts) {
        result.warnings.push_back(
            format_text("{}: the faces near {} are slivers that overlap after subpixel snapping at this size. Use a "
                        "larger --size.",
                        scene.name, describe_face(scene, charts[*overlapping_charts.begin()].triangles[0])));
        break;
      }
      const Vec2d jitter = Vec2d{attempt * 7 % 25 - 12.0, attempt * 11 % 25 - 12.0} * (kChartPadding / 17);
      for (const std::uint32_t k : overlapping_charts)
        write_uvs(charts[k], transforms[k], jitter, size, result.uv_set, scene.mesh);
    }
  }
}

}  // namespace

void write_chart_uvs(Scene& scene, const std::vector<Chart>& charts, const std::vector<ChartTransform>& transforms,
                     Size size, Unwrapped& result, const Compute& compute) {
  parallel_for_each(charts.size(),
                    [&](std::size_t k) { write_uvs(charts[k], transforms[k], {}, size, result.uv_set, scene.mesh); });
  resolve_snapping_overlaps(scene, charts, transforms, size, result, compute);
}

}  // namespace texkiln::unwrapping
