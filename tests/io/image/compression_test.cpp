// Our PNG and EXR encoders, read back by libpng and OpenEXR.

#include "support/random.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

template <typename GetByte>
Image make_byte_image(Size size, TexelFormat format, const GetByte& get_byte) {
  Image image(size, format);
  for (int y = 0; y < size.height; ++y) {
    for (int i = 0; i < size.width * format.bytes(); ++i) image.row<std::uint8_t>(y)[i] = get_byte(i, y);
  }
  return image;
}

std::uint8_t get_random_byte(Random& random) { return static_cast<std::uint8_t>(random.next_float(0, 255.9F)); }

void expect_round_trip(const Image& image, FileFormat format = FileFormat::kPng) {
  EXPECT_EQ(hash_texels(decode_image(encode_image(image, {format}), "test")), hash_texels(image));
}

TEST(Deflate, NoiseGrowsByUnderOnePercent) {
  Random random(1);
  const Image image =
      make_byte_image({300, 300}, {4, Depth::kUint8}, [&](int, int) { return get_random_byte(random); });
  expect_round_trip(image);
  EXPECT_LT(encode_image(image, {}).size(), 1.01 * 4 * 300 * 300);
}

TEST(PngFilter, OutputIsTheSameOnEveryTarget) {
  Random random(1);
  for (const TexelFormat format :
       {TexelFormat{1, Depth::kUint8}, {3, Depth::kUint8}, {3, Depth::kUint16}, {4, Depth::kUint16}}) {
    const int padding_start = format.channels * get_bytes_per_channel(format.depth);
    const Image image = make_byte_image({131, 97}, format, [&](int i, int y) {
      return i % format.bytes() >= padding_start ? 255 : get_random_byte(random) >> y % 8;
    });
    expect_round_trip(image);
    for (const Simd simd : get_supported_simd())
      EXPECT_TRUE(encode_image(image, {}, {.simd = simd}) == encode_image(image, {})) << name(simd);
  }
}

TEST(ExrWriter, StoresIncompressibleAndPartialBlocks) {
  Random random(1);
  for (const Size size : {Size{1, 1}, {3, 17}, {200, 33}}) {
    for (const TexelFormat format : {TexelFormat{1, Depth::kHalf}, {1, Depth::kFloat}, {4, Depth::kFloat}}) {
      expect_round_trip(
          make_byte_image(size, format, [&](int i, int y) { return y < 16 ? get_random_byte(random) : i % 64; }),
          FileFormat::kExr);
    }
  }
}

}  // namespace
}  // namespace texkiln::test
