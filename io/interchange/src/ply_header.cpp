#include "ply_header.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "obj/tokenizer.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln::interchange {
namespace {

/// Each PlyType has two names.
constexpr auto kTypeNames =
    std::to_array<std::string_view>({"char", "int8", "uchar", "uint8", "short", "int16", "ushort", "uint16", "int",
                                     "int32", "uint", "uint32", "float", "float32", "double", "float64"});
constexpr auto kEncodingNames = std::to_array<std::string_view>({"ascii", "binary_little_endian", "binary_big_endian"});

std::string consume_keyword(std::string_view& line) { return to_lower_case(obj::consume_token(line)); }

[[noreturn]] void throw_invalid_token(std::string_view token, std::string_view expected) {
  throw InputError("the PLY header has {}, expected {}. Export the model again.", obj::quote_text(token), expected);
}

std::size_t find_name_index(std::span<const std::string_view> names, std::string_view name, std::string_view expected) {
  const auto match = std::ranges::find(names, name);
  if (match == names.end()) throw_invalid_token(name, expected);
  return match - names.begin();
}

PlyType parse_type(std::string_view name) {
  return static_cast<PlyType>(find_name_index(kTypeNames, name, "a property type") / 2);
}

PlyProperty parse_property(std::string_view line) {
  PlyProperty property;
  std::string type = consume_keyword(line);
  if (type == "list") {
    property.count_type = parse_type(consume_keyword(line));
    type = consume_keyword(line);
  }
  property.type = parse_type(type);
  property.name = consume_keyword(line);
  return property;
}

PlyElement parse_element(std::string_view line) {
  PlyElement element = {consume_keyword(line)};
  const std::string_view count = obj::consume_token(line);
  const auto [end, error] = std::from_chars(count.data(), count.data() + count.size(), element.count);
  if (error != std::errc{} || end != count.data() + count.size()) throw_invalid_token(count, "an element count");
  return element;
}

/// Every property takes at least one byte, which bounds allocations by the file's size.
void check_record_counts(const PlyHeader& header, std::size_t byte_count) {
  for (const PlyElement& element : header.elements) {
    if (element.count > byte_count / std::max<std::size_t>(element.properties.size(), 1)) {
      throw InputError("truncated: the header declares {} {} records, but {} bytes remain. Export the model again.",
                       element.count, obj::quote_text(element.name), byte_count);
    }
    byte_count -= element.count * element.properties.size();
  }
}

}  // namespace

std::string_view consume_line(std::string_view& text) {
  std::string_view line;
  // Searches in windows, because a file may lack one of the two characters entirely.
  for (std::size_t window = 64;; window *= 2) {
    line = text.substr(0, window);
    line = line.substr(0, line.find('\n'));
    line = line.substr(0, line.find('\r'));
    if (line.size() < window) break;
  }
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

PlyHeader consume_ply_header(std::string_view& bytes) {
  PlyHeader header;
  std::string_view line = consume_line(bytes);
  if (consume_keyword(line) != "ply") throw InputError("not a PLY file: the first line is not \"ply\".");
  std::optional<PlyEncoding> encoding;
  while (true) {
    if (bytes.empty()) throw InputError("truncated: the PLY header has no end_header line. Export the model again.");
    line = consume_line(bytes);
    const std::string keyword = consume_keyword(line);
    if (keyword == "end_header") break;
    // Other lines are ignored, since some exporters omit the "comment" keyword.
    if (keyword == "format") {
      encoding = static_cast<PlyEncoding>(find_name_index(kEncodingNames, consume_keyword(line), "a format"));
    } else if (keyword == "element") {
      header.elements.push_back(parse_element(line));
    } else if (keyword == "property") {
      if (header.elements.empty()) throw_invalid_token(keyword, "an element");
      header.elements.back().properties.push_back(parse_property(line));
    } else if (keyword == "comment" && consume_keyword(line) == "texturefile") {
      header.texture_names.emplace_back(obj::parse_name(line));
    }
  }
  if (!encoding) throw_invalid_token("end_header", "a format line");
  header.encoding = *encoding;
  check_record_counts(header, bytes.size());
  return header;
}

}  // namespace texkiln::interchange
