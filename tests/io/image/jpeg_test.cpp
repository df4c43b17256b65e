#include <cstdio>

#include <jpeglib.h>

#include "support/files.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

constexpr Size kSize = {21, 19};

/// Returns an image filled with `texel`, which is in `input_space`, stored in `file_space`.
std::string write_jpeg(const std::vector<JSAMPLE>& texel, J_COLOR_SPACE input_space, J_COLOR_SPACE file_space,
                       bool is_progressive) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&codec);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &data, &size);
  codec.image_width = kSize.width;
  codec.image_height = kSize.height;
  codec.input_components = static_cast<int>(texel.size());
  codec.in_color_space = input_space;
  jpeg_set_defaults(&codec);
  jpeg_set_colorspace(&codec, file_space);
  jpeg_set_quality(&codec, 100, TRUE);
  if (is_progressive) jpeg_simple_progression(&codec);
  jpeg_start_compress(&codec, TRUE);
  std::vector<JSAMPLE> row;
  for (int x = 0; x < kSize.width; ++x) row.append_range(texel);
  for (JSAMPLE* first = row.data(); codec.next_scanline < codec.image_height;) jpeg_write_scanlines(&codec, &first, 1);
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(data, std::free);
  return {reinterpret_cast<const char*>(data), size};
}

TEST(Jpeg, DecodesEveryColorSpace) {
  struct Case {
    std::vector<JSAMPLE> texel;
    J_COLOR_SPACE input_space, file_space;
    Vec3 expected;
  };
  for (const auto& [texel, input_space, file_space, expected] :
       {Case{{90}, JCS_GRAYSCALE, JCS_GRAYSCALE, {90, 90, 90}},
        Case{{200, 100, 50}, JCS_RGB, JCS_YCbCr, {200, 100, 50}},
        Case{{200, 100, 50}, JCS_RGB, JCS_RGB, {200, 100, 50}},
        Case{{255, 100, 50, 51}, JCS_CMYK, JCS_CMYK, {51, 20, 10}},
        Case{{255, 100, 50, 51}, JCS_CMYK, JCS_YCCK, {51, 20, 10}}}) {
    for (const bool is_progressive : {false, true}) {
      SCOPED_TRACE(std::format("colour space {}, progressive {}", static_cast<int>(file_space), is_progressive));
      const Image image = decode_image(write_jpeg(texel, input_space, file_space, is_progressive), "a.jpg");
      ASSERT_EQ(image.size(), kSize);
      EXPECT_EQ(image.format(), (TexelFormat{texel.size() == 1 ? 1 : 3, Depth::kUint8}));
      const Vec4 actual = image.texel(kSize.width - 1, kSize.height - 1);
      EXPECT_EQ((Vec4{std::round(255 * actual.x), std::round(255 * actual.y), std::round(255 * actual.z), actual.w}),
                (Vec4{expected.x, expected.y, expected.z, 1}));
    }
  }
}

TEST(Jpeg, RejectsAMissingScanAndIgnoresATrailer) {
  const std::string bytes = write_jpeg({200, 100, 50}, JCS_RGB, JCS_YCbCr, true);
  EXPECT_THAT(get_error_message([&] { decode_image(bytes.substr(0, bytes.rfind("\xFF\xDA")), "a.jpg"); }),
              HasSubstr("Premature end of JPEG file"));
  EXPECT_EQ(decode_image(bytes + "a phone's motion clip", "a.jpg").size(), kSize);
}

TEST(Jpeg, RejectsACorruptScanThatEndsEarly) {
  const std::string bytes = write_jpeg({200, 100, 50}, JCS_RGB, JCS_YCbCr, false);
  const std::string without_end = bytes.substr(0, bytes.size() - 2);
  const auto get_decode_error = [](const std::string& file) {
    return get_error_message([&] { decode_image(file, "a.jpg"); });
  };
  EXPECT_THAT(get_decode_error(without_end.substr(0, without_end.size() - 10) + std::string(4096, '\0')),
              HasSubstr("Premature end of JPEG file"));
  EXPECT_THAT(get_decode_error(without_end + std::string(100, 'x') + "\xFF\xD9"), HasSubstr("extraneous bytes"));
}

TEST(Jpeg, AcceptsPaddingAndUnusedHeaderFields) {
  const std::string bytes = write_jpeg({200, 100, 50}, JCS_RGB, JCS_YCbCr, false);
  const std::size_t jfif_version = bytes.find("JFIF") + 5, last_coefficient = bytes.find("\xFF\xDA") + 12;
  const Vec4 expected = decode_image(bytes, "a.jpg").texel(kSize.width - 1, kSize.height - 1);
  for (const std::string& variant :
       {auto(bytes).insert(bytes.find("\xFF\xDB"), 40, 'x'), auto(bytes).insert(bytes.size() - 2, 500, '\0'),
        auto(bytes).insert(bytes.size() - 2, 16, 'x'), auto(bytes).replace(jfif_version, 1, 1, '\2'),
        auto(bytes).replace(last_coefficient, 1, 1, '\0')}) {
    EXPECT_EQ(decode_image(variant, "a.jpg").texel(kSize.width - 1, kSize.height - 1), expected);
  }
}

TEST(Jpeg, ChecksItsSizeBeforeDecoding) {
  EXPECT_THAT(
      get_error_message([] { decode_image(write_jpeg({90}, JCS_GRAYSCALE, JCS_GRAYSCALE, false), "a.jpg", 100); }),
      HasSubstr("size 21x19 exceeds"));
}

}  // namespace
}  // namespace texkiln::test
