#include "npy_writer.h"

#include <array>

#include "base/text.h"
#include "pack_texels.h"

namespace texkiln {
namespace {

std::string make_header(Size size, TexelFormat format) {
  using namespace std::string_literals;
  constexpr std::array kTypes = {"|u1", "<u2", "<f2", "<f4"};  // Indexed by Depth.
  constexpr std::size_t kHeaderBytes = 128;                    // The data must be aligned to 64 bytes.
  std::string header = "\x93NUMPY\x01\x00"s + static_cast<char>(kHeaderBytes - 10) + '\0';
  header += format_text("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}, {}), }}",
                        kTypes.at(static_cast<std::size_t>(format.depth)), size.height, size.width, format.channels);
  header.resize(kHeaderBytes - 1, ' ');
  return header + '\n';
}

class NpyEncoder : public BandEncoder {
 public:
  explicit NpyEncoder(EncodeJob job) : job_(std::move(job)) { append_bytes(make_header(job_.size, job_.format)); }

  void add_rows(const Image& band, int first_row, int row_count) override {
    const TexelFormat format = job_.format;
    std::string row(std::size_t{1} * band.width() * format.channels * get_bytes_per_channel(format.depth), 0);
    for (int y = first_row; y < first_row + row_count; ++y) {
      job_.compute.throw_if_cancelled();
      pack_texels(band.row(y), band.width(), format, reinterpret_cast<std::byte*>(row.data()));
      append_bytes(row);
    }
  }
  void finish_image() override {}

 private:
  void append_bytes(std::string_view bytes) {
    job_.sink(offset_, bytes);
    offset_ += bytes.size();
  }

  EncodeJob job_;
  std::uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<BandEncoder> make_npy_encoder(EncodeJob job) { return std::make_unique<NpyEncoder>(std::move(job)); }

}  // namespace texkiln
