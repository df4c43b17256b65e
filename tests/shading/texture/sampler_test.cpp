#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "texture/sample_block.h"

namespace texkiln {
namespace {

/// A random texture, state, mode and block of operands.
struct RandomRead {
  explicit RandomRead(unsigned seed) : random(seed) {
    make_layers();
    choose_state();
    choose_operands();
    source = {
        layers.data(), view.get_plain_sampler().value_or(Sampler()), {}, &view, view.get_plain_sampler().has_value()};
  }

  int pick_index(int count) { return static_cast<int>(random() % count); }
  float pick_float(float low, float high) { return low + (high - low) * static_cast<float>(random() % 4096) / 4096; }

  void make_layers() {
    view.target = pick_index(3) == 0 ? TextureTarget::k2d : static_cast<TextureTarget>(pick_index(8));
    const int width = 1 + pick_index(20);
    const int height = is_cube(view.target) ? width : get_coordinate_count(view.target) == 1 ? 1 : 1 + pick_index(20);
    const int count = is_array(view.target) || view.target == TextureTarget::k3d ? 3 : 1;
    const Depth depth = std::array{Depth::kUint8, Depth::kUint16, Depth::kFloat}[pick_index(3)];
    const bool is_srgb = pick_index(4) == 0;
    for (int layer = 0; layer < (is_cube(view.target) ? 6 : 1) * count; ++layer) {
      Image image({width, height}, {4, depth});
      for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width * image.format().bytes() / 4; ++x)
          image.row<std::uint32_t>(y)[x] =
              depth == Depth::kFloat ? std::bit_cast<unsigned>(pick_float(-1, 2)) : random();
      }
      layers.emplace_back(image, is_srgb);
    }
    view.layers = layers;
  }

  void choose_state() {
    SamplerState& state = view.state;
    for (AddressMode& address : state.address) address = static_cast<AddressMode>(pick_index(4));
    state.magnify = static_cast<Filter>(pick_index(2));
    state.minify = static_cast<Filter>(pick_index(2));
    state.mip = static_cast<MipFilter>(pick_index(3));
    mode.kind = static_cast<SampleMode::Kind>(pick_index(6));
    if (pick_index(2) == 0) {
      state.max_anisotropy = 1 + pick_index(8);
      state.border = {0.25F, 0.5F, 0.75F, 1};
      state.compare = static_cast<CompareOp>(pick_index(8));
      mode.is_shadow = pick_index(3) == 0;
    }
    mode.is_extended = view.target != TextureTarget::k2d || mode.is_shadow || mode.kind > SampleMode::kFetch;
  }

  void choose_operands() {
    const auto fill_lanes = [&](SampleBlock::Lanes& lanes, float limit, bool is_integer) {
      for (float& value : lanes) {
        const float special = std::array{NAN, INFINITY, -3e9F, 1.0F}[pick_index(4)];
        value = pick_index(50) == 0 ? special : pick_float(-limit, limit);
        if (is_integer) value = std::bit_cast<float>(pick_index(4) - pick_index(2));
      }
    };
    const bool is_fetch = mode.kind == SampleMode::kFetch;
    for (auto* lanes : {&block.u, &block.v, &block.w, &block.layer}) fill_lanes(*lanes, 2, is_fetch);
    fill_lanes(block.level, 3, is_fetch || mode.kind == SampleMode::kGather);
    fill_lanes(block.reference, 1, false);
    for (auto* lanes : {block.ddx.data(), &block.ddx[1], block.ddy.data(), &block.ddy[1], &block.ddx_w, &block.ddy_w})
      fill_lanes(*lanes, 0.3F, false);
    for (SampleBlock::Lanes& lanes : block.offset) fill_lanes(lanes, 0, true);
  }

  SampleBlock sample_lanes(Simd simd, std::uint32_t lanes) const {
    SampleBlock result = block;
    get_block_sampler(simd)(&source, &result, std::bit_cast<std::uint32_t>(mode), lanes);
    return result;
  }

  std::mt19937 random;
  SampleBlock block{};
  std::vector<Texture> layers;
  TextureView view;
  SampleMode mode;
  SampledTexture source;
};

TEST(Sampler, LaneDependsOnNeitherOtherLanesNorSimdTarget) {
  run_in_task_arena({}, [] {
    for (unsigned seed = 0; seed < 600; ++seed) {
      const RandomRead read(seed);
      SampleBlock expected{};
      for (int lane = 0; lane < kBlockTexels; ++lane) {
        const SampleBlock single = read.sample_lanes(Simd::kPortable, 1U << lane);
        for (int k = 0; k < 4; ++k) expected.rgba[k][lane] = single.rgba[k][lane];
      }
      for (const Simd simd : get_supported_simd()) {
        const std::uint32_t lanes = seed % 2 == 0 ? kAllLanes : (seed * 40503 & kAllLanes) | 1;
        const SampleBlock actual = read.sample_lanes(simd, lanes);
        for (int index = 0; index < 4 * kBlockTexels; ++index) {
          const int k = index / kBlockTexels, lane = index % kBlockTexels;
          ASSERT_EQ(std::bit_cast<unsigned>(actual.rgba[k][lane]),
                    (lanes >> lane & 1) != 0 ? std::bit_cast<unsigned>(expected.rgba[k][lane]) : 0)
              << "seed " << seed << ", " << name(simd) << ", channel " << k << ", lane " << lane;
        }
      }
    }
  });
}

TEST(Sampler, LargeIndicesWrapExactly) {
  run_in_task_arena({}, [] {
    constexpr int kWidth = 7;
    Image image({kWidth, 1}, {1, Depth::kFloat});
    for (int x = 0; x < kWidth; ++x) image.row<float>(0)[x] = static_cast<float>(x);
    const Texture texture(image, false);
    // A rectangle texture takes its coordinates in texels.
    const TextureView view = {{&texture, 1}, TextureTarget::kRectangle, {.magnify = Filter::kNearest}};
    const SampledTexture source = {.texture = &texture, .view = &view, .has_plain_sampler = false};
    SampleBlock block{};
    for (int lane = 0; lane < kBlockTexels; ++lane) block.u[lane] = static_cast<float>((lane - 8) * 60'000'001);
    for (const Simd simd : get_supported_simd()) {
      get_block_sampler(simd)(&source, &block, std::bit_cast<std::uint32_t>(SampleMode()), kAllLanes);
      for (int lane = 0; lane < kBlockTexels; ++lane)
        EXPECT_EQ(block.rgba[0][lane], (static_cast<int>(block.u[lane]) % kWidth + kWidth) % kWidth) << name(simd);
    }
  });
}

}  // namespace
}  // namespace texkiln
