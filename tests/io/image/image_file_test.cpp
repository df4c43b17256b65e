#include "texkiln/image_file.h"

#include <OpenImageIO/imageio.h>
#include <webp/encode.h>
#include <zlib.h>

#include <cstring>
#include <deque>
#include <map>

#include "support/files.h"
#include "support/random.h"
#include "support/scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using namespace std::string_literals;

std::string to_little_endian(std::uint32_t value, int byte_count) {
  std::string bytes;
  for (int i = 0; i < byte_count; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string to_big_endian(std::uint32_t value, int byte_count = 4) {
  const std::string bytes = to_little_endian(value, byte_count);
  return {bytes.rbegin(), bytes.rend()};
}

std::string make_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  return to_big_endian(data.size()) + body +
         to_big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

enum PngColor : char { kGrey = 0, kRgb = 2, kPalette = 3, kGreyAlpha = 4, kRgba = 6 };

std::string make_png(Size size, char bit_depth, PngColor color, const std::string& row,
                     const std::string& extra_chunks = "") {
  const std::string filtered = '\0' + row;
  std::array<char, 128> compressed{};
  uLongf length = compressed.size();
  compress(reinterpret_cast<Bytef*>(compressed.data()), &length, reinterpret_cast<const Bytef*>(filtered.data()),
           filtered.size());
  return "\x89PNG\r\n\x1a\n" +
         make_chunk("IHDR", to_big_endian(size.width) + to_big_endian(size.height) + bit_depth +
                                static_cast<char>(color) + "\0\0\0"s) +
         extra_chunks + make_chunk("IDAT", {compressed.data(), length}) + make_chunk("IEND", "");
}

std::string make_tga(Size size, char type, char bit_depth, char alpha_bits, const std::string& texels) {
  return "\0\0"s + type + std::string(9, '\0') + to_little_endian(size.width, 2) + to_little_endian(size.height, 2) +
         bit_depth + alpha_bits + texels;
}

/// Returns a 2x1 TIFF with the given `tags` and `texels`.
std::string make_tiff(std::map<int, std::uint32_t> tags, const std::string& texels) {
  tags.insert({{256, 2}, {257, 1}, {273, 8}, {279, texels.size()}});
  std::string bytes = "II*\0"s + to_little_endian(8 + texels.size(), 4) + texels + to_little_endian(tags.size(), 2);
  for (const auto& [tag, value] : tags)
    bytes += to_little_endian(tag, 2) + to_little_endian(3, 2) + to_little_endian(1, 4) + to_little_endian(value, 4);
  return bytes + to_little_endian(0, 4);
}
constexpr int kBits = 258, kPhotometric = 262, kSamples = 277, kExtraSample = 338;

std::string encode_webp(const Image& image) {
  std::uint8_t* data = nullptr;
  const std::size_t size =
      WebPEncodeLosslessRGBA(image.row<std::uint8_t>(0), image.width(), image.height(), image.stride(), &data);
  std::string bytes(reinterpret_cast<const char*>(data), size);
  WebPFree(data);
  return bytes;
}

/// Returns an image filled with `texel`, encoded by OpenImageIO as an independent writer.
std::string encode_with_oiio(const std::string& extension, const OIIO::ImageSpec& spec,
                             const std::vector<std::uint8_t>& texel) {
  const TempDirectory directory;
  const std::string path = directory / ("image." + extension);
  std::vector<std::uint8_t> values;
  for (std::size_t i = 0; i < spec.image_pixels(); ++i) values.insert(values.end(), texel.begin(), texel.end());
  const auto output = OIIO::ImageOutput::create(path);
  EXPECT_TRUE(output->open(path, spec) && output->write_image(OIIO::TypeUInt8, values.data()) && output->close());
  return read_bytes(path);
}

OIIO::ImageSpec make_exr_spec(Size size, const std::vector<std::string>& channels) {
  OIIO::ImageSpec spec(size.width, size.height, static_cast<int>(channels.size()), OIIO::TypeFloat);
  spec.channelnames = channels;
  return spec;
}

/// Decodes `bytes` and formats the top row as RGBA values scaled to 0..255.
std::string decode_top_row(const std::string& bytes) {
  const Image image = decode_image(bytes, "test");
  std::ostringstream text;
  for (int x = 0; x < image.width(); ++x) {
    const Vec4 t = image.texel(x, 0);
    text << (x > 0 ? ", " : "") << std::lround(t.x * 255) << ' ' << std::lround(t.y * 255) << ' '
         << std::lround(t.z * 255) << ' ' << std::lround(t.w * 255);
  }
  return text.str();
}

std::string get_decode_error(const std::string& bytes) {
  return get_error_message([&] { decode_image(bytes, "wood.png"); });
}

/// Returns an image of random bits, so floats include NaN, infinity and subnormals. RGB is padded with opaque alpha.
Image make_noise(Size size, TexelFormat format) {
  constexpr std::array<std::uint32_t, 4> kOpaque = {0xff, 0xffff, 0x3c00, 0x3f800000};
  const int bytes = get_bytes_per_channel(format.depth);
  Image image(size, format);
  Random random(1);
  for (int y = 0; y < size.height; ++y) {
    for (int i = 0; i < size.width * format.stored_channels(); ++i) {
      const std::uint32_t value =
          format.channels == 3 && i % 4 == 3 ? kOpaque.at(static_cast<int>(format.depth)) : random.next_bits();
      std::memcpy(image.row(y) + i * bytes, &value, bytes);
    }
  }
  return image;
}

constexpr std::array kFormats = {FileFormat::kPng, FileFormat::kExr, FileFormat::kTiff, FileFormat::kTga};
Depth get_supported_depth(FileFormat format) { return format == FileFormat::kExr ? Depth::kHalf : Depth::kUint8; }

/// Also checks in every test that the codec libraries write nothing to stderr.
class ImageFile : public ::testing::Test {
  void SetUp() override { ::testing::internal::CaptureStderr(); }
  void TearDown() override { EXPECT_EQ(::testing::internal::GetCapturedStderr(), ""); }
};

TEST_F(ImageFile, ExtensionDeterminesFormat) {
  for (const FileFormat format : kFormats) EXPECT_EQ(parse_file_format(get_extension(format)), format);
  EXPECT_EQ(parse_file_format("tiff"), FileFormat::kTiff);
  EXPECT_EQ(parse_file_format("bmp"), std::nullopt);
}

TEST_F(ImageFile, RoundTripIsLosslessOrDepthIsRejected) {
  int supported_count = 0;
  for (const FileFormat file_type : kFormats) {
    for (const Depth depth : {Depth::kUint8, Depth::kUint16, Depth::kHalf, Depth::kFloat}) {
      supported_count += supports_depth(file_type, depth) ? 1 : 0;
      for (const int channels : {1, 3, 4}) {
        for (const Size size : {Size{1, 1}, Size{37, 300}}) {
          SCOPED_TRACE(::testing::Message()
                       << get_extension(file_type) << " depth " << static_cast<int>(depth) << " x" << channels);
          const Image image = make_noise(size, {channels, depth});
          if (!supports_depth(file_type, depth)) {
            EXPECT_THAT(get_error_message([&] { encode_image(image, {file_type}); }), HasSubstr("--depth"));
            continue;
          }
          const Image decoded = decode_image(encode_image(image, {file_type, size.width > 1}), "test");
          EXPECT_EQ(decoded.size(), size);
          EXPECT_EQ(decoded.format(), image.format());
          EXPECT_EQ(hash_texels(decoded), hash_texels(image));
        }
      }
    }
  }
  EXPECT_EQ(supported_count, 9);
}

TEST_F(ImageFile, ColorIsNotPremultipliedByAlpha) {
  const Image image =
      make_image({2, 1}, [](int x, int) { return x == 0 ? Rgba8{255, 0, 0, 0} : Rgba8{200, 100, 50, 128}; });
  const Image transparent = make_image({1, 1}, [](int, int) { return Rgba8{9, 8, 7, 0}; });
  const std::string expected = "255 0 0 0, 200 100 50 128";
  // Hand-assembled files detect errors that would cancel out in an encode/decode round trip.
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 8, kRgba, "\xff\0\0\0\xc8\x64\x32\x80"s)), expected);
  EXPECT_EQ(decode_top_row(make_tga({2, 1}, 2, 32, 8, "\0\0\xff\0\x32\x64\xc8\x80"s)), expected);
  EXPECT_EQ(decode_top_row(make_tiff({{kBits, 8}, {kPhotometric, 2}, {kSamples, 4}, {kExtraSample, 2}},
                                     "\xff\0\0\0\xc8\x64\x32\x80"s)),
            expected);
  EXPECT_THAT(decode_top_row(encode_webp(image)), HasSubstr(", 200 100 50 128"));
  for (const FileFormat format : {FileFormat::kPng, FileFormat::kTiff, FileFormat::kTga}) {
    EXPECT_EQ(decode_top_row(encode_image(image, {format, true})), expected);
    EXPECT_EQ(decode_top_row(encode_image(transparent, {format, true})), "9 8 7 0");
  }
}

