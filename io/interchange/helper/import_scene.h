#pragma once

#include <string>

#include "source_model.h"

namespace texkiln::interchange {

/// Validates `bytes` and parses them with assimp, which opens no file. Throws InputError, without the file's name.
SourceModel import_scene(std::string bytes, Format format, Content content);

}  // namespace texkiln::interchange
