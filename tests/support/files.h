#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/error.h"

namespace texkiln::test {

/// A temporary directory, initially empty, that the destructor removes recursively.
class TempDirectory {
 public:
  TempDirectory();
  ~TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;

  const std::filesystem::path& get_path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  /// Writes `bytes` to the relative path `name`, creating parent directories. Returns the full path.
  std::filesystem::path write_file(std::string_view name, std::string_view bytes) const;
  /// Returns the sorted relative paths of all files, recursively, including hidden files.
  std::vector<std::string> list_files() const;

 private:
  std::filesystem::path path_;
};

std::string read_bytes(const std::filesystem::path& path);

/// Returns the directory named by TEXKILN_MODELS, or nullopt if it is unset or empty; dependent tests then skip.
std::optional<std::filesystem::path> get_external_models_directory();

/// Returns the message of the `Error` that `action` throws, or "no error".
template <typename Error = InputError, typename Action>
std::string get_error_message(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace texkiln::test
