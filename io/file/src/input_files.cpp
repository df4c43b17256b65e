#include "texkiln/input_files.h"

#include <sys/stat.h>

#include <atomic>
#include <fstream>
#include <ranges>

#include "base/digest.h"
#include "file/real_path.h"
#include "file_resolver.h"
#include "read_blocks.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

/// Identifies a file by device and inode, since it has many canonical paths on a case-insensitive file system.
std::optional<std::pair<std::uint64_t, std::uint64_t>> get_inode(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

/// A sum of the hashes of a file's numbered blocks, so that they can be added in any order.
class FileHash {
 public:
  void add_block(std::size_t index, std::string_view bytes) {
    sum_ += Digest().add_number(index).add_bytes(bytes).get_hash();
  }
  std::uint64_t get_hash() const { return sum_; }

 private:
  std::atomic<std::uint64_t> sum_ = 1;  // 0 is for an unreadable file, not for an empty one.
};

}  // namespace

std::uint64_t hash_file(const fs::path& path, std::uintmax_t max_bytes) {
  std::error_code error;
  if (fs::file_size(path, error) > max_bytes || error) return 0;
  std::ifstream file(path, std::ios::binary);
  FileHash digest;
  const auto block = std::make_unique_for_overwrite<char[]>(kFileBlockBytes);
  for (std::size_t index = 0; file.read(block.get(), kFileBlockBytes).gcount() > 0; ++index)
    digest.add_block(index, {block.get(), static_cast<std::size_t>(file.gcount())});
  return file.eof() ? digest.get_hash() : 0;
}

InputFiles::InputFiles() : resolver_(std::make_unique<FileResolver>()) {}
InputFiles::~InputFiles() = default;

std::optional<std::uint64_t> InputFiles::record_file(const fs::path& path, std::optional<std::uint64_t> hash) {
  const fs::path canonical = get_real_path(path);
  const auto inode = get_inode(canonical);
  const std::scoped_lock lock(mutex_);
  if (inode) inodes_.insert(*inode);
  std::optional<std::uint64_t>& recorded = hashes_[canonical];
  if (!recorded) recorded = hash;
  return recorded;
}

std::string InputFiles::read_file(const fs::path& path, std::uintmax_t max_bytes) {
  FileHash digest;
  std::string bytes = read_blocks(path, max_bytes, std::bind_front(&FileHash::add_block, &digest));
  const std::uint64_t hash = digest.get_hash();
  if (record_file(path, hash) != hash) {
    throw InputError("{}: the file changed while the job was running. Run it again.", path.string());
  }
  if (bytes.starts_with("version https://git-lfs")) {
    throw InputError("{}: this is a Git LFS pointer, not the file. Run `git lfs pull`.", path.string());
  }
  return bytes;
}

std::uint64_t InputFiles::get_hash(const fs::path& path) {
  if (const std::optional<std::uint64_t> recorded = record_file(path, std::nullopt)) return *recorded;
  return record_file(path, hash_file(path, kMaxFileBytes)).value();
}

void InputFiles::declare_file(const fs::path& path) {
  if (!path.empty()) record_file(path, std::nullopt);
}

std::set<fs::path> InputFiles::list_files() const {
  const std::scoped_lock lock(mutex_);
  return hashes_ | std::views::keys | std::ranges::to<std::set>();
}

bool InputFiles::contains_file(const fs::path& path) const {
  const fs::path canonical = get_real_path(path);
  const auto inode = get_inode(canonical);
  const std::scoped_lock lock(mutex_);
  return inode && (hashes_.contains(canonical) || inodes_.contains(*inode));
}

fs::path InputFiles::resolve_name(const fs::path& referrer, std::string_view name) {
  return resolver_->resolve_name(referrer, name);
}

}  // namespace texkiln
