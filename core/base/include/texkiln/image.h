#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>

#include "texkiln/linear.h"

namespace TEXKILN_API texkiln {

enum class Depth : std::uint8_t { kUint8, kUint16, kHalf, kFloat };

constexpr bool is_integer(Depth depth) { return depth == Depth::kUint8 || depth == Depth::kUint16; }
constexpr int get_bytes_per_channel(Depth depth) { return depth == Depth::kUint8 ? 1 : depth == Depth::kFloat ? 4 : 2; }

/// Returns the command-line spelling of `depth`.
constexpr std::string_view name(Depth depth) {
  return depth == Depth::kUint8 ? "8" : depth == Depth::kUint16 ? "16" : depth == Depth::kHalf ? "half" : "float";
}

struct Size {
  int width = 0, height = 0;
  bool operator==(const Size&) const = default;
};

struct TexelFormat {
  int channels = 4;  // 1 (grey), 3 (RGB) or 4 (RGBA, straight alpha).
  Depth depth = Depth::kUint8;

  /// RGB is stored as RGBA with opaque alpha, which suits SIMD stores and GPU uploads.
  constexpr int stored_channels() const { return channels == 1 ? 1 : 4; }
  constexpr int bytes() const { return stored_channels() * get_bytes_per_channel(depth); }
  bool operator==(const TexelFormat&) const = default;
};

/// Calls `visit` with the bytes per texel of `format` as a compile-time constant.
template <typename Visit>
void dispatch_texel_size(TexelFormat format, const Visit& visit) {
  switch (format.bytes()) {
    case 1: return visit(std::integral_constant<int, 1>());
    case 2: return visit(std::integral_constant<int, 2>());
    case 4: return visit(std::integral_constant<int, 4>());
    case 8: return visit(std::integral_constant<int, 8>());
    default: return visit(std::integral_constant<int, 16>());
  }
}

/// Uninitialized, 64-byte aligned storage. Allocations of 2 MiB or more use huge pages.
class AlignedBuffer {
 public:
  /// Discards the contents. Reallocates only if `byte_count` exceeds the capacity.
  void reserve_bytes(std::size_t byte_count);
  std::byte* data() const { return bytes_.get(); }

 private:
  struct Deleter {
    void operator()(std::byte* bytes) const;
  };
  std::unique_ptr<std::byte, Deleter> bytes_;
  std::size_t capacity_ = 0;
};

/// A 2D texel array, top row first. Rows are aligned and padded to a multiple of 64 bytes.
class Image {
 public:
  Image() = default;
  /// The texels are uninitialized.
  Image(Size size, TexelFormat format) { reshape(size, format); }

  /// Sets the size and format, reusing the allocation if possible. The texels become uninitialized.
  void reshape(Size size, TexelFormat format);

  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  TexelFormat format() const { return format_; }
  /// Returns the row pitch in bytes.
  std::size_t stride() const { return stride_; }

  template <typename T = std::byte>
  T* row(int y) {
    return reinterpret_cast<T*>(buffer_.data() + y * stride_);
  }
  template <typename T = std::byte>
  const T* row(int y) const {
    return reinterpret_cast<const T*>(buffer_.data() + y * stride_);
  }

  /// Returns a texel, with integers normalized to [0, 1] and grey as (g, g, g, 1). Applies no transfer function.
  Vec4 texel(int x, int y) const;

 private:
  AlignedBuffer buffer_;
  Size size_;
  TexelFormat format_;
  std::size_t stride_ = 0;
};

/// Returns the XXH3-64 hash of the stored texels in row-major order, excluding row padding.
std::uint64_t hash_texels(const Image& image);

}  // namespace TEXKILN_API texkiln
