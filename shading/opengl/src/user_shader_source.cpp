#include "user_shader_source.h"

#include <algorithm>
#include <charconv>
#include <span>
#include <vector>

namespace texkiln::gl {
namespace {

/// An identifier, a number or one other character.
struct Token {
  std::string_view whitespace, word;
};
using Tokens = std::span<const Token>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_uppercase(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_uppercase(c) || (c >= 'a' && c <= 'z') || c == '_'; }

std::vector<Token> tokenize_source(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t start = 0; (start = text.find_first_not_of(" \t\n")) != std::string_view::npos;) {
    const char first = text[start];
    const auto continues_token = [&](char c) { return is_letter(c) || is_digit(c) || (c == '.' && is_digit(first)); };
    std::size_t end = start + 1;
    while ((is_letter(first) || is_digit(first)) && end < text.size() && continues_token(text[end])) ++end;
    tokens.push_back({text.substr(0, start), text.substr(start, end - start)});
    text.remove_prefix(end);
  }
  return tokens;
}

bool is_in_list(std::string_view word, std::string_view words) {
  return words.find(' ' + std::string(word) + ' ') != std::string_view::npos;
}

/// Our globals start with tk_ and our macros with a capital. GLSL's keywords and built-in functions have no underscore
/// and no leading capital, so all such identifiers can be mangled.
bool may_collide(std::string_view word) {
  if (!is_letter(word[0]) || word.starts_with("gl_")) return false;
  return is_uppercase(word[0]) || word.find('_') != std::string_view::npos || word == "main";
}

/// Names that GLSL 1.20 and ES 1.00 leave to the user, and that 3.30 defines.
constexpr std::string_view kLaterNames =
    " texture round trunc inverse transpose determinant outerProduct sinh cosh tanh asinh acosh atanh isnan isinf modf "
    "roundEven textureSize textureLod textureProj textureGrad texelFetch flat smooth noperspective uint uvec2 uvec3 "
    "uvec4 "
    "active common partition filter sample patch ";

/// The compatibility profile's variables, which become globals.
constexpr std::string_view kLegacyVariables =
    " gl_FragColor gl_FragData gl_FragDepth gl_Color gl_SecondaryColor gl_TexCoord gl_FogFragCoord gl_PointCoord ";
constexpr std::string_view kLegacyDeclarations =
    "vec4 tk_gl_FragColor, tk_gl_FragData[8], tk_gl_Color, tk_gl_SecondaryColor, tk_gl_TexCoord[8];\n"
    "vec2 tk_gl_PointCoord;\nfloat tk_gl_FragDepth, tk_gl_FogFragCoord;\n";

/// Returns textureLod for texture2DLodEXT, and so on. Returns nothing for other names.
std::string modernize_texture_function(std::string_view word) {
  if (word.ends_with("EXT") || word.ends_with("ARB")) word.remove_suffix(3);
  for (const std::string_view prefix : {"texture2DRect", "texture1D", "texture2D", "texture3D", "textureCube"}) {
    if (!word.starts_with(prefix)) continue;
    const std::string name = "texture" + std::string(word.substr(prefix.size()));
    return is_in_list(name, " texture textureProj textureLod textureProjLod textureGrad textureProjGrad ") ? name : "";
  }
  return "";
}

std::string translate_word(std::string_view word, bool is_call, bool is_legacy) {
  if (word == "gl_FragCoord") return "tk_frag_coord";
  if (word == "gl_FrontFacing") return "(gl_FrontFacing || !tk_is_view)";  // In an atlas, for either UV winding.
  if (word == "gl_HelperInvocation") return "false";
  if (word == "gl_PrimitiveID") return "(tk_first_triangle + gl_PrimitiveID)";
  if (word == "gl_FragDepthEXT") return "tk_gl_FragDepth";
  if (word.starts_with("gl_") && is_in_list(word, kLegacyVariables)) return "tk_" + std::string(word);
  if (std::string modern = is_call ? modernize_texture_function(word) : ""; !modern.empty()) return modern;
  const bool is_reserved = (word == "texture" && !is_call) || (is_legacy && is_in_list(word, kLaterNames));
  return (may_collide(word) || is_reserved ? "user_" : "") + std::string(word);
}

std::string emit_tokens(Tokens tokens, bool is_legacy) {
  std::string text;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    text += tokens[k].whitespace;
    text += translate_word(tokens[k].word, k + 1 < tokens.size() && tokens[k + 1].word == "(", is_legacy);
  }
  return text;
}

int get_depth_change(std::string_view word) {
  return word == "(" || word == "{" ? 1 : word == ")" || word == "}" ? -1 : 0;
}

