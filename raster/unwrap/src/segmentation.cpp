// Chart segmentation: recursively bisects smooth regions until each parameterizes and packs efficiently.
#include <algorithm>
#include <atomic>
#include <deque>
#include <ranges>

#include "atlas/face_area.h"
#include "chart.h"

namespace texkiln::unwrapping {
namespace {

/// A node of the bisection tree, which has either a `chart` or `children`.
struct PatchNode {
  std::optional<Chart> chart;
  std::vector<PatchNode> children;
};

Patch collect_nondegenerate_faces(const Scene& scene, const FaceGroup& group) {
  const UninitializedVector<std::uint32_t> triangles = list_triangles(scene, group);
  const UninitializedVector<double> areas = tabulate_in_parallel(triangles.size(), [&](std::size_t k) {
    return compute_face_area(get_triangle_positions(scene.mesh, triangles[k]));
  });
  const auto kept = filter_indices(areas.size(), [&](std::size_t k) { return areas[k] != 0; });
  return tabulate_in_parallel(kept.size(), [&](std::size_t k) {
    Face face = {triangles[kept[k]], get_triangle_positions(scene.mesh, triangles[kept[k]])};
    face.area = areas[kept[k]];
    face.normal = to_float(normalize(cross(face.get_edge(0), face.get_edge(1))));
    return face;
  });
}

/// Cuts `patch` at the seams of UV set 0, unless they are so many that its islands are not worth keeping.
bool cut_at_uv_seams(const Mesh& mesh, Patch& patch) {
  const auto get_uv = [&](std::uint32_t corner) {
    return mesh.uvs[0][mesh.triangles[patch[corner / 3].triangle][corner % 3]];
  };
  const UninitializedVector<std::uint32_t> seams = filter_indices(3 * patch.size(), [&](std::uint32_t edge) {
    const std::uint32_t twin = patch[edge / 3].twins[edge % 3];
    return twin != kNoTwin &&
           (get_uv(edge) != get_uv(get_next_corner(twin)) || get_uv(twin) != get_uv(get_next_corner(edge)));
  });
  if (seams.size() > patch.size()) return false;
  for (const std::uint32_t edge : seams) patch[edge / 3].twins[edge % 3] = kNoTwin;
  return true;
}

/// Returns whether another seam would save too little space. `budget` is the total chart area of a page.
bool is_packing_efficient(const Chart& chart, double budget) {
  if (chart.triangles.size() < 4) return true;
  const Vec2d extent = chart.extent;
  if (extent.x > 1.1 * std::sqrt(budget) && extent.x > 3 * extent.y) return false;
  // Seams are most visible on planar charts, so those are cut only if very sparse, such as a frame or an L shape.
  return extent.x * extent.y - chart.area < 0.04 * budget || chart.get_fill_ratio() > (chart.is_planar ? 0.45 : 0.7);
}

class ChartSegmenter {
 public:
  ChartSegmenter(const Mesh& mesh, double area, double page_area, const Compute& compute)
      : mesh_(mesh), area_(area), budget_(get_page_budget(area, page_area)), compute_(compute) {}

  struct GroupTraits {
    std::uint32_t index;
    double scale;
    bool has_islands;
  };

  std::vector<PatchNode> segment_patches(std::vector<Patch> patches, const GroupTraits& group) {
    std::vector<PatchNode> nodes(patches.size());
    parallel_for_each(patches.size(), [&](std::size_t k) {
      compute_.throw_if_cancelled();
      nodes[k].chart = try_making_chart(patches[k], group);
      std::vector<Patch> children;
      if (!nodes[k].chart) children = split_regions(patches[k], bisect_patch(patches[k]));
      patches[k] = Patch();
      nodes[k].children = segment_patches(std::move(children), group);
    });
    return nodes;
  }

 private:
  std::optional<Chart> try_making_chart(const Patch& patch, const GroupTraits& group) {
    std::optional<Chart> chart = group.has_islands ? make_chart_from_uvs(patch, mesh_) : std::nullopt;
    if (!chart) chart = parameterize_chart(patch);
    if (!chart) return std::nullopt;
    chart->group = group.index;
    scale_chart(*chart, group.scale);
    if (!is_packing_efficient(*chart, budget_)) return std::nullopt;
    if (compute_.progress) compute_.progress("charts", std::min(1.0, (completed_area_ += chart->area) / area_));
    return chart;
  }

  const Mesh& mesh_;
  double area_, budget_;
  const Compute& compute_;
  std::atomic<double> completed_area_ = 0;
};

}  // namespace

UninitializedVector<std::uint32_t> list_triangles(const Scene& scene, const FaceGroup& group) {
  UninitializedVector<std::uint32_t> triangles;
  for (const std::uint32_t index : group.submeshes) {
    const Submesh& submesh = scene.parts[index];
    triangles.append_range(std::views::iota(submesh.first_triangle, submesh.end_triangle()));
  }
  return triangles;
}

void scale_chart(Chart& chart, double factor) {
  for (Vec2d& p : chart.points) p = p * factor;
  for (Vec2d& inset : chart.insets) inset = inset * factor;
  chart.extent = chart.extent * factor;
  chart.area *= factor * factor;
  chart.scale *= factor;
}

std::vector<Chart> make_charts(const Scene& scene, const std::vector<FaceGroup>& groups, double page_area,
                               const Compute& compute) {
  std::vector<std::vector<Patch>> regions(groups.size());
  std::vector<double> areas(groups.size());
  std::vector<std::uint8_t> has_islands(groups.size());
  parallel_for_each(groups.size(), [&](std::size_t index) {
    compute.throw_if_cancelled();
    Patch patch = collect_nondegenerate_faces(scene, groups[index]);
    const double scale = groups[index].scale;
    areas[index] = sum_in_parallel(patch.size(), [&](std::size_t face) { return patch[face].area * scale * scale; });
    link_half_edges(patch);
    has_islands[index] = groups[index].keeps_islands && cut_at_uv_seams(scene.mesh, patch) ? 1 : 0;
    regions[index] = split_regions(patch, label_regions(patch, Partition(patch.size())));
  });
  ChartSegmenter segmenter(scene.mesh, std::ranges::fold_left(areas, 0.0, std::plus()), page_area, compute);
  std::vector<PatchNode> roots(groups.size());
  parallel_for_each(groups.size(), [&](std::uint32_t index) {
    roots[index].children =
        segmenter.segment_patches(std::move(regions[index]), {index, groups[index].scale, has_islands[index] != 0});
  });

  std::vector<Chart> charts;  // In breadth-first order.
  for (std::deque<PatchNode> queue(std::from_range, std::views::as_rvalue(roots)); !queue.empty(); queue.pop_front()) {
    if (queue.front().chart) charts.push_back(std::move(*queue.front().chart));
    for (PatchNode& child : queue.front().children) queue.push_back(std::move(child));
  }
  return charts;
}

}  // namespace texkiln::unwrapping
