#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "base/assertion.h"

namespace texkiln {

/// Returns the name that `table` gives to `value`.
template <typename Enum>
std::string_view find_enum_name(Enum value, std::initializer_list<std::pair<Enum, std::string_view>> table) {
  const auto entry = std::ranges::find(table, value, &std::pair<Enum, std::string_view>::first);
  if (entry == table.end()) fail_assertion("the table lists the value");
  return entry->second;
}

}  // namespace texkiln
