// Single-part EXR files, after "OpenEXR File Layout". Debian's OpenEXR compresses with zlib, which is many times
// slower.
#include "exr_writer.h"

#include <algorithm>
#include <utility>

#include "base/little_endian.h"
#include "base/parallel_arrays.h"
#include "exr_block.h"
#include "strip_encoder.h"

namespace texkiln {
namespace {

constexpr int kZipRows = 16, kFileTileSize = 64;

template <std::integral T>
std::string to_little_endian(const std::vector<T>& values) {
  std::string bytes(values.size() * sizeof(T), '\0');
  for (std::size_t k = 0; k < values.size(); ++k) store_little_endian(values[k], &bytes[k * sizeof(T)]);
  return bytes;
}

std::string encode_integers(const std::vector<int>& values) { return to_little_endian(values); }

std::string make_attribute(const std::string& name, const std::string& type, const std::string& value) {
  return name + '\0' + type + '\0' + encode_integers({static_cast<int>(value.size())}) + value;
}

std::string make_header(const EncodeJob& job, bool is_tiled) {
  constexpr int kMagicNumber = 20000630, kVersion = 2, kTiledFlag = 0x200, kHalfType = 1, kFloatType = 2;
  constexpr char kZipCompression = 3, kIncreasingY = 0, kMipmapRoundDown = 1;
  std::string channels;
  for (const char name : std::string_view(job.format.channels == 1 ? "Y" : job.format.channels == 3 ? "BGR" : "ABGR")) {
    channels += std::string{name, '\0'};
    channels += encode_integers({job.format.depth == Depth::kHalf ? kHalfType : kFloatType, 0, 1, 1});
  }
  const std::string window = encode_integers({0, 0, job.size.width - 1, job.size.height - 1});
  const std::string one = encode_integers({std::bit_cast<int>(1.0F)});
  std::string header = encode_integers({kMagicNumber, kVersion | (is_tiled ? kTiledFlag : 0)});
  header += make_attribute("channels", "chlist", channels + '\0');
  header += make_attribute("compression", "compression", {kZipCompression});
  header += make_attribute("dataWindow", "box2i", window);
  header += make_attribute("displayWindow", "box2i", window);
  header += make_attribute("lineOrder", "lineOrder", {kIncreasingY});
  header += make_attribute("pixelAspectRatio", "float", one);
  header += make_attribute("screenWindowCenter", "v2f", encode_integers({0, 0}));
  header += make_attribute("screenWindowWidth", "float", one);
  if (is_tiled) {
    header += make_attribute("textureformat", "string", "Plain Texture");
    header += make_attribute("tiles", "tiledesc", encode_integers({kFileTileSize, kFileTileSize}) + kMipmapRoundDown);
  }
  return header + '\0';
}

/// `coordinates` are the first row of a block of scan lines, or a tile's indices and levels in x and y.
std::string make_chunk(std::vector<int> coordinates, std::span<const std::byte* const> rows, int width,
                       const EncodeJob& job) {
  coordinates.push_back(0);  // The size of the data.
  std::string chunk = encode_integers(coordinates);
  const std::size_t data_offset = chunk.size();
  append_exr_block(rows, width, job, chunk);
  store_little_endian(static_cast<int>(chunk.size() - data_offset), &chunk[data_offset - sizeof(int)]);
  return chunk;
}

/// Writes the header, the chunks, and last the table of their offsets.
class ExrFile {
 public:
  ExrFile(const EncodeJob& job, bool is_tiled, std::size_t chunk_count) : sink_(job.sink) {
    const std::string header = make_header(job, is_tiled);
    table_offset_ = header.size();
    append_bytes(header + std::string(chunk_count * sizeof(std::uint64_t), '\0'));
  }

  void append_chunk(std::string_view chunk) {
    chunk_offsets_.push_back(size_);
    append_bytes(chunk);
  }
  void write_offset_table() { sink_(table_offset_, to_little_endian(chunk_offsets_)); }

 private:
  void append_bytes(std::string_view bytes) { sink_(std::exchange(size_, size_ + bytes.size()), bytes); }

  const ByteSink& sink_;
  std::uint64_t table_offset_ = 0, size_ = 0;
  std::vector<std::uint64_t> chunk_offsets_;
};

class ScanLineEncoder : public StripEncoder {
 public:
  explicit ScanLineEncoder(EncodeJob job)
      : StripEncoder(std::move(job), kZipRows),
        file_(get_job(), false, count_blocks(get_job().size.height, kZipRows)) {}

  void finish_image() override { file_.write_offset_table(); }

 private:
  Strip compress_strip(const RowSource& get_row, int top, int end) const override {
    std::vector<const std::byte*> rows(end - top);
    for (int y = top; y < end; ++y) rows[y - top] = get_row(y);
    return {make_chunk({top}, rows, get_job().size.width, get_job())};
  }
  void write_strip(const Strip& strip, int /*row_count*/) override { file_.append_chunk(strip.bytes); }

  ExrFile file_;
};

struct FileTile {
  int level, left, top;
};

std::string make_tile_chunk(const Image& image, FileTile tile, const EncodeJob& job) {
  std::vector<const std::byte*> rows(std::min(kFileTileSize, image.height() - tile.top));
  for (int y = 0; y < std::ssize(rows); ++y) rows[y] = image.row(tile.top + y) + tile.left * job.format.bytes();
  return make_chunk({tile.left / kFileTileSize, tile.top / kFileTileSize, tile.level, tile.level}, rows,
                    std::min(kFileTileSize, image.width() - tile.left), job);
}

}  // namespace

std::unique_ptr<BandEncoder> make_exr_encoder(EncodeJob job) {
  return std::make_unique<ScanLineEncoder>(std::move(job));
}

void encode_exr_mips(std::span<const Image* const> levels, EncodeJob job) {
  if (levels.size() == 1) {
    ScanLineEncoder encoder(std::move(job));
    encoder.add_rows(*levels[0], 0, levels[0]->height());
    return encoder.finish_image();
  }
  std::vector<FileTile> tiles;
  for (int level = 0; level < std::ssize(levels); ++level) {
    for (int top = 0; top < levels[level]->height(); top += kFileTileSize) {
      for (int left = 0; left < levels[level]->width(); left += kFileTileSize) tiles.push_back({level, left, top});
    }
  }
  ExrFile file(job, true, tiles.size());
  std::vector<std::string> chunks(tiles.size());
  const auto compress = [&](std::size_t k) {
    job.compute.throw_if_cancelled();
    chunks[k] = make_tile_chunk(*levels[tiles[k].level], tiles[k], job);
  };
  run_ordered_pipeline(tiles.size(), compress, [&](std::size_t k) { file.append_chunk(std::exchange(chunks[k], {})); });
  file.write_offset_table();
}

}  // namespace texkiln
