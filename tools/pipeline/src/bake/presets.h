#pragma once

#include <string>

#include "texkiln/bake_files.h"

namespace texkiln {

/// Sets the maps, packs, normal convention and name template that `job.preset` implies. Throws InputError.
void apply_preset(BakeJob& job);

/// Returns the value of {map} in the file names of `map`.
std::string get_map_label(std::optional<Preset> preset, const std::string& map);

}  // namespace texkiln
