// The temporary files of the process, so that they can be removed if it must exit without unwinding its stacks.
#pragma once

#include <filesystem>
#include <mutex>

namespace texkiln {

/// While the result is held, abandon_temporary_paths() waits. Hold it to create or rename a registered path.
std::unique_lock<std::recursive_mutex> lock_temporary_paths();

/// A directory is only removed if it is empty, unless `is_recursive`.
void register_temporary_path(const std::filesystem::path& path, bool is_recursive = false);
void unregister_temporary_path(const std::filesystem::path& path);

/// Removes the registered paths, and blocks every other thread that uses them from then on.
void abandon_temporary_paths();

/// A new directory, which is removed with its contents. Throws MachineError if it cannot be created.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace texkiln
