#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "json.h"
#include "texkiln/error.h"
#include "texkiln/linear.h"

namespace texkiln {

/// A value in a draw file, with its JSON pointer. Each function throws an InputError that gives the pointer.
class JsonValue {
 public:
  JsonValue(const Json& json, std::string pointer) : json_(&json), pointer_(std::move(pointer)) {}

  const Json& get_json() const { return *json_; }
  const std::string& get_pointer() const { return pointer_; }
  [[noreturn]] void throw_error(std::string_view message) const;
  /// Adds the pointer to any InputError of `action`.
  void locate_errors(const std::function<void()>& action) const;

  /// Requires an object whose keys are among `keys`, which are separated by spaces.
  void check_keys(std::string_view keys) const;
  std::optional<JsonValue> find_member(const std::string& key) const;
  JsonValue get_member(const std::string& key) const;
  std::vector<std::pair<std::string, JsonValue>> list_members() const;
  std::vector<JsonValue> list_elements() const;

  bool to_bool() const;
  double to_number() const;
  std::int64_t to_integer(std::int64_t min, std::int64_t max) const;
  const std::string& to_string() const;
  /// Returns the string's index in `words`, which are separated by spaces.
  int to_choice(std::string_view words) const;
  /// Flattens a number, a bool, or an array of those or of arrays of those. Requires `count` values, unless that is 0.
  std::vector<double> to_numbers(std::size_t count = 0) const;
  Vec4 to_vector() const;

  /// These set `field` if the object has the member `key`.
  void read_member(const std::string& key, bool& field) const;
  void read_member(const std::string& key, float& field) const;
  template <typename Field>
  void read_choice(const std::string& key, std::string_view words, Field& field) const {
    if (const auto member = find_member(key)) field = static_cast<Field>(member->to_choice(words));
  }
  template <typename Field>
  void read_integer(const std::string& key, std::int64_t min, std::int64_t max, Field& field) const {
    if (const auto member = find_member(key)) field = static_cast<Field>(member->to_integer(min, max));
  }

 private:
  const Json* json_;
  std::string pointer_;
};

/// The names of CompareOp.
inline constexpr std::string_view kCompareOpNames =
    "never less equal less-or-equal greater not-equal greater-or-equal always";

}  // namespace texkiln
