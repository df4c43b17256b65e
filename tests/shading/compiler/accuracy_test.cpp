// The error bounds that docs/shader-language.md states, against libm in double.

#include <bit>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "shading/compiler/shader_runner.h"
#include "support/random.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

constexpr float kMaxFloat = std::numeric_limits<float>::max(), kMinDenormal = std::numeric_limits<float>::denorm_min();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Range {
  float low = 0, high = 0;
};

struct ErrorBound {
  const char* expression;
  double (*reference)(double x, double y);
  Range x, y;
  double ulps, absolute = 0;  // The error may be the sum of the two.
};

/// Draws half of the samples uniformly in value, and half uniformly in bit pattern.
float sample_range(Range range, Random& random) {
  if (random.is_one_in(2) && range.high < kMaxFloat) return random.next_float(range.low, range.high);
  for (int attempt = 0; attempt < 64; ++attempt) {
    const auto candidate = std::bit_cast<float>(static_cast<std::uint32_t>(random.next_bits()));
    if (candidate >= range.low && candidate <= range.high) return candidate;
  }
  return random.is_one_in(2) ? range.low : range.high;
}

class CompiledFunction {
 public:
  explicit CompiledFunction(std::string_view expression, Simd simd = Simd::kAuto)
      : shader_(compile_test_shader(format_text("in float x, y; out float z; void main() {{ z = {}; }}", expression))),
        kernel_(shader_, simd) {}

  /// `x` and `y` have kTileTexels elements.
  std::vector<float> operator()(const std::vector<float>& x, const std::vector<float>& y) const {
    std::vector<ShaderLanes::Input> inputs;
    for (const auto& input : shader_.get_interface().inputs)
      inputs.push_back({{input.name == "x" ? x.data() : y.data()}});
    std::vector<float> z(kTileTexels);
    const std::vector<LaneMask> lanes(kTileBlocks, kAllLanes);
    const std::array<std::array<float*, 4>, 1> outputs = {{{z.data()}}};
    kernel_.shade_lanes(ShaderValues(shader_), {.active_masks = lanes, .inputs = inputs, .outputs = outputs});
    return z;
  }

 private:
  Shader shader_;
  ShaderKernel kernel_;
};

double compute_ulp(double value) {
  return std::max<double>(std::ldexp(1, std::max(std::ilogb(value), -200) - 23), kMinDenormal);
}

#define OF_X(function) #function "(x)", [](double x, double /*y*/) { return std::function(x); }

double compute_pow(double x, double y) { return std::pow(x, y); }

// Range reduction of 1e6 in double has an error of up to 1.5 ULP of 1.6e5 turns, or 3e-10 radians.
const ErrorBound kBounds[] = {
    {OF_X(sin), {-1e6, 1e6}, {}, 4, 3e-10},
    {OF_X(cos), {-1e6, 1e6}, {}, 4, 3e-10},
    {OF_X(sin), {-1e9, 1e9}, {}, 0, 4e-7},
    {OF_X(cos), {-1e9, 1e9}, {}, 0, 4e-7},
    {OF_X(sin), {-3, 3}, {}, 4},
    {OF_X(tan), {-100, 100}, {}, 6},
    {OF_X(asin), {-1, 1}, {}, 5},
    {OF_X(acos), {-1, 1}, {}, 5},
    {OF_X(atan), {-kMaxFloat, kMaxFloat}, {}, 4},
    {OF_X(atan), {-4, 4}, {}, 4},
    {"atan(y, x)", [](double x, double y) { return std::atan2(y, x); }, {-9, 9}, {-9, 9}, 4},
    {OF_X(exp), {-110, 88.7}, {}, 2},
    {OF_X(exp2), {-160, 127.9}, {}, 2},
    {OF_X(log), {kMinDenormal, kMaxFloat}, {}, 4},
    {OF_X(log), {0.5, 2}, {}, 4},
    {OF_X(log2), {kMinDenormal, kMaxFloat}, {}, 4},
    {OF_X(log2), {0.5, 2}, {}, 4},
    {"pow(x, y)", compute_pow, {1.0 / 16, 16}, {-2.5, 2.5}, 24},
    {"pow(x, y)", compute_pow, {1.0 / 16, 16}, {-31, 31}, 256},
    {"pow(x, y)", compute_pow, {0.5, 2}, {-125, 125}, 256},
    {"pow(x, y)", compute_pow, {kMinDenormal, 1}, {0.01, 1000}, 0, 2e-7},
    {OF_X(sqrt), {0, kMaxFloat}, {}, 0.5},
    {"inversesqrt(x)", [](double x, double /*y*/) { return 1 / std::sqrt(x); }, {kMinDenormal, kMaxFloat}, {}, 1.5},
    {OF_X(sinh), {-88, 88}, {}, 3},
    {OF_X(cosh), {-88, 88}, {}, 3},
    {OF_X(tanh), {-kMaxFloat, kMaxFloat}, {}, 5},
    {OF_X(tanh), {-12, 12}, {}, 5},
    {OF_X(asinh), {-kMaxFloat, kMaxFloat}, {}, 6},
    {OF_X(asinh), {-3, 3}, {}, 6},
    {OF_X(acosh), {1, kMaxFloat}, {}, 6},
    {OF_X(acosh), {1, 3}, {}, 6},
    {OF_X(atanh), {-0.9999999, 0.9999999}, {}, 6},
};