std::vector<Token> strip_layouts(const std::vector<Token>& tokens) {
  std::vector<Token> result;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (token->word != "layout") {
      result.push_back(*token);
      continue;
    }
    int depth = 0;
    do depth += get_depth_change((++token)->word);
    while (depth > 0);
  }
  return result;
}

/// Returns the token count of the first declaration or function definition.
std::size_t get_statement_length(Tokens tokens) {
  bool is_function = false;
  int depth = 0;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const std::string_view word = tokens[k].word;
    is_function |= depth == 0 && word == "{" && k > 0 && tokens[k - 1].word == ")";
    depth += get_depth_change(word);
    if (depth == 0 && (word == ";" || (word == "}" && is_function))) return k + 1;
  }
  return tokens.size();
}

/// Returns the index of the first token outside all brackets that is in `words`, or `tokens.size()`.
std::size_t find_top_level(Tokens tokens, std::string_view words) {
  int depth = 0;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    if (depth == 0 && is_in_list(tokens[k].word, words)) return k;
    depth += get_depth_change(tokens[k].word);
  }
  return tokens.size();
}

int parse_version(std::string_view header) {
  const std::string_view number = tokenize_source(header).at(2).word;
  int version = 0;
  std::from_chars(number.begin(), number.end(), version);
  return version;
}

std::string make_desktop_header(std::string_view header) {
  const std::vector<Token> words = tokenize_source(header);
  int version = parse_version(header);
  if (version == 100) return "#version 330 core\n";  // It has all that the extensions of ES 1.00 add.
  const bool is_es = words.size() > 3 && words[3].word == "es";
  version = is_es && version > 300 ? 450 : std::max(version, 330);
  return "#version " + std::to_string(version) + " core" + std::string(header.substr(header.find('\n')));
}

}  // namespace

std::string mangle_name(std::string_view name, bool is_legacy) { return emit_tokens(tokenize_source(name), is_legacy); }

UserShaderSource::UserShaderSource(std::string_view text) {
  std::size_t start = 0;
  while (text.substr(start).starts_with('#')) start = text.find('\n', start) + 1;
  header = make_desktop_header(text.substr(0, start));

  is_legacy_ = parse_version(text.substr(0, start)) < 130;
  code = kLegacyDeclarations;
  const std::vector<Token> tokens = strip_layouts(tokenize_source(text.substr(start)));
  for (Tokens remaining = tokens; !remaining.empty();) {
    const Tokens statement = remaining.first(get_statement_length(remaining));
    remaining = remaining.subspan(statement.size());
    const auto has_keyword = [&](std::string_view words) {
      return find_top_level(statement, words) < statement.size();
    };
    const bool is_uniform = has_keyword(" uniform ");
    if (!is_uniform && !has_keyword(" in out varying invariant ")) {
      has_global_initializers |= has_keyword(" = ") && !has_keyword(" const ");
      code += emit_tokens(statement, is_legacy_) + '\n';
      continue;
    }
    // Skips default qualifiers and redeclarations of existing variables.
    if (statement.size() <= 3 && !has_keyword(" { ")) continue;
    if (has_keyword(" gl_FragCoord gl_PrimitiveID ") || has_keyword(kLegacyVariables)) continue;

    std::vector<Token> declaration(statement.begin(), statement.end());
    std::erase_if(declaration, [&](const Token& token) {
      return is_in_list(token.word, is_uniform
                                        ? " uniform "
                                        : " in out varying invariant smooth noperspective centroid sample flat ");
    });
    const std::string storage = is_uniform ? "uniform " : "";
    const std::size_t brace = find_top_level(declaration, " { ");
    if (brace == declaration.size() || has_keyword(" = struct ")) {
      code += storage + emit_tokens(declaration, is_legacy_) + '\n';
    } else if (declaration[declaration.size() - 2].word != "}") {
      const auto closing = std::ranges::find(declaration, "}", &Token::word);
      block_instances_.emplace(declaration[brace - 1].word, closing[1].word);
      code += storage + "struct " + emit_tokens(Tokens(declaration).subspan(brace - 1), is_legacy_) + '\n';
    } else {
      for (Tokens members = Tokens(declaration).subspan(brace + 1, declaration.size() - brace - 3); !members.empty();) {
        const std::size_t length = get_statement_length(members);
        code += storage + emit_tokens(members.first(length), is_legacy_) + '\n';
        members = members.subspan(length);
      }
    }
  }
}

std::string UserShaderSource::get_mangled_name(std::string_view name) const {
  const std::string_view root = name.substr(0, name.find_first_of(".["));
  const auto block = block_instances_.find(root);
  return mangle_name(
      block == block_instances_.end() ? std::string(name) : block->second + std::string(name.substr(root.size())),
      is_legacy_);
}

}  // namespace texkiln::gl
