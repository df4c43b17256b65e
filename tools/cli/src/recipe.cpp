#include "recipe.h"

#include <toml++/toml.h>

#include <algorithm>
#include <map>

#include "base/decode_text.h"
#include "base/text.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxRecipeBytes = 1 << 20;

class RecipeReader {
 public:
  RecipeReader(fs::path path, const Command& command) : path_(std::move(path)), command_(command) {}

  std::vector<RecipeOption> read_options() {
    const toml::table table = parse_file();
    if (const toml::node* version = table.get("version");
        version != nullptr && version->value<int>() != kRecipeVersion) {
      throw_error(version->source(),
                  format_text("this texkiln reads recipes of version {0}: expected `version = {0}`", kRecipeVersion));
    }
    for (const auto& [key, node] : table) {
      if (key != "version") add_option(std::string(key.str()), node);
    }
    return std::move(options_);
  }

 private:
  std::string format_location(const toml::source_region& source) const {
    return format_text("{}:{}", path_.string(), source.begin.line);
  }

  [[noreturn]] void throw_error(const toml::source_region& source, std::string_view reason) const {
    throw InputError("{}: {}.", format_location(source), reason);
  }

  toml::table parse_file() const {
    std::error_code size_error;
    if (fs::file_size(path_, size_error) > kMaxRecipeBytes && !size_error)
      throw InputError("{}: a recipe may have {} bytes at most.", path_.string(), kMaxRecipeBytes);
    const std::string text = decode_text(read_file(path_), path_.string());
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const std::string_view reason = error.description();
      throw_error(error.source(),
                  format_text("{}{}", reason,
                              reason.find("escape") != reason.npos ? ". Write paths with /, or in single quotes"
                              : reason.find("','") != reason.npos  ? ". Decimals take a point, and lists brackets"
                                                                   : ""));
    }
  }

  const Option* find_option(const std::string& key) const {
    if (const Option* option = command_.options.find_option("--" + key)) return option;
    for (const Option& option : command_.options.list_options()) {
      const std::string name = to_lower_case(option.names);
      if (option.is_positional() && (key == name || key == name + "s")) return &option;
    }
    return nullptr;
  }

  std::string node_to_string(const toml::node& node) const {
    if (const auto* text = node.as_string()) {
      if (text->get().find('\0') != std::string::npos) throw_error(node.source(), "a string cannot hold U+0000");
      return text->get();
    }
    if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
    if (const auto* number = node.as_floating_point()) return format_text("{}", number->get());
    if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
    const toml::array* const list = node.as_array();
    if (list == nullptr) throw_error(node.source(), "expected text, a number or a list");
    std::string joined;
    for (const toml::node& item : *list) joined += (joined.empty() ? "" : ",") + node_to_string(item);
    return joined;
  }

  void add_option(const std::string& key, const toml::node& node) {
    const Option* option = find_option(key);
    if (option == nullptr)
      throw_error(node.source(), format_text("`texkiln {}` has no option \"{}\". See `texkiln {} --help`",
                                             command_.name, key, command_.name));
    const auto add_value = [&](const toml::node& source, const std::string& value) {
      options_.push_back(
          {format_location(source.source()), {option->get_name(), option->resolve_path(path_.parent_path(), value)}});
    };
    const bool is_repeatable = option->traits.is_repeatable;
    const toml::array* const list = node.as_array();
    if (option->is_flag()) {
      if (!node.is_boolean()) throw_error(node.source(), key + " is true or false");
      if (!node.as_boolean()->get()) option = command_.options.find_option("--no-" + key);
      if (option != nullptr) add_value(node, "");
    } else if (is_repeatable && node.is_table() && option->accepts_assignment()) {
      // Restore the file order, which toml::table loses: the last matching pattern takes precedence.
      std::map<toml::source_position, std::pair<std::string_view, const toml::node*>> items;
      for (const auto& [name, item] : *node.as_table()) items[item.source().begin] = {name.str(), &item};
      for (const auto& [start, item] : items)
        add_value(*item.second, format_text("{}={}", item.first, node_to_string(*item.second)));
    } else if (is_repeatable && list != nullptr &&
               std::none_of(list->begin(), list->end(), [](const toml::node& item) { return item.is_number(); })) {
      for (const toml::node& item : *list) add_value(item, node_to_string(item));
    } else {
      add_value(node, node_to_string(node));
    }
  }

  fs::path path_;
  const Command& command_;
  std::vector<RecipeOption> options_;
};

}  // namespace

std::vector<RecipeOption> read_recipe(const fs::path& path, const Command& command) {
  return RecipeReader(path, command).read_options();
}

}  // namespace texkiln::cli