TEST_F(ImageFile, OnlyColourIsTaggedSrgb) {
  const Image image = make_noise({1, 1}, {});
  EXPECT_THAT(encode_image(image, {.srgb = true}), HasSubstr("sRGB"));
  EXPECT_THAT(encode_image(image, {.srgb = false}), AllOf(Not(HasSubstr("sRGB")), Not(HasSubstr("gAMA"))));
}

TEST_F(ImageFile, OutputIsIndependentOfThreadCountAndTime) {
  for (const FileFormat format : kFormats) {
    const Image image = make_noise({200, 600}, {4, get_supported_depth(format)});
    const std::string expected = encode_image(image, {format});
    run_in_task_arena({.threads = 4}, [&] {
      parallel_for_each(4, [&](std::size_t) {
        EXPECT_TRUE(encode_image(image, {format}) == expected) << get_extension(format);
        EXPECT_EQ(hash_texels(decode_image(expected, "test")), hash_texels(image));
      });
    });
    std::string small_file = encode_image(make_noise({1, 1}, image.format()), {format});
    // The TGA timestamp is six 16-bit fields in the extension area, which precedes the footer.
    if (format == FileFormat::kTga) {
      EXPECT_EQ(small_file.substr(small_file.size() - 26 - 495 + 367, 12), std::string(12, '\0'));
    }
    std::ranges::replace(small_file, '\0', ' ');
    EXPECT_THAT(small_file, Not(::testing::ContainsRegex("[0-9]:[0-9][0-9]:[0-9]|tIME"))) << get_extension(format);
  }
}

