#include "base/decode_text.h"

#include <iconv.h>

#include "base/parallel_arrays.h"
#include "texkiln/error.h"

namespace texkiln {

std::string decode_text(std::string bytes, std::string_view file_name) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    std::string text(bytes.size() / 2 * 3, '\0');
    char *input = bytes.data(), *output = text.data();
    std::size_t input_size = bytes.size(), output_size = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1) throw MachineError("the C library cannot convert UTF-16.");
    iconv(converter, &input, &input_size, &output, &output_size);
    iconv_close(converter);
    if (input_size > 0) throw InputError("{}: its UTF-16 text is invalid. Save it again, as UTF-8.", file_name);
    text.resize(text.size() - output_size);
    bytes = std::move(text);
  }
  constexpr std::size_t kBlockBytes = 1 << 22;
  const auto reject_nul = [&](ArrayBlock block) {
    const std::size_t offset = std::string_view(bytes).substr(0, block.end).find('\0', block.begin);
    if (offset == std::string::npos) return;
    throw InputError(
        "{}: byte {} is NUL, so the file is corrupt, not text, or UTF-16 without a byte order mark. Save it "
        "again, as UTF-8.",
        file_name, offset + 1);
  };
  parallel_for_blocks(bytes.size(), reject_nul, kBlockBytes);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace texkiln
