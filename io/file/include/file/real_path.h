// Path canonicalization that follows symbolic links. The files need not exist.
#pragma once

#include <filesystem>

namespace texkiln {

/// Returns the canonical absolute path. An empty `path` is the working directory.
std::filesystem::path get_real_path(const std::filesystem::path& path);

/// Returns whether `file` resolves to `root` or to a descendant of it.
bool is_within_path(const std::filesystem::path& root, const std::filesystem::path& file);

/// Returns whether `file` is under the directory of `model`, or of its target if `model` is a symbolic link.
bool is_in_model_directory(const std::filesystem::path& model, const std::filesystem::path& file);

}  // namespace texkiln
