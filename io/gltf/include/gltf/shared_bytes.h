#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace texkiln::gltf {

/// A byte range with shared ownership of its storage.
class SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(std::string bytes)
      : storage_(std::make_shared<const std::string>(std::move(bytes))), view_(*storage_) {}

  std::string_view get_view() const { return view_; }
  /// Returns a subrange. Throws InputError if it is out of bounds.
  SharedBytes get_slice(std::size_t offset, std::size_t length) const;

 private:
  std::shared_ptr<const std::string> storage_;
  std::string_view view_;
};

/// Reads or decodes bytes on demand. Thread-safe.
using LazyBytes = std::function<SharedBytes()>;

/// Caches the first result of `loader`. All copies of the returned function share the cache.
LazyBytes memoize_bytes(LazyBytes loader);

template <typename T>
T load_unaligned(const char* bytes) {
  static_assert(std::endian::native == std::endian::little, "glTF's numbers are little-endian");
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace texkiln::gltf
