#include "codecs.h"

#include <dlfcn.h>

#include <filesystem>

#include "file/module_path.h"
#include "image/preload.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

const Codecs& load_codecs() {
  const fs::path path = find_module_path(TEXKILN_CODECS_PATH);
  void* const module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const auto* table = module == nullptr ? nullptr : static_cast<const Codecs*>(dlsym(module, "texkiln_codecs"));
  if (table != nullptr && std::string_view(table->version) == TEXKILN_VERSION) return *table;
  throw MachineError(
      "images other than PNG, JPEG and WebP need {}, which cannot be loaded ({}). Keep it beside the program, or "
      "install texkiln again.",
      path.filename().string(), table == nullptr ? dlerror() : path.string() + " has a different version");
}

}  // namespace

const Codecs& get_codecs() {
  static const Codecs& codecs = load_codecs();
  return codecs;
}

std::future<void> preload_codecs(FileFormat format, bool is_read_back) {
  using enum FileFormat;
  const bool needs_module = format == kTiff || format == kTga || (format == kExr && is_read_back);
  if (!needs_module || get_thread_count() == 1) return {};
  return std::async(std::launch::async, [] { get_codecs(); });
}

}  // namespace texkiln
