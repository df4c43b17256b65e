// Reads and writes shard files. docs/farms.md specifies the format.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/shards.h"
#include "texkiln/staged_files.h"

namespace texkiln {

struct ShardHeader {
  ShardNumber number;
  ShardedJob job;
  std::string model;      // The path as specified by the user.
  std::uint64_t key = 0;  // Hash of all inputs of the records, except depths.
  std::string depths;     // Of the maps whose records depend on the depth.
};

/// The file offset of a tile's record.
struct ShardEntry {
  std::uint32_t page = 0, tile = 0;
  std::uint64_t offset = 0;
};

class ShardWriter {
 public:
  ShardWriter(StagedFiles& files, const std::filesystem::path& path, const ShardHeader& header);
  void add_record(std::uint32_t page, std::uint32_t tile, std::string_view record);
  void finish_file();

 private:
  StagedStream stream_;
  std::uint64_t byte_count_ = 0;
  std::uint32_t chunk_count_ = 0;
};

/// Each method validates what it reads, and throws InputError prefixed with `name`.
class ShardReader {
 public:
  ShardReader(std::istream& stream, std::string name) : stream_(stream), name_(std::move(name)) {}

  ShardHeader read_header();
  /// Reads to the end of the file. Call read_header() first.
  std::vector<ShardEntry> read_entries();
  std::string read_record(const ShardEntry& entry);

 private:
  struct Chunk;
  Chunk read_chunk();
  std::string read_bytes(std::size_t count);
  [[noreturn]] void throw_error(std::string_view reason) const;

  std::istream& stream_;
  std::string name_;
};

}  // namespace texkiln