TEST_F(ImageFile, EncodingCanBeCancelled) {
  const std::atomic<bool> cancel = true;
  for (const FileFormat format : kFormats) {
    for (const int width : {1, 64}) {  // Smaller and larger than the compressor's buffer.
      EXPECT_THROW(
          encode_image(make_noise({width, 600}, {4, get_supported_depth(format)}), {format}, {.cancel = &cancel}),
          Cancelled);
    }
  }
}

TEST_F(ImageFile, ReadsAllPngColorTypes) {
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 1, kGrey, "\x40")), "0 0 0 255, 255 255 255 255");
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 2, kGrey, "\x60")), "85 85 85 255, 170 170 170 255");
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 4, kGrey, "\x1e")), "17 17 17 255, 238 238 238 255");
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 8, kGreyAlpha, "\x10\0\x20\x80"s)), "16 16 16 0, 32 32 32 128");
  EXPECT_EQ(decode_top_row(make_png({1, 1}, 16, kGreyAlpha, "\x10\x10\x80\x80")), "16 16 16 128");
  const std::string palette = make_chunk("PLTE", "\1\2\3\4\5\6");
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 1, kPalette, "\x80", palette)), "4 5 6 255, 1 2 3 255");
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 4, kPalette, "\x10", palette + make_chunk("tRNS", "\7"))),
            "4 5 6 255, 1 2 3 7");
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 8, kGrey, "\1\2", make_chunk("tRNS", "\0\2"s))), "1 1 1 255, 2 2 2 0");
  EXPECT_EQ(decode_top_row(make_png({2, 1}, 8, kRgb, "\1\2\3\4\5\6", make_chunk("tRNS", "\0\1\0\2\0\3"s))),
            "1 2 3 0, 4 5 6 255");
  EXPECT_EQ(decode_image(make_png({1, 1}, 16, kGrey, "\x12\x34"), "test").row<std::uint16_t>(0)[0], 0x1234);
}

