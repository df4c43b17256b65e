#include "texkiln/camera.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "base/parallel_arrays.h"
#include "base/text.h"
#include "texkiln/error.h"
#include "texkiln/exact_math.h"

namespace texkiln {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Sphere {
  Double3 center;
  double radius = 1;
};

/// Returns a sphere around the finite vertices of `submeshes`, padded by 3%.
Sphere compute_bounding_sphere(const Scene& scene, std::span<const std::uint32_t> submeshes) {
  const Mesh& mesh = scene.mesh;
  const auto used = std::make_unique<std::atomic<bool>[]>(mesh.positions.size());
  for (const std::uint32_t index : submeshes) {
    const Submesh& submesh = scene.parts[index];
    parallel_for_indices(submesh.triangle_count, [&](std::size_t k) {
      for (const std::uint32_t vertex : mesh.triangles[submesh.first_triangle + k])
        used[vertex].store(true, std::memory_order_relaxed);
    });
  }
  const UninitializedVector<std::uint32_t> vertices =
      filter_indices(mesh.positions.size(), [&](std::size_t k) { return used[k] && is_finite(mesh.positions[k]); });
  const Mesh points = {
      .positions = tabulate_large_vector(vertices.size(), [&](std::size_t k) { return mesh.positions[vertices[k]]; })};
  const Bounds box = compute_bounds(points);
  const Double3 center = (to_double(box.min) + to_double(box.max)) * 0.5;
  const auto measure_block = [&](ArrayBlock block) {
    double distance_sq = 0;
    for (const Vec3 point : std::span(points.positions).subspan(block.begin, block.end - block.begin))
      distance_sq = std::max(distance_sq, dot(to_double(point) - center, to_double(point) - center));
    return distance_sq;
  };
  const double radius_sq = vertices.empty() ? 0 : std::ranges::max(map_blocks(vertices.size(), measure_block));
  return {center, radius_sq > 0 ? 1.03 * std::sqrt(radius_sq) : 1};
}

/// A camera before conversion to matrices.
struct CameraParameters {
  Double3 eye, forward, up;
  bool orthographic = false;
  double half_height = 0;  // At a distance of 1, unless orthographic.
  std::optional<double> near, far;
};

double compute_half_fov_tangent(double fov_radians) {
  if (!(fov_radians > 0 && fov_radians < std::numbers::pi)) {
    throw InputError("the field of view must be above 0 and below 180 degrees. Use another --fov.");
  }
  return exact::sin(fov_radians / 2) / exact::cos(fov_radians / 2);
}

const SceneCamera& find_camera(const Scene& scene, const std::string& selector) {
  const std::vector<SceneCamera>& cameras = scene.cameras;
  if (cameras.empty()) throw InputError(scene.name + ": has no camera. Use --orbit, or --eye and --look-at.");
  const auto match = std::ranges::find(cameras, selector, &SceneCamera::name);
  if (match != cameras.end() && !selector.empty()) return *match;
  std::string camera_list;
  for (std::size_t k = 0; k < cameras.size(); ++k) {
    if (selector == std::to_string(k)) return cameras[k];
    if (k < 12) camera_list += format_text("{}{} (\"{}\")", k == 0 ? "" : ", ", k, cameras[k].name);
  }
  throw InputError("{}: has no camera \"{}\". Its cameras are {}{}", scene.name, selector, camera_list,
                   cameras.size() > 12 ? "..." : ".");
}

// As glTF specifies, the scale of the camera's node is ignored.
CameraParameters resolve_scene_camera(const SceneCamera& camera, const CameraOptions& options, Double3 origin,
                                      double aspect) {
  // A narrower image shows more above and below, so that nothing of the camera's frame is cropped.
  const double zoom = options.fov ? 1 : std::max(1.0, camera.aspect / aspect);
  const Matrix& world_from_camera = camera.world_from_camera;
  if (camera.orthographic && options.fov) throw InputError("this camera is orthographic, so it has no --fov.");
  return {.eye = world_from_camera.axis(3) - origin,
          .forward = normalize(world_from_camera.axis(2) * -1),
          .up = world_from_camera.axis(1),
          .orthographic = camera.orthographic,
          .half_height =
              zoom * (camera.orthographic ? camera.half_height
                                          : compute_half_fov_tangent(options.fov ? *options.fov * kRadiansPerDegree
                                                                                 : camera.vertical_fov)),
          .near = options.near.value_or(camera.near),
          .far = options.far.value_or(camera.far.value_or(kInfinity))};
}

CameraParameters resolve_free_camera(const Sphere& model, const CameraOptions& options, Double3 origin, double aspect) {
  const double tangent = compute_half_fov_tangent(options.fov.value_or(40) * kRadiansPerDegree);
  const Double3 target = options.look_at ? *options.look_at - origin : model.center;
  CameraParameters params = {.orthographic = options.orthographic, .near = options.near, .far = options.far};
  if (options.eye) {
    params.eye = *options.eye - origin;
    params.forward = normalize(target - params.eye);
    if (params.forward == Double3{})
      throw InputError("--eye coincides with the look-at target. Use another --look-at.");
    const bool is_vertical = params.forward.x == 0 && params.forward.z == 0;
    params.up = is_vertical ? Double3{0, 0, params.forward.y} : Double3{0, 1, 0};
  } else {
    const Orbit orbit = options.orbit.value_or(Orbit{});
    if (orbit.distance && !(*orbit.distance > 0)) throw InputError("the distance in --orbit must be above 0.");
    const double azimuth = orbit.azimuth * kRadiansPerDegree, elevation = orbit.elevation * kRadiansPerDegree;
    const Double3 horizontal = {exact::sin(azimuth), 0, exact::cos(azimuth)}, vertical = {0, 1, 0};
    const double min_tangent = tangent * std::min(aspect, 1.0), radius = model.radius + length(target - model.center);
    const double fit_distance =
        radius / min_tangent * (options.orthographic ? 1 : std::sqrt(1 + min_tangent * min_tangent));
    params.forward = (horizontal * exact::cos(elevation) + vertical * exact::sin(elevation)) * -1;
    params.up = vertical * exact::cos(elevation) - horizontal * exact::sin(elevation);
    params.eye = target - params.forward * orbit.distance.value_or(fit_distance);
  }
  params.up = options.up.value_or(params.up);
  params.half_height = options.orthographic ? tangent * length(target - params.eye) : tangent;

  const double center_depth = dot(model.center - params.eye, params.forward);
  if (!params.far) params.far = std::max({center_depth + model.radius, model.radius, 2 * params.near.value_or(0)});
  // In an orthographic projection the eye's distance only sets the scale, so the near plane may be behind the eye.
  if (!params.near && options.orthographic && !options.eye) params.near = center_depth - model.radius;
  if (!params.near)
    params.near = std::clamp(center_depth - model.radius, std::abs(*params.far) * 1e-4, std::abs(*params.far) * 0.99);
  return params;
}

void set_row(Matrix& matrix, int row, Double3 xyz, double w) {
  matrix(row, 0) = xyz.x, matrix(row, 1) = xyz.y, matrix(row, 2) = xyz.z, matrix(row, 3) = w;
}

Camera parameters_to_camera(const CameraParameters& params, double aspect) {
  const double near = params.near.value(), far = params.far.value();
  if (!(near < far) || (near <= 0 && !params.orthographic)) {
    throw InputError("the depth range is {:g} to {:g}, but --near must be above 0 and below --far.", near, far);
  }
  const Double3 side = cross(params.forward, normalize(params.up));
  if (!(length(side) > 1e-9))
    throw InputError("the up vector is zero or parallel to the view direction. Use another --up.");
  const Double3 right = normalize(side), back = params.forward * -1, up = cross(back, right);
  Matrix camera_from_world, projection;
  set_row(camera_from_world, 0, right, -dot(right, params.eye));
  set_row(camera_from_world, 1, up, -dot(up, params.eye));
  set_row(camera_from_world, 2, back, -dot(back, params.eye));

  projection(0, 0) = 1 / (params.half_height * aspect);
  projection(1, 1) = 1 / params.half_height;
  if (params.orthographic) {
    set_row(projection, 2, {0, 0, -2 / (far - near)}, -(far + near) / (far - near));
  } else {
    const double ratio = near / far;  // 0 for a far plane at infinity.
    set_row(projection, 2, {0, 0, -(1 + ratio) / (1 - ratio)}, -2 * near / (1 - ratio));
    set_row(projection, 3, {0, 0, -1}, 0);
  }
  return {
      projection * camera_from_world, projection, camera_from_world, params.eye, params.forward, params.orthographic};
}

/// Recovers the eye as the point where clip x, y and w are 0, or if orthographic as the centre of the near plane.
Camera matrix_to_camera(Matrix matrix, bool zero_to_one) {
  for (int k = 0; zero_to_one && k < 4; ++k) matrix(2, k) = 2 * matrix(2, k) - matrix(3, k);
  const auto get_row = [&](int row) { return Double3{matrix(row, 0), matrix(row, 1), matrix(row, 2)}; };
  const bool orthographic = get_row(3) == Double3{};
  const Double3 x = get_row(0), y = get_row(1), depth_axis = get_row(orthographic ? 2 : 3), axis = cross(x, y);
  const double offset = matrix(3, 3) + (orthographic ? matrix(2, 3) : 0), determinant = dot(axis, depth_axis);
  Camera camera = {.clip_from_world = matrix, .orthographic = orthographic};
  camera.forward = normalize(orthographic ? axis * (determinant > 0 ? 1 : -1) : depth_axis);
  if (determinant != 0)
    camera.eye = (cross(y, depth_axis) * matrix(0, 3) + cross(depth_axis, x) * matrix(1, 3) + axis * offset) *
                 (-1 / determinant);
  return camera;
}

void check_option_conflicts(const CameraOptions& options) {
  const bool matrix = options.clip_from_world.has_value(), from_file = options.scene_camera.has_value();
  if (int{matrix} + int{from_file} + int{options.eye.has_value()} + int{options.orbit.has_value()} > 1) {
    throw InputError("--camera, --orbit, --eye and --matrix are mutually exclusive. Specify only one.");
  }
  if ((matrix || from_file) && (options.look_at || options.up || options.orthographic)) {
    throw InputError("--look-at, --up and --orthographic apply to --eye or --orbit, not to --camera or --matrix.");
  }
  if (matrix && (options.fov || options.near || options.far)) {
    throw InputError("--matrix defines the entire projection. Remove --fov, --near and --far.");
  }
  if (!matrix && options.zero_to_one)
    throw InputError("--zero-to-one requires --matrix. Add --matrix, or remove --zero-to-one.");
}

}  // namespace

