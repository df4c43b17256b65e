// Scenes and images in memory, which a job reads wherever it takes the path of a model or an image.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

/// Reserves a path that is unique in the process, for its own lifetime. The loader is called on each read, from any
/// thread. Such a file has no content hash, so it cannot be an input of an incremental or a sharded bake.
class MemoryFile {
 public:
  /// The path is `<NAME#NUMBER>`. `name` is for messages, and must not contain '.', '/', ':' or '='.
  MemoryFile(std::string_view name, std::function<Scene()> load_scene);
  MemoryFile(std::string_view name, std::function<Image()> load_image);
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

bool is_memory_file(const std::filesystem::path& path);

/// These return nullopt unless is_memory_file(path), and throw InputError if the file is of the other kind.
std::optional<Scene> read_memory_scene(const std::filesystem::path& path);
std::optional<Image> read_memory_image(const std::filesystem::path& path);

}  // namespace TEXKILN_API texkiln
