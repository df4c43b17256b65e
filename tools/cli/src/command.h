// Commands are declared as plain data, so that only command_line.cpp compiles CLI11.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "console.h"
#include "options/option.h"

namespace texkiln {
struct ProbesJob;
}  // namespace texkiln

namespace texkiln::cli {

enum ExitStatus : int { kSuccess = 0, kCheckFailed = 1, kBadInput = 2, kSystemError = 3 };

struct Command {
  std::string name, summary, examples;
  OptionSet options;  // Those of general_help.h are added to every command.
  std::function<ExitStatus(Console&)> run;
};

/// Returns a command that owns a `Job`, sets it from the declared options, and passes it to `run`.
template <typename Job>
Command make_command(const char* name, const char* summary, const char* examples, ExitStatus (*run)(Job&, Console&)) {
  const auto job = std::make_shared<Job>();
  return {name, summary, examples, declare_options(*job), [job, run](Console& console) { return run(*job, console); }};
}

Command make_bake_command();
Command make_merge_command();
Command make_probes_command();
Command make_optimize_command();
Command make_project_command();
Command make_view_command();
Command make_draw_command();
Command make_cases_command();
Command make_check_command();
Command make_verify_command();
Command make_diff_command();
Command make_inspect_command();
Command make_bench_command();
Command make_devices_command();

/// Runs `probes`, or the merge of its shards.
ExitStatus run_probes(ProbesJob& job, Console& console);

/// Sets the options of the command named in `argv` and returns it, or prints help and returns null. Throws InputError
/// for invalid usage.
const Command* parse_command_line(int argc, const char* const* argv, const std::vector<Command>& commands,
                                  Console& console);

}  // namespace texkiln::cli
