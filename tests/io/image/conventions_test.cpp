// Tests image metadata that determines how texel values are interpreted.
#include <OpenImageIO/imageio.h>

#include "support/files.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

class ImageConventions : public testing::Test {
 protected:
  Image write_and_read(const std::string& name, const OIIO::ImageSpec& spec, const std::vector<float>& values,
                       ImageRole role = ImageRole::kColor) const {
    const auto output = OIIO::ImageOutput::create(name);
    EXPECT_TRUE(output->open(directory / name, spec) && output->write_image(OIIO::TypeDesc::FLOAT, values.data()) &&
                output->close());
    return read_image(directory / name, kMaxTextureTexels, role);
  }

  /// Writes an EXR whose channel `names[k]` has the value k + 1, and returns the decoded texel.
  Vec4 read_channels(const std::vector<std::string>& names) const {
    OIIO::ImageSpec spec(1, 1, static_cast<int>(names.size()), OIIO::TypeDesc::FLOAT);
    spec.channelnames = names;
    return write_and_read("a.exr", spec, {1, 2, 3, 4, 5, 6, 7}, ImageRole::kData).texel(0, 0);
  }

  TempDirectory directory;
};

TEST_F(ImageConventions, ExrChannelsAreSelectedByName) {
  EXPECT_EQ(read_channels({"Y", "Z"}), (Vec4{1, 1, 1, 1}));
  EXPECT_EQ(read_channels({"A", "Z", "Y"}), (Vec4{3, 3, 3, 1}));
  EXPECT_EQ(read_channels({"a.R", "a.G", "a.B", "R", "G", "B", "Z"}), (Vec4{4, 5, 6, 1}));
  EXPECT_EQ(read_channels({"Layer.Depth.Z", "Layer.Image.R", "Layer.Image.G", "Layer.Image.B", "Layer.Image.A"}),
            (Vec4{2, 3, 4, 5}));
  EXPECT_THAT(get_error_message([&] { read_channels({"a.R", "a.G", "a.B", "b.R", "b.G", "b.B"}); }),
              HasSubstr("several layers"));
  EXPECT_THAT(get_error_message([&] { read_channels({"Y", "RY", "BY"}); }), HasSubstr("luminance and chroma"));
}

TEST_F(ImageConventions, ExrChromaticitiesApplyToColorOnly) {
  OIIO::ImageSpec spec(1, 1, 3, OIIO::TypeDesc::FLOAT);
  const std::array<float, 8> acescg = {0.713F, 0.293F, 0.165F, 0.830F, 0.128F, 0.044F, 0.32168F, 0.33767F};
  spec.attribute("chromaticities", OIIO::TypeDesc(OIIO::TypeDesc::FLOAT, 8), acescg.data());
  // Expected values use the published ACEScg to linear sRGB matrix.
  const Vec4 color = write_and_read("a.exr", spec, {0.5F, 0.25F, 0.125F}).texel(0, 0);
  EXPECT_NEAR(color.x, 1.70505 * 0.5 - 0.62179 * 0.25 - 0.08326 * 0.125, 1e-4);
  EXPECT_NEAR(color.y, -0.13026 * 0.5 + 1.14080 * 0.25 - 0.01055 * 0.125, 1e-4);
  EXPECT_NEAR(color.z, -0.02400 * 0.5 - 0.12897 * 0.25 + 1.15297 * 0.125, 1e-4);
  EXPECT_EQ(read_image(directory / "a.exr").texel(0, 0).x, 0.5F);
}

TEST_F(ImageConventions, TiffOrientation) {
  // The stored rows are 1 2 3 and 4 5 6.
  const std::array<std::string, 8> expected = {"123/456/",  "321/654/",  "654/321/",  "456/123/",
                                               "14/25/36/", "41/52/63/", "63/52/41/", "36/25/14/"};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    OIIO::ImageSpec spec(3, 2, 1, OIIO::TypeDesc::FLOAT);
    spec.attribute("Orientation", orientation);
    const Image image = write_and_read("a.tif", spec, {1, 2, 3, 4, 5, 6});
    std::string rows;
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) rows += std::to_string(static_cast<int>(image.texel(x, y).x));
      rows += '/';
    }
    EXPECT_EQ(rows, expected[orientation - 1]) << orientation;
  }
}

TEST_F(ImageConventions, ReconstructsZOfBc5Normals) {
  // A DDS header, and one block in which x is 204 and y is 128.
  std::array<std::uint32_t, 36> words = {0x20534444, 124, 0x81007, 4, 4, 16};
  words[19] = 32;
  words[20] = 4;
  words[21] = 0x32495441;  // "ATI2"
  words[27] = 0x1000;
  words[32] = 204 * 0x101;
  words[34] = 128 * 0x101;
  const Image image =
      decode_image({reinterpret_cast<const char*>(words.data()), sizeof words}, "n.dds", 16, ImageRole::kNormal);
  EXPECT_NEAR(image.texel(1, 1).x, 0.8, 1e-4);
  EXPECT_NEAR(image.texel(1, 1).z, 0.9, 1e-3);
}

}  // namespace
}  // namespace texkiln::test