TEST_F(ImageFile, ReadsInterlacedPng) {
  const std::string non_interlaced = make_png({2, 1}, 8, kGrey, "\7\0\11"s);  // Two Adam7 passes of one texel each.
  EXPECT_EQ(decode_top_row(non_interlaced.substr(0, 8) + make_chunk("IHDR", non_interlaced.substr(16, 12) + '\1') +
                           non_interlaced.substr(33)),
            "7 7 7 255, 9 9 9 255");
}

TEST_F(ImageFile, IgnoresGammaAndInvalidMetadata) {
  std::string bad_text = make_chunk("tEXt", "a\0b"s);
  bad_text.back() ^= 1;
  for (const std::string& extra :
       {make_chunk("gAMA", to_big_endian(100000)), make_chunk("iCCP", "a\0\0junk"s), bad_text}) {
    EXPECT_EQ(decode_top_row(make_png({1, 1}, 8, kRgba, "\x10\x20\x30\x80", extra)), "16 32 48 128");
  }
}

TEST_F(ImageFile, ReadsTiffPhotometricAndAlphaVariants) {
  EXPECT_EQ(decode_top_row(make_tiff({{kBits, 1}, {kPhotometric, 0}}, "\x40\0"s)), "255 255 255 255, 0 0 0 255");
  EXPECT_EQ(decode_top_row(make_tiff({{kBits, 8}, {kPhotometric, 5}, {kSamples, 4}}, "\0\xff\xff\0\0\0\0\xff"s)),
            "255 0 0 255, 0 0 0 255");
  const auto decode_extra_sample = [](std::uint32_t sample_type) {
    return decode_top_row(make_tiff({{kBits, 8}, {kPhotometric, 2}, {kSamples, 4}, {kExtraSample, sample_type}},
                                    "\0\0\0\0\x0a\x14\x1e\x33"s));
  };
  EXPECT_EQ(decode_extra_sample(0), "0 0 0 255, 10 20 30 255");  // Not alpha.
  EXPECT_EQ(decode_extra_sample(1), "0 0 0 0, 50 100 150 51");   // Premultiplied.
  EXPECT_THAT(get_decode_error(make_tiff({{kPhotometric, 1}}, "\x40\0"s)), HasSubstr("bits per sample"));
}

TEST_F(ImageFile, ReadsGreyAlphaAndPaddedTexels) {
  EXPECT_EQ(decode_top_row(make_tga({1, 1}, 3, 16, 8, "\x10\x80")), "16 16 16 128");
  EXPECT_EQ(decode_top_row(make_tga({1, 1}, 2, 32, 0, "\3\2\1\0"s)), "1 2 3 255");
  EXPECT_EQ(decode_top_row(encode_with_oiio("bmp", {1, 1, 4}, {1, 2, 3, 0})), "1 2 3 255");
  EXPECT_EQ(decode_top_row(encode_with_oiio("bmp", {1, 1, 4}, {1, 2, 3, 4})), "1 2 3 4");
}

