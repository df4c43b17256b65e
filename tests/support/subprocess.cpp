#include "support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/files.h"

namespace texkiln::test {

std::string get_texkiln_path() { return TEXKILN_COMMAND; }

CommandResult run_program(std::vector<std::string> arguments) {
  const TempDirectory directory;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (directory / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (directory / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  std::vector<char*> argv(arguments.size() + 1);
  for (std::size_t k = 0; k < arguments.size(); ++k) argv[k] = arguments[k].data();
  pid_t pid = 0;
  const int spawn_error = posix_spawnp(&pid, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (spawn_error != 0) throw std::runtime_error("posix_spawnp failed for " + arguments[0]);
  int status = 0;
  waitpid(pid, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_bytes(directory / "out"),
          read_bytes(directory / "err")};
}

CommandResult run_texkiln(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  std::vector<std::string> command_line = {"env"};
  command_line.insert(command_line.end(), environment.begin(), environment.end());
  command_line.push_back(get_texkiln_path());
  command_line.insert(command_line.end(), arguments.begin(), arguments.end());
  return run_program(command_line);
}

}  // namespace texkiln::test
