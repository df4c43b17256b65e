#include "standard_output.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <iostream>

#include "texkiln/error.h"

namespace texkiln::cli {

void flush_standard_output() {
  // A stream does not report that it copied only part of a buffer, but the FILE below it does.
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw MachineError("cannot write to standard output: {}.", std::generic_category().message(errno));
}

StandardOutputFile::StandardOutputFile(std::filesystem::path& output, std::optional<FileFormat> format,
                                       std::optional<Depth> depth, const Console& console) {
  if (output != "-") return;
  if (console.json) throw InputError("-o - and --json both write to standard output. Give -o a file name.");
  if (isatty(STDOUT_FILENO) != 0)
    throw InputError("-o - would write an image to the terminal. Redirect it, or use a pipe.");
  const FileFormat default_format = depth && !is_integer(*depth) ? FileFormat::kExr : FileFormat::kPng;
  output =
      (directory_.emplace().get_path() / "stdout").replace_extension(get_extension(format.value_or(default_format)));
}

void StandardOutputFile::copy_file(std::filesystem::path& path) const {
  if (!directory_ || path.parent_path() != directory_->get_path()) return;
  if (std::distance(std::filesystem::directory_iterator(directory_->get_path()), {}) != 1)
    throw InputError("-o - takes one file, but the job writes several. Give -o a file name.");
  std::cout << std::ifstream(path, std::ios::binary).rdbuf();
  flush_standard_output();
  if (!std::cout) throw MachineError("cannot copy {} to standard output.", path.string());
  path = "-";
}

}  // namespace texkiln::cli
