#include "draw/script_line.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "texkiln/error.h"

namespace texkiln {

ScriptLine::ScriptLine(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\r(),;";
  text = text.substr(0, text.find('#'));
  for (std::size_t start = text.find_first_not_of(kSeparators); start != text.npos;) {
    const std::size_t end = text.find_first_of(kSeparators, start);
    words_.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kSeparators, end);
  }
}

bool ScriptLine::match_words(std::string_view phrase) {
  const std::vector<std::string_view> words = ScriptLine(phrase).words_;
  if (words.size() > words_.size() - next_ || !std::equal(words.begin(), words.end(), words_.data() + next_))
    return false;
  next_ += words.size();
  return true;
}

std::string_view ScriptLine::read_word() {
  if (is_empty()) throw InputError("the line ends too early.");
  return words_[next_++];
}

int ScriptLine::read_choice(std::string_view words) {
  const std::vector<std::string_view> choices = ScriptLine(words).words_;
  const std::string_view word = read_word();
  const auto match = std::ranges::find(choices, word);
  if (match == choices.end()) throw InputError("{} is not supported.", word);
  return static_cast<int>(match - choices.begin());
}

double ScriptLine::read_number(bool is_float) {
  const std::string_view word = read_word();
  std::string_view digits = word.substr(word.starts_with('+') || word.starts_with('-') ? 1 : 0);
  const double sign = word.starts_with('-') ? -1 : 1;
  const bool is_hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  if (is_hexadecimal) digits.remove_prefix(2);
  if (std::uint32_t bits = 0;
      is_hexadecimal && std::from_chars(digits.begin(), digits.end(), bits, 16).ptr == digits.end())
    return sign * (is_float ? std::bit_cast<float>(bits) : static_cast<double>(bits));
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value,
                                            is_hexadecimal ? std::chars_format::hex : std::chars_format::general);
  const std::string_view suffix(end, digits.end());
  if (error != std::errc() || !(suffix.empty() || suffix == "f" || suffix == "u"))
    throw InputError("expected a number, but found {}.", word);
  return sign * value;
}

int ScriptLine::read_integer() {
  const double value = read_number(false);
  if (!(std::abs(value) < 1 << 30)) throw InputError("the integer {} is out of range.", value);
  return static_cast<int>(value);
}

std::vector<double> ScriptLine::read_numbers(std::size_t count, bool is_float) {
  std::vector<double> values;
  while (values.size() < count) values.push_back(read_number(is_float));
  return values;
}

}  // namespace texkiln
