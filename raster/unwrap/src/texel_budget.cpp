#include "texel_budget.h"

#include "atlas/face_area.h"

namespace texkiln::unwrapping {

double sum_chart_areas(const std::vector<Chart>& charts) {
  double area = 0;
  for (const Chart& chart : charts) area += chart.area;
  return area;
}

void enlarge_small_objects(const Scene& scene, std::vector<FaceGroup>& groups) {
  // Fractions of the page: what an object should have, and what all small ones may take.
  constexpr double kUsefulFraction = 1.0 / 256, kMaxTotalFraction = 1.0 / 8;
  constexpr double kMaxFactor = 32;
  const auto is_other_object = [&](const FaceGroup& group) { return group.object != groups[0].object; };
  if (std::ranges::none_of(groups, is_other_object)) return;
  std::vector<double> areas(scene.objects.size());
  std::vector<Aabb<Double3>> boxes(scene.objects.size());
  double total_area = 0;
  for (const FaceGroup& group : groups) {
    for (const std::uint32_t index : group.submeshes) {
      for (std::uint32_t triangle = scene.parts[index].first_triangle; triangle < scene.parts[index].end_triangle();
           ++triangle) {
        const std::array<Vec3, 3> corners = get_triangle_positions(scene.mesh, triangle);
        const double area = compute_face_area(corners);
        if (area == 0) continue;
        for (const Vec3 corner : corners) boxes[group.object].add_point(to_double(corner));
        areas[group.object] += area;
        total_area += area;
      }
    }
  }
  const auto object_count = static_cast<double>(std::ranges::count_if(areas, [](double area) { return area > 0; }));
  const double useful_area = total_area * std::min(kUsefulFraction, kMaxTotalFraction / object_count);
  for (FaceGroup& group : groups) {
    if (areas[group.object] == 0) continue;
    // A wire must not grow so long that it limits the density.
    const double max_factor = std::min(kMaxFactor, std::sqrt(total_area) / 4 / length(boxes[group.object].get_size()));
    group.scale *= std::max(1.0, std::min(std::sqrt(useful_area / areas[group.object]), max_factor));
  }
}

void shrink_hidden_charts(const OcclusionProbe& probe, const UnwrapOptions& options, double density,
                          std::vector<Chart>& charts, const Compute& compute) {
  constexpr double kTexelsPerSample = 16, kMaxSampleCount = 1 << 17;
  if (options.hidden_scale == 1) return;
  const double area = sum_chart_areas(charts),
               sample_area = std::max(kTexelsPerSample / (density * density), area / kMaxSampleCount);
  std::vector<std::uint8_t> is_hidden(charts.size());
  parallel_for_each(charts.size(), [&](std::size_t k) {
    compute.throw_if_cancelled();
    is_hidden[k] = probe.is_hidden(charts[k], sample_area) ? 1 : 0;
  });
  double hidden_area = 0;
  for (std::size_t k = 0; k < charts.size(); ++k) hidden_area += is_hidden[k] * charts[k].area;
  if (hidden_area > area / 2) return;  // The faces are probably wound the wrong way.
  for (std::size_t k = 0; k < charts.size(); ++k) {
    if (is_hidden[k] != 0) scale_chart(charts[k], options.hidden_scale);
  }
}

int choose_gutter(const std::vector<Chart>& charts, double density, int widest) {
  // The narrow one is the least with which bilinear fetches do not mix charts. Each doubling holds one mip level more.
  constexpr int kNarrowGutter = 2;
  const auto sum_footprints = [&](int gutter) {
    double sum = 0;
    for (const Chart& chart : charts)
      sum += (chart.extent.x * density + 1 + gutter) * (chart.extent.y * density + 1 + gutter);
    return sum;
  };
  int gutter = kNarrowGutter;
  while (gutter <= widest / 2 && sum_footprints(2 * gutter) <= 1.2 * sum_footprints(kNarrowGutter)) gutter *= 2;
  return gutter;
}

}  // namespace texkiln::unwrapping
