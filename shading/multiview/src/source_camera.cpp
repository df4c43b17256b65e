#include "texkiln/source_camera.h"

#include "texkiln/error.h"

namespace texkiln {

PinholeCamera scale_intrinsics(PinholeCamera camera, Size size) {
  const double scale = size.width / camera.width.value_or(size.width);
  if (!(camera.focal_x > 0 && camera.focal_y > 0 && scale > 0))
    throw InputError("the focal lengths and the width in the intrinsics must be above 0.");
  // A downscaled image's height is rounded.
  if (camera.height && !(std::abs(*camera.height * scale - size.height) <= 1.5)) {
    throw InputError("the image is {}x{}, but its intrinsics are for {:g}x{:g}. Check that it is not rotated.",
                     size.width, size.height, camera.width.value_or(size.width), *camera.height);
  }
  camera.focal_x *= scale;
  camera.focal_y *= scale;
  camera.center_x = camera.center_x ? *camera.center_x * scale : size.width / 2.0;
  camera.center_y = camera.center_y ? *camera.center_y * scale : size.height / 2.0;
  camera.width = size.width;
  camera.height = size.height;
  return camera;
}

CameraOptions to_camera_options(const SourceCamera& camera, Size size) {
  if (!camera.pinhole) return camera.options;
  // Depth is reversed and the far plane at infinity, so the near plane does not affect the precision.
  constexpr double kNearDistance = 0x1p-20;
  const PinholeCamera pinhole = scale_intrinsics(*camera.pinhole, size);
  Matrix clip_from_camera;
  clip_from_camera(0, 0) = 2 * pinhole.focal_x / size.width;
  clip_from_camera(0, 2) = 2 * *pinhole.center_x / size.width - 1;
  clip_from_camera(1, 1) = -2 * pinhole.focal_y / size.height;
  clip_from_camera(1, 2) = 1 - 2 * *pinhole.center_y / size.height;
  clip_from_camera(2, 3) = -2 * kNearDistance;
  clip_from_camera(3, 2) = 1;
  clip_from_camera(3, 3) = 0;
  return {.clip_from_world = clip_from_camera * pinhole.camera_from_world};
}

}  // namespace texkiln
