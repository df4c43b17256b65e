#include "obj/tokenizer.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/decode_text.h"
#include "base/parallel_arrays.h"
#include "base/text.h"
#include "texkiln/read_file.h"

namespace texkiln::obj {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool is_upper_case(char c) { return c >= 'A' && c <= 'Z'; }

std::string_view trim_back(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// A backslash at the end of a comment, as in "# from C:\models\", is not a line continuation.
bool has_line_continuation(std::string_view line) {
  return trim_back(line).ends_with('\\') && line.find('#') == kNotFound;
}

/// Handles a `token` on which std::from_chars returned `error`, or stopped early.
[[gnu::cold]] double parse_irregular_number(std::string_view token, std::errc error) {
  if (token.find(".#") != kNotFound) return std::numeric_limits<double>::quiet_NaN();
  if (token.find(',') != kNotFound) {
    throw ParseError("{} has a comma. Write numbers with a decimal point, and spaces between them.", quote_text(token));
  }
  throw ParseError("{} is {}. Correct it, or export the model again.", quote_text(token),
                   error == std::errc::result_out_of_range ? "out of range" : "not a number");
}

/// Consumes a number from the front of `text`.
double consume_number(std::string_view& text) {
  const char* const end = text.data() + text.size();
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  double number = 0;
  const auto [parse_end, error] = std::from_chars(text.data() + (has_plus ? 1 : 0), end, number);
  if (error != std::errc{} || (parse_end != end && !is_blank(*parse_end)))
    return parse_irregular_number(consume_token(text), error);
  text.remove_prefix(parse_end - text.data());
  return number;
}

}  // namespace

void normalize_line_endings(std::span<char> text) {
  const std::string_view view(text);
  for (std::size_t offset = view.find('\r'); offset != kNotFound; offset = view.find('\r', offset)) {
    // Several CRs before an LF are one line break: the result of converting to CRLF twice.
    const std::size_t run_end = std::min(view.find_first_not_of('\r', offset), view.size());
    std::fill_n(&text[offset], run_end - offset, view.substr(run_end).starts_with('\n') ? ' ' : '\n');
    offset = run_end;
  }
}

std::string read_text(InputFiles& inputs, const std::filesystem::path& path, std::uintmax_t max_bytes) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  std::string text = decode_text(inputs.read_file(path, max_bytes), path.string());
  const std::vector<std::string_view> blocks = split_into_chunks(text, kBlockBytes);
  const auto normalize_block = [&](ArrayBlock task) {
    const std::string_view block = blocks[task.index];
    normalize_line_endings(std::span(text).subspan(block.data() - text.data(), block.size()));
  };
  parallel_for_blocks(blocks.size(), normalize_block, 1);
  return text;
}

std::vector<std::string_view> split_into_chunks(std::string_view text, std::size_t chunk_bytes) {
  std::vector<std::string_view> chunks;
  while (!text.empty()) {
    std::size_t end = text.find('\n', chunk_bytes);
    while (end != kNotFound && trim_back(text.substr(0, end)).ends_with('\\')) end = text.find('\n', end + 1);
    chunks.push_back(text.substr(0, end == kNotFound ? end : end + 1));
    text.remove_prefix(chunks.back().size());
  }
  return chunks;
}

inline std::string_view StatementReader::consume_line() {
  std::string_view line = remaining_.substr(0, remaining_.find('\n'));
  remaining_.remove_prefix(std::min(line.size() + 1, remaining_.size()));
  ++lines_read_;
  // Concatenated files can have a byte order mark on any line.
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

/// Returns a padded copy of `line` and its continuation lines.
std::string_view StatementReader::join_lines(std::string_view line) {
  joined_line_.clear();
  for (; has_line_continuation(line); line = trim_front(consume_line())) {
    joined_line_.append(trim_back(line.substr(0, line.rfind('\\')))).push_back(' ');
  }
  joined_line_.append(line).append(kPaddingBytes, '\n');
  return {joined_line_.data(), joined_line_.size() - kPaddingBytes};
}

bool StatementReader::read_next() {
  while (!remaining_.empty()) {
    std::string_view line = consume_line();
    line_number_ = lines_read_;
    if (has_line_continuation(line) || remaining_.size() < kPaddingBytes) line = join_lines(line);
    keyword_ = consume_token(line);
    arguments_ = line;
    if (keyword_.empty() || keyword_.front() == '#') continue;
    if (std::ranges::any_of(keyword_, is_upper_case)) keyword_ = lower_keyword_ = to_lower_case(keyword_);
    return true;
  }
  return false;
}

std::string_view strip_comment(std::string_view arguments) {
  // Old Windows programs print NaN and infinity as 1.#QNAN, -1.#IND and 1.#INF.
  std::size_t offset = arguments.find('#');
  while (offset != kNotFound && offset > 0 && arguments[offset - 1] == '.') offset = arguments.find('#', offset + 1);
  return arguments.substr(0, offset);
}

std::string_view parse_name(std::string_view arguments) {
  std::string_view remaining = arguments;
  for (std::string_view token = consume_token(remaining); !token.empty(); token = consume_token(remaining)) {
    if (token.find_first_not_of('#') == kNotFound) {
      arguments = arguments.substr(0, token.data() - arguments.data());
      break;
    }
  }
  return trim_back(trim_front(arguments));
}

std::size_t read_numbers(std::string_view arguments, std::span<double> numbers) {
  return parse_numbers(strip_comment(arguments), numbers);
}

std::size_t parse_numbers(std::string_view arguments, std::span<double> numbers) {
  std::size_t count = 0;
  for (arguments = trim_front(arguments); !arguments.empty(); arguments = trim_front(arguments)) {
    const double number = consume_number(arguments);
    if (count < numbers.size()) numbers[count] = number;
    ++count;
  }
  return count;
}

std::filesystem::path find_file(InputFiles& inputs, const std::filesystem::path& referrer, std::string_view raw_name) {
  const auto resolve_name = [&](std::string_view name) {
    const bool is_quoted = name.size() > 2 && name.front() == '"' && name.back() == '"';
    try {
      return inputs.resolve_name(referrer, is_quoted ? name.substr(1, name.size() - 2) : name);
    } catch (const InputError& error) {
      throw InputError(referrer.string() + ": " + error.what());
    }
  };
  try {
    return resolve_name(raw_name);
  } catch (const InputError&) {
    // In "oak.png #rough", the text after the extension is a comment, unless a file has the full name.
    std::string_view remaining = raw_name;
    for (std::string_view token = consume_token(remaining); !token.empty(); token = consume_token(remaining)) {
      std::string_view lookahead = remaining;
      if (std::filesystem::path(token).has_extension() && consume_token(lookahead).starts_with('#')) {
        return resolve_name({raw_name.data(), remaining.data()});
      }
    }
    throw;
  }
}

std::string quote_text(std::string_view text) {
  constexpr std::size_t kMaxLength = 200;
  std::string excerpt(text.substr(0, kMaxLength));
  std::ranges::replace_if(excerpt, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return format_text("\"{}{}\"", excerpt, text.size() > kMaxLength ? "..." : "");
}

std::string format_line_error(const std::filesystem::path& path, std::size_t line_number, std::string_view message) {
  return format_text("{}: line {}: {}", path.string(), line_number, message);
}

}  // namespace texkiln::obj
