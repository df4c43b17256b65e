#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "texkiln/visibility.h"

namespace TEXKILN_API texkiln {

inline constexpr std::uintmax_t kMaxFileBytes = std::uintmax_t{16} << 30;

/// Reads a regular file. Throws InputError with the path and the cause; checks `max_bytes` before reading.
std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes = kMaxFileBytes);

/// Converts ASCII letters only.
std::string to_lower_case(std::string_view text);

/// Returns the extension with its dot: ".obj" for "Chair.OBJ".
std::string get_lower_case_extension(const std::filesystem::path& path);

}  // namespace TEXKILN_API texkiln
