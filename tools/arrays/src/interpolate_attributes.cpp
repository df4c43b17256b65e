#include "base/text.h"
#include "elements.h"
#include "texkiln/array_jobs.h"

namespace texkiln {

using namespace arrays;

Array interpolate_attributes(const Array& attributes, const Array& indices, const Raster& raster,
                             const Compute& compute) {
  if (attributes.shape.empty() || attributes.shape.size() > 2 || count_elements(attributes) == 0 ||
      attributes.shape[0] > kMaxVertices)
    throw_shape_error(attributes, "(vertices,) or (vertices, channels), and not empty");
  const std::size_t channel_count = attributes.shape.size() == 1 ? 1 : attributes.shape[1];
  const Elements<std::int32_t> triangles = read_triangles(indices, attributes.shape[0]);
  if (raster.triangle_ids.shape.empty() || count_elements(raster.triangle_ids) == 0)
    throw_shape_error(raster.triangle_ids, "(height, width), or any other that is not empty");
  std::vector<std::int64_t> shape = raster.triangle_ids.shape;
  shape.push_back(3);
  if (raster.barycentrics.shape != shape)
    throw_shape_error(raster.barycentrics,
                      format_text("({}), to match {}", join_text(shape, ", "), raster.triangle_ids.name));
  const Elements<std::int32_t> ids =
      read_integers(raster.triangle_ids, -1, static_cast<std::int32_t>(indices.shape[0]) - 1);
  const Elements<float> values = read_finite_values(attributes), weights = read_finite_values(raster.barycentrics);

  shape.back() = static_cast<std::int64_t>(channel_count);
  const OutputArray<float> output(DataType::kFloat32, shape);
  run_in_task_arena(compute, [&] {
    parallel_for_ranges(ids.get_values().size(), 1 << 14, [&](std::size_t begin, std::size_t end) {
      compute.throw_if_cancelled();
      for (std::size_t index = begin; index < end; ++index) {
        const std::span<float> result = output.values.subspan(index * channel_count, channel_count);
        const std::int32_t id = ids.get_values()[index];
        if (id < 0) {
          std::ranges::fill(result, 0);
          continue;
        }
        const auto get_corner = [&](int k) {
          return &values.get_values()[triangles.get_rows<Triangle>()[id][k] * channel_count];
        };
        const float *const a = get_corner(0), *const b = get_corner(1), *const c = get_corner(2);
        const Vec3 weight = weights.get_rows<Vec3>()[index];
        for (std::size_t k = 0; k < channel_count; ++k) result[k] = a[k] * weight.x + b[k] * weight.y + c[k] * weight.z;
      }
    });
  });
  return output.array;
}

}  // namespace texkiln
