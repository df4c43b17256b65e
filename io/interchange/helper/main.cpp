// texkiln-assimp EXTENSION CONTENT: parses the model on stdin under resource limits, and writes a HelperReply to
// stdout.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "helper_reply.h"
#include "import_scene.h"
#include "texkiln/compute.h"

namespace texkiln::interchange {
namespace {

void lower_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  setrlimit(resource, &limit);
}

/// The limits are generous because FBX arrays are compressed.
void limit_resources(std::size_t file_size) {
  std::size_t mapped_pages = 0;  // Sanitizers map terabytes at startup.
  std::ifstream("/proc/self/statm") >> mapped_pages;
  lower_limit(RLIMIT_AS, mapped_pages * getpagesize() + (512 << 20) + 256 * file_size);
  lower_limit(RLIMIT_CPU, 10 + 4 * (file_size >> 20));
  lower_limit(RLIMIT_CORE, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

int run_helper(std::string_view extension, std::string_view content_name) {
  const auto* const match = std::ranges::find(kExtensions, extension);
  const auto* const content = std::ranges::find(kContentNames, content_name);
  struct stat input{};
  if (match == kExtensions.end() || content == kContentNames.end() || fstat(STDIN_FILENO, &input) != 0) return 2;
  std::puts(TEXKILN_VERSION);
  std::fflush(stdout);
  limit_resources(input.st_size);

  HelperReply reply;
  try {
    std::string bytes(input.st_size, '\0');
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), stdin));
    // Each further thread would take address space from the limit.
    run_in_task_arena({.threads = 1}, [&] {
      reply.model = import_scene(std::move(bytes), static_cast<Format>(match - kExtensions.begin()),
                                 static_cast<Content>(content - kContentNames.begin()));
    });
  } catch (const std::bad_alloc&) {
    reply.error = "corrupt: parsing exceeds the memory limit. Export the model again.";
  } catch (const std::exception& error) {
    reply.error = error.what();
  }
  transfer_value(reply, [](const void* data, std::size_t size) { std::fwrite(data, 1, size, stdout); });
  return std::fflush(stdout) == 0 ? 0 : 1;
}

}  // namespace
}  // namespace texkiln::interchange

int main(int argc, char** argv) { return argc == 3 ? texkiln::interchange::run_helper(argv[1], argv[2]) : 2; }
