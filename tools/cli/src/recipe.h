#pragma once

#include <filesystem>
#include <vector>

#include "command.h"

namespace texkiln::cli {

inline constexpr int kRecipeVersion = 1;

/// Throws InputError for an unreadable file, invalid TOML, or a key that `command` does not have.
std::vector<RecipeOption> read_recipe(const std::filesystem::path& path, const Command& command);

}  // namespace texkiln::cli
