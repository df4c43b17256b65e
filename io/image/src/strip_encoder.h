#pragma once

#include <functional>
#include <string>

#include "band_encoder.h"

namespace texkiln {

/// Compresses strips of a fixed height in parallel, so the output is independent of the thread count and the band
/// sizes.
class StripEncoder : public BandEncoder {
 public:
  void add_rows(const Image& band, int first_row, int row_count) final;

 protected:
  /// Returns a row of the current strip, or the row above it.
  using RowSource = std::function<const std::byte*(int y)>;
  struct Strip {
    std::string bytes;
    std::uint32_t checksum = 0;  // For the use of write_strip().
  };

  StripEncoder(EncodeJob job, int strip_rows);

  /// Called concurrently, for the rows [top, end).
  virtual Strip compress_strip(const RowSource& get_row, int top, int end) const = 0;
  /// Called for one strip at a time, in order.
  virtual void write_strip(const Strip& strip, int row_count) = 0;

  const EncodeJob& get_job() const { return job_; }

 private:
  EncodeJob job_;
  int strip_rows_;
  Image pending_rows_;  // Ring buffer of the last written row and the unwritten rows, indexed by y % strip_rows_.
  int received_rows_ = 0, written_rows_ = 0;
};

}  // namespace texkiln