TEST(Accuracy, FunctionsAreWithinTheirStatedErrors) {
  const char* const env_value = std::getenv("TEXKILN_ACCURACY_TILES");
  const int tile_count = env_value == nullptr ? 8 : std::stoi(env_value);
  for (const ErrorBound& bound : kBounds) {
    const CompiledFunction function(bound.expression);
    Random random(1);
    std::vector<float> x(kTileTexels), y(kTileTexels);
    double max_ratio = 0;
    std::string worst_arguments;
    for (int tile = 0; tile < tile_count; ++tile) {
      for (float& value : x) value = sample_range(bound.x, random);
      if (bound.y.high != 0) std::ranges::generate(y, [&] { return sample_range(bound.y, random); });
      const std::vector<float> z = function(x, y);
      for (int k = 0; k < kTileTexels; ++k) {
        const double reference = bound.reference(x[k], y[k]);
        const double error_ratio = std::abs(z[k] - reference) / (bound.ulps * compute_ulp(reference) + bound.absolute);
        if (!(error_ratio <= max_ratio) && !std::isnan(max_ratio))
          max_ratio = error_ratio, worst_arguments = format_text("x = {}, y = {}", x[k], y[k]);
      }
    }
    EXPECT_LE(max_ratio, 1) << bound.expression << " at " << worst_arguments;
  }
}

TEST(Accuracy, SpecialValuesAreBitIdenticalOnEveryTarget) {
  std::vector<float> special_values = {0,      kMinDenormal, 1e-38,  0.5,  1,         1.5,       89,
                                       0x1p23, 0x1p31,       0x1p32, 1e20, kMaxFloat, kInfinity, NAN};
  special_values.push_back(std::bit_cast<float>(0x7F800123));  // A signalling NaN.
  for (const float value : std::vector(special_values)) special_values.push_back(-value);
  std::vector<float> x, y;
  for (std::size_t k = 0; k < kTileTexels; ++k) {
    x.push_back(special_values[k % special_values.size()]),
        y.push_back(special_values[k / special_values.size() % special_values.size()]);
  }
  // Hashes the bit patterns, so that a NaN cannot mask the other terms.
  for (const std::vector<const char*>& group : std::vector<std::vector<const char*>>{
           {"sin(x)", "cos(x)", "asin(x)", "atan(y, x)", "exp(x)", "log(x)", "pow(x, y)", "tanh(x)", "asinh(x)"},
           {"x + y", "x * y", "x / y", "min(x, y)", "max(x, y)", "clamp(x, y, 1.0)", "mod(x, y)", "round(x)", "ceil(x)",
            "trunc(x)", "sign(x)", "sqrt(x)", "smoothstep(y, 1.0, x)", "ldexp(x, int(y))", "normalize(vec2(x, y)).x",
            "float(int(x) / int(y))", "float(uint(x) % uint(y))", "float(packHalf2x16(vec2(x, y)) % 8191u)",
            "float(packSnorm2x16(vec2(x, y)) % 8191u)"}}) {
    std::string sum = "0u";
    for (const char* term : group) sum = format_text("({}) * 31u + floatBitsToUint({})", sum, term);
    const std::string expression = format_text("float(({}) % 16777213u)", sum);
    const std::vector<float> expected = CompiledFunction(expression)(x, y);
    for (const Simd simd : get_supported_simd())
      EXPECT_EQ(CompiledFunction(expression, simd)(x, y), expected) << name(simd);
  }
}

TEST(Accuracy, ConstantsThatGlslangFoldsAreRoundedOnce) {
  const std::vector<float> zeros(kTileTexels);
  const std::vector<std::pair<const char*, double>> folded = {
      {"sin(2.0)", std::sin(2.0)},     {"cos(100.0)", std::cos(100.0)},          {"tan(1.5)", std::tan(1.5)},
      {"asin(0.25)", std::asin(0.25)}, {"acos(-0.75)", std::acos(-0.75)},        {"atan(0.001)", std::atan(0.001)},
      {"exp(-7.5)", std::exp(-7.5)},   {"atan(-1.0, -3.0)", std::atan2(-1, -3)}, {"exp2(0.5)", std::exp2(0.5)},
      {"log(10.0)", std::log(10.0)},   {"log2(0.75)", std::log2(0.75)},          {"pow(3.0, 2.5)", std::pow(3, 2.5)}};
  for (const auto& [expression, reference] : folded) {
    EXPECT_EQ(CompiledFunction(expression)(zeros, zeros)[0], static_cast<float>(reference)) << expression;
  }
  // libm's result would be in double, and leave a remainder.
  EXPECT_EQ(CompiledFunction(format_text("sin(2.0) - {:.40f}", static_cast<float>(std::sin(2.0))))(zeros, zeros)[0], 0);
}

TEST(Accuracy, ConstantExpressionsAreFoldedInSinglePrecision) {
  const std::vector<float> zeros(kTileTexels);
  for (const auto& [expression, expected] :
       std::vector<std::pair<const char*, float>>{{"float(int(degrees(3.1415926535)))", 180},
                                                  {"floor(0.7 * 10.0)", 7},
                                                  {"float(0.1 + 0.2 == 0.3)", 1},
                                                  {"16777216.0 + 1.0 - 16777216.0", 0},
                                                  {"sqrt(2.0) * sqrt(2.0) - 2.0", -0x1p-23F},
                                                  {"dot(vec2(16777216, 1), vec2(1)) - 16777216.0", 0}})
    EXPECT_EQ(CompiledFunction(expression)(zeros, zeros)[0], expected) << expression;
}

}  // namespace
}  // namespace texkiln::test
