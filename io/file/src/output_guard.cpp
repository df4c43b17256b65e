#include "texkiln/output_guard.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/text.h"
#include "file/real_path.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

void check_access(const fs::path& file, int mode, const fs::path& output) {
  if (access(file.c_str(), mode) != 0) throw_on_write_error({errno, std::generic_category()}, output);
}

/// Throws if creating or renaming `path` would fail. Creates nothing.
void check_writable(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!path.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
    throw InputError("{}: cannot be written: it is {}. Choose another output path.", path.string(),
                     !path.has_filename() || fs::is_directory(status) ? "a directory" : "not a regular file");
  }
  if (error != std::errc::no_such_file_or_directory) throw_on_write_error(error, path);
  if (fs::exists(status)) check_access(path, W_OK, path);
  if (std::ranges::any_of(path, [](const fs::path& name) { return name.native().size() > NAME_MAX; })) {
    throw_on_write_error(std::make_error_code(std::errc::filename_too_long), path);
  }
  fs::path directory = get_real_path(path).parent_path();
  while (!fs::exists(directory, error) && directory.has_relative_path()) directory = directory.parent_path();
  check_access(directory, W_OK | X_OK, path);
}

}  // namespace

void throw_on_write_error(const std::error_code& cause, const fs::path& path) {
  if (!cause) return;
  const std::string message = format_text("{}: cannot be written: {}.", path.string(), cause.message());
  switch (cause.value()) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG: throw MachineError(message + " Free some space, or write to another disk.");
    case EIO:
    case ENOMEM:
    case EMFILE:
    case ENFILE:
    case ESTALE: throw MachineError(message);
    default: throw InputError(message + " Choose another output path.");
  }
}

void OutputGuard::add_root(const fs::path& root) { roots_.push_back(root); }

void OutputGuard::allow_replacement(const fs::path& input) { replaceable_.insert(get_real_path(input)); }

void OutputGuard::check_output(const fs::path& path) {
  if (!path.empty() && *path.begin() == "-")
    throw InputError(
        "-: only the image of `bake` or `view` can go to standard output. Give a path, or ./- for that name.");
  if (!roots_.empty() &&
      std::ranges::none_of(roots_, [&](const fs::path& root) { return is_within_path(root, path); })) {
    throw InputError(
        "{}: a symbolic link leads out of the output directory, to {}. Remove the link, or write elsewhere.",
        path.string(), get_real_path(path).string());
  }
  check_writable(path);
  std::error_code ignored;
  if (!fs::exists(path, ignored) || replaceable_.contains(get_real_path(path))) return;
  if (declare_deferred_inputs_) std::call_once(deferred_inputs_flag_, declare_deferred_inputs_);
  if (!inputs->contains_file(path)) return;
  throw InputError("{}: this would overwrite a file that the job reads. Choose another output path.", path.string());
}

void OutputGuard::reserve_output(const fs::path& path) {
  if (path.empty()) return;
  check_output(path);
  // Compare case-insensitively, as some file systems do.
  if (reserved_.insert(to_lower_case(get_real_path(path).native())).second) return;
  throw InputError("{}: the job would write this file twice. Choose another output path.", path.string());
}

}  // namespace texkiln
