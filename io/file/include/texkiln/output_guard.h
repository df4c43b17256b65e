#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <system_error>
#include <vector>

#include "texkiln/input_files.h"

namespace TEXKILN_API texkiln {

/// Validates the output paths of a job. StagedFiles checks every file with it; a job also checks before it starts.
class OutputGuard {
 public:
  /// The job must read all input files through this object.
  const std::shared_ptr<InputFiles> inputs = std::make_shared<InputFiles>();

  /// Restricts outputs to the added roots and their descendants. Add only paths that the user specified: any other
  /// symbolic link may originate from an untrusted model.
  void add_root(const std::filesystem::path& root);
  /// Allows an output to overwrite `input`, for an in-place update that the user requested.
  void allow_replacement(const std::filesystem::path& input);
  /// Sets a callback for inputs that are expensive to enumerate. It runs once, when an output is first found to exist.
  void defer_inputs(std::function<void()> declare_inputs) { declare_deferred_inputs_ = std::move(declare_inputs); }

  /// Throws InputError if `path` is an input, resolves outside the roots, or is not writable. Thread-safe.
  void check_output(const std::filesystem::path& path);
  /// Calls check_output(), and also throws if `path` is already reserved. Ignores an empty path.
  void reserve_output(const std::filesystem::path& path);

 private:
  std::vector<std::filesystem::path> roots_;
  std::set<std::filesystem::path> replaceable_, reserved_;
  std::function<void()> declare_deferred_inputs_;
  std::once_flag deferred_inputs_flag_;
};

/// Throws MachineError for a full disk or an I/O failure, and InputError for any other nonzero `cause`.
void throw_on_write_error(const std::error_code& cause, const std::filesystem::path& path);

}  // namespace TEXKILN_API texkiln
