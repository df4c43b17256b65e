// Verifies the OpenGL back end on llvmpipe, with the external models of TEXKILN_MODELS.

#include <algorithm>

#include "support/files.h"
#include "support/testing.h"
#include "texkiln/check.h"
#include "texkiln/diff.h"
#include "texkiln/gl_baker.h"
#include "texkiln/model_file.h"

namespace texkiln::test {
namespace {

class ExternalModels : public testing::Test {
 protected:
  void SetUp() override {
    if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
    for (const fs::path& path : fs::recursive_directory_iterator(*get_external_models_directory())) {
      if (path.extension() != ".obj" && path.extension() != ".gltf" && path.extension() != ".glb") continue;
      models_.push_back(path);
      if (!load_model(path).mesh.uvs[0].empty()) models_with_uvs_.push_back(path);
    }
    ASSERT_FALSE(models_with_uvs_.empty());
  }

  static CheckJob make_job(const fs::path& model, Size size, Coverage coverage) {
    CheckJob job = {{model}};
    job.settings.backend.device = "llvmpipe";
    job.settings.bake.size = size, job.settings.bake.coverage = coverage;
    return job;
  }

  static CheckReport expect_pass(const CheckJob& job) {
    CheckReport report = check(job);
    EXPECT_TRUE(report.passed()) << job.model << testing::PrintToString(describe(report));
    EXPECT_FALSE(report.cases.empty());
    return report;
  }

  void expect_every_map_to_pass(Size size, Coverage coverage) const {
    std::int64_t ambiguous_count = 0, covered_count = 0;
    for (const fs::path& model : models_with_uvs_) {
      CheckJob job = make_job(model, size, coverage);
      for (const Map& map : get_builtin_maps()) {
        if (is_judgeable(map) && map.semantic != MapSemantic::kNone) job.settings.maps.push_back(map.name);
      }
      for (const JudgedImage& result : expect_pass(job).cases) {
        if (result.subject != "mask") continue;
        ambiguous_count += result.count(Duty::kFree) + result.count(Duty::kShared),
            covered_count += result.count(Duty::kCovered);
      }
    }
    EXPECT_LT(ambiguous_count * 200, covered_count);
  }

  std::vector<fs::path> models_, models_with_uvs_;
};

TEST_F(ExternalModels, EveryMapPassesWithCenterCoverage) { expect_every_map_to_pass({128, 128}, Coverage::kCenter); }

TEST_F(ExternalModels, EveryMapPassesWithConservativeCoverage) {
  expect_every_map_to_pass({128, 128}, Coverage::kConservative);
}

TEST_F(ExternalModels, OnlyAmbiguousTexelsDifferInTriangleId) {
  std::int64_t differing = 0;
  for (const fs::path& model : models_with_uvs_) {
    CheckJob job = make_job(model, {333, 301}, Coverage::kCenter);
    job.settings.maps = {"mask"}, job.settings.bake.margin = 0;
    for (const JudgedImage& result : expect_pass(job).cases) {
      EXPECT_EQ(result.differing_fixed, 0) << model << result.name();
      differing += result.differing;
    }
  }
  EXPECT_GT(differing, 0);
}

TEST_F(ExternalModels, SnappedUnclippedVerticesGiveIdenticalIdsAndMargins) {
  for (const fs::path& model : models_with_uvs_) {
    Scene scene = load_model(model);
    // Clipping creates new vertices, so the UVs are first scaled into the image.
    float extent = 1;
    for (const Vec2 uv : scene.mesh.uvs[0]) extent = std::max({extent, std::abs(2 * uv.x - 1), std::abs(2 * uv.y - 1)});
    for (Vec2& uv : scene.mesh.uvs[0])
      uv = {std::clamp((uv.x - 0.5F) / extent + 0.5F, 0.0F, 1.0F),
            std::clamp((uv.y - 0.5F) / extent + 0.5F, 0.0F, 1.0F)};
    for (const int margin : {0, 16}) {
      const BakeOptions options = {.maps = {{&find_map("triangle-id"), Depth::kFloat}},
                                   .size = {256, 256},
                                   .atlas = {.uv_set = 0, .split = Split::kNone},
                                   .coverage = Coverage::kCenter,
                                   .margin = margin,
                                   .overlap = Overlap::kLast};
      const BakePlan plan = plan_bake(scene, options);
      BakedPage gl_page;
      GlBaker(scene, options, {"llvmpipe", true}).bake(plan, plan.pages[0], gl_page);
      EXPECT_EQ(compare_images(bake(scene, options)[0].maps[0].image, gl_page.maps[0].image).differing, 0)
          << model << margin;
    }
  }
}

TEST_F(ExternalModels, ExteriorAndInteriorViewsPass) {
  for (const fs::path& model : models_) {
    CheckJob job = make_job(model, {120, 90}, Coverage::kCenter);
    job.view.emplace().view.look.headlight = true;
    expect_pass(job);
    const Bounds box = compute_bounds(load_model(model).mesh);
    const double extent = length(to_double(box.max) - to_double(box.min));
    job.view.emplace().view = {.camera = {.orbit = Orbit{50, 25, extent / 4}, .fov = 80, .near = extent / 10},
                               .cull = true};
    job.settings.maps = {"position"};
    // From inside a box, all faces are culled. That is an error, but only if the driver also rendered nothing.
    const std::string error = get_error_message([&] { expect_pass(job); });
    EXPECT_TRUE(error == "no error" || error.find("nothing is drawn") != std::string::npos) << error;
  }
}

}  // namespace
}  // namespace texkiln::test
