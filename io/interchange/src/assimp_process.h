#pragma once

#include <string>

#include "source_model.h"

namespace texkiln::interchange {

/// Parses `bytes` in the helper program, because corrupt files make assimp crash, loop or exhaust memory.
/// Throws InputError, without the file's name, or MachineError if the helper cannot run.
SourceModel read_with_assimp(std::string bytes, Format format, Content content);

}  // namespace texkiln::interchange
