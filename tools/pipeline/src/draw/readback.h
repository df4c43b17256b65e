// Access to the images that a DrawRenderer returns.
#pragma once

#include <filesystem>

#include "texkiln/command_list.h"
#include "texkiln/staged_files.h"

namespace texkiln {

/// Returns "color", "color 1", "depth" or "stencil".
std::string get_attachment_name(const ReadCommand& read);

/// Writes `image`, top row first, in the format of the extension of `path`; for .bin or .raw, its bytes without
/// padding. Throws InputError if the format would change a value.
void stage_attachment(const Image& image, const TargetFormat& format, const std::filesystem::path& path,
                      StagedFiles& files);

}  // namespace texkiln