Camera translate_camera(Camera camera, Double3 offset) {
  if (offset == Double3{}) return camera;
  Matrix old_from_new;
  old_from_new(0, 3) = -offset.x;
  old_from_new(1, 3) = -offset.y;
  old_from_new(2, 3) = -offset.z;
  camera.clip_from_world = camera.clip_from_world * old_from_new;
  if (camera.camera_from_world) camera.camera_from_world = *camera.camera_from_world * old_from_new;
  camera.eye = camera.eye + offset;
  return camera;
}

Camera make_camera(const Scene& scene, std::span<const std::uint32_t> submeshes, const CameraOptions& options,
                   Size size) {
  check_option_conflicts(options);
  const double aspect = static_cast<double>(size.width) / size.height;
  const Double3 origin = to_double(scene.origin);
  const Camera camera =
      options.clip_from_world
          ? translate_camera(matrix_to_camera(*options.clip_from_world, options.zero_to_one), origin * -1)
      : options.scene_camera
          ? parameters_to_camera(
                resolve_scene_camera(find_camera(scene, *options.scene_camera), options, origin, aspect), aspect)
          : parameters_to_camera(
                resolve_free_camera(compute_bounding_sphere(scene, submeshes), options, origin, aspect), aspect);
  if (!std::ranges::all_of(camera.clip_from_world.values, [](double value) { return std::isfinite(value); })) {
    throw InputError(scene.name + ": the camera's matrix is not finite. Check its position, size, --near and --far.");
  }
  return camera;
}

}  // namespace texkiln
