#pragma once

#include "texkiln/draw_files.h"

namespace texkiln {

/// Call it within run_in_task_arena(). Throws InputError, with the JSON pointer of the invalid value.
DrawFile parse_json_draw_file(std::string_view text, const std::filesystem::path& path, InputFiles& inputs);

}  // namespace texkiln
