#include "frontend/source_text.h"

#include <array>
#include <sstream>
#include <utility>

#include "base/decode_text.h"
#include "base/text.h"
#include "shader_limits.h"
#include "texkiln/error.h"

namespace texkiln::glsl {
namespace {

constexpr std::string_view kIdentifierChars = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// glslang accepts line continuation only from GLSL 4.20, but drivers do in every version. Preserves the numbers of
/// subsequent lines.
std::string join_continued_lines(std::string_view text) {
  std::string joined;
  for (std::size_t k = 0, pending_newlines = 0; k < text.size(); ++k) {
    if (text.substr(k).starts_with("\\\n")) {
      ++k, ++pending_newlines;
    } else {
      joined.append(text[k] == '\n' ? 1 + std::exchange(pending_newlines, 0) : 1, text[k]);
    }
  }
  return joined;
}

struct ShadertoyUniform {
  std::string_view type, name, suffix;
};

constexpr auto kShadertoyUniforms = std::to_array<ShadertoyUniform>({
    {"vec3", "iResolution"},
    {"float", "iTime"},
    {"float", "iTimeDelta", " = 1.0 / 60.0"},
    {"float", "iFrameRate", " = 60.0"},
    {"int", "iFrame"},
    {"vec4", "iMouse"},
    {"vec4", "iDate"},
    {"float", "iSampleRate", " = 44100.0"},
    {"float", "iChannelTime", "[4]"},
    {"vec3", "iChannelResolution", "[4]"},
    {"sampler2D", "iChannel0"},
    {"sampler2D", "iChannel1"},
    {"sampler2D", "iChannel2"},
    {"sampler2D", "iChannel3"},
});

}  // namespace

std::size_t find_tokens(std::string_view text, std::string_view tokens, std::size_t start) {
  const auto is_identifier_char = [&](std::size_t position) {
    return position < text.size() && kIdentifierChars.find(text[position]) != text.npos;
  };
  for (std::size_t position = text.find(tokens, start); position != text.npos;
       position = text.find(tokens, position + 1)) {
    if (!is_identifier_char(position - 1) && !is_identifier_char(position + tokens.size())) return position;
  }
  return text.npos;
}

std::string normalize_source(std::string_view file_bytes, const std::string& name) {
  const std::string decoded = decode_text(std::string(file_bytes), name);
  const std::string_view bytes = decoded;
  std::string text;
  for (std::size_t k = 0; k < bytes.size(); ++k) {
    // Code that was copied from a web page has no-break spaces.
    const bool is_space = bytes.substr(k).starts_with("\xC2\xA0");
    if (is_space || bytes.substr(k).starts_with("\r\n")) ++k;
    text += is_space ? ' ' : bytes[k] == '\r' ? '\n' : bytes[k];
  }
  return join_continued_lines(text + '\n');
}

std::string make_define_directives(const std::vector<std::string>& defines) {
  std::string lines;
  for (const std::string& define : defines) {
    const std::string name = define.substr(0, define.find('='));
    const std::string value = name == define ? "1" : define.substr(name.size() + 1);
    if (name.empty() || name.find_first_not_of(kIdentifierChars) != name.npos || name[0] <= '9' ||
        value.find_first_of("\r\n\\") != value.npos) {
      throw InputError("-D {}: write NAME or NAME=VALUE, on one line.", define);
    }
    lines += format_text("#define {} {}\n", name, value);
  }
  return lines;
}

void check_expression_lengths(std::string_view preprocessed, const std::string& name) {
  std::vector<int> operator_counts = {0};  // Per bracket depth.
  for (const char character : preprocessed) {
    if (character == '(' || character == '{') operator_counts.push_back(operator_counts.back());
    if ((character == ')' || character == '}') && operator_counts.size() > 1) operator_counts.pop_back();
    if (character == ',' || character == ';')
      operator_counts.back() = operator_counts.size() > 1 ? operator_counts[operator_counts.size() - 2] : 0;
    if (std::string_view("+-*/%&|^<>=.[").find(character) != std::string_view::npos &&
        ++operator_counts.back() > kMaxOperators) {
      throw InputError("{}: has an expression of over {} operators. Split it into several statements.", name,
                       kMaxOperators);
    }
  }
}

bool is_shadertoy(std::string_view preprocessed) {
  return contains_tokens(preprocessed, "void mainImage") && !contains_tokens(preprocessed, "void main");
}

std::string make_shadertoy_prelude(std::string_view preprocessed) {
  std::string prelude;
  // iGlobalTime is the former name of iTime.
  const bool has_global_time =
      contains_tokens(preprocessed, "iGlobalTime") && !contains_tokens(preprocessed, "float iGlobalTime");
  if (has_global_time)
    prelude += contains_tokens(preprocessed, "iTime") ? "#define iGlobalTime iTime\n"
                                                      : "uniform float iTime;\n#define iGlobalTime iTime\n";
  for (const ShadertoyUniform& uniform : kShadertoyUniforms) {
    const std::string declaration = format_text("uniform {} {}", uniform.type, uniform.name);
    if (contains_tokens(preprocessed, uniform.name) && !contains_tokens(preprocessed, declaration)) {
      prelude += format_text("{}{};\n", declaration, uniform.suffix);
    }
  }
  if (!contains_tokens(preprocessed, "iResolution")) prelude += "uniform vec3 iResolution;\n";
  // These are keywords of GLSL 4.50, but ordinary names in Shadertoy's version.
  for (const char* keyword : {"buffer", "precise", "shared"})
    prelude += format_text("#define {0} shadertoy_{0}\n", keyword);
  // Shadertoy's y axis points up. These are functions, since glslang re-expands a self-referential macro each time it
  // is an argument of another macro.
  if (contains_tokens(preprocessed, "dFdy")) {
    for (const char* type : {"float", "vec2", "vec3", "vec4"})
      prelude += format_text("{0} shadertoy_dFdy({0} x) {{ return -dFdy(x); }}\n", type);
  }
  return prelude + "vec4 shadertoy_coord();\n#define gl_FragCoord shadertoy_coord()\n#define dFdy shadertoy_dFdy\n";
}

std::optional<std::string> scope_do_statements(std::string_view preprocessed) {
  std::string text(preprocessed);
  const auto skip_word = [&](std::size_t start) {
    return text.find_first_not_of(" \n", text.find_first_not_of(kIdentifierChars, start));
  };
  for (std::size_t start = find_tokens(text, "do"); start != text.npos; start = find_tokens(text, "do", start + 2)) {
    const std::size_t first = skip_word(start), second = skip_word(first), end = text.find(';', start);
    // Only a declaration, or a statement that a keyword starts, has two words in a row.
    if (second >= end || end == text.npos || !kIdentifierChars.contains(text[first]) ||
        !kIdentifierChars.contains(text[second]) || find_tokens(text, "do", first) == first)
      continue;
    text.insert(end + 1, "}").insert(first, "{");
  }
  return text.size() == preprocessed.size() ? std::nullopt : std::optional(text);
}

std::string make_driver_source(std::string_view preprocessed, std::string version) {
  std::string extensions, code;
  std::istringstream lines{std::string(preprocessed)};
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line.starts_with("#version")) {
      version = line + '\n';
    } else if (line.starts_with("#extension")) {
      if (line.find("GL_GOOGLE_") == line.npos) extensions += line + '\n';
    } else if (!line.starts_with('#')) {
      code += line + '\n';
    }
  }
  return version + extensions + code;
}

}  // namespace texkiln::glsl
