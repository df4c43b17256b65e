
#include <algorithm>
#include <cfenv>
#include <cfloat>
#include <chrono>
#include <cstring>
#include <numbers>
#include <thread>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "support/files.h"
#include "support/testing.h"
#include "texkiln/compute.h"
#include "texkiln/exact_math.h"
#include "texkiln/image.h"
#include "texkiln/limits.h"

namespace texkiln::test {
namespace {

TEST(ExactMath, MatchesLibmWithinErrorBound) {
  for (int i = -20000; i <= 20000; ++i) {
    const double x = i / 20000.0, angle = 100 * x, level = std::abs(x);
    ASSERT_NEAR(exact::sin(angle), std::sin(angle), 1e-14) << angle;
    ASSERT_NEAR(exact::cos(angle), std::cos(angle), 1e-14) << angle;
    ASSERT_NEAR(exact::acos(x), std::acos(x), 1e-14) << x;
    ASSERT_NEAR(exact::srgb_to_linear(level), level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4),
                1e-14)
        << level;
  }
}

TEST(ExactMath, EndpointsAreExact) {
  EXPECT_EQ(exact::sin(0), 0);
  EXPECT_EQ(exact::cos(0), 1);
  EXPECT_EQ(exact::acos(1.5), 0);
  EXPECT_EQ(exact::acos(-1.5), std::numbers::pi);
  EXPECT_EQ(static_cast<float>(exact::srgb_to_linear(1)), 1);
}

TEST(ExactMath, ConvertsEveryHalfFloat) {
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10, fraction = bits & 1023;
    const double value = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    ASSERT_EQ(exact::half_to_float(bits), value);
    ASSERT_EQ(exact::half_to_float(bits | 0x8000), -value);
  }
  EXPECT_EQ(exact::half_to_float(0xfc00), -INFINITY);
  EXPECT_TRUE(std::isnan(exact::half_to_float(0x7c01)));
}

TEST(Linear, NormalizeReturnsZeroForDegenerateVectors) {
  EXPECT_EQ(normalize({0, 3, -4}), (Double3{0, 0.6, -0.8}));
  for (const double x : {0.0, std::nan(""), HUGE_VAL}) EXPECT_EQ(normalize({x, 0, 0}), Double3{});
  for (const float x : {FLT_MAX, FLT_TRUE_MIN}) EXPECT_EQ(normalize(to_double({x, 0, 0})), (Double3{1, 0, 0}));
}

TEST(Linear, RightOperandIsAppliedFirst) {
  const Matrix translation = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 10, 20, 30, 1}};
  const Matrix rotation = {{0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};
  EXPECT_EQ(transform_point(translation * rotation, {1, 0, 0}), (Double3{10, 21, 30}));
  EXPECT_EQ(transform_point(rotation * translation, {1, 0, 0}), (Double3{-20, 11, 30}));
  EXPECT_EQ(transform_direction(translation * rotation, {1, 0, 0}), (Double3{0, 1, 0}));
}

TEST(Linear, TransformsNormalsUnderNonuniformNegativeAndZeroScale) {
  const auto scale_x = [](double factor) {
    Matrix matrix;
    matrix(0, 0) = factor;
    return matrix;
  };
  EXPECT_EQ(normalize(transform_normal(scale_x(4), {3, 1, 0})), (Double3{0.6, 0.8, 0}));
  EXPECT_EQ(normalize(transform_normal(scale_x(-4), {3, 1, 0})), (Double3{-0.6, 0.8, 0}));
  EXPECT_EQ(normalize(transform_normal(scale_x(0), {3, 1, 0})), (Double3{1, 0, 0}));
  EXPECT_TRUE(is_mirroring(scale_x(-4)));
  EXPECT_FALSE(is_mirroring(scale_x(4)));
}

TEST(Image, RowsAreAlignedAndMemoryIsReused) {
  Image image({1000, 1000}, {});
  const std::byte* memory = image.row(0);
  for (const int width : {1, 16, 17, 32}) {
    image.reshape({width, 2}, {3, Depth::kFloat});
    EXPECT_EQ(image.row(0), memory);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(image.row(1)) % 64, 0U);
    EXPECT_GE(image.stride(), 16U * width);
  }
}

