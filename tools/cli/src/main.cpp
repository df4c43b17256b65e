#include <new>

#include "command.h"
#include "manual.h"
#include "pipeline/error_report.h"
#include "texkiln/error.h"

namespace texkiln::cli {
namespace {

ExitStatus report_failure(Console& console, const std::string& message, ExitStatus status) {
  console.log_error(message);
  try {
    if (console.json) console.print_json(format_error_json(message));
  } catch (const MachineError&) {
    return kSystemError;
  }
  return status;
}

ExitStatus run_command(int argc, const char* const* argv) {
  Console console;
  try {
    const std::vector<Command> commands = {make_bake_command(),    make_optimize_command(), make_probes_command(),
                                           make_merge_command(),   make_view_command(),     make_draw_command(),
                                           make_cases_command(),   make_check_command(),    make_verify_command(),
                                           make_diff_command(),    make_inspect_command(),  make_bench_command(),
                                           make_devices_command(), make_project_command()};
    if (const std::optional<std::string> manual = generate_manual(argc == 2 ? argv[1] : "", commands)) {
      console.print_line(*manual);
      return kSuccess;
    }
    const Command* const command = parse_command_line(argc, argv, commands, console);
    return command == nullptr ? kSuccess : command->run(console);
  } catch (const InputError& error) {
    return report_failure(console, error.what(), kBadInput);
  } catch (const Cancelled& error) {
    report_failure(console, error.what(), kSystemError);
    Console::reraise_signal();
  } catch (const std::bad_alloc&) {
    return report_failure(console, "out of memory. Try a smaller --size, or fewer maps at once.", kSystemError);
  } catch (const std::exception& error) {
    return report_failure(console, error.what(), kSystemError);
  }
}

}  // namespace
}  // namespace texkiln::cli

int main(int argc, char** argv) { return texkiln::cli::run_command(argc, argv); }
