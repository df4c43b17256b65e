#include "pipeline/shard_file.h"

#include <array>
#include <charconv>
#include <cstring>
#include <sstream>

#include "base/digest.h"
#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr std::string_view kMagic = "TXKSHARD";
constexpr std::uint32_t kHeaderPage = 0xFFFFFFFE, kEndPage = 0xFFFFFFFF;
constexpr std::uint32_t kMaxChunkBytes = 1U << 26;

template <typename T>
std::string to_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T from_bytes(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

ShardWriter::ShardWriter(StagedFiles& files, const std::filesystem::path& path, const ShardHeader& header)
    : stream_(files, path) {
  const std::string preamble = std::string(kMagic) + to_bytes<std::uint32_t>(kShardVersion);
  stream_.write_bytes(0, preamble);
  byte_count_ = preamble.size();
  std::vector<std::string> fields = {std::to_string(header.number.index),
                                     std::to_string(header.number.count),
                                     std::to_string(header.key),
                                     header.depths,
                                     header.model,
                                     header.job.working_directory.string(),
                                     header.job.id,
                                     header.job.is_probes ? "probes" : "maps"};
  for (const auto& [name, value] : header.job.options) fields.insert(fields.end(), {name, value});
  std::string text;
  for (const std::string& field : fields) text.append(field).push_back('\0');
  add_record(kHeaderPage, 0, text);
}

void ShardWriter::add_record(std::uint32_t page, std::uint32_t tile, std::string_view record) {
  std::string chunk = to_bytes(std::array{page, tile, static_cast<std::uint32_t>(record.size())});
  chunk += record;
  chunk += to_bytes(Digest().add_bytes(chunk).get_hash());
  stream_.write_bytes(byte_count_, chunk);
  byte_count_ += chunk.size();
  ++chunk_count_;
}

void ShardWriter::finish_file() {
  add_record(kEndPage, chunk_count_ - 1, {});
  stream_.close_file();
}

struct ShardReader::Chunk {
  std::uint32_t page, tile;
  std::string body;
};

void ShardReader::throw_error(std::string_view reason) const { throw InputError("{}: {}.", name_, reason); }

std::string ShardReader::read_bytes(std::size_t count) {
  std::string bytes;
  // Grows incrementally, so that a corrupt length cannot allocate more than the file size.
  while (bytes.size() < count) {
    const std::size_t offset = bytes.size();
    bytes.resize(std::min(count, offset + (std::size_t{1} << 18)));
    if (!stream_.read(bytes.data() + offset, static_cast<std::streamsize>(bytes.size() - offset)))
      throw_error("truncated or unreadable");
  }
  return bytes;
}

ShardReader::Chunk ShardReader::read_chunk() {
  using ChunkHeader = std::array<std::uint32_t, 3>;
  const std::string header_bytes = read_bytes(sizeof(ChunkHeader));
  const auto [page, tile, size] = from_bytes<ChunkHeader>(header_bytes);
  if (size > kMaxChunkBytes) throw_error("damaged");
  Chunk chunk = {page, tile, read_bytes(size)};
  if (from_bytes<std::uint64_t>(read_bytes(sizeof(std::uint64_t))) !=
      Digest().add_bytes(header_bytes).add_bytes(chunk.body).get_hash())
    throw_error("damaged");
  return chunk;
}

ShardHeader ShardReader::read_header() {
  if (read_bytes(kMagic.size()) != kMagic) throw_error("not a texkiln shard");
  const auto version = from_bytes<std::uint32_t>(read_bytes(sizeof(std::uint32_t)));
  if (version != kShardVersion)
    throw_error(format_text("stale: its format is version {}, and this texkiln reads {}. Bake it again", version,
                            kShardVersion));
  const Chunk chunk = read_chunk();
  std::vector<std::string> fields;
  std::istringstream text(chunk.body);
  for (std::string field; std::getline(text, field, '\0');) fields.push_back(field);
  constexpr std::size_t kFixedFieldCount = 8;
  if (chunk.page != kHeaderPage || fields.size() < kFixedFieldCount || (fields.size() - kFixedFieldCount) % 2 != 0)
    throw_error("damaged");
  const auto parse_number = [&](const std::string& field, auto& number) {
    if (std::from_chars(field.data(), field.data() + field.size(), number).ec != std::errc()) throw_error("damaged");
  };
  ShardHeader header = {.job = {.working_directory = fields[5], .id = fields[6], .is_probes = fields[7] == "probes"},
                        .model = fields[4],
                        .depths = fields[3]};
  parse_number(fields[0], header.number.index), parse_number(fields[1], header.number.count),
      parse_number(fields[2], header.key);
  if (header.number.index < 1 || header.number.index > header.number.count || header.number.count > kMaxShards)
    throw_error("damaged");
  for (std::size_t k = kFixedFieldCount; k < fields.size(); k += 2)
    header.job.options.push_back({fields[k], fields[k + 1]});
  return header;
}

std::vector<ShardEntry> ShardReader::read_entries() {
  for (std::vector<ShardEntry> entries;;) {
    const std::uint64_t offset = stream_.tellg();
    const Chunk chunk = read_chunk();
    if (chunk.page == kEndPage) {
      if (chunk.tile != entries.size() || stream_.peek() != EOF) throw_error("damaged");
      return entries;
    }
    entries.push_back({chunk.page, chunk.tile, offset});
  }
}

std::string ShardReader::read_record(const ShardEntry& entry) {
  stream_.seekg(static_cast<std::streamoff>(entry.offset));
  Chunk chunk = read_chunk();
  if (chunk.page != entry.page || chunk.tile != entry.tile) throw_error("changed while it was merged");
  return std::move(chunk.body);
}

}  // namespace texkiln
