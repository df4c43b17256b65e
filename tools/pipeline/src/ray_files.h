#pragma once

#include "texkiln/settings.h"

namespace texkiln {

/// Validates `settings.ray_files`, and puts placeholder scenes in `options` for its validation. Throws InputError.
void check_ray_files(const BakeSettings& settings, BakeOptions& options);

/// Loads `settings.ray_files` into `options`, rebased to the baked scene's `origin`. Throws InputError.
void load_ray_files(const BakeSettings& settings, const std::shared_ptr<InputFiles>& inputs, Vec3 origin,
                    BakeOptions& options);

}  // namespace texkiln