TEST_F(ImageFile, ReadsExrChannelsByNameAndInTheDisplayWindow) {
  EXPECT_EQ(decode_top_row(encode_with_oiio("exr", make_exr_spec({1, 1}, {"R", "G"}), {1, 2})), "1 2 0 255");
  EXPECT_EQ(decode_top_row(encode_with_oiio("exr", make_exr_spec({1, 1}, {"Y", "A"}), {1, 2})), "1 1 1 2");
  EXPECT_EQ(decode_top_row(encode_with_oiio("exr", make_exr_spec({1, 1}, {"B", "G", "R", "Z"}), {1, 2, 3, 4})),
            "3 2 1 255");
  OIIO::ImageSpec cropped = make_exr_spec({5, 1}, {"R", "G", "B"});
  cropped.x = 1;
  cropped.full_width = 2;
  cropped.tile_width = cropped.tile_height = 16;
  EXPECT_EQ(decode_top_row(encode_with_oiio("exr", cropped, {1, 2, 3})), "0 0 0 255, 1 2 3 255");
}

struct MipChain {
  std::deque<Image> images;
  std::vector<const Image*> levels;

  MipChain(Size size, TexelFormat format) {
    for (int k = 0; std::max(size.width, size.height) >> k > 0; ++k) {
      levels.push_back(
          &images.emplace_back(make_noise({std::max(size.width >> k, 1), std::max(size.height >> k, 1)}, format)));
    }
  }
};

TEST_F(ImageFile, MipLevelsRoundTripExactly) {
  const TempDirectory directory;
  for (const FileFormat file_type : {FileFormat::kExr, FileFormat::kTiff}) {
    for (const TexelFormat format :
         {TexelFormat{4, get_supported_depth(file_type)}, {3, Depth::kHalf}, {1, Depth::kFloat}}) {
      const MipChain chain({70, 301}, format);
      const std::string bytes = encode_mips(chain.levels, {file_type});
      EXPECT_TRUE(bytes == encode_mips(chain.levels, {file_type}, {.threads = 1}));
      EXPECT_EQ(hash_texels(decode_image(bytes, "test")), hash_texels(chain.images[0]));

      OIIO::ImageSpec config;
      config.attribute("oiio:UnassociatedAlpha", 1);
      const auto input =
          OIIO::ImageInput::open(directory.write_file("mips." + std::string(get_extension(file_type)), bytes), &config);
      for (int level = 0; level < 9; ++level) {
        const Image& expected = chain.images[level];
        ASSERT_TRUE(input->seek_subimage(0, level));
        ASSERT_EQ((Size{input->spec().width, input->spec().height}), expected.size());
        EXPECT_EQ(input->spec().get_string_attribute("DateTime"), "");
        Image actual = make_noise(expected.size(), format);
        for (int y = 0; y < actual.height(); ++y) *actual.row(y) ^= std::byte{1};
        ASSERT_TRUE(input->read_image(0, level, 0, format.channels, input->spec().format, actual.row(0), format.bytes(),
                                      actual.stride()));
        EXPECT_EQ(hash_texels(actual), hash_texels(expected)) << get_extension(file_type) << " level " << level;
      }
    }
  }
}

TEST_F(ImageFile, MipsRejectInvalidFormatDepthOrSizes) {
  const MipChain chain({4, 2}, {});
  EXPECT_THAT(get_error_message([&] { encode_mips(chain.levels, {FileFormat::kPng}); }), HasSubstr("cannot hold mips"));
  EXPECT_THAT(get_error_message([&] { encode_mips(chain.levels, {FileFormat::kExr}); }), HasSubstr("of this depth"));
  for (const std::vector<const Image*>& invalid_levels : {std::vector<const Image*>{},
                                                          {chain.levels[0], chain.levels[1]},
                                                          {chain.levels[0], chain.levels[2], chain.levels[2]}}) {
    EXPECT_THAT(get_error_message([&] { encode_mips(invalid_levels, {FileFormat::kTiff}); }),
                HasSubstr("halve in size"));
  }
}

