#pragma once

#include "texkiln/image_file.h"

namespace texkiln {

/// The format-specific back end of RowEncoder, which validates the arguments.
class BandEncoder {
 public:
  virtual ~BandEncoder() = default;

  virtual void add_rows(const Image& band, int first_row, int row_count) = 0;
  virtual void finish_image() = 0;
};

/// The parameters and the destination of one encoded file.
struct EncodeJob {
  Size size;
  TexelFormat format;
  EncodeOptions options;
  ByteSink sink;
  Compute compute;
};

}  // namespace texkiln
