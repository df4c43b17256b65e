
#include <cmath>

#include "runtime/shading_batch.h"
#include "shading/conformance/simulated_gpu.h"
#include "support/files.h"
#include "support/random.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/normals.h"

namespace texkiln::test {
namespace {

constexpr Size kSize = {32, 32};
constexpr std::array kTieRules = {TieRule::kTopLeft, TieRule::kBottomLeft, TieRule::kTopRight, TieRule::kBottomRight};

BakeOptions make_options(std::string_view map, Coverage coverage = Coverage::kCenter, Depth depth = Depth::kUint8) {
  return {.maps = {{&find_map(map), depth}},
          .size = kSize,
          .atlas = {.uv_set = 0, .split = Split::kNone, .outside = Outside::kClip},
          .coverage = coverage,
          .margin = 0,
          .overlap = Overlap::kLast};
}

Image bake_image(const Scene& scene, const BakeOptions& options) {
  return std::move(bake(scene, options)[0].maps[0].image);
}

Ruling verify_image(const Scene& scene, const BakeOptions& options, const Image& image, const DriverModel& driver = {},
                    Holds holds = Holds::kValues) {
  const BakePlan plan = plan_bake(scene, options);
  const Exhibit input = {&image, holds, holds == Holds::kValues ? options.maps[0].map : nullptr};
  return Judge(scene, driver).judge(options, plan, plan.pages[0], {&input, 1});
}

template <typename T>
Image make_float_image(const std::vector<T>& values, Size size) {
  Image image(size, {1, Depth::kFloat});
  for (int y = 0; y < size.height; ++y) std::copy_n(&values[y * size.width], size.width, image.row<float>(y));
  return image;
}

/// Returns the diagnoses of the triangle IDs and the hit counts that `gpu` renders.
std::string diagnose_simulated_gpu(const Scene& scene, Size size, const SimulatedGpu& gpu, const DriverModel& driver) {
  std::vector<Vec4> corners;
  for (const Vec2 uv : scene.mesh.uvs[0]) corners.push_back({uv.x * 2 - 1, uv.y * 2 - 1, 0, 1});
  const GlCoverage coverage = gpu(corners, size);
  BakeOptions options = make_options("triangle-id", Coverage::kCenter, Depth::kFloat);
  options.size = size;
  return format_faults(verify_image(scene, options, make_float_image(coverage.triangles, size), driver)) + ", " +
         format_faults(verify_image(scene, options, make_float_image(coverage.hits, size), driver, Holds::kHits));
}

/// Returns a mesh whose vertices lie on texel centers or within a few subpixels, overlaid by disconnected triangles.
std::vector<UvTriangle> make_edge_case_layout(Random& random, Size size) {
  const auto near_center = [&](int texel) {
    return static_cast<float>(texel) + 0.5F + (random.is_one_in(2) ? 0 : random.next_float(-0.01F, 0.01F));
  };
  std::array<std::array<Vec2, 6>, 6> grid;
  for (int y = 0; y < 6; ++y) {
    for (int x = 0; x < 6; ++x) grid[y][x] = {near_center(6 * x - 2 + random.next_int(0, 2)), near_center(1 + 4 * y)};
  }
  std::vector<UvTriangle> triangles;
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < 5; ++x) {
      triangles.push_back({grid[y][x], grid[y][x + 1], grid[y + 1][x + 1]});
      triangles.push_back({grid[y][x], grid[y + 1][x], grid[y + 1][x + 1]});
    }
  }
  for (int k = 0; k < 6; ++k) {
    const auto point = [&] { return Vec2{near_center(random.next_int(-4, 35)), near_center(random.next_int(-4, 35))}; };
    const Vec2 p = point(), q = point();
    triangles.push_back(
        {p, q, k < 4 ? Vec2{q.x + random.next_float(-0.02F, 0.02F), q.y + random.next_float(-0.02F, 0.02F)} : point()});
  }
  return texels_to_uv(size, triangles);
}

Rgba8 get_pattern_texel(int x, int y) {
  const auto wave = [](double phase) { return static_cast<std::uint8_t>(128 + 100 * std::sin(phase)); };
  return {wave(0.4 * x), wave(0.5 * y + 1), wave(0.3 * (x - y)), wave(0.2 * (x + y))};
}

