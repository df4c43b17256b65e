#include "file/temporary_paths.h"

#include <cstdlib>
#include <map>
#include <ranges>

#include "texkiln/error.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

struct Registry {
  std::recursive_mutex mutex;
  std::map<fs::path, bool> paths;  // To whether each is removed recursively.
};

/// Never destroyed, since a signal may arrive while the process exits.
Registry& get_registry() {
  static auto* const registry = new Registry;
  return *registry;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_temporary_paths() { return std::unique_lock(get_registry().mutex); }

void register_temporary_path(const fs::path& path, bool is_recursive) {
  const auto lock = lock_temporary_paths();
  get_registry().paths[path] = is_recursive;
}

void unregister_temporary_path(const fs::path& path) {
  const auto lock = lock_temporary_paths();
  get_registry().paths.erase(path);
}

void abandon_temporary_paths() {
  get_registry().mutex.lock();
  // Children sort after their parents, unless only one of the paths is absolute. A second pass finds those.
  for (int pass = 0; pass < 2; ++pass) {
    for (const auto& [path, is_recursive] : get_registry().paths | std::views::reverse) {
      std::error_code ignored;
      if (is_recursive) fs::remove_all(path, ignored);
      fs::remove(path, ignored);
    }
  }
}

TemporaryDirectory::TemporaryDirectory() {
  std::error_code error;
  std::string name = fs::temp_directory_path(error) / "texkiln-XXXXXX";
  const auto lock = lock_temporary_paths();
  if (error || mkdtemp(name.data()) == nullptr)
    throw MachineError("cannot create a temporary directory. Check TMPDIR.");
  path_ = name;
  register_temporary_path(path_, true);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  unregister_temporary_path(path_);
}

}  // namespace texkiln
