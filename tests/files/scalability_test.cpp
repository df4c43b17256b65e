// Tests how work and memory scale with job size, by counting operations. bench/growth.sh measures time.
#include "pipeline/cache_key_builder.h"
#include "support/scenes.h"
#include "texkiln/kernel.h"
#include "texture/texture_cache.h"
#include "untrusted/cli_test_fixture.h"

namespace texkiln::test {
namespace {

constexpr int kTextureCount = 25;

/// Returns a 5x5 atlas of materials, each with a float texture (21 MiB including mip levels) that uses UV set 1.
Scene make_textured_atlas(MipFilter mip_filter, std::atomic<int>& decode_count) {
  Scene scene;
  for (int index = 0; index < kTextureCount; ++index) {
    scene.images.push_back({"", [index, &decode_count] {
                              ++decode_count;
                              Image image({1024, 1024}, {3, Depth::kFloat});
                              for (int y = 0; y < 1024; ++y) {
                                for (int x = 0; x < 1024; ++x)
                                  image.row<Vec4>(y)[x] = {(x * y % 251) / 251.0F, y / 1024.0F, index / 25.0F, 1};
                              }
                              return image;
                            }});
    const int row = index / 5;
    const Vec2 corner = {index % 5 / 5.0F, row / 5.0F};
    const TextureRef texture = {static_cast<std::uint32_t>(index), {.mip = mip_filter}, 1};
    add_object(scene, std::to_string(index), make_rectangle(corner, {corner.x + 0.2F, corner.y + 0.2F}),
               {.base_color_texture = texture}, 0, 2);
  }
  // Alternate textures are magnified, and so need mip level 0.
  for (std::size_t vertex = 0; vertex < scene.mesh.uvs[1].size(); ++vertex) {
    const float scale = vertex / (scene.mesh.uvs[1].size() / kTextureCount) % 2 == 0 ? 5 : 0.01F;
    scene.mesh.uvs[1][vertex] = {scene.mesh.uvs[0][vertex].x * scale, scene.mesh.uvs[0][vertex].y * scale};
  }
  return scene;
}

TEST(TextureMemory, OnlyCoarseMipLevelsStayResident) {
  std::atomic<int> decode_count = 0;
  const Scene scene = make_textured_atlas(MipFilter::kLinear, decode_count);
  std::vector<TextureCache::Key> keys;
  keys.reserve(kTextureCount);
  for (std::uint32_t index = 0; index < kTextureCount; ++index) keys.emplace_back(index, true);
  TextureCache cache(scene);
  run_in_task_arena({.threads = 1}, [&] { cache.prepare_textures(keys, Residency::kOnDemand, false); });
  std::size_t total_bytes = 0;
  for (const TextureCache::Key& key : keys) total_bytes += cache.acquire_texture(key, 4)->get_byte_count();
  EXPECT_LT(total_bytes >> 20, 320);
  EXPECT_EQ(decode_count, kTextureCount);

  // The total exceeds the cache budget, so the first texture is evicted.
  const std::weak_ptr<const Texture> first_texture = cache.acquire_texture(keys[0], 0);
  for (const TextureCache::Key& key : keys) EXPECT_EQ(cache.acquire_texture(key, 0)->get_first_level(), 0);
  EXPECT_TRUE(first_texture.expired());
}

TEST(TextureMemory, OnDemandLoadingDoesNotChangeOutput) {
  for (const MipFilter mip_filter : {MipFilter::kLinear, MipFilter::kNone}) {
    std::atomic<int> decode_count = 0;
    const Scene scene = make_textured_atlas(mip_filter, decode_count);
    BakeOptions options = {
        .maps = {{&find_map("basecolor"), Depth::kFloat}}, .size = {160, 160}, .atlas = {.uv_set = 0}, .margin = 0};
    const Image full_bake = std::move(bake(scene, options).at(0).maps[0].image);
    EXPECT_LE(decode_count, 2 * kTextureCount);
    options.atlas.only = {"2?"};
    const Image subset_bake = std::move(bake(scene, options).at(0).maps[0].image);
    for (int y = 129; y < 160; ++y) {
      for (int x = 0; x < 160; ++x) ASSERT_EQ(full_bake.texel(x, y), subset_bake.texel(x, y)) << x << ", " << y;
    }
  }
}

TEST(StackedCards, OverlapCheckShadesSubsetOfTexels) {
  std::vector<UvTriangle> triangles;
  for (int card = 0; card < 10000; ++card) triangles.append_range(make_rectangle({0, 0}, {1, 1}));
  std::atomic<std::int64_t> sample_count = 0;
  Map stochastic_map = kernel_map("noisy", 1, MapKind::kData, [&](KernelBatch& batch) {
    sample_count += batch.count();
    std::fill_n(batch.output(0), batch.count(), 1);
  });
  stochastic_map.needed = Map::kTrials;
  const Scene scene = make_scene(triangles);
  const BakeOptions options = {.maps = {{&stochastic_map}}};
  Baker(scene, options).check_overlap(plan_bake(scene, options));
  EXPECT_GT(sample_count, 0);
  EXPECT_LT(sample_count, 1024 * 1024 / 2);
}

using Scalability = CliTestFixture;

TEST_F(Scalability, CacheKeysLocateEachTextureOnce) {
  constexpr int kMaterialCount = 50;
  std::string obj = "mtllib m.mtl\n";
  std::string mtl;
  for (int index = 0; index < kMaterialCount; ++index) {
    obj += format_text("usemtl m{}\n", index) + make_obj_quad(0, 0, 1, 1, index);
    mtl += format_text("newmtl m{0}\nmap_Kd T{0}.PNG\n", index);
    directory.write_file(format_text("t{}.png", index), "");
  }
  directory.write_file("m.mtl", mtl);
  BakeJob job = {.models = {directory.write_file("m.obj", obj)}, .output = directory / "out"};
  job.settings.maps = {"ao"};
  job.settings.bake.atlas.split = Split::kMaterial;
  ModelReport report = {job.models[0]};
  ModelJob model_job = plan_model(job, false, std::make_shared<InputFiles>(), report);
  int locate_count = 0;
  for (SceneImage& image : model_job.model.scene.images) {
    image.locate = [&locate_count, locate = image.locate] { return ++locate_count, locate(); };
  }
  CacheKeyBuilder keys(job, model_job);
  for (std::size_t index = 0; index < report.outputs.size(); ++index)
    keys.compute_output_key(index, report.outputs[index]);
  EXPECT_EQ(locate_count, kMaterialCount);
}

TEST_F(Scalability, DirectoryListingIsCached) {
  InputFiles inputs;
  directory.write_file("a.png", "");
  directory.write_file("b.png", "");
  EXPECT_EQ(inputs.resolve_name(directory / "m.obj", "A.PNG"), directory / "a.png");
  std::filesystem::remove(directory / "b.png");
  EXPECT_EQ(inputs.resolve_name(directory / "m.obj", "B.PNG"), directory / "b.png");
}

TEST_F(Scalability, RejectsExponentialMacroExpansion) {
  write_model("m", "");
  std::string object_macros = "#define M0 1.0\n";
  std::string nested_calls = "1.0";
  for (int level = 1; level <= 40; ++level) {
    object_macros += format_text("#define M{0} (M{1} + M{1})\n", level, level - 1);
    nested_calls = format_text("TWICE({})", nested_calls);
  }
  for (const std::string& source :
       {object_macros + "out float c; void main() { c = M40; }",
        "#define TWICE(x) (x + x)\nout float c; void main() { c = " + nested_calls + "; }"}) {
    directory.write_file("s.frag", source);
    expect_input_error("bake m.obj --shader s.frag -o out", "macros expand");
  }
}

TEST_F(Scalability, InstancesSharePositionIndependentMaps) {
  write_model("m", "Kd 1 0 0");
  std::string obj = "mtllib m.mtl\nusemtl a\n";
  for (int index = 0; index < 3; ++index) obj += format_text("o i{}\n", index) + make_obj_quad(0, 0, 1, 1, index);
  directory.write_file("m.obj", obj);
  expect_success("bake m.obj --map basecolor,position --size 8 -o out");
  EXPECT_THAT(directory.list_files(), ElementsAre("m.mtl", "m.obj", "out/m_basecolor.png", "out/m_i0_position.exr",
                                                  "out/m_i1_position.exr", "out/m_i2_position.exr"));
  expect_success("bake m.obj --map basecolor --split object --size 8 -o apart");
  EXPECT_THAT(directory.list_files(), testing::Contains("apart/m_i2_basecolor.png"));

  // A different mesh with the same material forces a split by object; `view` must still find the shared image.
  directory.write_file("m.obj", obj + "o other\n" + make_obj_quad(0, 0, 0.5, 1, 5));
  expect_success("bake m.obj --size 8 -o mixed");
  EXPECT_EQ(run_command("view m.obj --image mixed --size 8 --quiet -o shot.png").err, "");
  EXPECT_THAT(directory.list_files(), Not(testing::Contains("mixed/m_i1_basecolor.png")));
}

}  // namespace
}  // namespace texkiln::test
