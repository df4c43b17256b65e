#pragma once

#include <format>
#include <string>
#include <string_view>

namespace texkiln {

/// std::vformat, compiled once.
std::string format_arguments(std::string_view format, std::format_args arguments);

/// std::format, without instantiating all standard formatters in each caller, which takes GCC 5 s per source file.
template <typename... Arguments>
std::string format_text(std::format_string<Arguments...> format, Arguments&&... arguments) {
  return format_arguments(format.get(), std::make_format_args(arguments...));
}

/// Formats each element of `values`, with `separator` between them.
template <typename Range>
std::string join_text(const Range& values, std::string_view separator) {
  std::string text;
  bool is_first = true;
  for (const auto& value : values) {
    text += format_text("{}{}", is_first ? "" : separator, value);
    is_first = false;
  }
  return text;
}

std::string encode_base64(std::string_view bytes);

}  // namespace texkiln
