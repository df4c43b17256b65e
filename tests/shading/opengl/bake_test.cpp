// Tests the OpenGL back end against known answers and against the CPU. Vertices lie on the subpixel grid of a
// power-of-two size, so that 8 subpixel bits and the top-left rule fully determine coverage.

#include <algorithm>
#include <cmath>
#include <limits>
#include <thread>

#include "base/text.h"
#include "support/files.h"
#include "support/random.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/gl_baker.h"
#include "texkiln/model_file.h"
#include "texkiln/normals.h"

namespace texkiln::test {
namespace {

const GlOptions kLlvmpipe = {.device = "llvmpipe", .snap = true};
constexpr std::array kCoverages = {Coverage::kCenter, Coverage::kConservative, Coverage::kInner};
constexpr std::array kDepths = {Depth::kUint8, Depth::kUint16, Depth::kHalf, Depth::kFloat};

BakeOptions make_options(std::initializer_list<const char*> maps, Size size, Depth depth = Depth::kFloat) {
  BakeOptions options = {
      .size = size, .atlas = {.uv_set = 0, .split = Split::kNone}, .margin = 0, .overlap = Overlap::kLast};
  for (const char* name : maps) options.maps.push_back({&find_map(name), depth});
  return options;
}

std::vector<BakedPage> bake_with_gl(const Scene& scene, const BakeOptions& options, const GlOptions& gl = kLlvmpipe) {
  const BakePlan plan = plan_bake(scene, options);
  GlBaker baker(scene, options, gl);
  std::vector<BakedPage> pages(plan.pages.size());
  for (std::size_t k = 0; k < pages.size(); ++k) baker.bake(plan, plan.pages[k], pages[k]);
  return pages;
}

float compute_max_difference(const Image& first, const Image& second) {
  float max_difference = 0;
  for (int y = 0; y < first.height(); ++y) {
    for (int x = 0; x < first.width(); ++x) {
      const Vec4 a = first.texel(x, y), b = second.texel(x, y);
      for (const float difference : {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w}) {
        max_difference = std::isnan(difference) ? INFINITY : std::max(max_difference, std::abs(difference));
      }
    }
  }
  return max_difference;
}

/// Counts, masks and IDs must be equal, and other values within `tolerance`.
void expect_matches_cpu(const Scene& scene, const BakeOptions& options, float tolerance) {
  const std::vector<BakedPage> cpu = bake(scene, options), gl = bake_with_gl(scene, options);
  for (std::size_t page = 0; page < cpu.size(); ++page) {
    EXPECT_EQ(gl[page].covered, cpu[page].covered);
    EXPECT_EQ(gl[page].overlapped, cpu[page].overlapped);
    EXPECT_EQ(gl[page].skipped, cpu[page].skipped);
    for (std::size_t k = 0; k < options.maps.size(); ++k) {
      const Map& map = *options.maps[k].map;
      SCOPED_TRACE(format_text("{} at depth {}, page {}, coverage {}, {} samples", map.name,
                               name(options.maps[k].depth), page, static_cast<int>(options.coverage), options.samples));
      const BakedMap &actual = gl[page].maps[k], &expected = cpu[page].maps[k];
      EXPECT_LE(compute_max_difference(actual.image, expected.image), map.is_averaged() ? tolerance : 0);
      EXPECT_EQ(actual.non_finite.nan, expected.non_finite.nan);
      EXPECT_EQ(actual.non_finite.infinite, expected.non_finite.infinite);
      EXPECT_EQ(actual.non_finite.first, expected.non_finite.first);
    }
  }
}

std::string format_ids(const Image& ids) {
  std::string text;
  for (int y = 0; y < ids.height(); ++y) {
    for (int x = 0; x < ids.width(); ++x) text += ".ABCDEF"[static_cast<int>(ids.texel(x, y).x)];
    text += '\n';
  }
  return text;
}

/// Places triangles at least one texel from the border, with vertices on a grid of `subdivisions` per texel.
std::vector<UvTriangle> make_random_triangles(Random& random, Size size, int count, int max_extent, int subdivisions) {
  std::vector<UvTriangle> triangles(count);
  for (UvTriangle& triangle : triangles) {
    const int x = random.next_int(1, size.width - 1 - max_extent), y = random.next_int(1, size.height - 1 - max_extent);
    const auto jitter = [&](int origin) {
      return origin + static_cast<float>(random.next_int(0, max_extent * subdivisions)) / subdivisions;
    };
    for (Vec2& corner : triangle) corner = {jitter(x), jitter(y)};
  }
  return texels_to_uv(size, triangles);
}

void add_random_colors(Scene& scene, Random& random) {
  scene.mesh.colors.resize(scene.mesh.positions.size());
  for (Vec4& color : scene.mesh.colors) {
    color = {random.next_float(0, 1), random.next_float(0, 1), random.next_float(0, 1), random.next_float(0.2F, 1)};
  }
}

TextureRef add_noise_texture(Scene& scene, Size size, std::uint64_t seed) {
  return add_texture(scene, size, [=](int x, int y) {
    Random random(seed << 32 | y << 16 | x);
    const auto byte = [&](int min_value) { return static_cast<std::uint8_t>(random.next_int(min_value, 255)); };
    return Rgba8{byte(0), byte(0), byte(200), byte(0)};
  });
}

TEST(GlBake, CoversAndDilatesASquareOnTexelCentres) {
  const Scene scene = make_scene(texels_to_uv({8, 8}, make_rectangle({0.5, 0.5}, {5.5, 5.5})));
  BakeOptions options = make_options({"triangle-id"}, {8, 8});
  options.atlas.outside = Outside::kClip;
  options.margin = 1;
  EXPECT_EQ(format_ids(bake_with_gl(scene, options, {"llvmpipe"})[0].maps[0].image),
            "AAAAAAA.\n"
            "BAAAAAA.\n"
            "BBAAAAA.\n"
            "BBBAAAA.\n"
            "BBBBAAA.\n"
            "BBBBBBB.\n"
            "BBBBBBB.\n"
            "........\n");
}

TEST(GlBake, CoveringPrimitivesMatchCpuInEveryCoverageMode) {
  Random random(1);
  constexpr Size kSize = {128, 64};
  Scene scene =
      make_scene(make_random_triangles(random, kSize, 150, 6, 2));  // Many ties, and some degenerate triangles.
  add_object(scene, "fine", make_random_triangles(random, kSize, 300, 2, 256));
  add_object(scene, "large", make_random_triangles(random, kSize, 6, 60, 1));
  scene.mesh.uvs[0][4].x = std::numeric_limits<float>::quiet_NaN();
  scene.mesh.positions[20].x = INFINITY;
  BakeOptions options = make_options({"triangle-id", "object-id", "material-id", "mask"}, kSize, Depth::kUint16);
  for (const Coverage coverage : kCoverages) {
    options.coverage = coverage;
    expect_matches_cpu(scene, options, 0);
  }
}

TEST(GlBake, PrimitiveIdsMatchCpuInLargeDraw) {
  Random random(2);
  expect_matches_cpu(make_scene(make_random_triangles(random, {512, 512}, 20000, 2, 256)),
                     make_options({"triangle-id"}, {512, 512}), 0);
}

TEST(GlBake, TouchingALongEdgeIsNotOverlap) {
  // The edges pass through texel corners, where the edge functions far exceed 32 bits and a float's 24.
  const Scene scene = make_scene(texels_to_uv({2048, 2048}, {{Vec2{3, 1}, Vec2{2046, 1363}, Vec2{2046, 2044}}}));
  BakeOptions options = make_options({"mask"}, {2048, 2048}, Depth::kUint8);
  expect_matches_cpu(scene, options, 0);
  options.coverage = Coverage::kInner;
  expect_matches_cpu(scene, options, 0);
}

TEST(GlBake, ShadesClosestPointOnTriangle) {
  Random random(3);
  Scene scene = make_scene(make_random_triangles(random, {64, 64}, 100, 4, 4));
  add_object(scene, "sliver", texels_to_uv({64, 64}, {{Vec2{1.125, 62.125}, Vec2{60, 62.125}, Vec2{60, 62.25}}}));
  add_random_colors(scene, random);
  for (const Coverage coverage : kCoverages) {
    BakeOptions options = make_options({"vertex-color", "uv", "position"}, {64, 64});
    options.coverage = coverage;
    // A driver's plane equations are floats: slopes of up to 100 per texel, at up to 64 texels from their origin.
    expect_matches_cpu(scene, options, 100 * 64 * 0x1p-23F);
  }
}

TEST(GlBake, RepeatClipAndUdimMatchCpu) {
  constexpr Size kSize = {16, 16};
  Scene scene = make_scene(texels_to_uv(kSize, make_rectangle({2, 2}, {6.25, 6.25})));
  add_object(scene, "moved", texels_to_uv(kSize, make_rectangle({20.25, -12}, {24.25, -8})));
  add_object(scene, "across", texels_to_uv(kSize, make_rectangle({10, -22}, {42, 10})));
  add_object(scene, "last", texels_to_uv(kSize, make_rectangle({44, 12}, {46.75, 14.75})));
  for (const Outside outside : {Outside::kRepeat, Outside::kClip, Outside::kUdim}) {
    BakeOptions options = make_options({"triangle-id", "uv"}, kSize);
    options.atlas.outside = outside;
    expect_matches_cpu(scene, options, 1e-5F);
    options.overlap = Overlap::kMean;
    expect_matches_cpu(scene, options, 1e-5F);
  }
}

TEST(GlBake, AveragesSamplesAndOverlaps) {
  Random random(4);
  Scene scene = make_scene(make_random_triangles(random, {32, 32}, 12, 12, 1));
  add_object(scene, "specks", make_random_triangles(random, {32, 32}, 30, 1, 2));
  add_random_colors(scene, random);
  for (Vec3& normal : scene.mesh.normals)
    normal = to_float(normalize({random.next_float(-1, 1), random.next_float(-1, 1), 1}));
  BakeOptions options = make_options({"vertex-color", "world-normal", "triangle-id"}, {32, 32});
  for (const int samples : {1, 2, 4, 8, 16}) {
    for (const Overlap overlap : {Overlap::kLast, Overlap::kMean}) {
      options.samples = samples, options.overlap = overlap, options.coverage = kCoverages[samples % 3];
      expect_matches_cpu(scene, options, 1e-4F);
    }
  }
  options.coverage = Coverage::kCenter;
  expect_matches_cpu(scene, options, 1e-4F);
}

TEST(GlBake, FlatNormalHasCanonicalEncoding) {
  Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}));
  std::ranges::fill(scene.mesh.normals, Vec3{-1e-5F, 1e-5F, 1});
  const std::vector<BakedPage> pages =
      bake_with_gl(scene, make_options({"world-normal", "normal"}, {4, 4}, Depth::kUint8));
  for (const BakedMap& map : pages[0].maps) EXPECT_EQ(get_rgba8(map.image, 1, 2), (Rgba8{128, 128, 255, 255}));
}