TEST_F(ImageFile, DetectsFormatFromContent) {
  const TempDirectory directory;
  for (const std::string extension : {"jpg", "bmp", "hdr", "gif", "ppm", "tga", "tif", "exr"}) {
    const Image image =
        read_image(directory.write_file("image.png", encode_with_oiio(extension, {16, 8, 3}, {255, 255, 255})));
    EXPECT_EQ(image.size(), (Size{16, 8})) << extension;
    EXPECT_EQ(image.texel(15, 7), (Vec4{1, 1, 1, 1})) << extension;
  }
  const std::string psd = "8BPS" + to_big_endian(1, 2) + std::string(6, '\0') + to_big_endian(3, 2) + to_big_endian(1) +
                          to_big_endian(1) + to_big_endian(8, 2) + to_big_endian(3, 2);
  EXPECT_EQ(decode_top_row(psd + std::string(14, '\0') + "\1\2\3"), "1 2 3 255");
}

TEST_F(ImageFile, RejectsTruncatedFile) {
  std::map<std::string, std::string> files = {{"webp", encode_webp(make_noise({32, 32}, {}))}};
  for (const std::string extension : {"jpg", "bmp", "hdr", "ppm"})
    files[extension] = encode_with_oiio(extension, {64, 64, 3}, {9, 99, 199});
  for (const FileFormat format : kFormats) {
    files[std::string(get_extension(format))] =
        encode_image(make_noise({64, 64}, {4, get_supported_depth(format)}), {format});
  }
  for (const auto& [format_name, bytes] : files) {
    for (std::size_t size = 1; size < bytes.size() * 19 / 20; size += 1 + size / 8) {
      EXPECT_THAT(get_decode_error(bytes.substr(0, size)), HasSubstr("wood.png: "))
          << format_name << " truncated to " << size;
    }
  }
}

TEST_F(ImageFile, RejectsPngWithAnyCorruptedByte) {
  const std::string valid = make_png({2, 1}, 8, kRgb, "\1\2\3\4\5\6");
  for (std::size_t offset = 0; offset < valid.size(); ++offset) {
    std::string corrupted = valid;
    corrupted[offset] ^= 0x5a;
    EXPECT_THAT(get_decode_error(corrupted), HasSubstr("wood.png: ")) << offset;
  }
}

TEST_F(ImageFile, ErrorIdentifiesNonImageContent) {
  EXPECT_THAT(get_decode_error(""), HasSubstr("empty"));
  EXPECT_THAT(get_decode_error("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("git lfs pull"));
  EXPECT_THAT(get_decode_error("<!DOCTYPE html><title>Not found</title>"), HasSubstr("wood.png: not a PNG, JPEG"));
}

TEST_F(ImageFile, SizeLimitIsCheckedBeforeDecoding) {
  EXPECT_THAT(get_decode_error(make_png({2000000, 1}, 8, kGrey, "")), HasSubstr("2000000x1 exceeds the maximum"));
  EXPECT_THAT(get_decode_error(make_png({kMaxSize, kMaxSize}, 16, kRgba, "")), HasSubstr("exceeds the maximum"));
  EXPECT_THAT(get_decode_error(make_tga({65535, 65535}, 10, 32, 8, std::string(64, '\1'))),
              HasSubstr("exceeds the maximum"));
  EXPECT_THAT(get_decode_error(encode_with_oiio("exr", make_exr_spec({kMaxSize + 1, 1}, {"Y"}), {0})),
              HasSubstr("exceeds the maximum"));
  for (const FileFormat format : kFormats) {
    const std::string widest = encode_image(make_noise({kMaxSize, 2}, {1, get_supported_depth(format)}), {format});
    EXPECT_EQ(decode_image(widest, "test", 2 * kMaxSize).width(), kMaxSize);
    EXPECT_THAT(get_error_message([&] { decode_image(widest, "test", 2 * kMaxSize - 1); }),
                HasSubstr("exceeds the maximum"));
  }
}

}  // namespace
}  // namespace texkiln::test
