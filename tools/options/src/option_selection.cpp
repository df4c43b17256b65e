#include "option_selection.h"

#include "options/option_builders.h"

namespace texkiln {

std::vector<Option> select_options(std::vector<OptionGroup> groups, OptionNames names) {
  const OptionSet options = {std::move(groups)};
  std::vector<Option> selected;
  for (const std::string_view name : names) selected.push_back(options.get_option(name));
  return selected;
}

OptionSet remove_options(OptionSet options, OptionNames names) {
  for (OptionGroup& group : options.groups)
    std::erase_if(group.options, [&](const Option& option) { return std::ranges::contains(names, option.get_name()); });
  return options;
}

OptionSet remove_groups(OptionSet options, OptionNames names) {
  for (const std::string_view name : names) {
    std::erase_if(options.groups, [&](const OptionGroup& group) {
      return std::ranges::contains(group.options, name, &Option::get_name);
    });
  }
  return options;
}

Option make_single_overlap_option(Overlap& overlap) {
  return make_choice("--overlap",
                     "Where UVs overlap on over 1% of the texels: fail, or keep the last face. Default: {}.", overlap,
                     {{"stop", Overlap::kStop}, {"last", Overlap::kLast}});
}

}  // namespace texkiln
