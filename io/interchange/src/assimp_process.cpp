#include "assimp_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>

#include "file/module_path.h"
#include "helper_reply.h"
#include "texkiln/error.h"

namespace texkiln::interchange {
namespace {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

File create_memory_file(std::string_view bytes) {
  File file(fdopen(memfd_create("texkiln", MFD_CLOEXEC), "w+"));
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw MachineError("cannot create a memory file of {} bytes: {}.", bytes.size(),
                       std::generic_category().message(errno));
  }
  return file;
}

[[noreturn]] void throw_unusable_helper(const fs::path& path, std::string_view cause) {
  throw MachineError(
      "FBX, Collada and STL files need {}, which cannot be run ({}). Keep it beside the program, or install texkiln "
      "again.",
      path.string(), cause);
}

/// Returns the wait status, or 0 if the calling program reaps child processes itself.
int run_helper(const fs::path& path, Format format, Content content, std::FILE* input, std::FILE* output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::string program = path.string(), extension(kExtensions[static_cast<int>(format)]);
  std::string content_name(kContentNames[static_cast<int>(content)]);
  const std::array<char*, 4> arguments = {program.data(), extension.data(), content_name.data(), nullptr};
  pid_t process = 0;
  const int error = posix_spawn(&process, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw_unusable_helper(path, std::generic_category().message(error));
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

void check_wait_status(const fs::path& path, int status) {
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127) throw_unusable_helper(path, "a shared library is missing");
  if (!WIFSIGNALED(status)) return;
  switch (WTERMSIG(status)) {
    case SIGINT:
    case SIGTERM: throw Cancelled();
    case SIGKILL: throw MachineError("{} was killed, probably for lack of memory.", path.string());
    case SIGXCPU: throw InputError("corrupt: parsing exceeds the CPU time limit. Export the model again.");
    default: break;
  }
}

}  // namespace

SourceModel read_with_assimp(std::string bytes, Format format, Content content) {
  const fs::path path = find_module_path(TEXKILN_ASSIMP_PATH);
  File input = create_memory_file(bytes);
  std::string().swap(bytes);
  const File output = create_memory_file("");
  check_wait_status(path, run_helper(path, format, content, input.get(), output.get()));
  input.reset();

  std::array<char, 64> version{};
  if (std::fseek(output.get(), 0, SEEK_SET) != 0 ||
      std::fgets(version.data(), version.size(), output.get()) == nullptr ||
      std::string_view(version.data()) != TEXKILN_VERSION "\n") {
    throw_unusable_helper(path, "it does not report version " TEXKILN_VERSION);
  }
  HelperReply reply;
  transfer_value(reply, [&](void* data, std::size_t size) {
    if (std::fread(data, 1, size, output.get()) != size)
      throw InputError("corrupt: the parser terminated abnormally. Export the model again.");
  });
  if (!reply.error.empty()) throw InputError(reply.error);
  return std::move(reply.model);
}

}  // namespace texkiln::interchange
