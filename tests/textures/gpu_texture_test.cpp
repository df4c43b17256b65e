#include <cmath>
#include <cstring>
#include <map>

#include "egl/context.h"
#include "support/files.h"
#include "support/random.h"
#include "support/testing.h"
#include "texkiln/image_file.h"
#include "textures/psnr.h"

namespace texkiln::test {
namespace {

using enum BlockFormat;

/// Returns smooth ramps with noise and a diagonal edge, whose contrast grows downwards to reach many block modes.
Image make_pattern(Size size, TexelFormat format) {
  Image image(size, format);
  Random random(1);
  const int channel_count = format.stored_channels();
  for (int y = 0; y < size.height; ++y) {
    const float contrast = std::exp2(8 * static_cast<float>(y + 1) / static_cast<float>(size.height) - 8);
    for (int i = 0; i < size.width * channel_count; ++i) {
      const int x = i / channel_count, c = i % channel_count;
      const double edge = (x + y) % 14 < 7 ? 0.1 * (c - 1) : 0;
      const double wave = 0.2 * std::sin(0.1 * (x + c * y)) + edge + random.next_float(-0.01F, 0.01F);
      const double value = c == 3 && format.channels == 3 ? 1 : 0.4 + 0.05 * c + contrast * wave;
      if (format.depth == Depth::kUint8) image.row<std::uint8_t>(y)[i] = std::lround(255 * value);
      if (format.depth == Depth::kUint16) image.row<std::uint16_t>(y)[i] = std::lround(65535 * value);
      if (format.depth == Depth::kHalf) image.row<_Float16>(y)[i] = static_cast<_Float16>(value);
      if (format.depth == Depth::kFloat) image.row<float>(y)[i] = static_cast<float>(value);
    }
  }
  return image;
}

Image make_pattern(Size size, BlockFormat format) {
  return make_pattern(size, {4, format == kBc6h ? Depth::kFloat : Depth::kUint8});
}

std::uint32_t read_word(const std::string& file, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, file.substr(offset, 4).c_str(), 4);
  return word;
}

/// Decodes level 0 of a KTX2 file with the current OpenGL driver, from the offsets of the specification.
Image decode_with_opengl(const std::string& file) {
  const std::map<std::uint32_t, GLenum> bc_formats = {{131, GL_COMPRESSED_RGB_S3TC_DXT1_EXT},
                                                      {137, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT},
                                                      {139, GL_COMPRESSED_RED_RGTC1},
                                                      {141, GL_COMPRESSED_RG_RGTC2},
                                                      {143, GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT},
                                                      {145, GL_COMPRESSED_RGBA_BPTC_UNORM}};
  const std::uint32_t vk_format = read_word(file, 12);
  const GLenum gl_format =
      vk_format < 157 ? bc_formats.at(vk_format) : GL_COMPRESSED_RGBA_ASTC_4x4_KHR + (vk_format - 157) / 2;
  Image image({static_cast<int>(read_word(file, 20)), static_cast<int>(read_word(file, 24))}, {4, Depth::kFloat});
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glCompressedTexImage2D(GL_TEXTURE_2D, 0, gl_format, image.width(), image.height(), 0,
                         static_cast<GLsizei>(read_word(file, 88)), &file.at(read_word(file, 80)));
  glPixelStorei(GL_PACK_ROW_LENGTH, static_cast<GLint>(image.stride() / 16));
  glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_FLOAT, image.row(0));
  glDeleteTextures(1, &texture);
  gl::check_errors("decoding blocks");
  return image;
}

TEST(GpuTexture, OpenGlAndOurReaderDecodeEveryBlockFormat) {
  const gl::Context context("llvmpipe");
  const gl::ScopedContext current(context);
  for (const BlockFormat format : list_block_formats()) {
    if (format == kNone) continue;
    SCOPED_TRACE(name(format));
    const Image image = make_pattern({61, 66}, format);
    const std::string file = encode_image(image, {.format = FileFormat::kKtx2, .compression = format});
    const Image decoded = decode_with_opengl(file);
    const int channel_count = get_block_layout(format).channel_count;
    EXPECT_GT(compute_psnr(image, decoded, channel_count), format == kBc7 || format == kBc6h ? 42
                                                           : is_astc(format)                 ? 30
                                                                                             : 36);
    // Decoders may round differently, by about one 8-bit level.
    EXPECT_GT(compute_psnr(decoded, decode_image(file, "a.ktx2"), channel_count), 48);
    if (is_astc(format)) continue;
    const std::string dds = encode_image(image, {FileFormat::kDds, true, true, format});
    EXPECT_EQ(hash_texels(decode_image(dds, "a.dds")), hash_texels(decode_image(file, "a.ktx2")));
  }
}

