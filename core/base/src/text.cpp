#include "base/text.h"

#include "texkiln/error.h"

namespace texkiln {

std::string format_arguments(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

Error::Error(std::format_args arguments, std::string_view format) : runtime_error(std::vformat(format, arguments)) {}

std::string encode_base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view chunk = bytes.substr(first, 3);
    unsigned bits = 0;
    for (std::size_t k = 0; k < chunk.size(); ++k) bits |= static_cast<unsigned char>(chunk[k]) << (16 - 8 * k);
    for (std::size_t k = 0; k < 4; ++k) text += k <= chunk.size() ? kDigits[bits >> (18 - 6 * k) & 63] : '=';
  }
  return text;
}

}  // namespace texkiln