/// Returns two asymmetric islands with a smooth texture.
Scene make_textured_scene() {
  std::vector<UvTriangle> triangles = make_rectangle({2.2F, 3.3F}, {20.1F, 14.6F});
  triangles.push_back({Vec2{8, 18}, {29, 17}, {26, 27}});
  Scene scene = make_scene(texels_to_uv(kSize, triangles));
  scene.materials[0].base_color_texture = add_texture(scene, {64, 64}, get_pattern_texel);
  return scene;
}

Image transform_image(const Image& image, const std::function<Rgba8(Rgba8)>& transform) {
  return make_image(image.size(), [&](int x, int y) { return transform(get_rgba8(image, x, y)); });
}

std::string format_duties(const Ruling& result) {
  std::string text;
  for (std::size_t k = 0; k < result.duties.size(); ++k) {
    text += ".?+#"[static_cast<int>(result.duties[k])];
    if ((k + 1) % result.size.width == 0) text += '\n';
  }
  return text;
}

std::string classify_square(Vec2 min, Vec2 max, Coverage coverage, const DriverModel& driver) {
  const Scene scene = make_scene(texels_to_uv({8, 8}, make_rectangle(min, max)));
  BakeOptions options = make_options("mask", coverage);
  options.size = {8, 8};
  return format_duties(verify_image(scene, options, bake_image(scene, options), driver)).substr(0, 7 * 9);
}

TEST(CoverageAnalysis, TiesAreOptionalOnBoundaryButNotOnSharedEdge) {
  EXPECT_EQ(classify_square({0.5F, 0.5F}, {5.5F, 5.5F}, Coverage::kCenter, {}),
            "??????..\n"
            "?+###?..\n"
            "?#+##?..\n"
            "?##+#?..\n"
            "?###+?..\n"
            "??????..\n"
            "........\n");
  EXPECT_EQ(classify_square({0.5F, 0.5F}, {5.5F, 5.5F}, Coverage::kCenter, {.ties = TieRule::kBottomLeft}),
            "........\n"
            "#####...\n"
            "#####...\n"
            "#####...\n"
            "#####...\n"
            "#####...\n"
            "........\n");
}

TEST(CoverageAnalysis, TouchingCoversOnlyWithTouchCovers) {
  const auto classify_row = [](const DriverModel& driver, Coverage coverage = Coverage::kConservative) {
    return classify_square({2, 2}, {6, 6}, coverage, driver).substr(3 * 9, 8);
  };
  EXPECT_EQ(classify_row({.ties = TieRule::kTopLeft}), "..####..");
  EXPECT_EQ(classify_row({.ties = TieRule::kTopLeft, .touch_covers = true}), ".######.");
  EXPECT_EQ(classify_row({.ties = TieRule::kTopLeft, .overestimate = 0.01}), ".?####?.");
  EXPECT_EQ(classify_row({}, Coverage::kInner), "..#.##..");
}

TEST(ProbeDriver, FindsEveryGridRoundingAndTieRule) {
  for (const int bits : {4, 8, 11}) {
    for (const SnapRule rounding : {SnapRule::kNearest, SnapRule::kDown, SnapRule::kAny}) {
      const TieRule ties = kTieRules.at((bits + static_cast<int>(rounding)) % 4);
      const DriverModel probed = probe_driver(SimulatedGpu{bits, rounding, ties});
      EXPECT_EQ(std::tuple(probed.subpixel_bits, probed.rounding, probed.ties), std::tuple(bits, rounding, ties));
    }
  }
  EXPECT_EQ(probe_driver(SimulatedGpu{.ties = TieRule::kAny}).ties, TieRule::kAny);
  const DriverModel fine = probe_driver(SimulatedGpu{16});
  EXPECT_EQ(std::pair(fine.subpixel_bits, fine.rounding), std::pair(12, SnapRule::kAny));
}

TEST(Judge, AcceptsEveryConformantRasterizer) {
  Random random(1);
  for (int trial = 0; trial < 120; ++trial) {
    const Size size = random.is_one_in(2) ? kSize : Size{31, 29};
    const Scene scene = make_scene(make_edge_case_layout(random, size));
    const SimulatedGpu gpu = {random.is_one_in(2) ? 8 : random.next_int(4, 10), static_cast<SnapRule>(trial % 3),
                              kTieRules.at(trial % 4)};
    EXPECT_EQ(diagnose_simulated_gpu(scene, size, gpu, {gpu.subpixel_bits, gpu.rounding, gpu.ties}), "pass, pass")
        << trial;
    EXPECT_EQ(diagnose_simulated_gpu(scene, size, gpu, {std::min(gpu.subpixel_bits, 8)}), "pass, pass") << trial;
  }
}

