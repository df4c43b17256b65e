#include <png.h>

#include <cmath>

#include "support/files.h"
#include "support/random.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/error.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

/// Returns an image of constant, gradient and noise rows, which compress to runs, matches and literals.
Image make_mixed_image(Size size, TexelFormat format) {
  Image image(size, format);
  Random random(size.width);
  for (int y = 0; y < size.height; ++y) {
    for (int i = 0; i < size.width * format.bytes(); ++i) {
      const int pattern = 3 * y / size.height;
      image.row<std::uint8_t>(y)[i] = pattern == 0   ? 7
                                      : pattern == 1 ? i * y / 999
                                                     : static_cast<int>(random.next_float(0, 255));
    }
  }
  return image;
}

/// Encodes `image` in bands of `band_height` rows. Each band is a temporary copy, to expose dangling references.
std::string encode_in_bands(const Image& image, FileFormat format, int band_height, int thread_count) {
  std::string file;
  const ByteSink sink = [&](std::uint64_t offset, std::string_view bytes) {
    file.replace(offset, bytes.size(), bytes);
  };
  run_in_task_arena({.threads = thread_count}, [&] {
    RowEncoder encoder(image.size(), image.format(), {format}, sink);
    for (int y = 0; y < image.height(); y += band_height) {
      const int row_count = std::min(band_height, image.height() - y);
      Image band({image.width(), row_count + 1}, image.format());
      std::copy_n(image.row(y), row_count * image.stride(), band.row(1));
      encoder.add_rows(band, 1, row_count);
    }
    encoder.finish_image();
  });
  return file;
}

TEST(RowEncoder, OutputIsIndependentOfBandHeightAndThreadCount) {
  const std::pair<FileFormat, Depth> cases[] = {{FileFormat::kPng, Depth::kUint8},
                                                {FileFormat::kPng, Depth::kUint16},
                                                {FileFormat::kExr, Depth::kHalf},
                                                {FileFormat::kTga, Depth::kUint8}};
  for (const auto& [format, depth] : cases) {
    for (const Size size : {Size{kMaxSize, 5}, Size{3001, 100}}) {
      const Image image = make_mixed_image(size, {4, depth});
      const std::string expected = encode_image(image, {format});
      EXPECT_EQ(hash_texels(decode_image(expected, "test")), hash_texels(image));
      for (const auto& [band_height, thread_count] : {std::pair(1, 1), {7, 2}, {64, 5}}) {
        EXPECT_TRUE(encode_in_bands(image, format, band_height, thread_count) == expected)
            << get_extension(format) << " in bands of " << band_height;
      }
    }
  }
}

// The last deflate block of a strip can end at any bit offset within a byte.
TEST(RowEncoder, PngRoundTripsAtManySizes) {
  for (int width = 1; width < 200; ++width) {
    const Image image = make_mixed_image({width, 1 + width % 17}, {1, Depth::kUint8});
    ASSERT_EQ(hash_texels(decode_image(encode_image(image, {}), "test")), hash_texels(image)) << width;
  }
}

TEST(RowEncoder, StreamsOutputBeforeLastRow) {
  for (const FileFormat format : {FileFormat::kPng, FileFormat::kExr}) {
    const Image band = make_mixed_image({2048, 64}, {4, format == FileFormat::kPng ? Depth::kUint16 : Depth::kHalf});
    std::size_t bytes_written = 0;
    RowEncoder encoder({2048, kMaxSize}, band.format(), {format},
                       [&](std::uint64_t, std::string_view bytes) { bytes_written += bytes.size(); });
    for (int k = 0; k < 4; ++k) encoder.add_rows(band, 0, 64);
    EXPECT_GT(bytes_written, 3 * encode_image(band, {format}).size());
  }
}

TEST(RowEncoder, PngSizeIsWithin30PercentOfLibpng) {
  const auto to_byte = [](double value) { return static_cast<std::uint8_t>(127.5 + 127 * value); };
  const std::function<Rgba8(int, int)> patterns[] = {
      [&](int x, int y) {
        return Rgba8{to_byte(std::sin(x / 50.0 + y / 70.0)), to_byte(std::cos(x * y / 9e3)),
                     to_byte(std::sin(y / 31.0)), 255};
      },
      [](int x, int y) { return (x / 37 + y / 23) % 2 == 0 ? Rgba8{200, 10, 20, 255} : Rgba8{0, 0, 0, 0}; },
      [&](int x, int y) { return Rgba8{to_byte(std::sin(x % 32 * (y % 32 + 3.0))), 9, 9, 255}; }};
  for (const auto& pattern : patterns) {
    const Image image = make_image({768, 512}, pattern);
    png_image reference = {.version = PNG_IMAGE_VERSION, .width = 768, .height = 512, .format = PNG_FORMAT_RGBA};
    png_alloc_size_t libpng_size = 0;  // At zlib's level 6, with the best filter for each row.
    ASSERT_TRUE(png_image_write_get_memory_size(reference, libpng_size, 0, image.row(0), image.stride(), nullptr));
    EXPECT_LT(encode_image(image, {}).size(), 1.3 * libpng_size) << "pattern " << &pattern - patterns;
  }
}

TEST(RowEncoder, PropagatesSinkError) {
  for (const FileFormat format : {FileFormat::kPng, FileFormat::kExr, FileFormat::kJpeg}) {
    const Image image = make_mixed_image({2048, 64}, {4, format == FileFormat::kExr ? Depth::kHalf : Depth::kUint8});
    const auto encode = [&] {
      RowEncoder encoder(image.size(), image.format(), {format}, [](std::uint64_t offset, std::string_view bytes) {
        if (offset + bytes.size() > 2000) throw MachineError("the disk is full");
      });
      encoder.add_rows(image, 0, 64);
      encoder.finish_image();
    };
    EXPECT_THAT(encode, ::testing::ThrowsMessage<MachineError>(HasSubstr("the disk is full")));
  }
}

TEST(RowEncoder, RejectsMismatchedRows) {
  const ByteSink null_sink = [](std::uint64_t, std::string_view) {};
  RowEncoder encoder({4, 4}, {}, {}, null_sink);
  EXPECT_THAT(get_error_message([&] { encoder.add_rows(make_mixed_image({5, 4}, {}), 0, 4); }),
              HasSubstr("does not match"));
  EXPECT_THAT(get_error_message([&] { encoder.add_rows(make_mixed_image({4, 5}, {}), 0, 5); }),
              HasSubstr("does not match"));
  EXPECT_THAT(get_error_message([&] { encoder.add_rows(make_mixed_image({4, 4}, {}), 1, 4); }),
              HasSubstr("does not match"));
  EXPECT_THAT(get_error_message([&] { encoder.finish_image(); }), HasSubstr("after the last row"));
  EXPECT_THAT(get_error_message([&] { RowEncoder({4, 4}, {}, {FileFormat::kTiff}, null_sink); }),
              HasSubstr("in bands"));
}

}  // namespace
}  // namespace texkiln::test
