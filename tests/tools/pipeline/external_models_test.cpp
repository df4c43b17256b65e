
#include <algorithm>
#include <cstdlib>

#include "support/files.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/read_file.h"
#include "texkiln/settings.h"

namespace texkiln::test {
namespace {

class ExternalModels : public testing::Test {
 protected:
  void SetUp() override {
    if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
    directory = *get_external_models_directory();
  }

  /// Bakes the base colour and the mask with Coverage::kCenter.
  BakedPage bake_center_coverage(const std::string& file, int resolution) const {
    const OpenModel model = open_model(
        directory / file,
        {.maps = {"basecolor", "mask"}, .bake = {.size = {resolution, resolution}, .coverage = Coverage::kCenter}});
    return std::move(bake(model.scene, model.options).at(0));
  }

  std::filesystem::path directory;
};

/// Returns a histogram of the maximum RGB difference, in 8-bit levels, over the texels in the page's mask.
std::array<std::int64_t, 256> compute_error_histogram(const BakedPage& page, const Image& other) {
  std::array<std::int64_t, 256> counts{};
  for (int y = 0; y < other.height(); ++y) {
    for (int x = 0; x < other.width(); ++x) {
      const Rgba8 a = get_rgba8(page.maps[0].image, x, y), b = get_rgba8(other, x, y);
      const int max_error = std::max({std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2])});
      counts[max_error] += page.maps[1].image.row<std::uint8_t>(y)[x] / 255;
    }
  }
  return counts;
}

TEST_F(ExternalModels, EachModelBakesOrReportsMissingUvs) {
  const BakeSettings settings = {.maps = {"basecolor", "orm", "normal", "emissive", "world-normal", "position"},
                                 .bake = {.size = {96, 96}, .overlap = Overlap::kLast}};
  int baked_count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    const std::string extension = get_lower_case_extension(entry.path());
    if (extension != ".obj" && extension != ".gltf" && extension != ".glb") continue;
    SCOPED_TRACE(entry.path());
    const OpenModel model = open_model(entry.path(), settings);
    if (model.scene.mesh.uvs[0].empty()) {
      EXPECT_THAT(get_error_message([&] { bake(model.scene, model.options); }), HasSubstr("has no UVs"));
      continue;
    }
    std::int64_t covered = 0;
    for (const BakedPage& page : bake(model.scene, model.options)) {
      covered += page.covered;
      for (const BakedMap& map : page.maps) EXPECT_FALSE(map.non_finite.first);
    }
    EXPECT_GT(covered, 0);
    ++baked_count;
  }
  EXPECT_GT(baked_count, 0);
}

TEST_F(ExternalModels, WaterBottleBakeMatchesSourceTexture) {
  const BakedPage page = bake_center_coverage("WaterBottle/WaterBottle.gltf", 2048);
  const auto counts = compute_error_histogram(page, read_image(directory / "WaterBottle/WaterBottle_baseColor.png"));
  EXPECT_GE(counts[0] + counts[1], 0.9999 * page.covered);
  EXPECT_EQ(counts[0] + counts[1] + counts[2] + counts[3] + counts[4], page.covered);
}

TEST_F(ExternalModels, DracoAndQuantizedAvocadoMatchUncompressed) {
  // Their UVs have 12 bits, 1/8 texel at this size, so chart boundaries move by at most 1/16 texel.
  const BakedPage reference = bake_center_coverage("Avocado/Avocado.gltf", 512);
  for (const char* file : {"Avocado/Avocado_Draco.gltf", "Avocado/Avocado_Quantized.gltf"}) {
    const BakedPage other = bake_center_coverage(file, 512);
    EXPECT_NEAR(other.covered, reference.covered, 0.001 * reference.covered) << file;
    const auto counts = compute_error_histogram(reference, other.maps[0].image);
    EXPECT_GE(counts[0] + counts[1], 0.999 * reference.covered) << file;
  }
}

}  // namespace
}  // namespace texkiln::test
