#include "texkiln/staged_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>
#include <set>
#include <utility>

#include "base/text.h"
#include "file/real_path.h"
#include "file/temporary_paths.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

std::error_code get_last_error() { return {errno, std::generic_category()}; }

/// Ignores EINVAL, which file systems without fsync support return.
std::error_code sync_descriptor(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL ? std::error_code() : get_last_error();
}

void sync_directories(const std::set<fs::path>& directories) {
  for (const fs::path& directory : directories) {
    const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) continue;  // The directory may be writable but not readable.
    const std::error_code error = sync_descriptor(descriptor);
    close(descriptor);
    throw_on_write_error(error, directory);
  }
}

/// Returns a fixed-length random name, unique among processes that share a disk.
std::string make_temporary_name() {
  std::random_device random;
  return format_text(".texkiln-{:08x}{:08x}.tmp", random(), random());
}

/// Keeps a directory that another process has written to.
void remove_temporary_path(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
  unregister_temporary_path(path);
}

}  // namespace

StagedFiles::~StagedFiles() {
  for (const File& file : files_) remove_temporary_path(file.temporary_path);
  // Remove children first.
  for (; !created_directories_.empty(); created_directories_.pop_back())
    remove_temporary_path(created_directories_.back());
}

std::error_code StagedFiles::create_directories(const fs::path& directory) {
  const std::scoped_lock lock(mutex_);
  fs::path prefix;
  for (const fs::path& name : directory) {
    prefix /= name;
    std::error_code error;
    const auto temporary_lock = lock_temporary_paths();
    if (fs::create_directory(prefix, error)) register_temporary_path(created_directories_.emplace_back(prefix));
    if (error) return error == std::errc::file_exists ? std::make_error_code(std::errc::not_a_directory) : error;
  }
  return {};
}

void StagedFiles::add(const fs::path& path, std::string_view bytes) {
  StagedStream stream(*this, path);
  stream.write_bytes(0, bytes);
  stream.close_file();
}

StagedStream::StagedStream(StagedFiles& files, fs::path target) : files_(files), path_(std::move(target)) {
  const fs::path& path = path_;
  files.guard_.check_output(path);
  throw_on_write_error(files.create_directories(path.parent_path()), path);
  std::error_code ignored;
  const fs::file_status old_status = fs::status(path, ignored);

  file_.final_path = get_real_path(path);
  file_.temporary_path = file_.final_path.parent_path() / make_temporary_name();
  const auto mode = fs::exists(old_status) ? static_cast<mode_t>(old_status.permissions() & fs::perms::all) : 0666;
  const auto lock = lock_temporary_paths();
  descriptor_ = open(file_.temporary_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) throw_on_write_error(get_last_error(), path);
  register_temporary_path(file_.temporary_path);
  // Overrides the umask. May fail on file systems without permissions.
  if (fs::exists(old_status)) fchmod(descriptor_, mode);
}

StagedStream::~StagedStream() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!file_.temporary_path.empty()) remove_temporary_path(file_.temporary_path);
}

void StagedStream::write_bytes(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written >= 0) {
      bytes.remove_prefix(written);
      offset += written;
    } else if (errno != EINTR) {
      throw_on_write_error(get_last_error(), path_);
    }
  }
}

void StagedStream::close_file() {
  // Network file systems report ENOSPC only on fsync or close.
  throw_on_write_error(sync_descriptor(descriptor_), path_);
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_on_write_error(get_last_error(), path_);
  const std::scoped_lock lock(files_.mutex_);
  files_.files_.push_back(std::exchange(file_, {}));
}

void StagedFiles::discard_file(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  const auto file = std::ranges::find(files_, get_real_path(path), &File::final_path);
  if (file == files_.end()) return;
  remove_temporary_path(file->temporary_path);
  files_.erase(file);
}

void StagedFiles::add_barrier() {
  const std::scoped_lock lock(mutex_);
  if (!files_.empty()) files_.back().precedes_barrier = true;
}

void StagedFiles::commit() {
  const std::scoped_lock lock(mutex_);
  const auto temporary_lock = lock_temporary_paths();  // A signal must not leave half of the files renamed.
  std::set<fs::path> directories;
  for (const fs::path& created : created_directories_) directories.insert(get_real_path(created).parent_path());
  for (const File& file : files_) {
    if (std::rename(file.temporary_path.c_str(), file.final_path.c_str()) != 0)
      throw_on_write_error(get_last_error(), file.final_path);
    unregister_temporary_path(file.temporary_path);
    directories.insert(file.final_path.parent_path());
    if (file.precedes_barrier) sync_directories(std::exchange(directories, {}));
  }
  sync_directories(directories);
  for (const fs::path& path : std::exchange(removals_, {})) unlink(path.c_str());
  files_.clear();
  for (const fs::path& path : std::exchange(created_directories_, {})) unregister_temporary_path(path);
}

}  // namespace texkiln
