#pragma once

#include <cstdint>

#include "texkiln/bake_files.h"

namespace texkiln {

/// Hashes all settings that affect texels, except the models, the map list, depths and formats. Includes in-memory
/// scenes and images, and the contents of the files that the settings name. Must be called within run_in_task_arena().
/// Throws InputError.
std::uint64_t hash_settings(BakeJob job, InputFiles& inputs);

}  // namespace texkiln
