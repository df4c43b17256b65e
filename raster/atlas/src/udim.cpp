#include <set>

#include "atlas/uv_area.h"
#include "base/text.h"
#include "face_error.h"
#include "texkiln/atlas.h"

namespace texkiln {
namespace {

constexpr int kUdimColumns = 10;
constexpr int kUdimRows = 899;  // Limits UDIM numbers to four digits (at most 9990).

void collect_udim_numbers(const Layout& layout, std::uint32_t triangle, Size size, std::set<int>& numbers) {
  const std::optional<SnappedTriangle> snapped = snap_triangle(layout, triangle, size);
  if (!snapped) return;
  const std::int64_t width = size.width * kSubpixels, height = size.height * kSubpixels;
  const SubpixelPoint tolerance = {std::llrint(kUvTolerance * width), std::llrint(kUvTolerance * height)};
  const SubpixelPoint low = snapped->get_min(), high = snapped->get_max();
  const auto get_uv_tile = [&](std::int64_t x, std::int64_t y) {
    return UvTile{static_cast<int>(floor_div(x, width)), static_cast<int>(floor_div(y, height))};
  };
  const UvTile first = get_uv_tile(low.x + tolerance.x, low.y + tolerance.y);
  const UvTile last = get_uv_tile(high.x - tolerance.x - 1, high.y - tolerance.y - 1);
  if (first.u < 0 || last.u >= kUdimColumns || last.v > 0 || first.v <= -kUdimRows) {
    throw LayoutError(triangle, format_text("lies outside the UDIM tiles, which span 0 to {} in u and {} rows up from "
                                            "the unit square. Move its UVs, or use --outside repeat or clip.",
                                            kUdimColumns, kUdimRows));
  }
  for (int v = first.v; v <= last.v; ++v) {
    for (int u = first.u; u <= last.u; ++u) {
      if (numbers.contains(get_udim_number({u, v}))) continue;
      if (snapped->overlaps_rectangle({u * width + tolerance.x, v * height + tolerance.y},
                                      {(u + 1) * width - tolerance.x, (v + 1) * height - tolerance.y})) {
        numbers.insert(get_udim_number({u, v}));
      }
    }
  }
}

}  // namespace

std::vector<UvViewport> make_viewports(const Scene& scene, const TextureSet& set, Size size) {
  if (set.outside != Outside::kUdim) return {{size, set.outside == Outside::kRepeat}};
  const Layout layout = set.layout(scene.mesh);
  std::set<int> numbers;
  run_with_face_errors(scene, [&] {
    for_each_triangle(set, [&](std::uint32_t triangle) { collect_udim_numbers(layout, triangle, size, numbers); });
  });
  if (numbers.empty()) numbers.insert(get_udim_number({}));
  std::vector<UvViewport> viewports;
  for (const int number : numbers) {
    const int index = number - get_udim_number({});
    viewports.push_back({size, false, {index % kUdimColumns, -(index / kUdimColumns)}});
  }
  return viewports;
}

}  // namespace texkiln
