#include "rasterizer/coverage.h"

#include <cmath>

#include "raster/rasterizer/reference_rasterizer.h"
#include "support/files.h"
#include "support/property.h"

namespace texkiln::test {
namespace {

/// Adapts the production rasterizer to the output format of the reference rasterizer.
class OptimizedRasterizer {
 public:
  OptimizedRasterizer(const std::vector<UvTriangle>& triangles, const UvViewport& viewport, Simd simd = Simd::kAuto)
      : scene_(make_scene(triangles)), range_{0, static_cast<std::uint32_t>(triangles.size())}, rasterizer_(simd) {
    binner.bin_triangles({scene_.mesh.uvs[0], scene_.mesh.triangles, {&range_, 1}}, viewport, simd);
  }

  std::vector<ReferenceTexel> rasterize_tile(int index, Coverage mode, SampleOffset sample = {}) {
    const Tile tile = binner.get_grid().tile(index);
    rasterizer_.load_tile(binner, tile);
    TileCoverage coverage = {.record_hidden = true};
    if (sample.x == 0 && sample.y == 0) {
      compute_coverage(rasterizer_, mode, coverage);
    } else {
      compute_sample_coverage(rasterizer_, sample, make_tile_mask(tile.size), coverage);
    }
    std::vector<BlockBarycentrics> weights(coverage.fragments.size());
    rasterizer_.compute_barycentrics(coverage.fragments, sample, Derivative::kNone, weights.data());

    std::vector<ReferenceTexel> texels(tile.size.width * tile.size.height);
    const auto get_texel = [&](int block, int lane) -> ReferenceTexel& {
      const Texel texel = Tile{}.texel(block, lane);
      return texels.at(texel.y * tile.size.width + texel.x);
    };
    for (std::size_t k = 0; k < coverage.fragments.size(); ++k) {
      const Fragment fragment = coverage.fragments[k];
      for_each_bit(fragment.lanes, [&](int lane) {
        ReferenceTexel& texel = get_texel(fragment.block, lane);
        EXPECT_EQ(texel.triangle, -1) << "two covering triangles";
        texel = {static_cast<int>(rasterizer_.get_entries()[fragment.slot].triangle),
                 fragment.is_conservative_only ? 0 : 1, fragment.is_conservative_only, weights[k].second[lane],
                 weights[k].third[lane]};
      });
    }
    for (const Fragment& fragment : coverage.hidden_fragments) {
      for_each_bit(fragment.lanes, [&](int lane) { ++get_texel(fragment.block, lane).hit_count; });
    }
    return texels;
  }

  TileBinner binner;

