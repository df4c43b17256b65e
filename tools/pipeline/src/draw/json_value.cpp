#include "draw/json_value.h"

#include <cmath>
#include <ranges>

#include "base/text.h"

namespace texkiln {
namespace {

/// Returns -1 if `word` is not among `words`.
int find_word(std::string_view words, std::string_view word) {
  for (int index = 0; const auto candidate : std::views::split(words, ' ')) {
    if (std::string_view(candidate) == word) return index;
    ++index;
  }
  return -1;
}

}  // namespace

void JsonValue::throw_error(std::string_view message) const { throw InputError("{}: {}", pointer_, message); }

void JsonValue::locate_errors(const std::function<void()>& action) const try {
  action();
} catch (const InputError& error) {
  throw_error(error.what());
}

void JsonValue::check_keys(std::string_view keys) const {
  for (const auto& [key, member] : list_members()) {
    if (find_word(keys, key) < 0)
      throw_error(format_text("the member \"{}\" is not supported. The members are: {}.", key, keys));
  }
}

std::optional<JsonValue> JsonValue::find_member(const std::string& key) const {
  const auto member = json_->find(key);
  return member == json_->end() ? std::nullopt : std::optional(JsonValue(*member, pointer_ + '/' + key));
}

JsonValue JsonValue::get_member(const std::string& key) const {
  if (std::optional<JsonValue> member = find_member(key)) return std::move(*member);
  throw_error(format_text("the member \"{}\" is required.", key));
}

std::vector<std::pair<std::string, JsonValue>> JsonValue::list_members() const {
  if (!json_->is_object()) throw_error("expected an object.");
  std::vector<std::pair<std::string, JsonValue>> members;
  for (const auto& item : json_->items())
    members.emplace_back(item.key(), JsonValue(item.value(), pointer_ + '/' + item.key()));
  return members;
}

std::vector<JsonValue> JsonValue::list_elements() const {
  if (!json_->is_array()) throw_error("expected an array.");
  std::vector<JsonValue> elements;
  for (const Json& element : *json_) elements.emplace_back(element, format_text("{}/{}", pointer_, elements.size()));
  return elements;
}

bool JsonValue::to_bool() const {
  if (!json_->is_boolean()) throw_error("expected true or false.");
  return json_->get<bool>();
}

double JsonValue::to_number() const {
  if (!json_->is_number()) throw_error("expected a number.");
  return json_->get<double>();
}

std::int64_t JsonValue::to_integer(std::int64_t min, std::int64_t max) const {
  const double value = to_number();
  if (value != std::floor(value) || value < static_cast<double>(min) || value > static_cast<double>(max))
    throw_error(format_text("expected an integer from {} to {}, but found {}.", min, max, value));
  return static_cast<std::int64_t>(value);
}

const std::string& JsonValue::to_string() const {
  if (!json_->is_string()) throw_error("expected a string.");
  return json_->get_ref<const std::string&>();
}

int JsonValue::to_choice(std::string_view words) const {
  if (!json_->is_string()) throw_error(format_text("expected one of: {}.", words));
  const int index = find_word(words, to_string());
  if (index < 0) throw_error(format_text("\"{}\" is not supported. Use one of: {}.", to_string(), words));
  return index;
}

std::vector<double> JsonValue::to_numbers(std::size_t count) const {
  if (json_->is_object() || json_->is_null()) throw_error("expected numbers.");
  std::vector<double> values;
  // Iterating over a scalar visits the scalar.
  for (const Json& element : *json_) {
    if (element.is_object() || element.is_null()) throw_error("expected numbers.");
    for (const Json& value : element) {
      if (!value.is_number() && !value.is_boolean()) throw_error("expected numbers.");
      values.push_back(value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>());
    }
  }
  if (count != 0 && values.size() != count)
    throw_error(format_text("expected {} numbers, but found {}.", count, values.size()));
  return values;
}

Vec4 JsonValue::to_vector() const {
  const std::vector<double> values = to_numbers(4);
  return {static_cast<float>(values[0]), static_cast<float>(values[1]), static_cast<float>(values[2]),
          static_cast<float>(values[3])};
}

void JsonValue::read_member(const std::string& key, bool& field) const {
  if (const auto member = find_member(key)) field = member->to_bool();
}

void JsonValue::read_member(const std::string& key, float& field) const {
  if (const auto member = find_member(key)) field = static_cast<float>(member->to_number());
}

}  // namespace texkiln
