#include "texkiln/memory_file.h"

#include <map>
#include <mutex>
#include <variant>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

using Loader = std::variant<std::function<Scene()>, std::function<Image()>>;

std::mutex registry_mutex;
std::map<std::string, Loader> loaders_by_path;

std::string register_loader(std::string_view name, Loader loader) {
  static std::uint64_t file_count = 0;
  const std::scoped_lock lock(registry_mutex);
  return loaders_by_path.emplace(format_text("<{}#{}>", name, ++file_count), std::move(loader)).first->first;
}

std::optional<Loader> find_loader(const std::filesystem::path& path) {
  const std::scoped_lock lock(registry_mutex);
  const auto entry = loaders_by_path.find(path.native());
  return entry == loaders_by_path.end() ? std::nullopt : std::optional(entry->second);
}

template <typename Contents>
std::optional<Contents> read_memory_file(const std::filesystem::path& path, const char* expected) {
  const std::optional<Loader> loader = find_loader(path);
  if (!loader) return std::nullopt;
  if (const auto* load = std::get_if<std::function<Contents()>>(&*loader)) return (*load)();
  throw InputError("{}: expected {}.", path.string(), expected);
}

}  // namespace

MemoryFile::MemoryFile(std::string_view name, std::function<Scene()> load_scene)
    : path_(register_loader(name, std::move(load_scene))) {}

MemoryFile::MemoryFile(std::string_view name, std::function<Image()> load_image)
    : path_(register_loader(name, std::move(load_image))) {}

MemoryFile::~MemoryFile() {
  const std::scoped_lock lock(registry_mutex);
  loaders_by_path.erase(path_.native());
}

bool is_memory_file(const std::filesystem::path& path) { return find_loader(path).has_value(); }

std::optional<Scene> read_memory_scene(const std::filesystem::path& path) {
  return read_memory_file<Scene>(path, "a model, not an image");
}

std::optional<Image> read_memory_image(const std::filesystem::path& path) {
  return read_memory_file<Image>(path, "an image, not a model");
}

}  // namespace texkiln
