#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace texkiln {

/// The words of one line of a .shader_test, which are consumed from left to right. Brackets, commas and semicolons
/// separate words as spaces do. All functions throw InputError without a location.
class ScriptLine {
 public:
  explicit ScriptLine(std::string_view text);

  bool is_empty() const { return next_ == words_.size(); }
  /// Consumes `phrase` and returns true if the next words spell it.
  bool match_words(std::string_view phrase);
  std::string_view read_word();
  /// Returns the index of the next word in `words`, which are separated by spaces.
  int read_choice(std::string_view words);
  /// Hexadecimal digits are an integer or, if `is_float`, the bits of a float.
  double read_number(bool is_float = true);
  int read_integer();
  std::vector<double> read_numbers(std::size_t count, bool is_float = true);

 private:
  std::vector<std::string_view> words_;
  std::size_t next_ = 0;
};

}  // namespace texkiln
