#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <string_view>

#include "command.h"
#include "general_help.h"
#include "recipe.h"
#include "texkiln/error.h"

namespace texkiln::cli {
namespace {

/// Prints each option's help on the next line, since value lists are too long for two columns.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option(const CLI::Option* option, bool positional) const override {
    const std::string value = positional || option->get_expected_min() == 0 ? "" : " " + option->get_type_name();
    return "  " + make_option_name(option, positional) + value + "\n      " +
           CLI::detail::find_and_replace(option->get_description(), "\n", "\n      ") + "\n";
  }
};

/// Only collects the values, since those of a recipe must be set first.
void add_option(CLI::App& app, const std::string& group, const Option& option, std::vector<GivenOption>& arguments) {
  if (option.is_flag()) {
    app.add_flag_callback(
           option.names, [&] { arguments.push_back({option.get_name(), ""}); }, option.help)
        ->group(group);
    return;
  }
  const auto collect = [&](const CLI::results_t& values) {
    for (const std::string& value : values) arguments.push_back({option.get_name(), value});
    return true;
  };
  CLI::Option* const cli_option =
      app.add_option(option.names, collect, option.help)->type_name(option.placeholder)->group(group);
  cli_option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);  // OptionSet checks repetitions.
  if (option.traits.is_repeatable && option.is_positional()) cli_option->expected(1, -1)->allow_extra_args();
}

/// Returns the options in the recipe at `path`, except for `console_options`, which it sets.
std::vector<RecipeOption> load_recipe(const std::string& path, Command command, const OptionSet& console_options) {
  command.options.groups.append_range(console_options.groups);
  std::vector<RecipeOption> entries;
  for (const RecipeOption& entry : read_recipe(path, command)) {
    if (const Option* const option = console_options.find_option(entry.option.name)) {
      option->set_value(entry.option.value);
    } else {
      entries.push_back(entry);
    }
  }
  return entries;
}

/// Prevents an output from overwriting the recipe.
void check_not_recipe(const GivenOption& option, const std::string& recipe, const std::string& message_prefix) {
  std::error_code ignored;
  if (!std::filesystem::equivalent(option.value, recipe, ignored)) return;
  throw InputError("{}{} {}: this is the recipe. Specify a different file.", message_prefix, option.name, option.value);
}

void set_options(const Command& command, const std::vector<GivenOption>& arguments, const std::string& recipe,
                 const OptionSet& console_options) {
  std::vector<RecipeOption> entries;
  if (!recipe.empty()) {
    entries = load_recipe(recipe, command, console_options);
    for (const auto& [location, option] : entries) {
      if (!std::ranges::contains(arguments, option.name, &GivenOption::name))
        check_not_recipe(option, recipe, location + ": ");
    }
    for (const GivenOption& option : arguments) check_not_recipe(option, recipe, "");
  }
  try {
    command.options.apply_values(arguments, entries);
  } catch (const MissingOptionError& error) {
    throw InputError("{} See `texkiln {} --help`.", error.what(), command.name);
  }
}

}  // namespace

const Command* parse_command_line(int argc, const char* const* argv, const std::vector<Command>& commands,
                                  Console& console) {
  std::string recipe;
  const Option recipe_option = make_recipe_option(recipe);
  const Option json = make_json_option(console.json), quiet = make_quiet_option(console.quiet);
  // Detected before parsing, so that a usage error is reported as JSON too.
  console.json = std::any_of(argv + 1, argv + argc, [&](std::string_view argument) { return argument == json.names; });

  CLI::App app(kSummary, "texkiln");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "texkiln " TEXKILN_VERSION);
  app.require_subcommand(0, 1);
  app.footer(std::string("Exit status: ") + kExitStatuses + "\nSee `texkiln COMMAND --help` for options and examples.");
  std::vector<GivenOption> arguments;
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary)->footer("Examples:\n" + command.examples);
    for (const OptionGroup& group : command.options.groups) {
      for (const Option& option : group.options) add_option(subcommand, group.title, option, arguments);
    }
    subcommand.add_option(recipe_option.names, recipe, recipe_option.help)->type_name(recipe_option.placeholder);
    subcommand.add_flag(json.names)->description(json.help);
    subcommand.add_flag(quiet.names, console.quiet, quiet.help);
  }

  const auto find_selected = [&] {
    return std::ranges::find_if(commands, [&](const Command& command) { return app.got_subcommand(command.name); });
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::string command = find_selected() == commands.end() ? "" : find_selected()->name + " ";
    throw InputError(std::string(error.what()) + ". See `texkiln " + command + "--help`.");
  }
  if (find_selected() == commands.end()) throw InputError("a command is required.\n\n" + app.help());
  set_options(*find_selected(), arguments, recipe, {{OptionGroup{"", {json, quiet}}}});
  return &*find_selected();
}

}  // namespace texkiln::cli
