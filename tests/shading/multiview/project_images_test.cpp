#include "texkiln/project_images.h"

#include "support/files.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/mesh_arrays.h"
#include "texkiln/model_file.h"
#include "texkiln/normals.h"
#include "texkiln/view.h"

namespace texkiln::test {
namespace {

constexpr Rgba8 kRed = {200, 0, 0, 255}, kBlue = {0, 0, 200, 255};
const ProjectionOptions kOptions = {.bake = {.size = {64, 64}}, .levels_exposure = false};

/// Adds the quad at `origin` with the sides `right` and `up`, on the columns of the atlas from `left_u` to `right_u`.
void add_quad(Scene& scene, Double3 origin, Double3 right, Double3 up, float left_u, float right_u) {
  add_mesh(scene, {.positions = std::array{to_float(origin), to_float(origin + right), to_float(origin + right + up),
                                           to_float(origin + up)},
                   .indices = std::to_array<std::uint32_t>({0, 1, 2, 0, 2, 3}),
                   .uvs = std::to_array<Vec2>({{left_u, 1}, {right_u, 1}, {right_u, 0}, {left_u, 0}})});
  set_normals(scene);
}

Scene make_square() {
  Scene scene;
  add_quad(scene, {}, {1, 0, 0}, {0, 1, 0}, 0, 1);
  return scene;
}

SourceView make_view(CameraOptions camera, const std::function<Rgba8(int, int)>& get_pixel, int side = 64) {
  return {{"view", [=] { return make_image({side, side}, get_pixel); }}, {std::move(camera)}};
}

SourceView make_plain_view(Double3 eye, Rgba8 color, int side = 64) {
  return make_view({.eye = eye, .look_at = Double3{0.5, 0.5, 0}}, [=](int, int) { return color; }, side);
}

/// An orthographic camera whose image spans the unit square, seen from +Z.
CameraOptions make_front_camera() {
  return {.clip_from_world = Matrix{{2, 0, 0, 0, 0, 2, 0, 0, 0, 0, -1, 0, -1, -1, 0, 1}}};
}

TEST(ProjectImages, AlignedImageIsCopied) {
  const auto get_pixel = [](int x, int y) {
    return Rgba8{static_cast<std::uint8_t>(x * y), static_cast<std::uint8_t>(4 * y), 7, 255};
  };
  const ProjectedTexture texture =
      project_images(make_square(), std::array{make_view(make_front_camera(), get_pixel)}, kOptions);
  EXPECT_EQ(texture.seen_count, 64 * 64);
  EXPECT_EQ(hash_texels(texture.image), hash_texels(make_image({64, 64}, get_pixel)));
}

TEST(ProjectImages, FineDetailIsAveragedOverTheTexel) {
  const auto get_stripe = [](int x, int) { return x % 3 == 0 ? Rgba8{255, 255, 255, 255} : Rgba8{0, 0, 0, 255}; };
  ProjectionOptions options = {.bake = {.size = {16, 16}}, .depth = Depth::kFloat};
  const Image image =
      project_images(make_square(), std::array{make_view(make_front_camera(), get_stripe, 400)}, options).image;
  for (int x = 1; x < 15; ++x) EXPECT_NEAR(image.texel(x, 8).x, 1.0 / 3, 0.04);
}

TEST(ProjectImages, OccludedTexelsAreUnseenEvenBehindAThinGap) {
  Scene scene;
  add_quad(scene, {}, {1, 0, 0}, {0, 1, 0}, 0, 0.5);
  add_quad(scene, {0, 0, 1e-4}, {0.5, 0, 0}, {0, 1, 0}, 0.75, 1);
  ProjectionOptions options = kOptions;
  options.fills_unseen = false;
  const ProjectedTexture texture = project_images(scene, std::array{make_plain_view({0.5, 0.5, 3}, kRed)}, options);
  EXPECT_EQ(texture.seen_mask.texel(8, 32).x, 0);
  EXPECT_EQ(get_rgba8(texture.image, 8, 32), (Rgba8{0, 0, 0, 255}));
  EXPECT_EQ(get_rgba8(texture.image, 24, 32), kRed);
  EXPECT_EQ(get_rgba8(texture.image, 56, 32), kRed);
}

TEST(ProjectImages, ColorDoesNotBleedBetweenPiecesThatTouch) {
  Scene scene;
  add_quad(scene, {}, {1, 0, 0}, {0, 1, 0}, 0, 0.5);
  add_quad(scene, {0, 0, 1e-4}, {0.5, 0, 0}, {0, 1, 0}, 0.75, 1);
  const auto get_pixel = [](int x, int) { return x < 4 ? kRed : kBlue; };
  const Image image = project_images(scene, std::array{make_view(make_front_camera(), get_pixel, 8)}, kOptions).image;
  for (int x = 0; x < 32; ++x) EXPECT_EQ(get_rgba8(image, x, 32), kBlue) << x;
  for (int x = 48; x < 64; ++x) EXPECT_EQ(get_rgba8(image, x, 32), kRed) << x;
}

TEST(ProjectImages, FrontalAndDetailedViewsDominate) {
  const auto get_center = [](const SourceView& other) {
    return get_rgba8(
        project_images(make_square(), std::array{make_plain_view({0.5, 0.5, 3}, kRed, 128), other}, kOptions).image, 32,
        32);
  };
  const Rgba8 equal = get_center(make_plain_view({0.5, 0.5, 3}, kBlue, 128));
  EXPECT_EQ(equal[0], equal[2]);
  EXPECT_LT(get_center(make_plain_view({3.1, 0.5, 1.5}, kBlue, 128))[2], 20);
  EXPECT_LT(get_center(make_plain_view({0.5, 0.5, 3}, kBlue, 48))[2], 20);
}

TEST(ProjectImages, TransparentPixelsAreIgnored) {
  const auto get_pixel = [](int x, int) { return x < 32 ? kRed : Rgba8{0, 255, 0, 0}; };
  const ProjectedTexture texture =
      project_images(make_square(), std::array{make_view(make_front_camera(), get_pixel)}, kOptions);
  EXPECT_EQ(texture.seen_count, 32 * 64);
  for (int x = 0; x < 64; ++x) EXPECT_EQ(get_rgba8(texture.image, x, 20), kRed);
}

TEST(ProjectImages, FillFollowsTheSurfaceAndNotTheAtlas) {
  // The hidden wall touches the blue quad in the atlas, and passes closer to it in space, but is joined to the red one.
  Scene scene;
  add_quad(scene, {}, {0.375, 0, 0}, {0, 1, 0}, 0, 0.25);
  add_quad(scene, {0.5, 0, 0}, {0.5, 0, 0}, {0, 1, 0}, 0.5, 0.75);
  add_quad(scene, {0.375, 0, 0}, {0, 0, -0.125}, {0, 1, 0}, 0.3125, 0.375);
  add_quad(scene, {0.375, 0, -0.125}, {0.5, 0, 0}, {0, 1, 0}, 0.75, 1);
  const auto get_pixel = [](int x, int) { return x < 24 ? kRed : x < 32 ? Rgba8{} : kBlue; };
  const ProjectedTexture texture =
      project_images(scene, std::array{make_view(make_front_camera(), get_pixel)}, kOptions);
  EXPECT_EQ(get_rgba8(texture.image, 40, 32), kBlue);
  for (int x = 48; x < 64; ++x) {
    EXPECT_EQ(texture.seen_mask.texel(x, 32).x, 0);
    EXPECT_EQ(get_rgba8(texture.image, x, 32), kRed);
  }
}

TEST(ProjectImages, FillIsAMonotonicRampBetweenTwoColors) {
  const auto get_pixel = [](int x, int) { return x < 8 ? kRed : x < 56 ? Rgba8{} : kBlue; };
  ProjectionOptions options = kOptions;
  options.is_srgb = false;
  const Image image =
      project_images(make_square(), std::array{make_view(make_front_camera(), get_pixel)}, options).image;
  for (int x = 8; x < 56; ++x) EXPECT_NEAR(get_rgba8(image, x, 32)[2], 200.0 * (x - 7) / 49, 10) << x;
}

TEST(ProjectImages, SeparateHiddenPieceTakesTheNearestColor) {
  Scene scene;
  add_quad(scene, {}, {1, 0, 0}, {0, 1, 0}, 0, 0.5);
  add_quad(scene, {0.75, 0, -0.25}, {0.125, 0, 0}, {0, 1, 0}, 0.625, 0.875);
  const auto get_pixel = [](int x, int) { return x < 32 ? kRed : kBlue; };
  EXPECT_EQ(
      get_rgba8(project_images(scene, std::array{make_view(make_front_camera(), get_pixel)}, kOptions).image, 48, 32),
      kBlue);
}

TEST(ProjectImages, InvertedWindingIsSeen) {
  EXPECT_EQ(get_rgba8(project_images(make_square(), std::array{make_plain_view({0.5, 0.5, -3}, kRed)}, kOptions).image,
                      32, 32),
            kRed);
}

TEST(ProjectImages, OverlappingUvsAreRejected) {
  Scene scene = make_square();
  add_quad(scene, {2, 0, 0}, {1, 0, 0}, {0, 1, 0}, 0, 1);
  const std::array views = {make_plain_view({0.5, 0.5, 3}, kRed)};
  EXPECT_THAT(get_error_message([&] { project_images(scene, views, kOptions); }), HasSubstr("--overlap last"));
}

TEST(ProjectImages, TexelsDependOnNeitherThreadsNorSimd) {
  Scene scene = load_model(fs::path(TEXKILN_EXAMPLES) / "rock/rock.obj");
  set_normals(scene);
  std::vector<SourceView> views;
  for (const double azimuth : {0, 50, 170}) {
    const CameraOptions camera = {.orbit = Orbit{azimuth}};
    views.push_back({{"view",
                      [&scene, camera] {
                        return view(scene, {.size = {96, 96}, .camera = camera, .look = {.headlight = true}}).color;
                      }},
                     {camera}});
  }
  const ProjectionOptions options = {.bake = {.size = {160, 160}}, .depth = Depth::kFloat};
  const std::uint64_t expected = hash_texels(project_images(scene, views, options, {.threads = 1}).image);
  for (const Simd simd : get_supported_simd())
    EXPECT_EQ(hash_texels(project_images(scene, views, options, {3, simd}).image), expected) << name(simd);
}

}  // namespace
}  // namespace texkiln::test
