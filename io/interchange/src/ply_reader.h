#pragma once

#include <string>

#include "source_model.h"

namespace texkiln::interchange {

/// Parses a PLY file. Throws InputError, without the file's name.
/// assimp 5.2 is not used: it merges per-corner UVs across seams, and substitutes values for truncated records.
SourceModel read_ply(std::string bytes);

}  // namespace texkiln::interchange