TEST(Image, TexelsAreNormalizedAndExpandedToRgba) {
  const auto read_last_texel = [](TexelFormat format, const auto& values) {
    Image image({2, 2}, format);
    std::memcpy(image.row(1) + format.bytes(), values.data(), sizeof values);
    return image.texel(1, 1);
  };
  EXPECT_EQ(read_last_texel({1, Depth::kUint8}, std::array<std::uint8_t, 1>{51}), (Vec4{0.2F, 0.2F, 0.2F, 1}));
  EXPECT_EQ(read_last_texel({3, Depth::kUint16}, std::array<std::uint16_t, 4>{0, 13107, 65535, 0}),
            (Vec4{0, 0.2F, 1, 1}));
  EXPECT_EQ(read_last_texel({4, Depth::kHalf}, std::array<std::uint16_t, 4>{0x3c00, 0xc000, 0, 0x3800}),
            (Vec4{1, -2, 0, 0.5F}));
  EXPECT_EQ(read_last_texel({4, Depth::kFloat}, std::array<float, 4>{1, 2, 3, 4}), (Vec4{1, 2, 3, 4}));
}

TEST(Image, HashIncludesTexelsAndExcludesPadding) {
  Image image({3, 2}, {});
  std::memset(image.row(0), 0, 2 * image.stride());
  const std::uint64_t hash = hash_texels(image);
  image.row(0)[12] = std::byte{1};
  EXPECT_EQ(hash_texels(image), hash);
  image.row(1)[11] = std::byte{1};
  EXPECT_NE(hash_texels(image), hash);
}

/// Calls `body` once on each of `thread_count` threads, using a spin barrier.
void run_on_every_thread(int thread_count, const std::function<void()>& body) {
  std::atomic<int> arrival_count = 0;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  parallel_for_each(thread_count, [&](std::size_t) {
    ++arrival_count;
    while (arrival_count < thread_count && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    EXPECT_EQ(arrival_count, thread_count);
    body();
  });
}

TEST(Compute, UsesRequestedThreadCount) {
  for (const int thread_count : {1, 2, 7}) {
    run_in_task_arena({.threads = thread_count},
                      [&] { run_on_every_thread(thread_count, [&] { EXPECT_EQ(get_thread_count(), thread_count); }); });
  }
  for (const int thread_count : {-1, kMaxThreads + 1})
    EXPECT_THROW(run_in_task_arena({.threads = thread_count}, [] {}), InputError);
}

TEST(Compute, RangesCoverEachIndexOnce) {
  for (const std::size_t count : {0, 1, 16, 17, 1000}) {
    std::vector<std::atomic<int>> visit_counts(count);
    run_in_task_arena({.threads = 3}, [&] {
      parallel_for_ranges(count, 16, [&](std::size_t begin, std::size_t end) {
        EXPECT_TRUE(begin < end && end - begin <= 16);
        for (std::size_t i = begin; i < end; ++i) ++visit_counts.at(i);
      });
    });
    EXPECT_TRUE(std::ranges::all_of(visit_counts, [](const std::atomic<int>& n) { return n == 1; }));
  }
}

TEST(Compute, FloatEnvironmentIsResetAndRestored) {
  const auto rounds_up = [] {
    const volatile float one = 1, tiny = 1e-20F;
    return one + tiny > 1;
  };
  const auto flushes_denormals = [] {
    const volatile float smallest_normal = FLT_MIN;
    return smallest_normal / 2 == 0;
  };
  std::fenv_t saved_environment;
  std::fegetenv(&saved_environment);
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  EXPECT_TRUE(flushes_denormals());
#endif
  const bool caller_flushes = flushes_denormals();
  for (const int thread_count : {0, 1, 7}) {
    run_in_task_arena({.threads = thread_count}, [&] {
      EXPECT_FALSE(rounds_up() || flushes_denormals());
      run_on_every_thread(get_thread_count(), [&] { EXPECT_FALSE(rounds_up() || flushes_denormals()); });
    });
    EXPECT_THROW(run_in_task_arena({.threads = thread_count}, [] { throw Cancelled(); }), Cancelled);
    EXPECT_TRUE(rounds_up());
    EXPECT_EQ(flushes_denormals(), caller_flushes);
  }
  std::fesetenv(&saved_environment);
}

TEST(Compute, ParallelLoopOutsideTaskArenaFailsAssertion) {
  std::jthread([] { EXPECT_THROW(parallel_for_each(2, [](std::size_t) {}), std::logic_error); }).join();
}

TEST(Compute, RethrowsExceptionOfLowestIndex) {
  const auto fail = [](std::size_t index) {
    if (index == 3) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (index >= 3) throw InputError(std::to_string(index));
  };
  EXPECT_EQ(get_error_message([&] { run_in_task_arena({.threads = 7}, [&] { parallel_for_each(50, fail); }); }), "3");
}

}  // namespace
}  // namespace texkiln::test