TEST(Judge, RejectsRasterizerThatViolatesDriverModel) {
  Random random(2);
  const Scene scene = make_scene(make_edge_case_layout(random, kSize));
  const DriverModel declared = {8, SnapRule::kNearest, TieRule::kTopLeft};
  for (const SimulatedGpu gpu :
       {SimulatedGpu{4}, {8, SnapRule::kDown}, {8, SnapRule::kNearest, TieRule::kBottomRight}}) {
    EXPECT_THAT(diagnose_simulated_gpu(scene, kSize, gpu, declared), Not(StartsWith("pass")));
  }
}

TEST(Judge, AcceptsCpuBakeWithRandomOptions) {
  Random random(3);
  for (int trial = 0; trial < 150; ++trial) {
    BakeOptions options =
        make_options(std::array{"basecolor", "normal", "position", "orm", "triangle-id"}.at(trial % 5),
                     static_cast<Coverage>(trial % 3), static_cast<Depth>(random.next_int(0, 3)));
    options.size = {random.next_int(20, 70), random.next_int(20, 70)};
    options.samples = random.is_one_in(2) ? 1 : 1 << random.next_int(1, 4);
    options.margin = random.is_one_in(2) ? 0 : random.is_one_in(4) ? kFullMargin : random.next_int(1, 5);
    options.overlap = random.is_one_in(4) ? Overlap::kMean : Overlap::kLast;
    options.atlas.outside = random.is_one_in(2) ? Outside::kRepeat : Outside::kClip;
    options.background = {0.25F, 0, 1, 0.5F};
    Scene scene = make_scene(make_edge_case_layout(random, options.size), {.alpha_mode = AlphaMode::kBlend});
    TextureRef texture = add_texture(scene, {random.next_int(1, 90), 64}, get_pattern_texel);
    texture.transform.u = {random.next_float(-3, 3), random.next_float(-1, 1), 0.3F};
    texture.sampler = {static_cast<Wrap>(trial % 3), Wrap::kRepeat, static_cast<Filter>(random.next_int(0, 1)),
                       static_cast<Filter>(random.next_int(0, 1)), static_cast<MipFilter>(random.next_int(0, 2))};
    Material& material = scene.materials[0];
    material.base_color_texture = material.normal_texture = texture, material.metallic_texture = {texture, 1};
    const Image image = bake_image(scene, options);
    EXPECT_EQ(format_faults(verify_image(scene, options, image)), "pass") << trial;
    EXPECT_EQ(format_faults(verify_image(scene, options, image, {8, SnapRule::kNearest, TieRule::kTopLeft})), "pass")
        << trial;
  }
}

TEST(InjectedFault, HalfTexelShift) {
  const Scene scene = make_textured_scene();
  const auto get_explanation = [&](const BakeOptions& options, const Scene& faulty) {
    const Ruling result = verify_image(scene, options, bake_image(faulty, options));
    EXPECT_EQ(format_faults(result), "half-texel-shift");
    return result.verdicts[0].diagnoses.at(0).explanation;
  };
  Scene shifted_uvs = make_textured_scene(), shifted_texture = make_textured_scene();
  for (Vec2& uv : shifted_uvs.mesh.uvs[0]) uv = {uv.x + 0.5F / 32, uv.y - 0.5F / 32};
  shifted_texture.materials[0].base_color_texture->transform.u[2] = 0.5F / 32;
  BakeOptions dilated = make_options("position", Coverage::kConservative, Depth::kFloat);
  dilated.margin = 4;
  EXPECT_EQ(get_explanation(dilated, shifted_uvs), "the image is shifted by (0.5, -0.5) texels");
  EXPECT_EQ(get_explanation(make_options("basecolor"), shifted_uvs), "the outlines are shifted by (0.5, -0.5) texels");
  EXPECT_EQ(get_explanation(make_options("basecolor"), shifted_texture), "the values are shifted by (-0.5, 0) texels");
}

TEST(InjectedFault, FlippedY) {
  const Scene scene = make_textured_scene();
  const Image image = bake_image(scene, make_options("basecolor"));
  const Ruling result = verify_image(scene, make_options("basecolor"),
                                     make_image(kSize, [&](int x, int y) { return get_rgba8(image, x, 31 - y); }));
  EXPECT_EQ(format_faults(result), "flipped-y");
  EXPECT_EQ(result.verdicts[0].marks[3 * 32 + 10], Mark::kMissing);
  EXPECT_EQ(result.verdicts[0].marks[28 * 32 + 10], Mark::kExtra);
}

