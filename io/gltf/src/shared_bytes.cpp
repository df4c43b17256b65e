#include "gltf/shared_bytes.h"

#include <mutex>
#include <optional>

#include "gltf/format_errors.h"

namespace texkiln::gltf {

SharedBytes SharedBytes::get_slice(std::size_t offset, std::size_t length) const {
  if (offset > view_.size() || length > view_.size() - offset) {
    throw_malformed("needs {} bytes from offset {}, but the data ends at {}", length, offset, view_.size());
  }
  SharedBytes slice = *this;
  slice.view_ = view_.substr(offset, length);
  return slice;
}

LazyBytes memoize_bytes(LazyBytes loader) {
  struct Cache {
    std::mutex mutex;
    LazyBytes loader;
    std::optional<SharedBytes> bytes;
  };
  const auto cache = std::make_shared<Cache>();
  cache->loader = std::move(loader);
  return [cache] {
    const std::lock_guard lock(cache->mutex);
    if (!cache->bytes) {
      cache->bytes = cache->loader();
      cache->loader = nullptr;  // Frees the encoded form.
    }
    return *cache->bytes;
  };
}

}  // namespace texkiln::gltf
