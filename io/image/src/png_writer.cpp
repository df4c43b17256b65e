// The height of a strip depends only on the image's width and format. Each strip is one IDAT chunk.
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "deflate_segment.h"
#include "png_file.h"
#include "png_filter.h"
#include "strip_encoder.h"

namespace texkiln {
namespace {

constexpr std::size_t kStripBytes = 1 << 19;

std::string make_chunk(std::string_view type, std::string_view data) {
  std::string bytes = to_big_endian(data.size());
  bytes.reserve(data.size() + 12);
  bytes.append(type).append(data);
  return bytes.append(to_big_endian(libdeflate_crc32(0, &bytes[4], bytes.size() - 4)));
}

std::string make_header(const EncodeJob& job) {
  const int channels = job.format.channels;
  const char bit_depth = job.format.depth == Depth::kUint8 ? 8 : 16, color_type = channels == 1   ? '\0'
                                                                                  : channels == 3 ? '\2'
                                                                                                  : '\6';
  return "\x89PNG\r\n\x1a\n" +
         make_chunk("IHDR", to_big_endian(job.size.width) + to_big_endian(job.size.height) +
                                std::string{bit_depth, color_type, 0, 0, 0}) +
         (job.options.srgb ? make_chunk("sRGB", std::string(1, '\0')) : "") + make_chunk("IDAT", kZlibHeader);
}

/// Includes the filter type.
std::size_t get_row_bytes(const EncodeJob& job) {
  return std::size_t{1} * job.size.width * job.format.channels * get_bytes_per_channel(job.format.depth) + 1;
}

class PngEncoder : public StripEncoder {
 public:
  PngEncoder(EncodeJob job, int strip_rows) : StripEncoder(std::move(job), strip_rows) {
    write_bytes(make_header(get_job()));
  }

  void finish_image() override {
    write_bytes(make_chunk("IDAT", make_zlib_trailer(checksum_)) + make_chunk("IEND", ""));
  }

 private:
  void write_bytes(std::string_view bytes) { get_job().sink(std::exchange(offset_, offset_ + bytes.size()), bytes); }

  Strip compress_strip(const RowSource& get_row, int top, int end) const override {
    const EncodeJob& job = get_job();
    const std::size_t size = (end - top) * get_row_bytes(job);
    const auto filtered = std::make_unique_for_overwrite<char[]>(size);
    filter_png_rows({get_row, job.size.width, top, end, job.format}, filtered.get(), job.compute.simd);
    return {make_chunk("IDAT", deflate_segment({filtered.get(), size})), libdeflate_adler32(1, filtered.get(), size)};
  }

  void write_strip(const Strip& strip, int row_count) override {
    write_bytes(strip.bytes);
    checksum_ = adler32_combine(checksum_, strip.checksum, static_cast<z_off_t>(row_count * get_row_bytes(get_job())));
  }

  std::uint64_t offset_ = 0;
  std::uint32_t checksum_ = 1;
};

}  // namespace

std::unique_ptr<BandEncoder> make_png_encoder(EncodeJob job) {
  const int strip_rows = std::clamp(static_cast<int>(kStripBytes / (get_row_bytes(job) - 1)), 1, job.size.height);
  return std::make_unique<PngEncoder>(std::move(job), strip_rows);
}

}  // namespace texkiln
