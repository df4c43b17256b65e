#include "elements.h"
#include "rasterizer/surface_texel.h"
#include "runtime/shading_batch.h"
#include "texkiln/array_jobs.h"
#include "texkiln/model_file.h"

namespace texkiln {
namespace {

using namespace arrays;

class RasterWriter {
 public:
  explicit RasterWriter(Size size)
      : triangle_ids_(DataType::kInt32, {size.height, size.width}),
        barycentrics_(DataType::kFloat32, {size.height, size.width, 3}) {}

  void clear_texels(std::size_t first, std::size_t count) const {
    std::ranges::fill(triangle_ids_.values.subspan(first, count), -1);
    std::ranges::fill(barycentrics_.values.subspan(first, count), Vec3{});
  }
  void write_texel(const SurfaceTexel& texel) const {
    const auto [second, third] = texel.barycentrics;
    triangle_ids_.values[texel.index] = static_cast<std::int32_t>(texel.triangle);
    barycentrics_.values[texel.index] = {1 - second - third, second, third};
  }
  Raster get_raster() const { return {triangle_ids_.array, barycentrics_.array}; }

 private:
  OutputArray<std::int32_t> triangle_ids_;
  OutputArray<Vec3> barycentrics_;
};

/// A float cannot hold every triangle index, so the map has its quotient and remainder by this.
constexpr std::uint32_t kIdRadix = 1 << 16;

/// The channels are the barycentrics, the remainder, and the quotient + 1.
Channels shade_surface_point(ShadingBatch& batch, Depth /*depth*/) {
  ShadingBatch::SurfacePoints points;
  batch.compute_surface_points(points);
  std::array<float*, 4> channels{};
  for (float*& channel : channels) channel = batch.allocate_channel();
  for (std::size_t lane = 0; lane < points.triangles.size(); ++lane) {
    const std::uint32_t quotient = points.triangles[lane] / kIdRadix;
    channels[0][lane] = points.barycentrics[lane].x;
    channels[1][lane] = points.barycentrics[lane].y;
    channels[2][lane] = static_cast<float>(points.triangles[lane] % kIdRadix);
    channels[3][lane] = static_cast<float>(quotient + 1);
  }
  return {channels[0], channels[1], channels[2], channels[3]};
}

}  // namespace

Raster rasterize_uv(const Array& uvs, const Array& indices, const AtlasJob& job) {
  const BakeOptions& options = job.bake;
  check_image_size(options.size);
  const Elements<std::int32_t> triangles = read_triangles(indices, count_rows(uvs, {2}, kMaxVertices));
  const Elements<float> coordinates = read_finite_values(uvs);
  const TriangleRange range = {0, static_cast<std::uint32_t>(indices.shape[0])};
  const RasterWriter writer(options.size);
  run_in_task_arena(job.compute, [&] {
    TileBinner binner;
    try {
      binner.bin_triangles({coordinates.get_rows<Vec2>(), triangles.get_rows<Triangle>(), {&range, 1}},
                           {options.size, options.atlas.outside == Outside::kRepeat}, job.compute.simd);
    } catch (const LayoutError& error) {
      throw InputError("{}: triangle {} {}", uvs.name, error.triangle, error.what());
    }
    rasterize_surface_texels(binner, options.coverage, job.compute,
                             [&](const Tile& tile, std::span<const SurfaceTexel> texels) {
                               for (int y = tile.origin.y; y < tile.origin.y + tile.size.height; ++y)
                                 writer.clear_texels(y * options.size.width + tile.origin.x, tile.size.width);
                               for (const SurfaceTexel& texel : texels) writer.write_texel(texel);
                             });
  });
  return writer.get_raster();
}

Raster rasterize_view(const ViewJob& job) {
  const Map map = {.name = "surface-point", .channels = 4, .shade = shade_surface_point};
  ViewOptions options = job.settings.view;
  options.map = &map;
  options.depth = Depth::kFloat;
  options.alpha_test = false;
  const Image image = view(load_model(job.model), options, job.settings.compute).color;
  const RasterWriter writer(options.size);
  const auto convert_row = [&](int y) {
    const std::uint32_t first = y * image.width();
    writer.clear_texels(first, image.width());
    for (int x = 0; x < image.width(); ++x) {
      const Vec4 point = image.row<Vec4>(y)[x];
      if (point.w == 0) continue;
      const auto triangle = static_cast<std::uint32_t>(point.w - 1) * kIdRadix + static_cast<std::uint32_t>(point.z);
      writer.write_texel({first + x, triangle, {point.x, point.y}});
    }
  };
  run_in_task_arena(job.settings.compute, [&] { parallel_for_each(image.height(), convert_row); });
  return writer.get_raster();
}

}  // namespace texkiln
