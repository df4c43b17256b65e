// Generates the man page, shell completion and docs/options.md from the command declarations.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "command.h"

namespace texkiln::cli {

/// Returns the text that `argument` requests: --man-page, --bash-completion or --options-reference. Else nullopt.
std::optional<std::string> generate_manual(std::string_view argument, const std::vector<Command>& commands);

}  // namespace texkiln::cli
