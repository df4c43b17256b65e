#pragma once

#include <functional>

#include "texkiln/read_file.h"

namespace texkiln {

inline constexpr std::size_t kFileBlockBytes = 4 << 20;

/// Like read_file(). Calls `visit(index, bytes)` in parallel, for each block of kFileBlockBytes as soon as it is read.
std::string read_blocks(const std::filesystem::path& path, std::uintmax_t max_bytes,
                        const std::function<void(std::size_t, std::string_view)>& visit);

}  // namespace texkiln
