#include "tiff.h"

#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "base/parallel_arrays.h"
#include "pack_texels.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr int kBlockSize = 64;  // Tile width and height, and rows per strip.

/// A seekable in-memory file. libtiff reads back its output to link each directory (mip level) to the next.
struct MemoryFile {
  std::string bytes;
  std::size_t position = 0;

  static MemoryFile& from_handle(thandle_t handle) { return *static_cast<MemoryFile*>(handle); }

  static tmsize_t read_bytes(thandle_t handle, void* data, tmsize_t size) {
    MemoryFile& file = from_handle(handle);
    const std::size_t count =
        file.position < file.bytes.size() ? file.bytes.copy(static_cast<char*>(data), size, file.position) : 0;
    file.position += count;
    return static_cast<tmsize_t>(count);
  }

  static tmsize_t write_bytes(thandle_t handle, void* data, tmsize_t size) {
    MemoryFile& file = from_handle(handle);
    try {
      file.bytes.resize(std::max(file.bytes.size(), file.position + size));
    } catch (const std::bad_alloc&) {
      return -1;
    }
    std::memcpy(file.bytes.data() + file.position, data, size);
    file.position += size;
    return size;
  }

  static toff_t seek_offset(thandle_t handle, toff_t offset, int whence) {
    MemoryFile& file = from_handle(handle);
    return file.position = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file.position : file.bytes.size());
  }

  static int close_file(thandle_t /*handle*/) { return 0; }
  static toff_t get_size(thandle_t handle) { return from_handle(handle).bytes.size(); }
};

void check_success(bool succeeded) {
  if (!succeeded) throw MachineError("cannot encode a .tif file: out of memory.");
}

auto open_for_writing(MemoryFile& file, bool is_bigtiff) {
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(
      TIFFClientOpen("", is_bigtiff ? "wl8" : "wl", &file, MemoryFile::read_bytes, MemoryFile::write_bytes,
                     MemoryFile::seek_offset, MemoryFile::close_file, MemoryFile::get_size, nullptr, nullptr),
      TIFFClose);
  check_success(tiff != nullptr);
  return tiff;
}

void write_tags(TIFF* tiff, Size size, TexelFormat format, bool is_tiled) {
  const auto set_tag = [&](std::uint32_t tag, auto... values) {
    check_success(TIFFSetField(tiff, tag, values...) == 1);
  };
  set_tag(TIFFTAG_IMAGEWIDTH, size.width);
  set_tag(TIFFTAG_IMAGELENGTH, size.height);
  set_tag(TIFFTAG_SAMPLESPERPIXEL, format.channels);
  set_tag(TIFFTAG_BITSPERSAMPLE, 8 * get_bytes_per_channel(format.depth));
  set_tag(TIFFTAG_SAMPLEFORMAT, is_integer(format.depth) ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
  set_tag(TIFFTAG_PHOTOMETRIC, format.channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  set_tag(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  const std::uint16_t straight_alpha = EXTRASAMPLE_UNASSALPHA;
  if (format.channels == 4) set_tag(TIFFTAG_EXTRASAMPLES, 1, &straight_alpha);
  set_tag(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  set_tag(TIFFTAG_ZIPQUALITY, 1);
  set_tag(TIFFTAG_PREDICTOR, is_integer(format.depth) ? PREDICTOR_HORIZONTAL : PREDICTOR_FLOATINGPOINT);
  if (!is_tiled) return set_tag(TIFFTAG_ROWSPERSTRIP, kBlockSize);
  set_tag(TIFFTAG_TILEWIDTH, kBlockSize);
  set_tag(TIFFTAG_TILELENGTH, kBlockSize);
  set_tag(TIFFTAG_PIXAR_TEXTUREFORMAT, "Plain Texture");  // Marks the directories as mip levels, not pages.
}

/// Returns a strip or a tile of `size`, compressed. libtiff compresses serially, so each is a file of its own.
std::string compress_block(const Image& image, int left, int top, Size size) {
  const TexelFormat format = image.format();
  const std::size_t row_bytes = std::size_t{1} * size.width * format.channels * get_bytes_per_channel(format.depth);
  std::vector<std::byte> block(row_bytes * size.height);
  for (int y = 0; y < std::min(size.height, image.height() - top); ++y) {
    pack_texels(image.row(top + y) + left * format.bytes(), std::min(size.width, image.width() - left), format,
                &block[row_bytes * y]);
  }
  MemoryFile file;
  const auto tiff = open_for_writing(file, false);
  write_tags(tiff.get(), size, format, false);
  check_success(TIFFWriteEncodedStrip(tiff.get(), 0, block.data(), std::ssize(block)) >= 0);
  return file.bytes.substr(TIFFGetStrileOffset(tiff.get(), 0), TIFFGetStrileByteCount(tiff.get(), 0));
}

void write_level(TIFF* tiff, const Image& image, bool is_tiled, const Compute& compute) {
  write_tags(tiff, image.size(), image.format(), is_tiled);
  const int width = is_tiled ? kBlockSize : image.width(), column_count = count_blocks(image.width(), width);
  std::vector<std::string> blocks(column_count * count_blocks(image.height(), kBlockSize));
  const auto compress = [&](int index) {
    compute.throw_if_cancelled();
    const int left = index % column_count * width, top = index / column_count * kBlockSize;
    blocks[index] =
        compress_block(image, left, top, {width, is_tiled ? kBlockSize : std::min(kBlockSize, image.height() - top)});
  };
  run_ordered_pipeline(blocks.size(), compress, [&](std::uint32_t index) {
    std::string block = std::move(blocks[index]);
    check_success((is_tiled ? TIFFWriteRawTile : TIFFWriteRawStrip)(tiff, index, block.data(), std::ssize(block)) >= 0);
  });
  check_success(TIFFWriteDirectory(tiff) == 1);
}

}  // namespace

std::string encode_tiff(std::span<const Image* const> levels, const Compute& compute) {
  // With mips and incompressible data, an image above 2 GiB could exceed the 4 GiB limit of classic TIFF.
  const bool is_bigtiff = levels[0]->stride() * levels[0]->height() > std::size_t{1} << 31;
  MemoryFile file;
  run_in_task_arena(compute, [&] {
    const auto tiff = open_for_writing(file, is_bigtiff);
    for (const Image* level : levels) write_level(tiff.get(), *level, levels.size() > 1, compute);
  });
  return std::move(file.bytes);
}

}  // namespace texkiln
