#include "texkiln/light_encoding.h"

#include "support/testing.h"

namespace texkiln::test {
namespace {

Vec4 encode_to_bytes(Vec3 light, LightEncoding encoding) {
  const auto [r, g, b, a] = encode_light(light, encoding);
  return {std::round(r * 255) / 255, std::round(g * 255) / 255, std::round(b * 255) / 255, std::round(a * 255) / 255};
}

double srgb_to_linear(double x) { return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4); }

// Each decoder is written from the engine's formula, with libm.
TEST(LightEncodings, DecodeAsTheirEnginesDo) {
  struct Decoder {
    LightEncoding encoding;
    float min, max;
    double (*decode)(double color, double alpha);
  };
  const std::array<Decoder, 5> decoders = {
      {{LightEncoding::kRgbm, 0.02F, 8, [](double c, double a) { return 8 * c * a; }},
       {LightEncoding::kRgbe, 1e-20F, 1e20F, [](double c, double a) { return 255 * c * std::pow(2, 255 * a - 136); }},
       {LightEncoding::kUnity, 1e-4F, 34.49F,
        [](double c, double a) { return std::pow(5 * a, 2.2) * srgb_to_linear(c); }},
       {LightEncoding::kPlayCanvas, 1e-3F, 64, [](double c, double a) { return std::pow(8 * a * c, 2); }},
       {LightEncoding::kMonoGame, 1, 4.95F, [](double c, double a) { return srgb_to_linear(2 * c * a); }}}};
  for (const auto& [encoding, min, max, decode] : decoders) {
    SCOPED_TRACE(name(encoding));
    for (int step = 0; step <= 1000; ++step) {
      const auto light = static_cast<float>(min * std::pow(1.0 * max / min, step / 1000.0));
      const Vec4 stored = encode_to_bytes({light / 2, light, 0}, encoding);
      ASSERT_NEAR(decode(stored.y, stored.w) / light, 1, 0.01);
      ASSERT_NEAR(decode_light(stored, encoding).x / decode(stored.x, stored.w), 1, 1e-4);
      ASSERT_EQ(stored.z, 0);
    }
    const Vec3 clamped = decode_light(encode_to_bytes({NAN, -1, INFINITY}, encoding), encoding);
    EXPECT_EQ(clamped.x + clamped.y, 0);
    EXPECT_NEAR(clamped.z / get_max_light(encoding), 1, 1e-4);
  }
}

}  // namespace
}  // namespace texkiln::test
