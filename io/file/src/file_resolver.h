#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace texkiln {

/// Resolves the file references of a model, and caches directory listings. See InputFiles::resolve_name().
class FileResolver {
 public:
  std::filesystem::path resolve_name(const std::filesystem::path& referrer, std::string_view name);

 private:
  struct DirectoryListing {
    std::map<std::string, std::vector<std::string>> names_by_folded_name;
    bool has_invalid_utf8 = false;
  };

  const DirectoryListing& list_directory(const std::filesystem::path& directory);
  std::optional<std::filesystem::path> resolve_components(std::filesystem::path path,
                                                          std::span<const std::filesystem::path> components,
                                                          bool& saw_invalid_utf8);

  std::mutex mutex_;
  std::map<std::filesystem::path, DirectoryListing> listings_;
};

}  // namespace texkiln