TEST(GpuTexture, BytesDependOnNeitherThreadsNorBands) {
  for (const BlockFormat format : {kNone, kBc1, kBc5, kBc6h, kBc7, kAstc6x5}) {
    const Image image = make_pattern({45, 170}, format);
    const EncodeOptions options = {.format = FileFormat::kKtx2, .compression = format};
    std::string streamed;
    run_in_task_arena({.threads = 3}, [&] {
      RowEncoder encoder(image.size(), image.format(), options,
                         [&](std::uint64_t, std::string_view bytes) { streamed += bytes; });
      for (int y = 0; y < image.height(); y += 17) encoder.add_rows(image, y, 17);
      encoder.finish_image();
    });
    EXPECT_TRUE(streamed == encode_image(image, options, {.threads = 1})) << name(format);
  }
}

TEST(GpuTexture, Bc7KeepsConstantBlocksAndOpacityExact) {
  const auto round_trip = [](const Image& image) {
    return decode_image(encode_image(image, {.format = FileFormat::kDds, .compression = kBc7}), "a.dds");
  };
  Image constant({1024, 4}, {});
  for (int y = 0; y < 4; ++y) {
    for (int i = 0; i < 4096; ++i) constant.row<std::uint8_t>(y)[i] = i / 16 + 50 * (i % 4);
  }
  EXPECT_EQ(hash_texels(round_trip(constant)), hash_texels(constant));
  const Image opaque = round_trip(make_pattern({64, 64}, TexelFormat{3}));
  for (int i = 0; i < 64 * 64; ++i) ASSERT_EQ(opaque.texel(i % 64, i / 64).w, 1) << i;
}

TEST(GpuTexture, Bc6hCoversTheRangeOfHalf) {
  const std::array<std::pair<float, float>, 6> cases = {
      {{-1, 0}, {NAN, 0}, {0x1p-10F, 0x1p-10F}, {1, 1}, {300, 300}, {1e9, 65504}}};
  for (const auto& [value, expected] : cases) {
    Image image({1, 1}, {3, Depth::kFloat});
    *image.row<Vec4>(0) = {value, value, value, 1};
    const std::string file = encode_image(image, {.format = FileFormat::kDds, .compression = kBc6h});
    EXPECT_EQ(decode_image(file, "a.dds").texel(0, 0).y, expected);
  }
}

TEST(GpuTexture, UncompressedTexelsRoundTrip) {
  for (const FileFormat format : {FileFormat::kKtx2, FileFormat::kDds}) {
    for (const Depth depth : {Depth::kUint8, Depth::kUint16, Depth::kHalf, Depth::kFloat}) {
      for (const int channel_count : {1, 3, 4}) {
        const Image image = make_pattern({7, 70}, {channel_count, depth});
        EXPECT_EQ(hash_texels(decode_image(encode_image(image, {format}), "a")), hash_texels(image));
      }
    }
    const Image grey = make_pattern({7, 5}, TexelFormat{1});
    EXPECT_EQ(decode_image(encode_image(grey, {format, true}), "a").texel(6, 4), grey.texel(6, 4));
  }
}

