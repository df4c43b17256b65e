// libdeflate produces only complete streams. As in zlib's gzjoin example, inflating one locates its final block, whose
// BFINAL bit is then cleared. Both steps together are still faster than zlib's deflate at this size.
#include "deflate_segment.h"

#include <libdeflate.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <new>

namespace texkiln {
namespace {

/// Data with this compression ratio is mostly long matches, where a higher level is fast and gains the most.
constexpr std::size_t kHighCompressionRatio = 32;
constexpr std::size_t kRunLengthRatio = 4096;  // Reached by wide rows that are zero except for the filter type byte.

/// Estimates the number of nonzero bytes by strided sampling.
std::size_t estimate_nonzero_count(std::string_view data) {
  constexpr std::size_t kStep = 13;  // Prime, so that every channel is sampled.
  std::size_t count = 0;
  for (std::size_t k = 0; k < data.size(); k += kStep) count += data[k] != 0 ? kStep : 0;
  return count;
}

/// Uses zlib's Z_RLE strategy, because libdeflate is no faster on runs of zeros than on other data.
std::string deflate_runs(std::string_view data) {
  constexpr int kMemoryLevel = 8, kFlushBytes = 16;
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, kMemoryLevel, Z_RLE) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> stream_guard(&stream, deflateEnd);
  const std::size_t capacity = deflateBound(&stream, data.size()) + kFlushBytes;
  const auto compressed = std::make_unique_for_overwrite<char[]>(capacity);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(data.data())), stream.avail_in = data.size();
  stream.next_out = reinterpret_cast<Bytef*>(compressed.get()), stream.avail_out = capacity;
  deflate(&stream, Z_SYNC_FLUSH);
  return {compressed.get(), stream.total_out};
}

std::string deflate_stream(std::string_view data, int level) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::size_t capacity = libdeflate_deflate_compress_bound(compressor.get(), data.size());
  const auto compressed = std::make_unique_for_overwrite<char[]>(capacity);
  return {compressed.get(),
          libdeflate_deflate_compress(compressor.get(), data.data(), data.size(), compressed.get(), capacity)};
}

/// Bit offsets from the start of the stream.
struct BitRange {
  std::size_t begin = 0, end = 0;
};

BitRange find_final_block(std::string& compressed) {
  constexpr int kUnusedBits = 63, kInFinalBlock = 64, kBetweenBlocks = 128;  // Of z_stream::data_type.
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> stream_guard(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_in = compressed.size();
  std::array<Bytef, 1 << 16> scratch;
  for (BitRange block;;) {
    stream.next_out = scratch.data(), stream.avail_out = scratch.size();
    if (inflate(&stream, Z_BLOCK) != Z_OK) throw std::bad_alloc();  // The stream is valid, so only allocation can fail.
    if ((stream.data_type & kBetweenBlocks) == 0) continue;
    block = {block.end, 8 * stream.total_in - (stream.data_type & kUnusedBits)};
    if ((stream.data_type & kInFinalBlock) != 0) return block;
  }
}

}  // namespace

std::string deflate_segment(std::string_view data) {
  const std::size_t nonzero_count = estimate_nonzero_count(data);
  if (nonzero_count * kRunLengthRatio < data.size()) return deflate_runs(data);
  std::string compressed = nonzero_count * kHighCompressionRatio < data.size() ? "" : deflate_stream(data, 1);
  if (compressed.size() * kHighCompressionRatio < data.size()) compressed = deflate_stream(data, 6);
  const BitRange block = find_final_block(compressed);
  compressed[block.begin / 8] &= static_cast<char>(~(1U << block.begin % 8));  // Clear BFINAL.
  if (block.end % 8 == 0) return compressed;

  // Align to a byte with an empty stored block: three zero bits, padding, LEN = 0 and its complement.
  compressed.back() &= static_cast<char>((1U << block.end % 8) - 1);
  compressed.resize((block.end + 3 + 7) / 8);
  return compressed.append("\0\0\xff\xff", 4);
}

}  // namespace texkiln
