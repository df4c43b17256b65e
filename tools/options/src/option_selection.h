// Derives the options of one job from the declarations of another.
#pragma once

#include <initializer_list>

#include "options/option.h"
#include "texkiln/bake_options.h"

namespace texkiln {

using OptionNames = std::initializer_list<std::string_view>;

/// Returns the options of `groups` that have `names`, in that order.
std::vector<Option> select_options(std::vector<OptionGroup> groups, OptionNames names);

/// Returns `options` without those that have `names`.
OptionSet remove_options(OptionSet options, OptionNames names);

/// Returns `options` without the groups that contain an option of `names`.
OptionSet remove_groups(OptionSet options, OptionNames names);

/// Returns --overlap for a job that does not compare the overlapping surfaces.
Option make_single_overlap_option(Overlap& overlap);

}  // namespace texkiln
