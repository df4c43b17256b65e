#pragma once

#include "texkiln/draw_files.h"

namespace texkiln {

/// Parses a script of piglit's shader_runner. Throws InputError, with the line of a command that is not supported.
DrawFile parse_shader_test(std::string_view text, const std::filesystem::path& path);

}  // namespace texkiln
