#pragma once

#include <filesystem>

namespace texkiln {

/// Locates a module or helper program that the build wrote to `build_path`. Binaries in the build tree use that file;
/// others search their own directory, then PREFIX/lib/texkiln. The returned path may not exist.
std::filesystem::path find_module_path(const std::filesystem::path& build_path);

}  // namespace texkiln
