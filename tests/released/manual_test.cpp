// The C++ snippets and the recipe of the manual of version 0.1.0. They must keep working as they are, so the lines
// between `clang-format off` and `on` are never edited.
#include <gtest/gtest.h>
#include <texkiln/bake.h>
#include <texkiln/bake_files.h>
#include <texkiln/bands.h>
#include <texkiln/bench.h>
#include <texkiln/check.h>
#include <texkiln/diff.h>
#include <texkiln/diff_files.h>
#include <texkiln/error.h>
#include <texkiln/export_model.h>
#include <texkiln/gl_baker.h>
#include <texkiln/gl_device.h>
#include <texkiln/inspect.h>
#include <texkiln/judge.h>
#include <texkiln/kernel.h>
#include <texkiln/mesh_arrays.h>
#include <texkiln/mips.h>
#include <texkiln/model_file.h>
#include <texkiln/normals.h>
#include <texkiln/retained.h>
#include <texkiln/shader_maps.h>
#include <texkiln/stitch.h>
#include <texkiln/tile_records.h>
#include <texkiln/unwrap.h>
#include <texkiln/view.h>
#include <texkiln/view_settings.h>
#include <unistd.h>

#include <fstream>

namespace {

namespace fs = std::filesystem;

/// Runs in a temporary working directory that contains chair.glb.
class ReleasedManual : public testing::Test {
 protected:
  ReleasedManual() {
    std::string directory = fs::temp_directory_path() / "texkiln-XXXXXX";
    fs::current_path(directory_ = mkdtemp(directory.data()));
    texkiln::BakeJob job = {.models = {TEXKILN_EXAMPLES "/pot/pot.gltf"}, .export_to = "chair.glb"};
    job.settings.bake.size = {64, 64};
    EXPECT_EQ(texkiln::bake_files(job).models.at(0).error, std::nullopt);
  }
  ~ReleasedManual() override {
    fs::current_path(directory_.parent_path());
    fs::remove_all(directory_);
  }

 private:
  fs::path directory_;
};

TEST_F(ReleasedManual, BakesAModel) {
  std::vector<texkiln::Size> sizes;
  const auto use = [&](const texkiln::Image& image) { sizes.push_back(image.size()); };
  // clang-format off
  texkiln::Scene scene = texkiln::load_model("chair.glb");
  texkiln::set_normals(scene);
  const texkiln::BakeOptions options = {
      .maps = {{&texkiln::find_map("world-normal"), texkiln::Depth::kUint8}},
      .size = {2048, 2048},
  };
  for (const texkiln::BakedPage& page : texkiln::bake(scene, options)) use(page.maps[0].image);
  // clang-format on
  EXPECT_EQ(sizes, (std::vector<texkiln::Size>{{2048, 2048}}));
  EXPECT_THROW(texkiln::load_model("missing.glb"), texkiln::InputError);
}

TEST_F(ReleasedManual, BakesAndUpdatesACustomKernel) {
  // A unit square whose height equals v.
  const std::vector<texkiln::Vec3> positions = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}, normals(4, {0, 0, 1});
  const std::vector<texkiln::Vec2> uvs = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
  const std::vector<std::uint32_t> indices = {0, 1, 2, 0, 2, 3};
  int upload_count = 0;
  const auto upload = [&](const texkiln::Image& /*image*/, texkiln::Region /*rows*/) { ++upload_count; };
  // clang-format off
  texkiln::Scene scene;
  texkiln::add_mesh(scene, {.positions = positions, .indices = indices, .uvs = uvs, .normals = normals});

  float level = 0.5F;
  const texkiln::Map wet = texkiln::kernel_map("wet", 1, texkiln::MapKind::kData, [&](texkiln::KernelBatch& batch) {
    const float* height = batch.position()[1];
    for (int i = 0; i < batch.count(); ++i) batch.output(0)[i] = height[i] < level ? 1 : 0;
  });
  const texkiln::BakeOptions options = {.maps = {{&wet}}};

  texkiln::RetainedBaker cache(scene, options);
  level = 0.6F;
  for (const texkiln::Region rows : cache.update({{128, 256}, {64, 64}})) upload(cache.image(), rows);
  // clang-format on
  EXPECT_GT(upload_count, 0);
  EXPECT_EQ(cache.image().texel(130, 550).x, 0);
  cache.update({{128, 512}, {64, 64}});
  EXPECT_EQ(cache.image().texel(130, 550).x, 1);
  EXPECT_EQ(texkiln::bench_bake(scene, options).covered, 1024 * 1024);
}

TEST_F(ReleasedManual, BakesOnOpenGlAndRendersAView) {
  const texkiln::Scene scene = texkiln::load_model("chair.glb");
  const texkiln::BakeOptions options = {.maps = {{&texkiln::find_map("mask")}}, .size = {64, 64}};
  // clang-format off
  texkiln::GlBaker baker(scene, options, {.device = "llvmpipe"});
  const texkiln::BakePlan plan = texkiln::plan_bake(scene, options);
  texkiln::BakedPage page;
  baker.bake(plan, plan.pages[0], page);

  texkiln::View shot = texkiln::view(scene, {.size = {1920, 1080}, .camera = {.orbit = texkiln::Orbit{120, 15}}});
  // clang-format on
  EXPECT_GT(page.covered, 0);
  EXPECT_EQ(shot.color.size(), (texkiln::Size{1920, 1080}));
  EXPECT_GT(shot.covered, 0);
}

TEST_F(ReleasedManual, FunctionsThatTheTextNamesAreExported) {
  const auto count_linked = [](auto... functions) {
    return (static_cast<int>(static_cast<volatile decltype(functions)&>(functions) != nullptr) + ...);
  };
  EXPECT_EQ(count_linked(&texkiln::check, &texkiln::verify, &texkiln::probe_driver, &texkiln::compare_images,
                         &texkiln::diff_files, &texkiln::export_model, &texkiln::find_seams, &texkiln::stitch,
                         &texkiln::seam_step, &texkiln::make_mips, &texkiln::unwrap, &texkiln::Unwrapped::select,
                         &texkiln::open_view, &texkiln::make_cpu_viewer, &texkiln::make_gl_viewer,
                         &texkiln::ShaderMaps::maps, &texkiln::GlBaker::hits, &texkiln::GlProbe::draw),
            18);
}

TEST_F(ReleasedManual, RunsAVersion1Recipe) {
  fs::copy_file("chair.glb", "table.glb");
  fs::copy_file(TEXKILN_EXAMPLES "/rock/stone.png", "stone.png");
  std::ofstream("wear.frag") << "#version 330\nuniform float amount;\nuniform sampler2D stone;\nin vec2 uv;\n"
                                "out vec4 wear;\nvoid main() { wear = amount * texture(stone, uv); }\n";
  std::ofstream("recipe.toml") << R"(
version = 1
models = ["chair.glb", "table.glb"]
output = "baked"
map = ["basecolor", "normal", "ao"]
size = "2048x1024"
background = [0.5, 0.5, 1, 1]
mips = true
stitch = false
shader = "wear.frag"

[set]
amount = 0.3

[texture]
stone = "stone.png:srgb"
)";
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  ASSERT_EQ(std::system("'" TEXKILN_COMMAND "' bake --recipe recipe.toml --rays 8 --quiet"), 0);
  for (const char* file : {"chair_basecolor.png", "chair_normal.mip11.png", "table_ao.png", "table_wear.png"})
    EXPECT_TRUE(fs::exists(fs::path("baked") / file)) << file;
}

}  // namespace
