#include "file/module_path.h"

#include <dlfcn.h>
#include <link.h>

namespace texkiln {
namespace {

namespace fs = std::filesystem;

/// Returns the path of the shared library or executable that contains this code.
fs::path get_binary_path() {
  Dl_info info;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&get_binary_path), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  std::error_code error;
  return fs::canonical(object != nullptr && object->l_name[0] != '\0' ? object->l_name : "/proc/self/exe", error);
}

}  // namespace

fs::path find_module_path(const fs::path& build_path) {
  const fs::path binary_path = get_binary_path();
  std::error_code error;
  const std::string build_tree = fs::weakly_canonical(TEXKILN_BUILD_TREE, error) / "";
  if (binary_path.empty() || binary_path.native().starts_with(build_tree)) return build_path;
  // The binary may be in bin, lib, lib64, or a multiarch directory such as lib/x86_64-linux-gnu.
  for (const char* directory : {".", "../lib/texkiln", "../texkiln"}) {
    fs::path path = binary_path.parent_path() / directory / build_path.filename();
    if (fs::exists(path, error)) return path;
  }
  return binary_path.parent_path() / build_path.filename();
}

}  // namespace texkiln
