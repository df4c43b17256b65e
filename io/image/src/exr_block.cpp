#include "exr_block.h"

#include <libdeflate.h>

#include <memory>
#include <new>

#include "base/little_endian.h"

namespace texkiln {
namespace {

/// `Bits` is the unsigned integer of the size of `Value`.
template <typename Value, typename Bits>
void pack_block(std::span<const std::byte* const> rows, std::size_t width, const EncodeJob& job, char* output) {
  const int channel_count = job.format.channels;
  const auto append_values = [&](const auto& get_bits) {
    char* __restrict const values = output;
    for (std::size_t x = 0; x < width; ++x) store_little_endian(get_bits(x), values + x * sizeof(Bits));
    output += width * sizeof(Bits);
  };
  for (const std::byte* const row : rows) {
    const auto* const texels = reinterpret_cast<const Bits*>(row);
    // Channels are sorted by name: A, B, G, R.
    for (int channel = channel_count - 1; channel >= 0; --channel) {
      if (channel_count == 1) {
        append_values([=](std::size_t x) { return texels[x]; });
      } else if (channel_count == 3 || channel == 3 || !job.options.is_color) {
        append_values([=](std::size_t x) { return texels[4 * x + channel]; });
      } else {
        append_values([=](std::size_t x) {
          const Bits color = texels[4 * x + channel], alpha = texels[4 * x + 3];
          if (alpha == std::bit_cast<Bits>(Value{1})) return color;  // Half arithmetic is in software.
          return std::bit_cast<Bits>(static_cast<Value>(std::bit_cast<Value>(color) * std::bit_cast<Value>(alpha)));
        });
      }
    }
  }
}

/// Writes the even bytes of `input`, then the odd ones, each as its difference from the one before, plus 128.
void apply_predictor(std::string_view input, char* __restrict output) {
  const std::size_t half = input.size() / 2;
  output[0] = input[0];
  output[half] = static_cast<char>(input[1] - input[input.size() - 2] + 128);
  for (std::size_t k = 1; k < half; ++k) {
    output[k] = static_cast<char>(input[2 * k] - input[2 * k - 2] + 128);
    output[half + k] = static_cast<char>(input[2 * k + 1] - input[2 * k - 1] + 128);
  }
}

}  // namespace

void append_exr_block(std::span<const std::byte* const> rows, int width, const EncodeJob& job, std::string& output) {
  const std::size_t size = rows.size() * width * job.format.channels * get_bytes_per_channel(job.format.depth);
  const auto buffer = std::make_unique_for_overwrite<char[]>(3 * size);
  const std::string_view packed(buffer.get(), size), predicted(buffer.get() + size, size);
  const auto pack =
      job.format.depth == Depth::kHalf ? pack_block<_Float16, std::uint16_t> : pack_block<float, std::uint32_t>;
  pack(rows, width, job, buffer.get());
  apply_predictor(packed, buffer.get() + size);

  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  // Readers take a block that is not smaller than its texels to be uncompressed.
  char* const compressed = buffer.get() + 2 * size;
  const std::size_t compressed_size =
      libdeflate_zlib_compress(compressor.get(), predicted.data(), size, compressed, size - 1);
  output += compressed_size > 0 ? std::string_view(compressed, compressed_size) : packed;
}

}  // namespace texkiln
