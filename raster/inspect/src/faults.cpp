#include "atlas/face_area.h"
#include "atlas/uv_area.h"
#include "base/text.h"
#include "texkiln/inspect.h"

namespace texkiln {
namespace {

void add_overlap_faults(const Scene& scene, Atlas& atlas, const Compute& compute, std::vector<std::string>& faults) {
  for (TextureSet& set : atlas.sets) {
    try {
      if (!set.overlap) set.overlap = measure_overlap(scene, set, compute);
      if (set.overlap->is_fit()) continue;
      faults.push_back(format_text("{:.1f}% of the texels that {} covers{} overlap.",
                                   100.0 * set.overlap->overlapped / set.overlap->covered,
                                   set.name.empty() ? "the model" : format_text("\"{}\"", set.name),
                                   set.outside == Outside::kUdim ? " in its worst tile" : ""));
    } catch (const LayoutError& error) {
      faults.emplace_back(error.what());
    }
  }
}

/// Accumulates faces with missing or degenerate UVs, which cover no texels at any size.
struct UnmappedSurface {
  double area = 0, largest_area = 0;
  std::uint32_t largest_triangle = 0;

  void add_triangle(std::uint32_t triangle, double triangle_area) {
    area += triangle_area;
    if (triangle_area > largest_area) largest_area = triangle_area, largest_triangle = triangle;
  }
};

}  // namespace

std::vector<std::string> find_faults(const Scene& scene, Atlas& atlas, const Compute& compute) {
  std::vector<std::string> faults;
  add_overlap_faults(scene, atlas, compute, faults);
  run_in_task_arena(compute, [&] {
    UnmappedSurface unmapped;
    double mapped_area = 0;
    for (const TextureSet& set : atlas.sets) {
      const Layout layout = set.layout(scene.mesh);
      for_each_triangle(set, [&](std::uint32_t triangle) {
        const double area = compute_face_area(get_triangle_positions(scene.mesh, triangle));
        if (compute_signed_uv_area(layout.corners(triangle)) == 0) return unmapped.add_triangle(triangle, area);
        mapped_area += area;
      });
    }
    for (const std::uint32_t index : atlas.parts_without_uvs) {
      const Submesh& submesh = scene.parts[index];
      for (std::uint32_t triangle = submesh.first_triangle; triangle < submesh.end_triangle(); ++triangle) {
        unmapped.add_triangle(triangle, compute_face_area(get_triangle_positions(scene.mesh, triangle)));
      }
    }
    const auto has_no_coverage = [](const TextureSet& set) { return set.overlap && set.overlap->covered == 0; };
    if (100 * unmapped.area > mapped_area + unmapped.area) {
      faults.push_back(format_text("{:.1f}% of the surface has no UVs, or collapsed ones; the largest is {}.",
                                   100 * unmapped.area / (mapped_area + unmapped.area),
                                   describe_face(scene, unmapped.largest_triangle)));
    } else if (std::ranges::all_of(atlas.sets, has_no_coverage) || has_degenerate_uv_area(scene, atlas.uv_set)) {
      faults.emplace_back("most of the surface has negligible UV area.");
    }
  });
  return faults;
}

}  // namespace texkiln
