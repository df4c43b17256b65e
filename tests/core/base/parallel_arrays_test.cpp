#include "base/parallel_arrays.h"

#include <numeric>

#include "base/acos_array.h"
#include "base/buckets.h"
#include "base/object_pool.h"
#include "support/files.h"
#include "support/testing.h"
#include "texkiln/compute.h"
#include "texkiln/error.h"
#include "texkiln/exact_math.h"

namespace texkiln::test {
namespace {

constexpr std::size_t kCount = 3 * kArrayBlockSize + 5;

TEST(ParallelArrays, FiltersAndScansAcrossBlocks) {
  UninitializedVector<std::uint32_t> values = filter_indices(2 * kCount, [](std::size_t k) { return k % 2 == 1; });
  ASSERT_EQ(values.size(), kCount);
  EXPECT_EQ(scan_exclusive(values), kCount * kCount);
  for (std::size_t k = 0; k < kCount; ++k) ASSERT_EQ(values[k], k * k);
}

TEST(ParallelArrays, SumIsIndependentOfThreadCount) {
  std::vector<double> sums;
  for (const int thread_count : {1, 2, 5}) {
    run_in_task_arena({.threads = thread_count}, [&] {
      sums.push_back(sum_in_parallel(kCount, [](std::size_t k) { return 1.0 / ((k + 1.0) * (k + 2.0)); }));
    });
  }
  EXPECT_NEAR(sums[0], 1 - 1.0 / (kCount + 1), 1e-12);
  EXPECT_THAT(sums, testing::Each(sums[0]));
}

TEST(ParallelArrays, SortEqualsASerialSort) {
  for (const std::size_t count : {std::size_t{0}, std::size_t{1}, kCount}) {
    for (const std::size_t key_count : {1, 3, 100'003}) {
      std::vector<std::size_t> actual = tabulate_large_vector(count, [&](std::size_t k) { return k * k % key_count; }),
                               expected = actual;
      sort_in_parallel(std::span(actual));
      std::ranges::sort(expected);
      EXPECT_TRUE(actual == expected) << count << " items, " << key_count << " keys";
    }
  }
}

TEST(ObjectPool, ReusesOnlyIdleObjects) {
  ObjectPool<int> pool;
  pool.use_object([&](int& outer) { pool.use_object([&](int& inner) { EXPECT_NE(&outer, &inner); }, 2); }, 1);
  pool.use_object([](int value) { EXPECT_EQ(value, 1); }, 3);
}

TEST(ParallelArrays, BucketsKeepIndexOrder) {
  Buckets<std::size_t> buckets =
      sort_into_buckets(kCount, 8, [](std::size_t k) { return k % 7; }, [](std::size_t k) { return k; });
  EXPECT_THAT(buckets.get_bucket(7), IsEmpty());
  for (std::size_t k = 0; k < kCount; ++k) ASSERT_EQ(buckets.get_bucket(k % 7)[k / 7], k);
}

TEST(OrderedPipeline, ConsumesInOrderAndStopsAtAnException) {
  std::vector<std::size_t> produced(500), consumed;
  const auto run_pipeline = [&] {
    run_ordered_pipeline(
        produced.size(), [&](std::size_t k) { produced[k] = k; },
        [&](std::size_t k) {
          if (k == 400) throw InputError("index 400");
          consumed.push_back(produced[k]);
        });
  };
  EXPECT_EQ(get_error_message([&] { run_in_task_arena({.threads = 4}, run_pipeline); }), "index 400");
  std::vector<std::size_t> expected(400);
  std::ranges::iota(expected, 0);
  EXPECT_EQ(consumed, expected);
}

TEST(ExactMath, ArrayAcosEqualsScalarOnEveryTarget) {
  std::vector<double> cosines;
  for (int k = -1100; k <= 1100; ++k) cosines.push_back(k / 1000.0);
  for (const Simd simd : get_supported_simd()) {
    std::vector<double> angles = cosines;
    exact::apply_acos(angles, simd);
    for (std::size_t k = 0; k < angles.size(); ++k) ASSERT_EQ(angles[k], exact::acos(cosines[k])) << name(simd);
  }
}

}  // namespace
}  // namespace texkiln::test
