#include "shading/conformance/simulated_gpu.h"
#include "rasterizer/snap.h"

#include <algorithm>
#include <cmath>

namespace texkiln::test {

GlCoverage SimulatedGpu::operator()(std::span<const Vec4> corners, Size size) const {
  const std::int64_t unit = 1 << subpixel_bits;
  const auto to_fixed_point = [&](float clip, int side) {
    const float half = static_cast<float>(side) / 2;
    const double steps = static_cast<double>(clip * half + half) * static_cast<double>(unit);
    return std::llrint(rounding == SnapRule::kNearest ? steps
                       : rounding == SnapRule::kDown  ? std::floor(steps)
                                                      : std::ceil(steps));
  };
  // Ties are broken by symbolic perturbation: the center moves by epsilon along x, and by epsilon squared along y.
  const int bias_x = ties == TieRule::kTopLeft || ties == TieRule::kBottomLeft ? 1 : -1;
  const int bias_y = ties == TieRule::kTopLeft || ties == TieRule::kTopRight ? 1 : -1;
  const int count = size.width * size.height;
  GlCoverage coverage = {size, std::vector<std::uint32_t>(count), std::vector<std::uint8_t>(count)};
  for (std::size_t first = 0; first < corners.size(); first += 3) {
    SnappedTriangle triangle;
    for (int k = 0; k < 3; ++k)
      triangle.vertices[k] = {to_fixed_point(corners[first + k].x, size.width),
                              to_fixed_point(corners[first + k].y, size.height)};
    if (triangle.compute_twice_area() == 0) continue;
    const std::array edges = {triangle.get_edge_function(0), triangle.get_edge_function(1),
                              triangle.get_edge_function(2)};
    for (int k = 0; k < count; ++k) {
      const auto is_inside = [&](const EdgeFunction& edge) {
        const Int128 side = edge.evaluate_at({k % size.width * unit + unit / 2, k / size.width * unit + unit / 2});
        return side > 0 ||
               (side == 0 && (ties == TieRule::kAny || (edge.a != 0 ? edge.a * bias_x : edge.b * bias_y) > 0));
      };
      if (std::ranges::all_of(edges, is_inside)) coverage.triangles[k] = first / 3 + 1, ++coverage.hits[k];
    }
  }
  return coverage;
}

std::string format_faults(const Ruling& result) {
  std::string names;
  for (const Verdict& image_result : result.verdicts) {
    for (const Diagnosis& diagnosis : image_result.diagnoses) names += (names.empty() ? "" : " ") + diagnosis.fault;
    if (!image_result.passed() && image_result.diagnoses.empty()) names += names.empty() ? "unnamed" : " unnamed";
  }
  return names.empty() ? "pass" : names;
}

}  // namespace texkiln::test
