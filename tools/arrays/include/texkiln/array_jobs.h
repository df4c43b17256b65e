// The operations on arrays that the Python module exposes. Each throws InputError, naming the array, for invalid input.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "texkiln/array.h"
#include "texkiln/settings.h"
#include "texkiln/source_camera.h"
#include "texkiln/unwrap.h"
#include "texkiln/view_files.h"

namespace TEXKILN_API texkiln {

struct UnwrapJob {
  UnwrapOptions options;
  Compute compute;
};

struct UnwrappedMesh {
  Array vertex_map;  // The input vertex of each output vertex.
  Array indices, uvs;
  std::vector<std::string> warnings;
};

UnwrappedMesh unwrap_mesh(const Array& positions, const Array& indices, const UnwrapJob& job);

/// The options of the operations that work on one atlas image.
struct AtlasJob {
  BakeOptions bake;
  NormalOptions normals;
  int batch_size = 65536;
  Compute compute;
};

struct Raster {
  Array triangle_ids;  // int32, height x width; -1 where there is none.
  Array barycentrics;  // float32, height x width x 3; 0 where there is no triangle.
};

/// Returns the triangle and the point at which a bake shades each texel.
Raster rasterize_uv(const Array& uvs, const Array& indices, const AtlasJob& job);

/// Returns the nearest triangle at each pixel's centre, with perspective-correct barycentrics.
Raster rasterize_view(const ViewJob& job);

/// `attributes` is vertices, or vertices x channels. The result is float32, with the shape of `raster.triangle_ids` and
/// an axis of channels; 0 where there is no triangle.
Array interpolate_attributes(const Array& attributes, const Array& indices, const Raster& raster,
                             const Compute& compute = {});

/// Returns a copy of `image`, of any type and channel count, whose texels outside `mask` are filled as a bake's margin.
Array dilate_image(const Array& image, const Array& mask, const AtlasJob& job);

/// A row per point.
struct FieldBatch {
  Array positions, normals, uvs, triangle_ids;
};

/// Returns one value, or one row of channels, per point.
using Field = std::function<Array(const FieldBatch&)>;

/// Calls `field` sequentially, on up to AtlasJob::batch_size covered texels at a time. Returns a dilated float32 image.
Array bake_field(const std::filesystem::path& model, const Field& field, const AtlasJob& job);

struct ExportJob {
  std::filesystem::path model, output;
  std::filesystem::path source;  // If `model` is a MemoryFile: the file that its scene was loaded from, if any.
  /// Through which `source` was read. It is read again, and must not have changed.
  std::shared_ptr<InputFiles> source_inputs;
  std::vector<std::pair<std::string, Array>> images;  // By map. Integer colours are sRGB, and floats linear.
  BakeSettings settings;                              // Those that select UVs and normals apply.
  bool copy_outside_images = false;
};

/// Writes a glTF with `job.images` in its materials, and returns the warnings.
std::vector<std::string> export_images(const ExportJob& job);

/// Writes `image` in the format that the extension names, with its values unchanged.
void write_image(const std::filesystem::path& path, const Array& image, bool is_color, const Compute& compute = {});

/// `intrinsics` is 3x3, `extrinsics` is 3x4 or 4x4 from world to camera, and `distortion` is k1, k2, p1, p2[, k3].
PinholeCamera to_pinhole_camera(const Array& intrinsics, const Array& extrinsics,
                                const std::optional<Array>& distortion);

}  // namespace TEXKILN_API texkiln
