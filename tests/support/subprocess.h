#pragma once

#include <string>
#include <vector>

namespace texkiln::test {

struct CommandResult {
  int status = 0;  // Exit status, or 128 + the signal number.
  std::string out, err;
};

/// Runs texkiln with `arguments`, without a shell. `environment` lists additional NAME=VALUE entries.
CommandResult run_texkiln(const std::vector<std::string>& arguments, const std::vector<std::string>& environment = {});

/// Runs the program `arguments[0]`, searched for in PATH, and captures its stdout and stderr.
CommandResult run_program(std::vector<std::string> arguments);

std::string get_texkiln_path();

}  // namespace texkiln::test
