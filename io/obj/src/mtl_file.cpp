#include "mtl_file.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "obj/limits.h"
#include "obj/tokenizer.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln::obj {
namespace {

enum class ValueType : std::uint8_t { kNumber, kColor, kTexture };

struct Keyword {
  std::string_view lower_name, canonical_name;
  ValueType value_type;
  bool is_blender_only = false;  // Ignored in files from other exporters.
};

constexpr auto kKeywords = std::to_array<Keyword>({
    {"kd", "Kd", ValueType::kColor},
    {"ka", "Ka", ValueType::kColor, true},
    {"illum", "illum", ValueType::kNumber, true},
    {"ke", "Ke", ValueType::kColor},
    {"d", "d", ValueType::kNumber},
    {"tr", "Tr", ValueType::kNumber},
    {"ns", "Ns", ValueType::kNumber},
    {"pr", "Pr", ValueType::kNumber},
    {"pm", "Pm", ValueType::kNumber},
    {"map_kd", "map_Kd", ValueType::kTexture},
    {"map_ke", "map_Ke", ValueType::kTexture},
    {"map_d", "map_d", ValueType::kTexture},
    {"map_ns", "map_Ns", ValueType::kTexture},
    {"map_pr", "map_Pr", ValueType::kTexture},
    {"map_pm", "map_Pm", ValueType::kTexture},
    {"refl", "refl", ValueType::kTexture},
    {"map_refl", "refl", ValueType::kTexture},
    {"norm", "norm", ValueType::kTexture},
    {"map_kn", "norm", ValueType::kTexture},
    {"bump", "bump", ValueType::kTexture},
    {"map_bump", "bump", ValueType::kTexture},
});

struct TextureOption {
  std::string_view name;
  /// tinyobjloader always consumes this many tokens, and would consume the file name if a value were omitted.
  std::size_t value_count = 0;
  double default_value = 0;
  std::string_view choices;  // The allowed keyword values; empty allows any.
};

constexpr auto kTextureOptions = std::to_array<TextureOption>({
    {"-o", 3, 0},
    {"-s", 3, 1},
    {"-t", 3, 0},
    {"-mm", 2, 1},
    {"-bm", 1},
    {"-boost", 1},
    {"-texres", 1},
    {"-clamp", 0, 0, "|on|off|"},
    {"-blendu", 0, 0, "|on|off|"},
    {"-blendv", 0, 0, "|on|off|"},
    {"-cc", 0, 0, "|on|off|"},
    {"-imfchan", 0, 0, "|r|g|b|m|l|z|"},
    {"-type"},
    {"-colorspace", 0, 0, "|srgb|linear|raw|non-color|"},
});

/// Appends the nearest float with 17 digits, so that tinyobjloader's inexact parser rounds to the same float.
void append_number(double value, std::string& line) {
  const auto rounded = static_cast<float>(value);
  if (!std::isfinite(rounded)) throw ParseError("{} is not a finite float. Correct it.", value);
  line += format_text(" {:.16e}", static_cast<double>(rounded));
}

/// Appends a scalar or colour to `line`. Returns false if the statement has no usable value.
bool append_factor(const Keyword& keyword, std::string_view arguments, std::string& line) {
  std::array<double, 4> numbers{};  // Some exporters add an alpha to colours.
  const std::size_t count = read_numbers(arguments, numbers),
                    expected = keyword.value_type == ValueType::kColor ? 3 : 1;
  if (count != 1 && !(expected == 3 && (count == 3 || count == 4))) {
    throw ParseError("\"{}\" has {} numbers, expected {}. Correct it.", keyword.canonical_name, count, expected);
  }
  if (keyword.canonical_name == "Kd" && std::ranges::max(numbers) >= 2) {
    throw ParseError("\"Kd\" has a component of 2 or more. If it is in 0..255, divide it by 255.");
  }
  if (keyword.canonical_name == "Ns" && !std::isfinite(numbers[0]))
    return false;  // Exporters divide by a roughness of 0.
  if (keyword.canonical_name == "illum") {
    line += format_text(" {:.0f}", std::clamp(numbers[0], 0.0, 10.0));
    return true;
  }
  for (std::size_t i = 0; i < expected; ++i) append_number(numbers[count == 1 ? 0 : i], line);
  return true;
}

/// Consumes the values of `option` from `remaining`, and appends the normalized option to `line`.
void append_option(const TextureOption& option, std::string_view& remaining, std::string& line) {
  if (option.value_count == 0) {
    const std::string token = to_lower_case(consume_token(remaining));
    if (token.empty() || !(option.choices.empty() || option.choices.find('|' + token + '|') != std::string::npos)) {
      throw ParseError("{} cannot be {}. Correct it.", option.name, quote_text(token));
    }
    if (option.name != "-cc") line += format_text(" {} {}", option.name, token);  // tinyobjloader does not support -cc.
    return;
  }
  line.append(" ").append(option.name);
  for (std::size_t i = 0; i < option.value_count; ++i) {
    std::string_view lookahead = remaining;
    const std::string_view token = consume_token(lookahead);
    double value = option.default_value;
    if (i == 0 || (!token.empty() && token.find_first_not_of("0123456789+-.,eE") == std::string::npos)) {
      if (read_numbers(token, {&value, 1}) == 0) throw ParseError("{} has no value. Add it.", option.name);
      remaining = lookahead;
    }
    append_number(value, line);
  }
}

/// Appends a normalized texture statement. Options may precede or follow the file name, which may contain spaces.
/// Returns the name, which is empty if the exporter writes texture keywords unconditionally.
std::string_view append_texture(std::string_view arguments, std::string& line) {
  line += format_text(" -imfchan {}", kDefaultChannel);
  std::string_view remaining = parse_name(arguments), file;
  bool is_name_complete = false;
  for (std::string_view token = consume_token(remaining); !token.empty(); token = consume_token(remaining)) {
    const auto* option = std::ranges::find(kTextureOptions, to_lower_case(token), &TextureOption::name);
    if (option != kTextureOptions.end()) {
      append_option(*option, remaining, line);
      is_name_complete = !file.empty();
    } else if (is_name_complete) {
      throw ParseError("{} is neither an option nor part of the file name. Remove it.", quote_text(token));
    } else {
      file = {file.empty() ? token.data() : file.data(), token.data() + token.size()};
    }
  }
  line.append(" ").append(file);
  return file;
}

/// Declares a texture as an input, so that it is not overwritten even if no map samples it.
void declare_texture(InputFiles& inputs, const std::filesystem::path& mtl_path, const StatementReader& statement) {
  constexpr auto kUnprefixed = std::to_array<std::string_view>({"bump", "decal", "disp", "norm", "refl"});
  if (!statement.get_keyword().starts_with("map_") && !std::ranges::contains(kUnprefixed, statement.get_keyword()))
    return;
  try {
    std::string line;
    const std::string_view name = append_texture(statement.get_arguments(), line);
    if (!name.empty()) inputs.declare_file(find_file(inputs, mtl_path, name));
  } catch (const std::runtime_error&) {
    // An invalid texture is an error only for a map that samples it.
  }
}

void add_statement(const StatementReader& statement, MtlDefinition& definition) {
  const auto* keyword = std::ranges::find(kKeywords, statement.get_keyword(), &Keyword::lower_name);
  if (keyword == kKeywords.end()) {
    // Reject malformed keywords, such as "Kd" joined to its value, or a line with a missing prefix.
    if (statement.get_keyword().find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos) return;
    throw ParseError("{} is not an MTL statement. Correct the line, or start it with #.",
                     quote_text(statement.get_keyword()));
  }
  if (keyword->is_blender_only && !definition.is_from_blender) return;
  const bool was_absent = definition.keywords.insert(keyword->canonical_name).second;  // Kept if parsing throws.
  std::string line(keyword->canonical_name);
  const bool has_value = keyword->value_type == ValueType::kTexture
                             ? !append_texture(statement.get_arguments(), line).empty()
                             : append_factor(*keyword, statement.get_arguments(), line);
  if (has_value) {
    definition.text.append(line).push_back('\n');
  } else if (was_absent) {
    definition.keywords.erase(keyword->canonical_name);
  }
}

}  // namespace

std::vector<MtlDefinition> read_mtl_file(InputFiles& inputs, const std::filesystem::path& path) {
  const std::string text = read_text(inputs, path, kMaxMtlBytes);
  const bool is_from_blender = std::string_view(text).substr(0, text.find('\n')).contains("# Blender");
  std::vector<MtlDefinition> definitions;
  for (StatementReader statement(text); statement.read_next();) {
    if (statement.get_keyword() == "newmtl") {
      if (definitions.size() == kMaxMaterials) {
        throw InputError(format_line_error(path, statement.get_line_number(),
                                           format_text("more than {} materials. Merge some.", kMaxMaterials)));
      }
      definitions.push_back({.name = std::string(parse_name(statement.get_arguments())),
                             .file = path,
                             .is_from_blender = is_from_blender});
    } else if (!definitions.empty()) {
      declare_texture(inputs, path, statement);
      try {
        add_statement(statement, definitions.back());
      } catch (const ParseError& error) {
        if (definitions.back().error.empty())
          definitions.back().error = format_line_error(path, statement.get_line_number(), error.what());
      }
    }
  }
  return definitions;
}

}  // namespace texkiln::obj
