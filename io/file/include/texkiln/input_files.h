#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "texkiln/read_file.h"

namespace TEXKILN_API texkiln {

class FileResolver;

/// Tracks the input files of one job. Guarantees one version of each file, provides its hash for cache keys, and
/// provides OutputGuard with the paths that must not be overwritten. Thread-safe.
class InputFiles {
 public:
  InputFiles();
  ~InputFiles();

  /// Reads a file like texkiln::read_file(). Also throws InputError for a Git LFS pointer, and if the contents have
  /// changed since an earlier read or hash.
  std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes = kMaxFileBytes);

  /// Returns the hash_file() value of the contents that read_file() has returned or will return.
  std::uint64_t get_hash(const std::filesystem::path& path);

  /// Registers `path` as an input even if it is never read, such as a texture that no requested map samples.
  void declare_file(const std::filesystem::path& path);
  std::set<std::filesystem::path> list_files() const;
  /// Returns whether `path` is an input, including through links.
  bool contains_file(const std::filesystem::path& path) const;

  /// Resolves `name`, which occurs in the file `referrer`. Accepts backslashes, a different letter case or Unicode
  /// normalization form, and absolute paths from another system. Throws InputError unless exactly one file matches.
  std::filesystem::path resolve_name(const std::filesystem::path& referrer, std::string_view name);

 private:
  /// Returns the hash that was recorded first, which is `hash` if there was none.
  std::optional<std::uint64_t> record_file(const std::filesystem::path& path, std::optional<std::uint64_t> hash);

  std::unique_ptr<FileResolver> resolver_;
  mutable std::mutex mutex_;
  std::map<std::filesystem::path, std::optional<std::uint64_t>> hashes_;  // Keyed by canonical path.
  std::set<std::pair<std::uint64_t, std::uint64_t>> inodes_;
};

/// Returns a hash of a file's contents, or 0 if it is unreadable or its size exceeds `max_bytes`.
std::uint64_t hash_file(const std::filesystem::path& path, std::uintmax_t max_bytes = UINTMAX_MAX);

}  // namespace TEXKILN_API texkiln