TEST(InjectedFault, DroppedSliver) {
  std::vector<UvTriangle> triangles = make_rectangle({2.7F, 10}, {30, 30});
  const Scene without_sliver = make_scene(texels_to_uv(kSize, triangles));
  triangles.push_back({Vec2{1.1F, 2.1F}, {6.9F, 2.1F}, {6.9F, 2.3F}});
  const Scene scene = make_scene(texels_to_uv(kSize, triangles));
  BakeOptions options = make_options("basecolor", Coverage::kConservative);
  options.margin = 2;
  const Ruling result = verify_image(scene, options, bake_image(without_sliver, options));
  const Verdict& image_result = result.verdicts[0];
  EXPECT_EQ(format_faults(result), "dropped-sliver");
  EXPECT_EQ(image_result.count(Mark::kMissing), 6);
  EXPECT_EQ(image_result.worst->texel, (Texel{1, 2}));
  EXPECT_EQ(image_result.worst->triangle, 2);
  EXPECT_THAT(image_result.diagnoses.at(0).explanation, HasSubstr("face 3"));
}

TEST(InjectedFault, CrackOfOneTexel) {
  const Scene scene = make_scene(texels_to_uv(kSize, make_rectangle({2, 2}, {30, 30})));
  Image image = bake_image(scene, make_options("mask"));
  image.row<std::uint8_t>(9)[9] = 0;
  const Ruling result = verify_image(scene, make_options("mask"), image);
  EXPECT_EQ(format_faults(result), "crack");
  EXPECT_EQ(result.verdicts[0].faults(), 1);
  EXPECT_EQ(result.verdicts[0].worst->texel, (Texel{9, 9}));
  image.row<std::uint8_t>(9)[9] = 255, image.row<std::uint8_t>(9)[20] = 0;
  EXPECT_EQ(format_faults(verify_image(scene, make_options("mask"), image)), "unnamed");
}

TEST(InjectedFault, DoubleHitOnASharedEdge) {
  const Scene scene = make_scene(texels_to_uv(kSize, make_rectangle({2, 2}, {30, 30})));
  EXPECT_EQ(diagnose_simulated_gpu(scene, kSize, {.ties = TieRule::kAny}, {}), "pass, double-hit");
}

TEST(InjectedFault, TransferFunctionAndSwizzle) {
  const Scene scene = make_textured_scene();
  const Image image = bake_image(scene, make_options("basecolor"));
  const auto expect_fault = [&](const std::function<Rgba8(Rgba8)>& transform, const std::string& fault) {
    Ruling result = verify_image(scene, make_options("basecolor"), transform_image(image, transform));
    EXPECT_EQ(format_faults(result), fault);
    EXPECT_EQ(result.verdicts[0].worst->mark, Mark::kWrongValue);
    EXPECT_TRUE(result.verdicts[0].worst->triangle);
    return std::move(result.verdicts[0]);
  };
  const auto apply_curve = [](const auto& curve) {
    return [curve](Rgba8 texel) {
      for (int k = 0; k < 3; ++k) texel[k] = texel[k] == 0 ? 0 : std::lround(255 * curve(texel[k] / 255.0));
      return texel;
    };
  };
  expect_fault(apply_curve([](double x) { return 1.055 * std::pow(x, 1 / 2.4) - 0.055; }), "doubled-srgb");
  expect_fault(apply_curve([](double x) { return std::pow((x + 0.055) / 1.055, 2.4); }), "missing-srgb");
  const Verdict swapped = expect_fault([](Rgba8 t) { return Rgba8{t[2], t[1], t[0], t[3]}; }, "swapped-channels");
  EXPECT_THAT(swapped.diagnoses.at(0).explanation, HasSubstr("BGRA"));
  const Verdict rotated = expect_fault([](Rgba8 t) { return Rgba8{t[3], t[0], t[1], t[2]}; }, "swapped-channels");
  EXPECT_THAT(rotated.diagnoses.at(0).explanation, HasSubstr("ARGB"));
}

TEST(InjectedFault, InvertedGreen) {
  Scene scene = make_textured_scene();
  scene.materials[0].normal_texture = scene.materials[0].base_color_texture;
  BakeOptions directx = make_options("normal", Coverage::kConservative);
  directx.margin = kFullMargin;
  const BakeOptions opengl = directx;
  directx.directx_normals = true;
  EXPECT_EQ(format_faults(verify_image(scene, opengl, bake_image(scene, directx))), "inverted-green");
  EXPECT_EQ(format_faults(verify_image(scene, directx, bake_image(scene, directx))), "pass");
}

