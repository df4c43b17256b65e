#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string_view>
#include <vector>

#include "texkiln/output_guard.h"

namespace TEXKILN_API texkiln {

/// Writes outputs to temporary files, which commit() renames. Without commit(), existing files are unchanged.
/// Throws InputError for an unwritable path, and MachineError for a full disk or an I/O failure.
class StagedFiles {
 public:
  explicit StagedFiles(OutputGuard& guard) : guard_(guard) {}
  ~StagedFiles();
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;

  /// Stages a file. Creates missing directories, follows a symbolic link, and preserves the permissions of an existing
  /// file. Thread-safe.
  void add(const std::filesystem::path& path, std::string_view bytes);
  /// Removes the staged file with this `path`, if there is one.
  void discard_file(const std::filesystem::path& path);
  /// Orders the commit: files staged later are renamed only after the renames of earlier files are durable.
  void add_barrier();
  /// Makes commit() delete `path` as its last step. `path` must be a staged file.
  void remove_after_commit(const std::filesystem::path& path) { removals_.push_back(path); }
  /// Renames each file atomically, and returns after contents and directory entries are synced to disk.
  void commit();

 private:
  friend class StagedStream;
  struct File {
    std::filesystem::path temporary_path, final_path;
    bool precedes_barrier = false;
  };
  std::error_code create_directories(const std::filesystem::path& directory);

  OutputGuard& guard_;
  std::vector<std::filesystem::path> removals_;
  std::mutex mutex_;
  std::vector<File> files_;
  std::vector<std::filesystem::path> created_directories_;  // Parents before children.
};

/// A staged file that is written incrementally. It is discarded unless close_file() is called.
class StagedStream {
 public:
  StagedStream(StagedFiles& files, std::filesystem::path target);
  ~StagedStream();
  StagedStream(const StagedStream&) = delete;
  StagedStream& operator=(const StagedStream&) = delete;

  void write_bytes(std::uint64_t offset, std::string_view bytes);
  void close_file();

 private:
  StagedFiles& files_;
  std::filesystem::path path_;
  StagedFiles::File file_;
  int descriptor_ = -1;
};

}  // namespace TEXKILN_API texkiln
