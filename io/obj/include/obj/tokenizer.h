// The lexical syntax shared by OBJ and MTL: encodings, lines, comments, tokens and numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/error.h"
#include "texkiln/input_files.h"

namespace texkiln::obj {

/// The cause and the remedy of an invalid statement. The caller adds the file and line number.
struct ParseError : Error {
  using Error::Error;
};

/// Replaces carriage returns, so that only line feeds end lines.
void normalize_line_endings(std::span<char> text);

/// Reads a text file, converts UTF-16 to UTF-8, and replaces carriage returns. Throws InputError.
std::string read_text(InputFiles& inputs, const std::filesystem::path& path, std::uintmax_t max_bytes);

/// Splits `text` at statement boundaries into chunks of about `chunk_bytes`.
std::vector<std::string_view> split_into_chunks(std::string_view text, std::size_t chunk_bytes);

/// Returns numeric `arguments` up to the first '#'.
std::string_view strip_comment(std::string_view arguments);

/// Iterates over statements, joining continuation lines and skipping comments and empty lines.
class StatementReader {
 public:
  /// This many bytes after get_arguments() are readable, and the first is not a digit.
  static constexpr std::size_t kPaddingBytes = 8;

  explicit StatementReader(std::string_view text) : remaining_(text), has_comments_(text.contains('#')) {}

  /// Advances to the next statement, and invalidates views of the previous one. Returns false at the end.
  bool read_next();

  /// Returns the keyword in lower case.
  std::string_view get_keyword() const { return keyword_; }
  /// Returns the text after the keyword, including any comment.
  std::string_view get_arguments() const { return arguments_; }
  /// Returns strip_comment() of get_arguments().
  std::string_view get_numeric_arguments() const { return has_comments_ ? strip_comment(arguments_) : arguments_; }
  /// Returns the 1-based line on which the statement starts.
  std::size_t get_line_number() const { return line_number_; }

 private:
  std::string_view consume_line();
  std::string_view join_lines(std::string_view line);

  std::string_view remaining_, keyword_, arguments_;
  bool has_comments_;
  std::string joined_line_, lower_keyword_;
  std::size_t line_number_ = 0, lines_read_ = 0;
};

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline std::string_view trim_front(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

/// Removes the first token from `text` and returns it; empty at the end.
inline std::string_view consume_token(std::string_view& text) {
  text = trim_front(text);
  std::size_t size = 0;
  while (size < text.size() && !is_blank(text[size])) ++size;
  const std::string_view token(text.data(), size);
  text.remove_prefix(size);
  return token;
}

/// Returns `arguments` as one name. Only a standalone '#' starts a comment, since "Material #25" is a common name.
std::string_view parse_name(std::string_view arguments);

/// Fills a prefix of `numbers`, and returns the total count. Values may be NaN or infinite. Throws ParseError.
std::size_t read_numbers(std::string_view arguments, std::span<double> numbers);

/// Like read_numbers(), for `arguments` without a comment.
std::size_t parse_numbers(std::string_view arguments, std::span<double> numbers);

/// Calls InputFiles::resolve_name() for a `raw_name` that may be quoted or followed by a comment.
std::filesystem::path find_file(InputFiles& inputs, const std::filesystem::path& referrer, std::string_view raw_name);

/// Quotes `text` for an error message, truncated and with control characters replaced.
std::string quote_text(std::string_view text);

std::string format_line_error(const std::filesystem::path& path, std::size_t line_number, std::string_view message);

}  // namespace texkiln::obj
