#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace texkiln::interchange {

enum class PlyType : std::uint8_t { kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kFloat32, kFloat64 };
enum class PlyEncoding : std::uint8_t { kAscii, kLittleEndian, kBigEndian };

struct PlyProperty {
  std::string name;  // In lower case.
  PlyType type{};
  std::optional<PlyType> count_type;  // Set for a list.
};

struct PlyElement {
  std::string name;  // In lower case.
  std::uint64_t count = 0;
  std::vector<PlyProperty> properties;
};

struct PlyHeader {
  PlyEncoding encoding{};
  std::vector<PlyElement> elements;
  std::vector<std::string> texture_names;  // From MeshLab's "comment TextureFile".
};

/// Removes the first line from `text`, and returns it without its LF, CRLF or CR.
std::string_view consume_line(std::string_view& text);

/// Removes the header from `bytes`. Throws InputError, also if it declares more records than the rest can contain.
PlyHeader consume_ply_header(std::string_view& bytes);

}  // namespace texkiln::interchange
