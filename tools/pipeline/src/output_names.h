#pragma once

#include <string>
#include <vector>

#include "pipeline/output_format.h"
#include "texkiln/atlas.h"

namespace texkiln {

/// Converts a name from a model or shader to a portable file name component.
std::string sanitize_file_name(std::string name);

/// Returns a portable file name component for each set; they are unique even on case-insensitive file systems.
std::vector<std::string> make_set_file_names(const std::vector<TextureSet>& sets);

}  // namespace texkiln
