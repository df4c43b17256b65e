#pragma once

#include <filesystem>

#include "texkiln/image_file.h"

namespace texkiln {

/// Reads an image for comparison, like read_image() with a limit of kMaxImageTexels. Throws InputError if the file has
/// channels other than colour and alpha, or several parts, since those would not be compared.
Image read_image_strictly(InputFiles& inputs, const std::filesystem::path& path, ImageRole role = ImageRole::kData);

}  // namespace texkiln