TEST(GlBake, ConstantEncodingMatchesCpu) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  Scene scene{.name = "test"};
  int column = 0;
  for (const float value : {0.5F, 0.2F, -0.0F, -3.0F, 1e-6F, 6e-5F, 2049.0F, 2051.0F, 1e9F, INFINITY, -INFINITY, nan}) {
    const auto left = static_cast<float>(column++);
    add_object(scene, "", texels_to_uv({16, 4}, make_rectangle({left, 1}, {left + 1, 3})), {.roughness = value});
  }
  for (const Depth depth : kDepths) {
    BakeOptions options = make_options({"roughness", "normal", "world-normal", "mask", "object-id"}, {16, 4}, depth);
    options.background = {0.25F, 0.5F, is_integer(depth) ? 1.0F : 2.0F, 0};
    const std::vector<BakedPage> cpu = bake(scene, options), gl = bake_with_gl(scene, options);
    for (std::size_t k = 0; k < options.maps.size(); ++k) {
      EXPECT_EQ(hash_texels(gl[0].maps[k].image), hash_texels(cpu[0].maps[k].image)) << k << " " << name(depth);
    }
    const NonFinite& non_finite = gl[0].maps[0].non_finite;
    EXPECT_EQ(non_finite.nan, 2);
    EXPECT_EQ(non_finite.infinite, 4);
    EXPECT_EQ(non_finite.first, (Texel{9, 1}));
  }
}

