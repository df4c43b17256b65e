#include "options/option.h"

#include <algorithm>
#include <map>

#include "base/assertion.h"

namespace texkiln {
namespace {

/// Maps an option and its negation, such as --stitch and --no-stitch, to the same key.
std::string get_option_key(const Option& option) {
  const std::string name = option.get_name();
  return name.starts_with("--no-") ? "--" + name.substr(5) : name;
}

std::string format_option(const GivenOption& option) {
  return option.value.empty() ? option.name : option.name + " " + option.value;
}

/// Throws InputError if one of `arguments` would override another.
void check_repetitions(const OptionSet& options, const std::vector<GivenOption>& arguments) {
  std::map<std::string, const GivenOption*> first_by_key;
  for (const GivenOption& argument : arguments) {
    const Option& option = options.get_option(argument.name);
    std::string key = get_option_key(option);
    if (option.traits.is_once_per_name) {
      key += " " + argument.value.substr(0, argument.value.find('='));
    } else if (option.traits.is_repeatable) {
      continue;
    }
    const GivenOption& first = *first_by_key.try_emplace(key, &argument).first->second;
    if (first == argument) continue;
    throw InputError("{} and {} contradict each other. Give one of them.", format_option(first),
                     format_option(argument));
  }
}

}  // namespace

void Option::set_value(const std::string& value) const {
  TEXKILN_ASSERT(parse_value);
  try {
    parse_value(value);
  } catch (const InputError& error) {
    throw InputError("{} {}: {}", get_name(), value, error.what());
  }
}

std::string Option::resolve_path(const std::filesystem::path& directory, const std::string& value) const {
  if (value.empty() || !accepts_path() || (kind == ValueKind::kPathOrColor && is_number_list(value))) return value;
  const std::size_t start = accepts_assignment() ? value.find('=') + 1 : 0;
  std::string path = value.substr(start);
  std::ranges::replace(path, '\\', '/');
  return value.substr(0, start) + (directory / path).string();
}

void Option::add_side_effect(std::function<void()> action) {
  parse_value = [parse = std::move(parse_value), action = std::move(action)](const std::string& text) {
    parse(text);
    action();
  };
}

const Option* OptionSet::find_option(std::string_view name) const {
  for (const Option& option : list_options()) {
    if (option.names.contains(name) && std::ranges::contains(split_string(option.names, ","), name)) return &option;
  }
  return nullptr;
}

const Option& OptionSet::get_option(std::string_view name) const {
  if (const Option* const option = find_option(name)) return *option;
  throw InputError("there is no option {}.", name);
}

void OptionSet::apply_values(const std::vector<GivenOption>& arguments, std::vector<RecipeOption> recipe) const {
  check_repetitions(*this, arguments);
  for (const GivenOption& argument : arguments) {
    const std::string key = get_option_key(get_option(argument.name));
    std::erase_if(recipe,
                  [&](const RecipeOption& entry) { return get_option_key(get_option(entry.option.name)) == key; });
  }
  std::map<const Option*, std::vector<RecipeOption>> values;
  for (const RecipeOption& entry : recipe) values[&get_option(entry.option.name)].push_back(entry);
  for (const GivenOption& argument : arguments) values[&get_option(argument.name)].push_back({"", argument});

  std::vector<GivenOption> applied;
  for (const Option& option : list_options()) {
    if (option.traits.is_required && values[&option].empty())
      throw MissingOptionError(option.get_name() + " is required.");
    for (const auto& [location, given] : values[&option]) {
      try {
        option.set_value(given.value);
      } catch (const InputError& error) {
        throw InputError(location.empty() ? error.what() : location + ": " + error.what());
      }
      applied.push_back({option.get_name(), given.value});
    }
  }
  if (finalize_job) finalize_job(*this, applied);
}

std::vector<GivenOption> OptionSet::filter_stored_options(std::vector<GivenOption> options) const {
  std::erase_if(options, [&](const GivenOption& option) { return !get_option(option.name).traits.affects_output; });
  for (GivenOption& option : options) {
    if (!get_option(option.name).traits.stores_value) option.value.clear();
  }
  return options;
}

std::vector<std::string> split_string(std::string_view text, std::string_view separators) {
  std::vector<std::string> tokens;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find_first_of(separators, start);
    std::string_view token = text.substr(start, end - start);
    token.remove_prefix(std::min(token.find_first_not_of(' '), token.size()));
    tokens.emplace_back(token.substr(0, token.find_last_not_of(' ') + 1));
  }
  return tokens;
}

bool is_number_list(std::string_view text) { return text.find_first_not_of("0123456789.,+-eE ") == text.npos; }

}  // namespace texkiln
