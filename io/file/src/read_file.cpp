#include "texkiln/read_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/parallel_arrays.h"
#include "read_blocks.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

class ReadDescriptor {
 public:
  explicit ReadDescriptor(const std::filesystem::path& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  ~ReadDescriptor() {
    if (is_open()) close(descriptor_);
  }
  ReadDescriptor(const ReadDescriptor&) = delete;
  ReadDescriptor& operator=(const ReadDescriptor&) = delete;

  bool is_open() const { return descriptor_ >= 0; }

  /// Fills `bytes` from `offset` in the file. Thread-safe.
  std::error_code read_range(std::size_t offset, std::span<char> bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count == 0) return std::make_error_code(std::errc::io_error);  // The file was truncated meanwhile.
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return {errno, std::generic_category()};
      bytes = bytes.subspan(count);
      offset += count;
    }
    return {};
  }

 private:
  int descriptor_;
};

}  // namespace

std::string read_blocks(const std::filesystem::path& path, std::uintmax_t max_bytes,
                        const std::function<void(std::size_t, std::string_view)>& visit) {
  const auto throw_on_error = [&](const std::error_code& cause) {
    if (!cause) return;
    throw InputError("{}: cannot be read: {}. Check the path.", path.string(),
                     cause == std::errc::not_supported ? "not a regular file" : cause.message());
  };
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  throw_on_error(error);
  if (size > max_bytes) {
    throw InputError("{}: larger than the limit of {} MiB. Check that it is the right file, or split it.",
                     path.string(), max_bytes >> 20);
  }
  const ReadDescriptor file(path);
  if (!file.is_open()) throw_on_error({errno, std::generic_category()});
  std::string bytes;
  reserve_huge_pages(bytes, size);
  bytes.resize_and_overwrite(size, [size](char*, std::size_t) { return size; });

  const auto read_block = [&](ArrayBlock block) {
    const std::span<char> range = std::span(bytes).subspan(block.begin, block.end - block.begin);
    throw_on_error(file.read_range(block.begin, range));
    visit(block.index, std::string_view(range));
  };
  parallel_for_blocks(size, read_block, kFileBlockBytes);
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  return read_blocks(path, max_bytes, [](std::size_t, std::string_view) {});
}

std::string to_lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string get_lower_case_extension(const std::filesystem::path& path) {
  return to_lower_case(path.extension().string());
}

}  // namespace texkiln
