#include "raw_tile.h"

#include <bit>
#include <cstring>

#include "texkiln/error.h"

namespace texkiln {
namespace {

static_assert(std::endian::native == std::endian::little, "records are little-endian");

template <typename T>
void append_value(const T& value, std::string& record) {
  record.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename T>
T consume_value(std::string_view& record) {
  T value;
  if (record.size() < sizeof value) throw_invalid_record();
  std::memcpy(&value, record.data(), sizeof value);
  record.remove_prefix(sizeof value);
  return value;
}

}  // namespace

void RawTile::store_values(const Channels& values, const BlockList& list) {
  for (std::size_t k = 0; k < values_.size(); ++k) {
    for (int entry = 0; entry < list.count; ++entry) {
      for_each_bit(list.lanes[entry], [&](int lane) {
        values_[k][list.blocks[entry] * kBlockTexels + lane] = values[k][entry * kBlockTexels + lane];
      });
    }
  }
}

void RawTile::write_record(const BlockMasks& texels, std::string& record) const {
  write_masks(texels, record);
  for (const auto& channel : values_) {
    for (int block = 0; block < kTileBlocks; ++block) {
      for_each_bit(texels[block], [&](int lane) { append_value(channel[block * kBlockTexels + lane], record); });
    }
  }
}

ShadingResult RawTile::read_record(std::string_view& record, const BlockMasks& allowed, Simd simd) {
  block_list_ = BlockList(read_masks(record, allowed), simd);
  Channels channels{};
  for (std::size_t k = 0; k < values_.size(); ++k) {
    channels[k] = values_[k].data();
    for (int entry = 0; entry < block_list_.count; ++entry) {
      for_each_bit(block_list_.lanes[entry],
                   [&](int lane) { values_[k][entry * kBlockTexels + lane] = consume_value<float>(record); });
    }
  }
  return {channels, block_list_};
}

void write_masks(const BlockMasks& texels, std::string& record) { append_value(texels, record); }

BlockMasks read_masks(std::string_view& record, const BlockMasks& allowed) {
  const auto texels = consume_value<BlockMasks>(record);
  for (int block = 0; block < kTileBlocks; ++block) {
    if ((texels[block] & ~allowed[block]) != 0) throw_invalid_record();
  }
  return texels;
}

void throw_invalid_record() {
  throw InputError("a shard has a tile record that does not match this bake. Bake the shards again.");
}

}  // namespace texkiln