TEST(InjectedFault, OptionMismatch) {
  const Scene scene = make_textured_scene();
  BakeOptions defaults = make_options("basecolor", Coverage::kConservative);
  defaults.margin = 16;
  const Ruling result = verify_image(scene, defaults, bake_image(scene, make_options("basecolor")));
  EXPECT_EQ(result.verdicts[0].diagnoses.at(0).explanation, "it is right for --coverage center --margin 0");
}

TEST(ErrorBounds, DetectsOneStepErrorInConstantValue) {
  const Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}), {.roughness = 100.0F / 255});
  Image image = bake_image(scene, make_options("roughness"));
  ++image.row<std::uint8_t>(7)[5];
  const Ruling result = verify_image(scene, make_options("roughness"), image);
  EXPECT_EQ(result.verdicts[0].faults(), 1);
  EXPECT_EQ(result.verdicts[0].worst->texel, (Texel{5, 7}));
  EXPECT_NEAR(result.verdicts[0].worst->error(), 1.0 / 255, 1e-6);
  EXPECT_EQ(format_faults(verify_image(scene, make_options("roughness"), image, {.tolerance = 1.0 / 255})), "pass");
}

TEST(ErrorBounds, DetectsSubtexelShiftAndNan) {
  const Scene scene = make_textured_scene();
  const BakeOptions options = make_options("uv", Coverage::kCenter, Depth::kFloat);
  Image image = bake_image(scene, options);
  image.row<Vec4>(7)[5].x += 0.02F / 32;
  image.row<Vec4>(8)[5].y = std::nanf("");
  const Verdict image_result = verify_image(scene, options, image).verdicts[0];
  EXPECT_EQ(image_result.count(Mark::kWrongValue), 2);
  EXPECT_EQ(image_result.worst->texel, (Texel{5, 8}));
}

TEST(ErrorBounds, AcceptsLodErrorOfOneThirdButNotOne) {
  const auto make_striped_scene = [](int side) {
    Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}));
    const auto stripes = [=](int x, int) { return Rgba8{static_cast<std::uint8_t>(x * 32 / side % 2 * 255)}; };
    scene.materials[0].metallic_texture = {add_texture(scene, {side, side}, stripes)};
    return scene;
  };
  // The stripes are 1 texel wide in the sampled mip level, and grey in the next.
  const Scene scene = make_striped_scene(128);
  const auto verify_blurred = [&](double levels) {
    Image image = bake_image(scene, make_options("metallic"));
    for (int k = 0; k < 32 * 32; ++k) {
      std::uint8_t& value = image.row<std::uint8_t>(k / 32)[k % 32];
      value = std::lround(std::lerp(value, 127.5, levels));
    }
    return verify_image(scene, make_options("metallic"), image).verdicts[0];
  };
  EXPECT_EQ(verify_blurred(0).widened, 0);
  EXPECT_EQ(verify_blurred(0.33).widened, 32 * 32);
  EXPECT_EQ(verify_blurred(1).faults(), 32 * 32);
}

TEST(DilationModel, VerifiesEveryMarginTexel) {
  const Scene scene = make_textured_scene();
  BakeOptions options = make_options("uv", Coverage::kConservative);
  options.margin = 2;
  Image image = bake_image(scene, options);
  image.row<Rgba8>(1)[10] = get_rgba8(image, 11, 1);
  const Ruling result = verify_image(scene, options, image);
  EXPECT_EQ(format_faults(result), "unnamed");
  EXPECT_EQ(result.verdicts[0].marks[32 + 10], Mark::kWrongMargin);
  EXPECT_EQ(format_faults(verify_image(scene, options, image, {.own_dilation = true})), "pass");
  options.margin = 1;
  EXPECT_EQ(format_faults(verify_image(scene, options, image, {.own_dilation = true})), "outside-only");
}

TEST(Multisampling, RejectsCenterSampleInPlaceOfMean) {
  Scene scene = make_textured_scene();
  add_object(scene, "red", texels_to_uv(kSize, make_rectangle({4.5F, 4.25F}, {12.5F, 9})),
             make_color_material({1, 0, 0, 1}));
  BakeOptions averaged = make_options("basecolor");
  averaged.samples = 4;
  const Verdict image_result = verify_image(scene, averaged, bake_image(scene, make_options("basecolor"))).verdicts[0];
  EXPECT_EQ(image_result.marks[6 * 32 + 4], Mark::kWrongValue);
  EXPECT_EQ(image_result.marks[6 * 32 + 8], Mark::kRight);
}