TEST(GlBake, SrgbAndTransparentColorsRoundTrip) {
  Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}), make_color_material({1, 1, 1, 1}));
  const auto ramp = [](int x, int y) {
    const auto level = static_cast<std::uint8_t>(16 * y + x);
    return Rgba8{level, static_cast<std::uint8_t>(255 - level), 128, level};
  };
  scene.materials[0].base_color_texture = add_texture(scene, {16, 16}, ramp);
  const std::vector<BakedPage> pages = bake_with_gl(scene, make_options({"basecolor"}, {16, 16}, Depth::kUint8));
  EXPECT_EQ(hash_texels(pages[0].maps[0].image), hash_texels(make_image({16, 16}, ramp)));
}

TEST(GlBake, OddSizedMipsAreBoxFiltered) {
  Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}));
  TextureRef texture = add_texture(scene, {7, 5}, [](int x, int y) { return x == 6 && y == 4 ? Rgba8{255} : Rgba8{}; });
  texture.transform = {{9, 0, 0}, {0, 9, 0}};
  scene.materials[0].base_color_texture = texture;
  EXPECT_NEAR(bake_with_gl(scene, make_options({"basecolor"}, {1, 1}))[0].maps[0].image.texel(0, 0).x, 1.0 / 35,
              1.0 / 65535);
}

