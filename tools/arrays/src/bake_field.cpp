#include "atlas/surface_page.h"
#include "base/text.h"
#include "bvh/facet.h"
#include "dilate_texels.h"
#include "elements.h"
#include "texkiln/model_file.h"

namespace texkiln {
namespace {

using namespace arrays;

FieldBatch make_batch(const Scene& scene, int uv_set, std::span<const SurfaceTexel> texels) {
  const Mesh& mesh = scene.mesh;
  const std::int64_t count = std::ssize(texels);
  const OutputArray<Vec3> positions(DataType::kFloat32, {count, 3}), normals(DataType::kFloat32, {count, 3});
  const OutputArray<Vec2> uvs(DataType::kFloat32, {count, 2});
  const OutputArray<std::uint32_t> triangle_ids(DataType::kInt32, {count});
  parallel_for_ranges(count, kTileTexels, [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = begin; k < end; ++k) {
      const Triangle& triangle = mesh.triangles[texels[k].triangle];
      const auto interpolate = [&](const rays::Corners& corners) {
        return rays::interpolate_corners(corners, texels[k].barycentrics);
      };
      const auto get_uv = [&](int corner) {
        return Vec3{mesh.uvs[uv_set][triangle[corner]].x, mesh.uvs[uv_set][triangle[corner]].y};
      };
      const Vec3 uv = interpolate({get_uv(0), get_uv(1), get_uv(2)});
      positions.values[k] = rays::operator+(interpolate(rays::gather_corners(mesh.positions, triangle)), scene.origin);
      normals.values[k] = rays::normalize_or(interpolate(rays::gather_corners(mesh.normals, triangle)));
      uvs.values[k] = {uv.x, uv.y};
      triangle_ids.values[k] = texels[k].triangle;
    }
  });
  return {positions.array, normals.array, uvs.array, triangle_ids.array};
}

/// `expected_count` is 0 for the first batch.
std::int64_t count_channels(const Array& values, std::int64_t point_count, std::int64_t expected_count) {
  const std::int64_t count = values.shape.size() == 2 ? values.shape[1] : 1;
  if (values.shape.empty() || values.shape.size() > 2 || values.shape[0] != point_count || count < 1)
    throw_shape_error(values, format_text("({0},) or ({0}, channels)", point_count));
  if (expected_count != 0 && count != expected_count)
    throw_shape_error(values, format_text("({}, {}), as in the first batch", point_count, expected_count));
  return count;
}

Array bake_in_arena(const std::filesystem::path& model, const Field& field, const AtlasJob& job) {
  const BakeOptions& options = job.bake;
  Scene scene = load_model(model);
  generate_normals(scene, job.normals);
  const SurfacePage page = rasterize_surface_page(scene, options.atlas, options.size, options.coverage,
                                                  options.overlap == Overlap::kLast, job.compute);
  std::optional<OutputArray<float>> image;
  std::vector<bool> is_filled(static_cast<std::size_t>(options.size.width) * options.size.height);
  std::int64_t channel_count = 0;
  for (std::size_t first = 0; first < page.texels.size(); first += job.batch_size) {
    job.compute.throw_if_cancelled();
    const auto texels =
        std::span(page.texels).subspan(first, std::min<std::size_t>(job.batch_size, page.texels.size() - first));
    const Array values = field(make_batch(scene, page.set.uv_set, texels));
    channel_count = count_channels(values, std::ssize(texels), channel_count);
    const Elements<float> elements =
        values.type == DataType::kBool ? Elements<float>(values) : read_finite_values(values);
    if (!image) {
      image.emplace(DataType::kFloat32,
                    std::vector<std::int64_t>{options.size.height, options.size.width, channel_count});
      std::ranges::fill(image->values, 0);
    }
    for (const auto& [texel, row] : std::views::zip(texels, elements.get_values() | std::views::chunk(channel_count))) {
      std::ranges::copy(row, &image->values[texel.index * channel_count]);
      is_filled[texel.index] = true;
    }
    if (job.compute.progress)
      job.compute.progress("baking", static_cast<double>(first + texels.size()) / page.texels.size());
  }
  dilate_texels(
      std::as_writable_bytes(image->values), options.size, [&](std::size_t texel) -> bool { return is_filled[texel]; },
      job);
  return image->array;
}

}  // namespace

Array bake_field(const std::filesystem::path& model, const Field& field, const AtlasJob& job) {
  check_margin(job.bake.margin);
  if (job.batch_size < 1) throw InputError("--batch-size is {}, but must be 1 or more.", job.batch_size);
  Array image;
  run_in_task_arena(job.compute, [&] { image = bake_in_arena(model, field, job); });
  return image;
}

}  // namespace texkiln
