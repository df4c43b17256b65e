#pragma once

#include <string>
#include <string_view>

namespace texkiln {

/// Returns the contents of a text file as UTF-8, without its byte order mark. That mark alone selects UTF-16.
/// Throws InputError for invalid UTF-16 or a NUL character, with `file_name` in the message.
std::string decode_text(std::string bytes, std::string_view file_name);

}  // namespace texkiln
