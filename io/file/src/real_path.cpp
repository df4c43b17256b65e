#include "file/real_path.h"

#include <algorithm>

namespace texkiln {

namespace fs = std::filesystem;

fs::path get_real_path(const fs::path& path) {
  constexpr int kMaxSymlinkDepth = 40;  // Linux's MAXSYMLINKS.
  std::error_code error;
  fs::path result = fs::absolute(path.empty() ? "." : path, error);
  // weakly_canonical() does not resolve a dangling link, but writing to the link would create its target.
  for (int depth = 0; depth < kMaxSymlinkDepth; ++depth) {
    const fs::path target = fs::read_symlink(result, error);
    if (error) break;
    result = result.parent_path() / target;
  }
  // An unresolvable path cannot be opened either, and the open call reports the cause.
  const fs::path resolved = fs::weakly_canonical(result, error);
  result = error ? result.lexically_normal() : resolved;
  return result.has_filename() ? result : result.parent_path();
}

bool is_within_path(const fs::path& root, const fs::path& file) {
  const fs::path real_root = get_real_path(root), real_file = get_real_path(file);
  return std::mismatch(real_root.begin(), real_root.end(), real_file.begin(), real_file.end()).first == real_root.end();
}

bool is_in_model_directory(const fs::path& model, const fs::path& file) {
  return is_within_path(model.parent_path(), file) || is_within_path(get_real_path(model).parent_path(), file);
}

}  // namespace texkiln
