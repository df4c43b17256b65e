#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/input_files.h"

namespace texkiln::obj {

/// The -imfchan value of a texture that omits the option. tinyobjloader's default, "m", selects alpha.
inline constexpr char kDefaultChannel = '-';

/// One material of an MTL file, validated and normalized to the syntax that tinyobjloader parses correctly.
struct MtlDefinition {
  std::string name;
  std::filesystem::path file;
  std::string text;                     // The supported statements.
  std::set<std::string_view> keywords;  // Those in `text`; tinyobjloader does not distinguish defaults.
  std::string error;                    // The message for the first invalid statement.
  bool is_from_blender = false;

  bool has_keyword(std::string_view keyword) const { return keywords.contains(keyword); }
};

/// Throws InputError if the file cannot be read as text.
std::vector<MtlDefinition> read_mtl_file(InputFiles& inputs, const std::filesystem::path& path);

}  // namespace texkiln::obj
