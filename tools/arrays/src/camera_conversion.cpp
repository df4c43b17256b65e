#include "elements.h"
#include "texkiln/array_jobs.h"

namespace texkiln {

using namespace arrays;

PinholeCamera to_pinhole_camera(const Array& intrinsics, const Array& extrinsics,
                                const std::optional<Array>& distortion) {
  using Shape = std::vector<std::int64_t>;
  if (intrinsics.shape != Shape{3, 3}) throw_shape_error(intrinsics, "(3, 3)");
  if (extrinsics.shape != Shape{3, 4} && extrinsics.shape != Shape{4, 4}) throw_shape_error(extrinsics, "(3 or 4, 4)");
  const Elements<double> calibration = read_finite_values<double>(intrinsics),
                         pose = read_finite_values<double>(extrinsics);
  const std::span<const double> values = calibration.get_values();
  for (const int index : {0, 4}) {
    if (values[index] <= 0) throw_element_error(intrinsics, index, "above 0");
  }
  for (const int index : {1, 3, 6, 7, 8}) {
    if (values[index] != (index == 8 ? 1 : 0)) throw_element_error(intrinsics, index, index == 8 ? "1" : "0");
  }
  PinholeCamera camera = {.focal_x = values[0], .focal_y = values[4], .center_x = values[2], .center_y = values[5]};
  for (const auto [index, value] : std::views::enumerate(pose.get_values())) {
    double& element = camera.camera_from_world(index / 4, index % 4);
    if (index < 12) element = value;
    if (std::abs(value - element) > 1e-6) throw_element_error(extrinsics, index, index == 15 ? "1" : "0");
  }
  if (!distortion) return camera;
  const std::size_t count = count_elements(*distortion);
  if (count != 4 && count != 5) throw_shape_error(*distortion, "(4,) or (5,)");
  std::ranges::copy(read_finite_values<double>(*distortion).get_values(), camera.distortion.begin());
  return camera;
}

}  // namespace texkiln