/// Returns two objects with every kind of texture; the second uses another UV set, rotated and mirrored.
Scene make_textured_scene() {
  Scene scene{.name = "test"};
  Material material = make_color_material({0.9F, 0.8F, 0.7F, 0.6F});
  material.base_color_texture = material.emissive_texture = add_noise_texture(scene, {45, 70}, 1);
  material.opacity_texture = material.normal_texture = add_noise_texture(scene, {16, 16}, 2);
  material.metallic_texture = {add_noise_texture(scene, {9, 3}, 3), 2};
  material.roughness_texture = {material.metallic_texture->texture, 1};
  material.occlusion_texture = {material.metallic_texture->texture, 0};
  material.metallic = 0.5F, material.occlusion_strength = 0.75F, material.normal_scale = 0.5F;
  material.emissive = {1, 0.5F, 0.25F};
  material.emissive_texture->transform = {{0.9F, 0.3F, -0.4F}, {-0.2F, 1.5F, 0.1F}};
  material.emissive_texture->sampler = {Wrap::kMirror, Wrap::kClamp};
  material.roughness_texture->texture.sampler = {.magnify = Filter::kNearest, .mip = MipFilter::kNone};
  add_object(scene, "first", texels_to_uv({32, 32}, make_rectangle({1.25, 1.75}, {13.25, 29.75})), material, 0, 2);
  material.alpha_mode = AlphaMode::kOpaque;
  material.normal_texture->uv_set = material.base_color_texture->uv_set = 1;
  material.emissive_texture.reset();
  add_object(scene, "second", texels_to_uv({32, 32}, make_rectangle({16.75, 1.25}, {30.25, 29.25})), material, 0, 2);
  for (Vec2& uv : scene.mesh.uvs[1]) uv = {0.6F * uv.x + 0.8F * uv.y, 0.8F * uv.x - 0.6F * uv.y};
  Random random(5);
  add_random_colors(scene, random);
  return scene;
}

TEST(GlBake, MaterialMapsMatchCpu) {
  const Scene scene = make_textured_scene();
  // llvmpipe computes the level of detail with a linear approximation of log2, with an error of up to 0.043 levels; two
  // levels of this noise differ by less than 0.5.
  constexpr float kLodTolerance = 0.043F / 2;
  expect_matches_cpu(scene, make_options({"basecolor", "emissive"}, {32, 32}), kLodTolerance);
  // These textures are magnified.
  BakeOptions options = make_options({"metallic", "roughness", "orm", "normal"}, {32, 32});
  expect_matches_cpu(scene, options, 1e-4F);
  options = make_options({"normal", "position"}, {32, 32}, Depth::kUint16);
  options.directx_normals = true;
  expect_matches_cpu(scene, options, 1e-4F);
}

TexelMask to_texel_mask(const Image& mask) {
  TexelMask filled;
  filled.reshape(mask.size());
  for (int index = 0; index < filled.grid().count(); ++index) {
    const Tile tile = filled.grid().tile(index);
    TexelMask::TileRows rows{};
    for (int y = 0; y < tile.size.height; ++y) {
      for (int x = 0; x < tile.size.width; ++x) {
        if (mask.texel(tile.origin.x + x, tile.origin.y + y).x > 0) rows[y] |= 1ULL << x;
      }
    }
    filled.set_tile(index, rows);
  }
  return filled;
}

