#include "texkiln/dilate.h"

#include <algorithm>

#include "raster/rasterizer/reference_rasterizer.h"
#include "support/property.h"

namespace texkiln::test {
namespace {

/// Runs the production dilation on the data format of dilate_reference().
std::vector<int> dilate_optimized(std::vector<int> texels, Size size, int pass_count, bool wrap,
                                  const Compute& compute = {}) {
  Image image(size, {1, Depth::kFloat});
  TexelMask filled;
  filled.reshape(size);
  for (int index = 0; index < filled.grid().count(); ++index) {
    const Tile tile = filled.grid().tile(index);
    BlockMasks masks = make_tile_mask(tile.size);
    for (int block = 0; block < kTileBlocks; ++block) {
      for_each_bit(masks[block], [&](int lane) {
        const auto [x, y] = tile.texel(block, lane);
        image.row<int>(y)[x] = texels[y * size.width + x];
        if (texels[y * size.width + x] < 0) masks[block] ^= 1U << lane;
      });
    }
    filled.set_tile(index, masks);
  }
  run_in_task_arena(compute, [&] { dilate(std::array{&image}, filled, pass_count, wrap, compute); });
  for (int y = 0; y < size.height; ++y) {
    std::copy_n(image.row<int>(y), size.width, &texels[y * size.width]);
    for (int x = 0; x < size.width; ++x) {
      if (filled.at(x, y) != (image.row<int>(y)[x] >= 0)) ADD_FAILURE() << "the mask is wrong at " << x << ", " << y;
    }
  }
  return texels;
}

std::string dilate_ascii(std::string ascii, int pass_count, bool wrap) {
  const int width = ascii.find('\n');
  std::vector<int> texels;
  for (const char c : ascii) {
    if (c != '\n') texels.push_back(c == '.' ? -1 : c);
  }
  texels = dilate_optimized(texels, {width, static_cast<int>(texels.size()) / width}, pass_count, wrap);
  auto next = texels.begin();
  for (char& c : ascii) {
    if (c != '\n') c = *next < 0 ? '.' : static_cast<char>(*next), ++next;
  }
  return ascii;
}

TEST(Dilate, NeighborPriorityMatchesSpecification) {
  EXPECT_EQ(dilate_ascii("A.B\n"
                         "...\n"
                         "C.D\n",
                         1, false),
            "AAB\n"
            "AAB\n"
            "CCD\n");
}

TEST(Dilate, WrapsOnlyWhenEnabled) {
  EXPECT_EQ(dilate_ascii("A.....\n", 2, false), "AAA...\n");
  EXPECT_EQ(dilate_ascii("A.....\n", 2, true), "AAA.AA\n");
}

TEST(Dilate, FullMarginTerminatesOnEmptyMask) { EXPECT_EQ(dilate_ascii("...\n", kFullMargin, true), "...\n"); }

RC_GTEST_PROP(Dilate, MatchesIterativeReference, ()) {
  Random random = make_seeded_random();
  const auto random_side = [&] {
    return random.is_one_in(4) ? 64 * random.next_int(1, 3) + random.next_int(0, 3) : random.next_int(1, 200);
  };
  const Size size = {random_side(), random_side()};
  std::vector<int> texels(size.width * size.height, -1);
  for (int patch = random.next_int(1, random.is_one_in(2) ? 6 : 200); patch > 0; --patch) {
    const int max_extent = random.is_one_in(30) ? 130 : random.is_one_in(2) ? 0 : 4;
    const int left = random.next_int(0, size.width - 1), top = random.next_int(0, size.height - 1);
    const int right = std::min(left + random.next_int(0, max_extent), size.width - 1);
    const int bottom = std::min(top + random.next_int(0, max_extent), size.height - 1);
    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) texels[y * size.width + x] = y * size.width + x;
    }
  }
  const int pass_count = random.is_one_in(4) ? kFullMargin : random.next_int(0, 40);
  const bool wrap = random.is_one_in(2);
  std::vector<int> expected = texels;
  dilate_reference(expected, size, pass_count, wrap);
  for (const Simd simd : get_supported_simd()) {
    const bool equal = dilate_optimized(texels, size, pass_count, wrap, {.simd = simd}) == expected;
    RC_ASSERT(equal);
  }
}

}  // namespace
}  // namespace texkiln::test
