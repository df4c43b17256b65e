#pragma once

#include "rasterizer/tile_binner.h"
#include "texkiln/compute.h"
#include "texkiln/scene.h"

namespace texkiln {

/// Runs `task`, and prefixes the message of any LayoutError with the file and face names.
inline void run_with_face_errors(const Scene& scene, const std::function<void()>& task) {
  try {
    run_in_task_arena({}, task);
  } catch (const LayoutError& error) {
    throw LayoutError(error.triangle, scene.name + ": " + describe_face(scene, error.triangle) + " " + error.what());
  }
}

}  // namespace texkiln
