#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/shading_batch.h"

namespace texkiln {

/// One map's unquantized kernel output for one tile.
class RawTile {
 public:
  explicit RawTile(int channel_count) : values_(channel_count) {}

  void store_values(const Channels& values, const BlockList& list);
  /// Appends `texels` to `record`, followed by their values channel by channel.
  void write_record(const BlockMasks& texels, std::string& record) const;
  /// Consumes the output of write_record() from the front of `record`. The result is valid until the next call.
  ShadingResult read_record(std::string_view& record, const BlockMasks& allowed, Simd simd);

 private:
  std::vector<std::array<float, kTileTexels>> values_;
  BlockList block_list_;
};

void write_masks(const BlockMasks& texels, std::string& record);
/// Consumes masks from the front of `record`. Throws InputError if they include texels outside `allowed`.
BlockMasks read_masks(std::string_view& record, const BlockMasks& allowed);

[[noreturn]] void throw_invalid_record();

}  // namespace texkiln
