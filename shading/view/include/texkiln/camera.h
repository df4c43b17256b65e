// Clip space is OpenGL's: a point is visible if x, y and z are each in [-w, w], and y = w is the image's top edge.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

/// The camera position in spherical coordinates around the look-at point.
struct Orbit {
  double azimuth = 30;             // Degrees about +Y, from +Z towards +X.
  double elevation = 20;           // Degrees towards +Y.
  std::optional<double> distance;  // Unset: fits the model to the view for any azimuth and elevation.
};

/// At most one of `clip_from_world`, `scene_camera`, `eye` and `orbit` may be set. None means the default orbit.
struct CameraOptions {
  std::optional<Matrix> clip_from_world;
  bool zero_to_one = false;  // `clip_from_world` puts the near plane at z = 0, as Direct3D and Vulkan do.
  std::optional<std::string> scene_camera;  // A name or a zero-based index in Scene::cameras.
  std::optional<Double3> eye;
  std::optional<Orbit> orbit;

  std::optional<Double3> look_at;   // Unset: the model's centre.
  std::optional<Double3> up;        // Unset: +Y.
  std::optional<double> fov;        // Vertical, in degrees. Unset: 40.
  bool orthographic = false;        // The view volume has the size that `fov` spans at `look_at`.
  std::optional<double> near, far;  // Unset: fitted to the model's bounds.
};

struct Camera {
  Matrix clip_from_world;
  /// The projection and view matrices; unset if `clip_from_world` was supplied. The camera looks down -Z with +Y up.
  std::optional<Matrix> clip_from_camera, camera_from_world;
  Double3 eye, forward;  // A point's view depth is dot(point - eye, forward).
  bool orthographic = false;
};

/// Returns a camera that frames `submeshes` in an image of `size`. `options` are in world coordinates; the result is
/// relative to Scene::origin, as the mesh is. Throws InputError.
Camera make_camera(const Scene& scene, std::span<const std::uint32_t> submeshes, const CameraOptions& options,
                   Size size);

/// Returns the equivalent camera for coordinates translated by `offset`.
Camera translate_camera(Camera camera, Double3 offset);

}  // namespace TEXKILN_API texkiln
