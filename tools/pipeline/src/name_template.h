#pragma once

#include <string>
#include <string_view>

namespace texkiln {

inline constexpr std::string_view kDefaultNameTemplate = "{model}_{set}_{map}.{udim}";

/// The values of a template's fields. They are inserted as they are, and never expanded again.
struct NameFields {
  std::string model, set, map, udim;
};

/// Returns a file name without its extension. An empty field takes one adjacent `_`, `-` or `.` with it. Throws
/// InputError for an invalid template or an empty result.
std::string expand_name_template(std::string_view name_template, const NameFields& fields);

}  // namespace texkiln
