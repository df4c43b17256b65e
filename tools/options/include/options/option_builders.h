// Each builder binds an option to a field, which must outlive it. The field's current value is the default, and
// replaces "{}" in `help`. A std::vector field makes the option repeatable.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/text.h"
#include "options/option.h"

namespace texkiln {

/// `Field` without std::optional.
template <typename Field>
using FieldValue = decltype(std::optional(std::declval<Field>()))::value_type;

template <typename T>
using Keywords = std::vector<std::pair<std::string_view, T>>;

/// Returns `help` with "{}" replaced by `value`.
template <typename T>
std::string insert_default(std::string_view help, const T& value) {
  return format_arguments(help, std::make_format_args(value));
}

template <typename T>
std::string insert_default(std::string_view help, const std::optional<T>& value) {
  return value ? insert_default(help, *value) : insert_default(help, "auto");
}

[[noreturn]] inline void throw_expected(std::string_view expected) { throw InputError("expected {}.", expected); }

/// Parses all of `text` as a finite number, independent of the locale. `expected` is used in the error message.
template <typename T>
T parse_number(std::string_view text, std::string_view expected) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(static_cast<double>(value))) {
    throw_expected(expected);
  }
  return value;
}

/// Parses comma-separated numbers. Their count must be one of `counts`.
template <typename T>
std::vector<T> parse_numbers(std::string_view text, std::initializer_list<std::size_t> counts,
                             std::string_view expected) {
  std::vector<T> numbers;
  for (const std::string& token : split_string(text, ",")) numbers.push_back(parse_number<T>(token, expected));
  if (!std::ranges::contains(counts, numbers.size())) throw_expected(expected);
  return numbers;
}

/// Sets `field` and returns true if `text` is one of `keywords`.
template <typename Field>
bool match_keyword(std::string_view text, Field& field, const Keywords<FieldValue<Field>>& keywords) {
  const auto match = std::ranges::find_if(keywords, [&](const auto& entry) { return entry.first == text; });
  if (match != keywords.end()) field = match->second;
  return match != keywords.end();
}

template <typename Field>
Option make_flag(const char* names, const char* help, Field& field, OptionTraits traits = {}, bool value = true) {
  return {names, "", help, ValueKind::kFlag, [&field, value](const std::string&) { field = value; }, traits};
}

template <typename Field>
Option make_number(const char* names, const char* placeholder, const char* help, Field& field, OptionTraits traits = {},
                   const char* expected = std::is_integral_v<FieldValue<Field>> ? "a whole number" : "a number") {
  using T = FieldValue<Field>;
  return {names,
          placeholder,
          insert_default(help, field),
          std::is_integral_v<T> ? ValueKind::kInteger : ValueKind::kNumber,
          [&field, expected](const std::string& text) { field = parse_number<T>(text, expected); },
          traits};
}

/// Makes `option` also accept `keyword`, which sets `field` to `value`.
template <typename Field>
Option add_keyword(Option option, const char* keyword, Field& field, std::type_identity_t<Field> value) {
  option.keywords.emplace_back(keyword);
  option.parse_value = [&field, keyword, value, parse = std::move(option.parse_value)](const std::string& text) {
    if (text != keyword) return parse(text);
    field = value;
  };
  return option;
}

/// The keyword "auto" resets `field`.
template <typename T>
Option make_auto_number(const char* names, const char* placeholder, const char* help, std::optional<T>& field) {
  const char* const expected = std::is_integral_v<T> ? "auto or a number" : "a number, or auto";
  return add_keyword(make_number(names, placeholder, help, field, {}, expected), "auto", field, std::nullopt);
}

template <typename Field>
Option make_choice(const char* names, const char* help, Field& field, const Keywords<FieldValue<Field>>& keywords,
                   OptionTraits traits = {}) {
  std::vector<std::string> words;
  std::string_view default_word;
  for (const auto& [word, value] : keywords) {
    words.emplace_back(word);
    if (field == value) default_word = word;
  }
  const std::string placeholder = join_text(words, "|");
  const auto parse = [&field, keywords, expected = "one of " + placeholder](const std::string& text) {
    if (!match_keyword(text, field, keywords)) throw_expected(expected);
  };
  return {names, placeholder, insert_default(help, default_word), ValueKind::kChoice, parse, traits, words};
}

/// Like make_choice(), with the enumerators' names as keywords.
template <typename Field>
Option make_enum(const char* names, const char* help, Field& field, std::initializer_list<FieldValue<Field>> values,
                 OptionTraits traits = {}) {
  Keywords<FieldValue<Field>> keywords;
  for (const auto value : values) keywords.emplace_back(name(value), value);
  return make_choice(names, help, field, keywords, traits);
}

template <typename Field>
Option make_text(const char* names, const char* placeholder, const char* help, Field& field, OptionTraits traits = {},
                 ValueKind kind = ValueKind::kText) {
  if constexpr (requires { field.emplace_back(); }) {
    traits.is_repeatable = true;
    return {names, placeholder, help, kind, [&field](const std::string& text) { field.emplace_back(text); }, traits};
  } else {
    return {names, placeholder, help, kind, [&field](const std::string& text) { field = text; }, traits};
  }
}

template <typename Field>
Option make_path(const char* names, const char* placeholder, const char* help, Field& field, OptionTraits traits = {}) {
  return make_text(names, placeholder, help, field, traits, ValueKind::kPath);
}

/// Makes `option` reject an empty value.
inline Option require_value(Option option, const char* expected = "a file path") {
  option.parse_value = [expected, parse = std::move(option.parse_value)](const std::string& text) {
    if (text.empty()) throw_expected(expected);
    parse(text);
  };
  return option;
}

}  // namespace texkiln
