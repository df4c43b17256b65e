#include "texkiln/image.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

#include "base/huge_pages.h"
#include "texkiln/exact_math.h"

namespace texkiln {
namespace {

constexpr std::size_t kCacheLineSize = 64;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace

void advise_huge_pages(void* start, std::size_t byte_count) {
  if (std::align(kHugePageSize, kHugePageSize, start, byte_count) != nullptr)
    madvise(start, byte_count - byte_count % kHugePageSize, MADV_HUGEPAGE);
}

void AlignedBuffer::Deleter::operator()(std::byte* bytes) const { std::free(bytes); }

void AlignedBuffer::reserve_bytes(std::size_t byte_count) {
  if (bytes_ && byte_count <= capacity_) return;
  bytes_.reset();
  const std::size_t alignment = byte_count >= kHugePageSize ? kHugePageSize : kCacheLineSize;
  capacity_ = round_up(byte_count + 1, alignment);
  bytes_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, capacity_)));
  if (!bytes_) throw std::bad_alloc();
  advise_huge_pages(bytes_.get(), capacity_);
}

void Image::reshape(Size size, TexelFormat format) {
  size_ = size;
  format_ = format;
  // An odd number of cache lines, so that the texels of a column fall into different cache sets.
  stride_ = round_up(static_cast<std::size_t>(size.width) * format.bytes(), kCacheLineSize) | kCacheLineSize;
  buffer_.reserve_bytes(stride_ * size.height);
}

Vec4 Image::texel(int x, int y) const {
  const auto read_channel = [&](int channel) {
    const int index = x * format_.stored_channels() + channel;
    switch (format_.depth) {
      case Depth::kUint8: return static_cast<float>(row<std::uint8_t>(y)[index]) / 255;
      case Depth::kUint16: return static_cast<float>(row<std::uint16_t>(y)[index]) / 65535;
      case Depth::kHalf: return exact::half_to_float(row<std::uint16_t>(y)[index]);
      default: return row<float>(y)[index];
    }
  };
  if (format_.channels == 1) return {read_channel(0), read_channel(0), read_channel(0), 1};
  return {read_channel(0), read_channel(1), read_channel(2), format_.channels == 4 ? read_channel(3) : 1};
}

}  // namespace texkiln