 private:
  Scene scene_;
  TriangleRange range_;
  TileRasterizer rasterizer_;
};

/// Returns coverage as text, with one letter per triangle. `size` must fit one tile.
std::string render_ascii(const std::vector<UvTriangle>& in_texel_units, Size size, Coverage mode, bool repeat = false) {
  std::string ascii;
  int column = 0;
  for (const ReferenceTexel& texel :
       OptimizedRasterizer(texels_to_uv(size, in_texel_units), {size, repeat}).rasterize_tile(0, mode)) {
    ascii += texel.triangle < 0 ? '.' : static_cast<char>('A' + texel.triangle);
    if (++column % size.width == 0) ascii += '\n';
  }
  return ascii;
}

TEST(Cover, SquareOnTexelCentresInEitherWinding) {
  std::vector<UvTriangle> square = make_rectangle({0.5, 0.5}, {5.5, 5.5});
  for (int winding = 0; winding < 2; ++winding) {
    EXPECT_EQ(render_ascii(square, {8, 7}, Coverage::kCenter),
              "AAAAA...\n"
              "BAAAA...\n"
              "BBAAA...\n"
              "BBBAA...\n"
              "BBBBA...\n"
              "........\n"
              "........\n");
    EXPECT_EQ(render_ascii(square, {8, 7}, Coverage::kConservative),
              "AAAAAA..\n"
              "BAAAAA..\n"
              "BBAAAA..\n"
              "BBBAAA..\n"
              "BBBBAA..\n"
              "BBBBBB..\n"
              "........\n");
    EXPECT_EQ(render_ascii(square, {8, 7}, Coverage::kInner),
              "........\n"
              "..AAA...\n"
              ".B.AA...\n"
              ".BB.A...\n"
              ".BBB....\n"
              "........\n"
              "........\n");
    for (UvTriangle& triangle : square) std::swap(triangle[1], triangle[2]);
  }
}

TEST(Cover, SliverHasOnlyConservativeCoverageAndClampedBarycentrics) {
  const std::vector<UvTriangle> sliver = {{Vec2{1.1F, 2.1F}, {6.9F, 2.1F}, {6.9F, 2.3F}}};
  EXPECT_EQ(render_ascii(sliver, {8, 8}, Coverage::kCenter).find('A'), std::string::npos);
  EXPECT_EQ(render_ascii(sliver, {8, 4}, Coverage::kConservative),
            "........\n"
            "........\n"
            ".AAAAAA.\n"
            "........\n");
  for (const ReferenceTexel& texel :
       OptimizedRasterizer(texels_to_uv({8, 8}, sliver), {{8, 8}}).rasterize_tile(0, Coverage::kConservative)) {
    EXPECT_GE(std::min(texel.second, texel.third), 0);
    EXPECT_LE(texel.second + texel.third, 1 + 1e-7);
  }
}

TEST(Cover, UnitSquareHitsEveryTexelOnceAndDoesNotWrap) {
  for (const ReferenceTexel& texel : OptimizedRasterizer(make_rectangle({0, 0}, {1, 1}), {{37, 23}, true})
                                         .rasterize_tile(0, Coverage::kConservative)) {
    EXPECT_EQ(texel.hit_count, 1);
  }
  EXPECT_EQ(render_ascii(make_rectangle({2, 1}, {4, 2}), {4, 2}, Coverage::kConservative, true), "....\n..BA\n");
}

TEST(Cover, PriorityIsCenterThenUnwrappedThenFileOrder) {
  const auto make_triangle = [](float left, float right) {
    return UvTriangle{Vec2{left, 0}, {right, 0.5F}, {left, 1}};
  };
  const std::vector<UvTriangle> triangles = {make_triangle(0, 1.9F), make_triangle(1.8F, 2.1F), make_triangle(6, 8.9F),
                                             make_triangle(3, 4), make_triangle(3, 4)};
  // C wraps onto columns 0 to 2. It has lower priority than the unwrapped A, and higher than B, which has no centre.
  EXPECT_EQ(render_ascii(triangles, {6, 1}, Coverage::kConservative, true), "AACE..\n");
}

TEST(Cover, SkipsDegenerateAndNonFiniteTriangles) {
  const std::vector<UvTriangle> triangles = {{Vec2{0, 0}, {1, 0}, {0, 1}},
                                             {Vec2{0, 0}, {0.5, 0.5}, {1, 1}},
                                             {Vec2{0, 1}, {0, 1}, {1, 0}},
                                             {Vec2{NAN, 0}, {1, 1}, {0, 1}},
                                             {Vec2{0, 0}, {1, INFINITY}, {0, 1}}};
  for (const Simd simd : get_supported_simd()) {
    OptimizedRasterizer optimized(triangles, {{8, 8}, true}, simd);
    EXPECT_EQ(optimized.binner.count_skipped(), 4U);
    for (const ReferenceTexel& texel : optimized.rasterize_tile(0, Coverage::kConservative))
      EXPECT_LE(texel.triangle, 0);
  }
}

TEST(Cover, RejectsLayoutsExceedingLimits) {
  const auto get_error = [](float max_extent, bool repeat) {
    return get_error_message(
        [&] { OptimizedRasterizer(make_rectangle({0, 0}, {max_extent, max_extent}), {{1024, 1024}, repeat}); });
  };
  EXPECT_NE(get_error(1e30F, false).find("exceeding the maximum"), std::string::npos);
  EXPECT_NE(get_error(1e6F, true).find("exceeds the overdraw limit"), std::string::npos);
  EXPECT_EQ(get_error(1e6F, false), "no error");
}

/// Returns triangles from 1/16 texel to `max_extent` in size, with many vertices on texel centres and borders.
std::vector<UvTriangle> make_random_triangles(Random& random, Size size, Vec2 origin, float spread, float max_extent) {
  std::vector<UvTriangle> triangles(random.is_one_in(8) ? 300 : random.next_int(1, 12));
  for (UvTriangle& triangle : triangles) {
    const float extent = std::exp2(random.next_float(-4, triangles.size() > 12 ? 3 : std::log2(max_extent)));
    const Vec2 center = {origin.x + random.next_float(-spread, spread), origin.y + random.next_float(-spread, spread)};
    const float steps = std::array{1.0F, 2.0F, 16.0F, 4096.0F}[random.next_int(0, 3)];
    for (Vec2& p : triangle)
      p = {center.x + random.next_float(-extent, extent), center.y + random.next_float(-extent, extent)};
    // An edge through `center`, so that large triangles cross the tested tile.
    if (random.is_one_in(2)) triangle[1] = {2 * center.x - triangle[0].x, 2 * center.y - triangle[0].y};
    if (random.is_one_in(4))
      triangle[2] = {triangle[0].x + random.next_float(-1, 1), triangle[0].y + random.next_float(-1, 1)};
    if (random.is_one_in(4)) triangle[2].y = triangle[1].y;
    for (Vec2& p : triangle) p = {std::round(p.x * steps) / steps, std::round(p.y * steps) / steps};
  }
  return texels_to_uv(size, triangles);
}

void expect_matches_reference(Random& random, const std::vector<UvTriangle>& triangles, const UvViewport& viewport,
                              int tile) {
  const auto mode = static_cast<Coverage>(random.next_int(0, 2));
  const SampleOffset sample = mode == Coverage::kCenter && random.is_one_in(2)
                                  ? get_standard_samples(16)[random.next_int(0, 15)]
                                  : SampleOffset{};
  const std::vector<ReferenceTexel> reference =
      rasterize_reference(triangles, viewport, mode, TileGrid{viewport.size}.tile(tile), sample);
  for (const Simd simd : get_supported_simd()) {
    const std::vector<ReferenceTexel> optimized =
        OptimizedRasterizer(triangles, viewport, simd).rasterize_tile(tile, mode, sample);
    for (std::size_t k = 0; k < reference.size(); ++k) {
      const ReferenceTexel &actual = optimized[k], &expected = reference[k];
      if (actual.triangle == expected.triangle && actual.is_conservative_only == expected.is_conservative_only &&
          (mode == Coverage::kInner || actual.hit_count == expected.hit_count) &&
          std::max(std::abs(actual.second - expected.second), std::abs(actual.third - expected.third)) < 2e-6) {
        continue;
      }
      RC_FAIL((testing::Message() << name(simd) << ", mode " << static_cast<int>(mode) << ", texel " << k
                                  << ": triangle " << actual.triangle << " for " << expected.triangle << ", hit count "
                                  << actual.hit_count << " for " << expected.hit_count << ", weights " << actual.second
                                  << " " << actual.third << " for " << expected.second << " " << expected.third)
                  .GetString());
    }
  }
}

RC_GTEST_PROP(Cover, MatchesReferenceRasterizer, ()) {
  Random random = make_seeded_random();
  const Size size = random.is_one_in(2) ? Size{128, 64} : Size{random.next_int(1, 140), random.next_int(1, 140)};
  const float side = std::min(size.width, size.height);
  const UvViewport viewport = {size, random.is_one_in(2)};
  const auto triangles = make_random_triangles(random, size, {size.width / 2.0F, size.height / 2.0F}, side, side + 1);
  for (int tile = 0; tile < TileGrid{size}.count(); ++tile) expect_matches_reference(random, triangles, viewport, tile);
}

RC_GTEST_PROP(Cover, MatchesReferenceAtMaximumSizeAndUvRange, ()) {
  Random random = make_seeded_random();
  const Size size = random.is_one_in(2) ? Size{kMaxSize, 70} : Size{70, kMaxSize};
  const TileGrid grid = {size};
  const Tile tile = grid.tile(random.is_one_in(2) ? grid.count() - 1 : random.next_int(0, grid.count() - 1));
  const Vec2 origin = {tile.origin.x + tile.size.width / 2.0F, tile.origin.y + tile.size.height / 2.0F};
  const float max_extent = random.is_one_in(2) ? 1e5F : 69 * kMaxUv;
  expect_matches_reference(random, make_random_triangles(random, size, origin, 32, max_extent), {size}, tile.index);
}

RC_GTEST_PROP(Cover, WrapsSmallTrianglesWithLargeUvOffsets, ()) {
  Random random = make_seeded_random();
  const Size size = {random.next_int(1, 64), random.next_int(1, 64)};
  std::vector<UvTriangle> triangles = make_random_triangles(random, size, {}, 8, 4);
  const float shift = std::exp2(random.next_int(1, 22)) * (random.is_one_in(2) ? 1 : -1);
  for (UvTriangle& triangle : triangles) {
    for (Vec2& uv : triangle) uv = {uv.x + shift, uv.y - shift};
  }
  expect_matches_reference(random, triangles, {size, true}, 0);
}

TEST(Cover, ExtremeCoordinatesDoNotOverflow) {
  const UvViewport viewport = {{kMaxSize, kMaxSize}};
  for (const Vec2 corner : {Vec2{1, 1}, Vec2{kMaxUv, kMaxUv}}) {
    const std::vector<UvTriangle> square =
        make_rectangle({corner.x == 1 ? 0 : -corner.x, corner.x == 1 ? 0 : -corner.y}, corner);
    OptimizedRasterizer optimized(square, viewport);
    for (const int tile : {0, 513, 511, optimized.binner.get_grid().count() - 1}) {
      const auto reference =
          rasterize_reference(square, viewport, Coverage::kCenter, optimized.binner.get_grid().tile(tile));
      EXPECT_TRUE(std::ranges::equal(optimized.rasterize_tile(tile, Coverage::kCenter), reference, {},
                                     &ReferenceTexel::triangle, &ReferenceTexel::triangle));
    }
  }
}

RC_GTEST_PROP(Cover, TessellationsAreWatertightWithoutOverlap, ()) {
  Random random = make_seeded_random();
  const Size size = {random.next_int(1, 150), random.next_int(1, 150)};
  const int cell_count = random.next_int(1, 60);
  // Corners move by under a quarter of a cell, so that the cells stay convex.
  std::vector<Vec2> corners;
  const float jitter = cell_count > 2 * std::min(size.width, size.height) || random.is_one_in(3) ? 0 : 0.2F;
  for (int y = 0; y <= cell_count; ++y) {
    for (int x = 0; x <= cell_count; ++x) {
      const auto get_coordinate = [&](int k) {
        return (k + (k % cell_count == 0 ? 0 : random.next_float(-jitter, jitter))) / cell_count;
      };
      corners.push_back({get_coordinate(x), get_coordinate(y)});
    }
  }
  std::vector<UvTriangle> triangles;
  for (int y = 0; y < cell_count; ++y) {
    for (int x = 0; x < cell_count; ++x) {
      const int first = y * (cell_count + 1) + x;
      std::array quad = {corners[first], corners[first + 1], corners[first + cell_count + 2],
                         corners[first + cell_count + 1]};
      std::rotate(quad.begin(), quad.begin() + random.next_int(0, 3), quad.end());
      triangles.push_back({quad[0], quad[1], quad[2]});
      triangles.push_back({quad[0], quad[3], quad[2]});
    }
  }
  const std::vector<Simd> targets = get_supported_simd();
  OptimizedRasterizer optimized(triangles, {size, random.is_one_in(2)}, targets[random.next_bits() % targets.size()]);
  const SampleOffset sample = random.is_one_in(2) ? get_standard_samples(16)[random.next_int(0, 15)] : SampleOffset{};
  for (int tile = 0; tile < optimized.binner.get_grid().count(); ++tile) {
    const std::vector<ReferenceTexel> texels = optimized.rasterize_tile(tile, Coverage::kCenter, sample);
    RC_ASSERT(std::ranges::all_of(texels, [](const ReferenceTexel& texel) { return texel.hit_count == 1; }));
  }
}

TEST(Cover, StandardSamplesFormNRooksPattern) {
  for (const int count : {1, 2, 4, 8, 16}) {
    std::uint32_t rows = 0, columns = 0;
    for (const SampleOffset sample : get_standard_samples(count)) {
      columns |= 1U << (sample.x + 128) * count / 256;
      rows |= 1U << (sample.y + 128) * count / 256;
    }
    EXPECT_EQ(columns, (1U << count) - 1);
    EXPECT_EQ(rows, (1U << count) - 1);
  }
  EXPECT_TRUE(get_standard_samples(3).empty());
}

}  // namespace
}  // namespace texkiln::test
