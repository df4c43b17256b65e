#include "texkiln/mips.h"

#include <cstring>

#include "shading/bake/bake_helpers.h"
#include "support/random.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using TexelGenerator = std::function<std::optional<Vec4>(int x, int y)>;

/// Texels for which `generator` returns nullopt are unshaded and contain -1000, a sentinel detectable in any mip level.
std::vector<MipLevel> generate_mips(Size size, int channels, const MipOptions& options, const TexelGenerator& generator,
                                    int thread_count = 0) {
  Image image(size, {channels, Depth::kFloat});
  const TileGrid grid = {size};
  std::vector<TexelMask::TileRows> tiles(grid.count());
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const std::optional<Vec4> value = generator(x, y);
      const Vec4 stored = value.value_or(Vec4{-1000, -1000, -1000, -1000});
      std::memcpy(image.row(y) + x * image.format().bytes(), &stored, image.format().bytes());
      if (value) tiles[y / kTileSide * grid.across() + x / kTileSide][y % kTileSide] |= 1ULL << x % kTileSide;
    }
  }
  TexelMask shaded_mask;
  shaded_mask.reshape(size);
  for (int tile = 0; tile < grid.count(); ++tile) shaded_mask.set_tile(tile, tiles[tile]);
  return make_mips(image, shaded_mask, options, {.threads = thread_count});
}

/// Returns the texel of the 1x1 mip level of an image that consists of `row`.
Vec4 compute_last_level(MapKind kind, int channels, const std::vector<std::optional<Vec4>>& row) {
  const Size size = {static_cast<int>(row.size()), 1};
  return generate_mips(size, channels, {kind}, [&](int x, int) { return row[x]; }).back().image.texel(0, 0);
}

TEST(Mips, SmallIslandKeepsColorAtEveryLevel) {
  const std::vector<MipLevel> levels = generate_mips({64, 64}, 3, {MapKind::kColor, 1}, [](int x, int y) {
    return x >= 27 && x < 37 && y >= 5 && y < 15 ? std::optional(Vec4{1, 1, 1, 1}) : std::nullopt;
  });
  ASSERT_EQ(levels.size(), 6);
  for (const MipLevel& level : levels) {
    // Check every texel in the bilinear footprint of the island.
    const int level_size = level.image.width();
    const auto get_first_tap = [&](int edge) { return static_cast<int>(std::floor(edge * level_size / 64.0 - 0.5)); };
    for (int y = std::max(get_first_tap(5), 0); y <= std::min(get_first_tap(15) + 1, level_size - 1); ++y) {
      for (int x = std::max(get_first_tap(27), 0); x <= std::min(get_first_tap(37) + 1, level_size - 1); ++x) {
        EXPECT_EQ(level.image.texel(x, y), (Vec4{1, 1, 1, 1})) << level_size << ": " << x << ", " << y;
      }
    }
  }
  EXPECT_FALSE(levels[0].filled.at(0, 31));
  EXPECT_EQ(levels[0].image.texel(0, 31), (Vec4{0, 0, 0, 1}));
}

TEST(Mips, LastLevelIsMeanOfShadedTexelsAtAnySize) {
  for (const Size size : {Size{2, 1}, {1, 7}, {3, 3}, {131, 70}, {255, 2}}) {
    Random random(1);
    double sum = 0, count = 0;
    const std::vector<MipLevel> levels = generate_mips(size, 1, {}, [&](int x, int y) -> std::optional<Vec4> {
      if (x + y > 0 && random.is_one_in(2)) return std::nullopt;
      const float value = random.next_float(0, 1) + static_cast<float>(x);
      sum += value, ++count;
      return Vec4{value};
    });
    for (std::size_t k = 0; k < levels.size(); ++k) {
      EXPECT_EQ(levels[k].image.size(),
                (Size{std::max(size.width >> (k + 1), 1), std::max(size.height >> (k + 1), 1)}));
    }
    ASSERT_EQ(levels.back().image.size(), (Size{1, 1}));
    EXPECT_NEAR(levels.back().image.texel(0, 0).x, sum / count, 1e-6 * sum / count) << size.width;
  }
  EXPECT_TRUE(generate_mips({1, 1}, 1, {}, [](int, int) { return Vec4{}; }).empty());
}

