#include "manual.h"

#include <map>

#include "base/text.h"
#include "general_help.h"

namespace texkiln::cli {
namespace {

OptionGroup make_common_options() {
  static std::string unused_path;
  static bool unused_flag = false;
  return {"Common",
          {make_recipe_option(unused_path), make_json_option(unused_flag), make_quiet_option(unused_flag),
           make_flag("-h,--help", "Print help.", unused_flag)}};
}

/// Returns, for example, "-o, --output".
std::string format_names(const Option& option) { return join_text(split_string(option.names, ","), ", "); }

/// Escapes `text` so that roff prints it verbatim, and it can be pasted into a shell.
std::string to_roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char character : text) {
    switch (character) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      case '\n': escaped += "\n.br\n\\&"; break;
      default: escaped += character;
    }
  }
  return escaped;
}

std::string to_roff(const Option& option) {
  return format_text(".TP\n\\fB{}\\fR{}\n{}\n", to_roff(format_names(option)),
                     option.is_positional() || option.is_flag() ? "" : " " + to_roff(option.placeholder),
                     to_roff(option.help));
}

std::string to_roff(const Command& command) {
  std::string arguments, body;
  for (const OptionGroup& group : command.options.groups) {
    if (!group.options.empty() && !group.title.empty()) body += ".SS " + to_roff(group.title) + "\n";
    for (const Option& option : group.options) {
      body += to_roff(option);
      if (option.is_positional()) arguments += " " + option.names + (option.traits.is_repeatable ? "..." : "");
    }
  }
  body += ".SS Examples\n.nf\n";
  for (const std::string& line : split_string(command.examples, "\n")) body += to_roff(line) + "\n";
  return format_text(".SH texkiln {}{}\n{}\n{}.fi\n", command.name, arguments, to_roff(command.summary), body);
}

/// Returns the `case` clause that completes the value of `option`: its keywords, and file names if it accepts paths.
std::string make_completion_case(const Command& command, const Option& option) {
  std::vector<std::string> patterns = split_string(option.names, ",");
  for (std::string& pattern : patterns) pattern.insert(0, command.name + ":");
  return format_text("    {}) words='{}'{} ;;\n", join_text(patterns, " | "), join_text(option.keywords, " "),
                     option.accepts_path() ? "" : " files=");
}

std::string generate_man_page(const std::vector<Command>& commands) {
  std::string page =
      format_text(".TH TEXKILN 1 \"\" \"texkiln " TEXKILN_VERSION
                  "\"\n.nh\n.ad l\n.SH NAME\ntexkiln \\- texture baker and reference rasterizer\n"
                  ".SH SYNOPSIS\n\\fBtexkiln\\fR COMMAND [OPTION...] [ARGUMENT...]\n.SH DESCRIPTION\n{}\n",
                  to_roff(kSummary));
  for (const Command& command : commands) page += to_roff(Option{command.name, "", command.summary});
  page += ".SH OPTIONS OF EVERY COMMAND\n";
  for (const Option& option : make_common_options().options) page += to_roff(option);
  for (const Command& command : commands) page += to_roff(command);
  return page + ".SH EXIT STATUS\n" + to_roff(kExitStatuses);
}

std::string generate_bash_completion(const std::vector<Command>& commands) {
  std::vector<std::string> names;
  std::string values, options;
  for (const Command& command : commands) {
    names.push_back(command.name);
    OptionSet all_options = command.options;
    all_options.groups.push_back(make_common_options());
    std::vector<std::string> words;
    for (const Option& option : all_options.list_options()) {
      if (option.is_positional()) continue;
      words.push_back(option.get_name());
      if (!option.is_flag()) values += make_completion_case(command, option);
    }
    options += format_text("    {}:*) [[ $word != -* ]] || words='{}' ;;\n", command.name, join_text(words, " "));
  }
  return format_text(R"bash(# shellcheck shell=bash
_texkiln() {{
  local word=$2 before=$3 words='' files=yes list=''
  # Bash splits --option=value into three words.
  [[ $before != = ]] || before=${{COMP_WORDS[COMP_CWORD - 2]}}
  if ((COMP_CWORD == 1)); then
    words='{} --help --version' files=
  else case ${{COMP_WORDS[1]}}:$before in
{}{}  esac fi
  [[ $word != *,* ]] || list=${{word%,*}},
  mapfile -t COMPREPLY < <(compgen -P "$list" -W "$words" -- "${{word##*,}}")
  [[ -z $files ]] || compopt -o default 2>/dev/null
}}
complete -F _texkiln texkiln)bash",
                     join_text(names, " "), values, options);
}

std::string to_markdown(const OptionGroup& group) {
  std::string text;
  for (const Option& option : group.options) {
    const bool has_placeholder = !option.is_positional() && !option.is_flag();
    text += format_text("- `{}{}`", format_names(option), has_placeholder ? " " + option.placeholder : "");
    const OptionTraits& traits = option.traits;
    std::vector<std::string_view> notes;
    if (traits.is_required) notes.emplace_back("required");
    if (traits.is_repeatable) notes.emplace_back("repeatable");
    if (option.accepts_path()) notes.emplace_back("path");
    if (traits.scope != OptionScope::kAny) notes.emplace_back(traits.scope == OptionScope::kAtlas ? "atlas" : "view");
    if (!traits.affects_output) notes.emplace_back("no effect on texels");
    text += notes.empty() ? "\n" : format_text(" ({})\n", join_text(notes, ", "));
    for (const auto part : std::views::split(option.help, '\n')) {
      const std::string_view line(part);
      // Indented lines are the rows of a list.
      text += format_text("  {}{}\n", line.starts_with(' ') ? "-" : "", line);
    }
  }
  return text;
}

std::string generate_options_reference(const std::vector<Command>& commands) {
  std::string page = format_text(
      "# Options\n\n<!-- Generated by `texkiln --options-reference > docs/options.md`. -->\n\n"
      "In a [recipe](pipelines.md), an option's key is its long name without the leading dashes, and a path is "
      "relative\n"
      "to the recipe. `check`, `verify` and `bench` reject a mix of atlas and view options.\n\n"
      "Exit status: {}\n\n## Every command\n\n{}",
      kExitStatuses, to_markdown(make_common_options()));
  std::map<std::string, std::string> first_command_by_list;
  for (const Command& command : commands) {
    page += format_text("\n## {}\n\n{}\n", command.name, command.summary);
    for (const OptionGroup& group : command.options.groups) {
      const auto [entry, is_new] = first_command_by_list.try_emplace(to_markdown(group), command.name);
      page += format_text("\n### {}\n\n{}", group.title,
                          is_new ? entry->first : format_text("As for [{0}](#{0}).\n", entry->second));
    }
  }
  page.pop_back();  // The caller appends a newline.
  return page;
}

}  // namespace

std::optional<std::string> generate_manual(std::string_view argument, const std::vector<Command>& commands) {
  if (argument == "--man-page") return generate_man_page(commands);
  if (argument == "--bash-completion") return generate_bash_completion(commands);
  if (argument == "--options-reference") return generate_options_reference(commands);
  return std::nullopt;
}

}  // namespace texkiln::cli
