#include "name_template.h"

#include <map>

#include "output_names.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln {

std::string expand_name_template(std::string_view name_template, const NameFields& fields) {
  const auto throw_error = [&](const std::string& reason) {
    throw InputError("--name \"{}\": {}", name_template, reason);
  };
  const std::string extension = get_lower_case_extension(name_template);
  if (!extension.empty() && parse_file_format(extension.substr(1)))
    throw_error("omit the extension, which --format sets.");
  const std::map<std::string_view, std::string_view> values = {
      {"{model}", fields.model}, {"{set}", fields.set}, {"{map}", fields.map}, {"{udim}", fields.udim}};
  const auto is_separator = [](char c) { return c == '_' || c == '-' || c == '.'; };
  std::string name;
  bool ends_with_separator = false;  // Of the template, not of a value.
  for (std::string_view rest = name_template; !rest.empty();) {
    const std::size_t brace = rest.find('}');
    const auto field = values.find(rest.substr(0, brace == std::string_view::npos ? 0 : brace + 1));
    if (field != values.end()) {
      rest.remove_prefix(field->first.size());
      name += field->second;
      if (field->second.empty() && ends_with_separator) name.pop_back();
      if (name.empty() && !ends_with_separator && !rest.empty() && is_separator(rest[0])) rest.remove_prefix(1);
      ends_with_separator = false;
      continue;
    }
    const std::string character(1, rest[0]);
    if (character == "{" || character == "}") throw_error("the fields are {model}, {set}, {map} and {udim}.");
    if (character != " " && sanitize_file_name(character) != character)
      throw_error("\"" + character + "\" is not portable in a file name. Use -o for the directory.");
    name += character;
    ends_with_separator = is_separator(rest[0]);
    rest.remove_prefix(1);
  }
  if (name.empty()) throw_error("the name is empty. Add {map}.");
  return name;
}

}  // namespace texkiln
