#pragma once

#include <filesystem>
#include <optional>

#include "texkiln/image_file.h"

namespace texkiln {

/// Returns the image format implied by the extension of `output`, or nullopt for a directory. Throws InputError for an
/// unsupported output format.
std::optional<FileFormat> infer_output_format(const std::filesystem::path& output);

}  // namespace texkiln