TEST(GlBake, DilationMatchesCpuExactly) {
  Random random(6);
  constexpr std::array kMargins = {1, 2, 7, 8, 9, 16, 17, 30, kFullMargin};
  for (int iteration = 0; iteration < 36; ++iteration) {
    // Sizes just above a multiple of 8 give the smallest partial blocks for wrapping to cross.
    const Size size = {iteration % 3 == 0 ? 65 : random.next_int(1, 100),
                       iteration % 3 == 0 ? 41 : random.next_int(1, 100)};
    Scene scene =
        make_scene(make_random_triangles(random, {64, 64}, random.next_int(1, 8), iteration % 5 == 0 ? 60 : 3, 256));
    add_random_colors(scene, random);
    for (Vec4& color : scene.mesh.colors) color.w = 0;
    BakeOptions options = make_options({"mask", "vertex-color", "triangle-id"}, size, kDepths[iteration % 4]);
    const bool wrap = iteration >= 9;
    options.atlas.outside = wrap ? Outside::kRepeat : Outside::kClip;
    options.background = {1, 0, 1, 1};
    std::vector<BakedMap> expected = std::move(bake_with_gl(scene, options)[0].maps);
    TexelMask filled = to_texel_mask(expected[0].image);
    options.margin = kMargins[iteration % kMargins.size()];
    run_in_task_arena(
        {}, [&] { dilate(std::array{&expected[1].image, &expected[2].image}, filled, options.margin, wrap, {}); });

    const std::vector<BakedPage> dilated = bake_with_gl(scene, options);
    for (std::size_t k = 0; k < expected.size(); ++k) {
      EXPECT_EQ(hash_texels(dilated[0].maps[k].image), hash_texels(expected[k].image)) << iteration << ", map " << k;
    }
  }
}

TEST(GlBake, CountsHitsAcrossThreadsAndBakers) {
  Scene scene = make_scene(make_rectangle({0, 0}, {0.75, 1}));
  add_object(scene, "over", make_rectangle({0.5, 0}, {0.75, 1}));
  const BakeOptions options = make_options({"mask"}, {4, 1});
  const BakePlan plan = plan_bake(scene, options);
  GlBaker baker(scene, options, kLlvmpipe);
  BakedPage page;
  baker.bake(plan, plan.pages[0], page);
  bake_with_gl(scene, options);
  std::thread([&] { baker.bake(plan, plan.pages[0], page); }).join();
  EXPECT_THAT(std::span(baker.hits().row<std::uint8_t>(0), 4), ElementsAre(1, 1, 2, 0));
  EXPECT_EQ(page.covered, 3);
  EXPECT_EQ(page.overlapped, 1);
}

TEST(GlBake, ErrorsNameUnsupportedInput) {
  Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}));
  BakeOptions options = make_options({"mask"}, {kMaxSize, 1});
  const auto get_error = [&] { return get_error_message([&] { bake_with_gl(scene, options); }); };
  EXPECT_THAT(get_error(), HasSubstr("--size is 32768x1, but llvmpipe"));

  options = make_options({"basecolor"}, {64, 64});
  scene.materials[0].base_color_texture = add_noise_texture(scene, {kMaxSize, 1}, 1);
  EXPECT_THAT(get_error(), HasSubstr("texture is 32768x1"));

  Map traced = find_map("mask");
  traced.name = "traced";
  options.maps = {{&traced}};
  EXPECT_THAT(get_error(), HasSubstr("cannot bake traced"));
  for (const Map& map : get_builtin_maps()) {
    if (!map.needs(Map::kRays) || map.needs(Map::kHighMesh)) continue;
    options.maps = {{&map}};
    EXPECT_THAT(get_error_message([&] { GlBaker(scene, options); }), HasSubstr("cannot bake " + std::string(map.name)));
  }

  options = make_options({"normal"}, {64, 64});
  options.high.scene = std::make_shared<Scene>(make_scene(make_rectangle({0, 0}, {1, 1})));
  EXPECT_THAT(get_error_message([&] { GlBaker(scene, options); }), HasSubstr("--high"));

  options = make_options({"mask"}, {64, 64});
  scene = make_scene(make_rectangle({0, 0}, {1e4, 1e4}));
  options.overlap = Overlap::kMean;  // Otherwise the occluded copies are culled.
  EXPECT_THAT(get_error(), HasSubstr("face 1 of \"first\" is among faces whose wrapped overdraw exceeds the limit"));
  scene = make_scene(make_rectangle({0, 0}, {1e6, 1}));
  EXPECT_THAT(get_error(), HasSubstr("face 1 of \"first\" spans more than"));
}

TEST(GlBake, ExternalModelCoverageMatchesCpu) {
  if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  for (const char* path : {"Avocado/Avocado.gltf", "WaterBottle/WaterBottle.gltf"}) {
    Scene scene = load_model(*get_external_models_directory() / path);
    set_normals(scene);
    expect_matches_cpu(scene, make_options({"triangle-id", "world-normal"}, {256, 256}, Depth::kUint16), 1e-3F);
  }
}

}  // namespace
}  // namespace texkiln::test
