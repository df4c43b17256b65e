#include "gltf/uri.h"

#include <array>
#include <charconv>
#include <cstdint>

#include "file/real_path.h"
#include "gltf/format_errors.h"

namespace texkiln::gltf {
namespace {

namespace fs = std::filesystem;

// '+' and any '%' that does not start a valid escape are literal.
std::string decode_percent_escapes(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<std::uint8_t>(text[i]);
    if (byte == '%' && i + 2 < text.size()) {
      const char* digits = text.data() + i + 1;
      std::uint8_t escaped = 0;
      if (std::from_chars(digits, digits + 2, escaped, 16).ptr == digits + 2) {
        byte = escaped;
        i += 2;
      }
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

constexpr std::uint8_t kIgnoredCharacter = 64, kInvalidCharacter = 65;
constexpr auto kBase64Values = [] {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::uint8_t, 256> values{};
  values.fill(kInvalidCharacter);
  for (std::size_t i = 0; i < kDigits.size(); ++i) values[kDigits[i]] = i;
  for (const char ignored : std::string_view("= \t\r\n")) values[ignored] = kIgnoredCharacter;
  return values;
}();

// tinygltf's decoder stops silently at the first line break or invalid character.
std::string decode_base64(std::string_view text) {
  std::string decoded(text.size() * 3 / 4, '\0');
  char* out = decoded.data();
  std::uint32_t bit_buffer = 0;
  int bit_count = 0;
  for (const char& digit : text) {
    const std::uint8_t value = kBase64Values[static_cast<std::uint8_t>(digit)];
    if (value == kIgnoredCharacter) continue;
    if (value == kInvalidCharacter) throw_malformed("character {} of the data is not base64", &digit - text.data() + 1);
    bit_buffer = bit_buffer << 6 | value;
    bit_count += 6;
    if (bit_count >= 8) {
      bit_count -= 8;
      *out++ = static_cast<char>(bit_buffer >> bit_count);
    }
  }
  decoded.resize(out - decoded.data());
  return decoded;
}

}  // namespace

bool is_data_uri(std::string_view uri) { return uri.starts_with("data:"); }

std::string decode_data_uri(std::string_view uri) {
  const std::size_t comma = uri.find(',');
  if (comma == std::string_view::npos) throw_malformed("the data URI has no comma");
  const std::string_view data = uri.substr(comma + 1);
  return uri.substr(0, comma).ends_with(";base64") ? decode_base64(data) : decode_percent_escapes(data);
}

fs::path resolve_uri(InputFiles& inputs, const fs::path& model, std::string_view uri) {
  if (uri.find("://") != std::string_view::npos) {
    throw InputError("\"{}\" is not fetched. Move the file to the model's directory and use a relative URI.", uri);
  }
  const std::string name = decode_percent_escapes(uri);
  if (name.empty() || name.find('\0') != std::string::npos) throw_malformed("the URI is not a file name");
  return inputs.resolve_name(model, name);
}

std::string read_buffer_uri(InputFiles& inputs, const fs::path& model, std::string_view uri) {
  if (is_data_uri(uri)) return decode_data_uri(uri);
  const fs::path path = resolve_uri(inputs, model, uri);
  if (!is_in_model_directory(model, path)) {
    throw InputError("\"{}\" is outside the model's directory. Move the file into it.", uri);
  }
  return inputs.read_file(path);
}

}  // namespace texkiln::gltf
