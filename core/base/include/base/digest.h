#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "texkiln/image.h"

namespace texkiln {

/// Incremental XXH3-64 hash.
class Digest {
 public:
  Digest();

  Digest& add_bytes(std::string_view bytes);
  /// Adds `bytes` with a length prefix, so that field boundaries affect the hash.
  Digest& add_field(std::string_view bytes) { return add_number(bytes.size()).add_bytes(bytes); }
  Digest& add_number(std::uint64_t number) {
    return add_bytes({reinterpret_cast<const char*>(&number), sizeof number});
  }
  /// Adds `row_count` rows of `image`, excluding row padding.
  Digest& add_rows(const Image& image, int first_row, int row_count);

  std::uint64_t get_hash() const;

 private:
  std::unique_ptr<void, void (*)(void*)> state_;
};

}  // namespace texkiln
