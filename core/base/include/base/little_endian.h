#pragma once

#include <bit>
#include <concepts>
#include <cstring>

namespace texkiln {

/// `bytes` need not be aligned.
template <std::integral T>
T load_little_endian(const void* bytes) {
  T value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return std::endian::native == std::endian::big ? std::byteswap(value) : value;
}

template <std::integral T>
void store_little_endian(T value, void* bytes) {
  if constexpr (std::endian::native == std::endian::big) value = std::byteswap(value);
  std::memcpy(bytes, &value, sizeof value);
}

}  // namespace texkiln
