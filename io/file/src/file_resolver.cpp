#include "file_resolver.h"

#include <utf8proc.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

/// Returns `name` in Unicode normalization form C, or nullopt if it is not valid UTF-8.
std::optional<std::string> normalize_name(std::string_view name, bool folds_case) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | (folds_case ? UTF8PROC_CASEFOLD : 0));
  const utf8proc_ssize_t size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()),
                                             static_cast<utf8proc_ssize_t>(name.size()), &mapped, options);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> mapped_owner(mapped, std::free);
  if (size < 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(mapped), size);
}

std::string fold_name(std::string_view name) { return normalize_name(name, true).value_or(to_lower_case(name)); }

}  // namespace

const FileResolver::DirectoryListing& FileResolver::list_directory(const fs::path& directory) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = listings_.try_emplace(directory);
  DirectoryListing& listing = entry->second;
  if (!is_new) return listing;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(directory.empty() ? "." : directory, ignored)) {
    const std::string name = file.filename();
    listing.names_by_folded_name[fold_name(name)].push_back(name);
    listing.has_invalid_utf8 |= !normalize_name(name, false);
  }
  return listing;
}

std::optional<fs::path> FileResolver::resolve_components(fs::path path, std::span<const fs::path> components,
                                                         bool& saw_invalid_utf8) {
  std::error_code ignored;
  for (const fs::path& component : components) {
    if (fs::exists(path / component, ignored)) {
      path /= component;
      continue;
    }
    const DirectoryListing& listing = list_directory(path);
    saw_invalid_utf8 |= listing.has_invalid_utf8;
    const auto entry = listing.names_by_folded_name.find(fold_name(component.native()));
    if (entry == listing.names_by_folded_name.end()) return std::nullopt;
    std::vector<std::string> matches = entry->second;
    const auto has_other_case = [&](const std::string& name) {
      return normalize_name(name, false) != normalize_name(component.native(), false);
    };
    if (!std::ranges::all_of(matches, has_other_case)) std::erase_if(matches, has_other_case);
    if (matches.size() > 1) {
      std::ranges::sort(matches);
      throw InputError(R"("{}" is ambiguous: it matches "{}" and "{}". Correct its letter case.)", component.string(),
                       matches[0], matches[1]);
    }
    path /= matches.front();
  }
  return path;
}

fs::path FileResolver::resolve_name(const fs::path& referrer, std::string_view name) {
  bool saw_invalid_utf8 = false;
  if (name.size() <= PATH_MAX) {
    std::string portable_name(name);
    std::ranges::replace(portable_name, '\\', '/');
    const fs::path path = portable_name;
    const std::vector<fs::path> components(path.begin(), path.end());
    // Try an absolute path unchanged, then successively shorter suffixes, in case the model moved with its files.
    const bool is_absolute = path.is_absolute() || portable_name.find(":/") == 1;
    for (std::size_t first = 0; first < (is_absolute ? components.size() : 1); ++first) {
      if (auto resolved =
              resolve_components(referrer.parent_path(), std::span(components).subspan(first), saw_invalid_utf8))
        return *resolved;
    }
  }
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
  const std::string_view remedy =
      !normalize_name(name, false)
          ? "The name is in a legacy code page. Save this file as UTF-8, or give the referenced file an ASCII name."
      : saw_invalid_utf8 && !is_ascii
          ? "Some names in that directory are in a legacy code page. Rename the file in UTF-8."
          : "Place it at that path, relative to this file, or correct the name.";
  throw InputError(R"("{}{}" was not found. {})", name.substr(0, 200), name.size() > 200 ? "..." : "", remedy);
}

}  // namespace texkiln
