#include "strip_encoder.h"

#include <cstring>
#include <utility>

#include "base/parallel_arrays.h"

namespace texkiln {

StripEncoder::StripEncoder(EncodeJob job, int strip_rows)
    : job_(std::move(job)), strip_rows_(strip_rows), pending_rows_({job_.size.width, strip_rows}, job_.format) {}

void StripEncoder::add_rows(const Image& band, int first_row, int row_count) {
  constexpr int kStripsPerThread = 32;  // Bounds the compressed strips buffered in memory.
  const int start = std::exchange(received_rows_, received_rows_ + row_count);
  const RowSource get_row = [&](int y) {
    return y < start ? pending_rows_.row(y % strip_rows_) : band.row(first_row + y - start);
  };
  const int end = received_rows_ == job_.size.height ? received_rows_ : received_rows_ - received_rows_ % strip_rows_;
  while (written_rows_ < end) {
    std::vector<Strip> strips(
        std::min((end - written_rows_ - 1) / strip_rows_ + 1, kStripsPerThread * get_thread_count()));
    const auto get_top = [&](std::size_t k) {
      return std::min(written_rows_ + static_cast<int>(k) * strip_rows_, end);
    };
    const auto compress = [&](std::size_t k) {
      job_.compute.throw_if_cancelled();
      strips[k] = compress_strip(get_row, get_top(k), get_top(k + 1));
    };
    run_ordered_pipeline(strips.size(), compress, [&](std::size_t k) {
      const Strip strip = std::move(strips[k]);
      write_strip(strip, get_top(k + 1) - get_top(k));
    });
    written_rows_ = get_top(strips.size());
  }
  for (int y = std::max(start, written_rows_ - 1); y < received_rows_ && written_rows_ < job_.size.height; ++y) {
    std::memcpy(pending_rows_.row(y % strip_rows_), get_row(y), pending_rows_.stride());
  }
}

}  // namespace texkiln