TEST(Mips, ColorIsAlphaWeightedUnlessFullyTransparent) {
  EXPECT_EQ(compute_last_level(MapKind::kColor, 4,
                               {Vec4{1, 0, 0, 0.75}, Vec4{0, 1, 0, 0.25}, Vec4{0, 0, 1, 0}, Vec4{0, 0, 1, 0}}),
            (Vec4{0.75, 0.25, 0, 0.25}));
  EXPECT_EQ(compute_last_level(MapKind::kColor, 4, {Vec4{1, 0, 0, 0}, Vec4{0, 1, 0, 0}}), (Vec4{0.5, 0.5, 0, 0}));
  EXPECT_EQ(compute_last_level(MapKind::kData, 4, {Vec4{1, 0, 0, 1}, Vec4{0, 1, 0, 0}}), (Vec4{0.5, 0.5, 0, 0.5}));
}

TEST(Mips, DirectionsAreEquallyWeightedAndNormalized) {
  const Vec4 mean =
      compute_last_level(MapKind::kDirection, 3, {Vec4{5, 0, 0}, Vec4{0, 1, 0}, Vec4{0, 0, 1}, Vec4{0, 0, 2}});
  EXPECT_FLOAT_EQ(mean.x, 1 / std::sqrt(6.0F));
  EXPECT_FLOAT_EQ(mean.y, 1 / std::sqrt(6.0F));
  EXPECT_FLOAT_EQ(mean.z, 2 / std::sqrt(6.0F));
  EXPECT_EQ(compute_last_level(MapKind::kDirection, 3, {Vec4{0, -1, 0}, Vec4{0, 1, 0}}), (Vec4{0, -1, 0, 1}));
}

TEST(Mips, IdsAreSelectedNotAveraged) {
  const std::vector<MipLevel> levels =
      generate_mips({2, 2}, 1, {MapKind::kId}, [](int x, int y) { return Vec4{y == 1 ? 16777215.0F : 1.0F + x}; });
  EXPECT_EQ(levels[0].image.texel(0, 0).x, 16777215);
  EXPECT_EQ(compute_last_level(MapKind::kId, 1, {Vec4{3}, std::nullopt, Vec4{8}, Vec4{8}}).x, 8);
}

TEST(Mips, MaskStoresCoverageFractionWithoutMargin) {
  const std::vector<MipLevel> levels = generate_mips(
      {8, 1}, 1, {MapKind::kMask}, [](int x, int) { return x < 3 ? std::optional(Vec4{1}) : std::nullopt; });
  const auto* row = levels[0].image.row<float>(0);
  EXPECT_EQ(std::vector(row, row + 4), (std::vector<float>{1, 0.5, 0, 0}));
  EXPECT_EQ(levels[2].image.texel(0, 0).x, 0.375);
}

TEST(Mips, MarginsWrapOnlyInRepeatMode) {
  for (const bool repeat : {false, true}) {
    const std::vector<MipLevel> levels = generate_mips({16, 1}, 1, {MapKind::kData, 1, repeat}, [](int x, int) {
      return x == 0 ? std::optional(Vec4{1}) : std::nullopt;
    });
    EXPECT_EQ(levels[0].image.texel(7, 0).x, repeat ? 1 : 0);
  }
}

TEST(Mips, NonFiniteValuesDoNotPropagate) {
  EXPECT_EQ(compute_last_level(MapKind::kData, 1, {Vec4{NAN}, Vec4{2}, Vec4{INFINITY}, Vec4{4}}).x, 3);
}

TEST(Mips, OutputIsIndependentOfThreadCount) {
  const auto compute_hash = [](int thread_count) {
    Random random(2);
    const TexelGenerator noise = [&](int, int) {
      return random.is_one_in(3) ? std::optional(Vec4{random.next_float(0, 1)}) : std::nullopt;
    };
    return hash_texels(generate_mips({301, 270}, 1, {}, noise, thread_count)[1].image);
  };
  EXPECT_EQ(compute_hash(1), compute_hash(7));
}

TEST(Mips, RejectsIntegerImages) {
  TexelMask mask;
  mask.reshape({2, 2});
  EXPECT_THROW(make_mips(Image({2, 2}, {}), mask, {}), InputError);
}

}  // namespace
}  // namespace texkiln::test
