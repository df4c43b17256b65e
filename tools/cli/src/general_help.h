// Text for --help, the man page and shell completion that is not specific to a command.
#pragma once

#include "options/option_builders.h"

namespace texkiln::cli {

inline constexpr const char* kSummary = "Bakes shading into textures on the CPU, with the same bytes on every machine.";
inline constexpr const char* kExitStatuses = "0 success; 1 a check failed; 2 invalid usage or input; 3 system error.";

// Every command has these options.
inline Option make_recipe_option(std::string& path) {
  return make_path("--recipe", "FILE", "Read options from a TOML file. Its paths are relative to it.", path);
}
inline Option make_json_option(bool& json) {
  return make_flag("--json", "Print a report on stdout, as one JSON object.", json);
}
inline Option make_quiet_option(bool& quiet) {
  return make_flag("-q,--quiet", "Print no progress and no summary.", quiet);
}

}  // namespace texkiln::cli