TEST(GpuTexture, HeadersDescribeSrgbAndMips) {
  const std::array images = {make_pattern({6, 3}, kBc7), make_pattern({3, 1}, kBc7), make_pattern({1, 1}, kBc7)};
  const std::array levels = {images.data(), &images[1], &images[2]};
  const std::string ktx2 = encode_mips(levels, {FileFormat::kKtx2, true, true, kBc7});
  EXPECT_EQ(read_word(ktx2, 12), 146);                             // VK_FORMAT_BC7_SRGB_BLOCK
  EXPECT_EQ(read_word(ktx2, 40), 3);                               // levelCount
  EXPECT_EQ(read_word(ktx2, read_word(ktx2, 48) + 12), 0x020186);  // sRGB, BT.709, BC7
  const std::string dds = encode_mips(levels, {FileFormat::kDds, true, true, kBc7});
  EXPECT_EQ(read_word(dds, 28), 3);    // dwMipMapCount
  EXPECT_EQ(read_word(dds, 128), 99);  // DXGI_FORMAT_BC7_UNORM_SRGB
  std::string blocks;
  for (int level = 0; level < 3; ++level) {
    const std::uint32_t offset = read_word(ktx2, 80 + 24 * level);
    EXPECT_EQ(offset % 16, 0);
    const std::string level_blocks = ktx2.substr(offset, read_word(ktx2, 88 + 24 * level));
    EXPECT_TRUE(encode_image(images[level], {FileFormat::kDds, true, true, kBc7}).ends_with(level_blocks));
    blocks += level_blocks;
  }
  EXPECT_EQ(read_word(ktx2, 80) + 32, ktx2.size());  // The largest level is last.
  EXPECT_EQ(dds.substr(148), blocks);
}

TEST(GpuTexture, RejectsTruncatedCorruptAndBasisFiles) {
  const auto get_decode_error = [](const std::string& file) {
    return get_error_message([&] { decode_image(file, "wood"); });
  };
  for (const FileFormat format : {FileFormat::kKtx2, FileFormat::kDds}) {
    for (const BlockFormat compression : {kNone, kBc1, kBc7}) {
      const std::string file =
          encode_image(make_pattern({8, 8}, compression), {.format = format, .compression = compression});
      for (std::size_t size = 0; size < file.size(); size += 3)
        EXPECT_THAT(get_decode_error(file.substr(0, size)), StartsWith("wood: ")) << size;
    }
  }
  std::string file = encode_image(make_pattern({8, 8}, kNone), {FileFormat::kKtx2});
  // The high bytes of vkFormat, pixelWidth, pixelHeight, byteOffset and byteLength.
  for (const int offset : {15, 21, 23, 25, 27, 87, 95}) {
    for (const char value : {'\x7F', '\xFF'})
      EXPECT_THAT(get_decode_error(std::string(file).replace(offset, 1, 1, value)), StartsWith("wood: ")) << offset;
  }
  file[44] = 2;
  EXPECT_THAT(get_decode_error(file), HasSubstr("supercompression scheme 2"));
  file[12] = 0;
  EXPECT_THAT(get_decode_error(file), HasSubstr("Basis Universal"));
}

TEST(WebFormats, WebpIsLosslessAndJpegIsClose) {
  for (const int channel_count : {1, 3, 4}) {
    const Image image = make_pattern({45, 70}, TexelFormat{channel_count});
    EXPECT_EQ(compute_psnr(image, decode_image(encode_image(image, {FileFormat::kWebp}), "a"), 4), INFINITY);
    EXPECT_GT(compute_psnr(image, decode_image(encode_image(image, {FileFormat::kJpeg}), "a"), 3), 40);
  }
}

// OpenImageIO 2.4 lacks DXGI_FORMAT_BC7_UNORM_SRGB, so we decode that ourselves, and it decodes the linear format.
TEST(GpuTexture, SrgbBc7DiffersFromLinearOnlyInItsDxgiFormat) {
  constexpr std::size_t kDxgiFormatOffset = 128;
  std::string file =
      encode_image(make_pattern({16, 16}, kBc7), {.format = FileFormat::kDds, .srgb = true, .compression = kBc7});
  EXPECT_EQ(read_word(file, kDxgiFormatOffset), 99U);
  const Image ours = decode_image(file, "a.dds");
  file[kDxgiFormatOffset] = 98;
  const Image theirs = decode_image(file, "a.dds");
  for (int k = 0; k < 256; ++k) ASSERT_EQ(ours.texel(k % 16, k / 16), theirs.texel(k % 16, k / 16)) << k;
}

}  // namespace
}  // namespace texkiln::test