TEST(Multisampling, MasksHaveTheStandardOrder) {
  const Scene scene = make_scene(texels_to_uv(kSize, make_rectangle({0, 0}, {4.5F, 32})));
  BakeOptions options = make_options("mask");
  options.samples = 4;
  const BakePlan plan = plan_bake(scene, options);
  Image masks = count_samples(scene, plan, plan.pages[0], Holds::kSampleMask, 4);
  EXPECT_THAT(std::span(masks.row<std::uint16_t>(5) + 3, 3), ElementsAre(0b1111, 0b0101, 0));
  EXPECT_EQ(format_faults(verify_image(scene, options, masks, {}, Holds::kSampleMask)), "pass");
  masks.row<std::uint16_t>(5)[4] = 0b0100, masks.row<std::uint16_t>(6)[4] = 0b0111;
  const Verdict image_result = verify_image(scene, options, masks, {}, Holds::kSampleMask).verdicts[0];
  EXPECT_EQ(std::pair(image_result.marks[5 * 32 + 4], image_result.marks[6 * 32 + 4]),
            std::pair(Mark::kMissing, Mark::kExtra));
}

TEST(Judge, HardwareConservativeCoverageExtrapolates) {
  const Scene scene = make_scene(texels_to_uv(kSize, make_rectangle({2.8F, 2.8F}, {9.2F, 9.2F})));
  const BakeOptions options = make_options("uv", Coverage::kConservative, Depth::kFloat);
  const Image nearest = bake_image(scene, options);
  const Image at_centers = bake_image(make_scene(texels_to_uv(kSize, make_rectangle({2, 2}, {10, 10}))), options);
  EXPECT_EQ(verify_image(scene, options, at_centers).verdicts[0].faults(), 28);
  EXPECT_EQ(verify_image(scene, options, at_centers, {.extrapolates = true}).verdicts[0].faults(), 0);
  EXPECT_EQ(verify_image(scene, options, nearest, {.extrapolates = true}).verdicts[0].faults(), 28);
}

TEST(Judge, SupportsMapsThatDiscard) {
  Map discarding_map = find_map("uv");
  discarding_map.needed = Map::kOwnMask;
  discarding_map.shade = [](ShadingBatch& batch, Depth depth) {
    for (int k = 0; k < batch.get_blocks().get_value_count(); ++k) {
      if (batch.get_texel(k).x == 7) batch.mark_unfilled(k / kBlockTexels, 1 << k % kBlockTexels);
    }
    return find_map("uv").shade(batch, depth);
  };
  const Scene scene = make_textured_scene();
  BakeOptions without_discard = make_options("uv", Coverage::kConservative);
  without_discard.margin = 2;
  BakeOptions options = without_discard;
  options.maps[0].map = &discarding_map;
  EXPECT_EQ(format_faults(verify_image(scene, options, bake_image(scene, options))), "pass");
  EXPECT_EQ(verify_image(scene, options, bake_image(scene, without_discard)).verdicts[0].marks[8 * 32 + 7],
            Mark::kWrongMargin);
}

TEST(Judge, RejectsUnverifiableInput) {
  const Image image(kSize, {1, Depth::kUint8});
  BakeOptions options = make_options("mask");
  options.size = {8, 8};
  EXPECT_THAT(get_error_message([&] { verify_image(make_textured_scene(), options, image); }), HasSubstr("32x32"));
  EXPECT_THAT(get_error_message([&] { verify_image(make_textured_scene(), options, image, {0}); }),
              HasSubstr("--subpixel-bits"));
  options.size = kSize, options.atlas.outside = Outside::kRepeat;
  options.overlap = Overlap::kMean;  // Otherwise the occluded copies are culled.
  EXPECT_THAT(get_error_message([&] { verify_image(make_scene(make_rectangle({0, 0}, {1e5, 1e5})), options, image); }),
              HasSubstr("exceed the limit"));
  Scene scene = make_textured_scene();
  set_normals(scene);
  options.high.scene = std::make_shared<Scene>(scene);
  EXPECT_THAT(get_error_message([&] { verify_image(scene, options, image); }), HasSubstr("--high"));
}

}  // namespace
}  // namespace texkiln::test
