#include "texkiln/stitch.h"

#include "shading/bake/bake_helpers.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

/// All pages of one float map, dilated, as input for stitching.
class DilatedPages {
 public:
  DilatedPages(const Scene& scene, const Map& map, BakeOptions options) {
    const int margin = std::exchange(options.margin, 0);
    options.maps = {{&map, Depth::kFloat}};
    options.background = {-1000, -1000, -1000, -1000};
    const BakePlan plan = plan_bake(scene, options);
    seams = find_seams(scene, plan.atlas);
    baked_pages_ = bake(scene, options);
    shaded_masks_.resize(baked_pages_.size());
    filled_masks_.resize(baked_pages_.size());
    for (std::size_t k = 0; k < baked_pages_.size(); ++k) {
      Image& image = baked_pages_[k].maps[0].image;
      shaded_masks_[k] = compute_shaded_mask(image);
      filled_masks_[k] = copy_of(shaded_masks_[k]);
      run_in_task_arena({},
                        [&] { dilate(std::array{&image}, filled_masks_[k], margin, plan.pages[k].canvas.repeat, {}); });
      pages.push_back({plan.pages[k].set, plan.pages[k].canvas, &image, &shaded_masks_[k], &filled_masks_[k]});
    }
  }

  /// Replaces each filled texel with (v, 2v, 0, 1), where v is `transform` of the texel.
  void transform_texels(const std::function<float(Vec4)>& transform) {
    for (const StitchPage& page : pages) {
      for_each_filled(page, [&](int x, int y) {
        const float value = transform(page.image->texel(x, y));
        page.image->row<Vec4>(y)[x] = {value, 2 * value, 0, 1};
      });
    }
  }

  std::vector<float> get_values() const {
    std::vector<float> result;
    for (const StitchPage& page : pages) {
      for_each_filled(page, [&](int x, int y) { result.push_back(page.image->texel(x, y).x); });
    }
    return result;
  }

  double measure_seam_error() const { return seam_step(seams, pages); }

  std::vector<Seam> seams;
  std::vector<StitchPage> pages;

 private:
  static void for_each_filled(const StitchPage& page, const std::function<void(int, int)>& visit) {
    for (int y = 0; y < page.image->height(); ++y) {
      for (int x = 0; x < page.image->width(); ++x) {
        if (page.filled->at(x, y)) visit(x, y);
      }
    }
  }

  static TexelMask compute_shaded_mask(const Image& image) {
    TexelMask mask;
    mask.reshape(image.size());
    for (int index = 0; index < mask.grid().count(); ++index) {
      const Tile tile = mask.grid().tile(index);
      TexelMask::TileRows rows{};
      for (int y = 0; y < tile.size.height; ++y) {
        for (int x = 0; x < tile.size.width; ++x) {
          if (image.texel(tile.origin.x + x, tile.origin.y + y).x != -1000) rows[y] |= 1ULL << x;
        }
      }
      mask.set_tile(index, rows);
    }
    return mask;
  }

  std::vector<BakedPage> baked_pages_;
  std::vector<TexelMask> shaded_masks_, filled_masks_;
};

Vec2 compute_left_uv(float x, float y) { return {0.37F + 0.3F * x, 0.36F - 0.3F * y}; }
Vec2 compute_right_uv(float x, float y) {  // Rotated by 30 degrees.
  return {0.6F + 0.3F * (0.8660254F * x - 0.5F * y), 0.9F - 0.3F * (0.5F * x + 0.8660254F * y)};
}

void add_quad(Scene& scene, Vec2 min, Vec2 max, const std::function<Vec2(float, float)>& compute_uv) {
  const std::size_t first_vertex = scene.mesh.positions.size();
  add_object(scene, "", make_rectangle({min.x, -max.y}, {max.x, -min.y}));
  scene.parts.back().material = 0;
  for (std::size_t i = first_vertex; i < scene.mesh.positions.size(); ++i) {
    scene.mesh.uvs[0][i] = compute_uv(scene.mesh.positions[i].x, scene.mesh.positions[i].y);
  }
}

/// Returns two objects that share the edge x = 0, for y in [0, 1].
Scene make_split_plane(const std::function<Vec2(float, float)>& right_mapping = compute_right_uv) {
  Scene scene;
  add_quad(scene, {-1, 0}, {0, 1}, compute_left_uv);
  add_quad(scene, {0, 0}, {1, 1}, right_mapping);
  return scene;
}

/// Returns the irradiance at `position` from a point light at (0.2, 0.6, 0.4), near the seam.
float compute_irradiance(Vec4 position) {
  const double distance = length({position.x - 0.2, position.y - 0.6, 0.4});
  return static_cast<float>(0.4 / (distance * distance * distance));
}

DilatedPages bake_lit_pages(const Scene& scene, const AtlasOptions& atlas = {}, int margin = 16) {
  DilatedPages result(scene, find_map("position"), {.size = {64, 64}, .atlas = atlas, .margin = margin});
  result.transform_texels(compute_irradiance);
  return result;
}

double sample_bilinear(const Image& image, Vec2 uv) {
  const double x = uv.x * image.width() - 0.5, y = uv.y * image.height() - 0.5;
  const int left = static_cast<int>(x), top = static_cast<int>(y);
  const auto sample_row = [&](int row_index) {
    return std::lerp(double{image.texel(left, row_index).x}, image.texel(left + 1, row_index).x, x - left);
  };
  return std::lerp(sample_row(top), sample_row(top + 1), y - top);
}

struct StitchErrors {
  double seam_error = 0, reference_error = 0;  // Maxima along the seam.
};

StitchErrors measure_errors(const DilatedPages& plane) {
  StitchErrors errors;
  for (int k = 0; k <= 997; ++k) {
    const float y = static_cast<float>(k) / 997;
    const double left = sample_bilinear(*plane.pages.front().image, compute_left_uv(0, y));
    errors.seam_error = std::max(errors.seam_error,
                                 std::abs(left - sample_bilinear(*plane.pages.back().image, compute_right_uv(0, y))));
    errors.reference_error = std::max(errors.reference_error, std::abs(left - compute_irradiance({0, y})));
  }
  return errors;
}

void expect_stitched(const Scene& scene, const AtlasOptions& atlas = {}) {
  const DilatedPages plane = bake_lit_pages(scene, atlas);
  const StitchErrors before = measure_errors(plane);
  stitch(plane.seams, plane.pages);
  const StitchErrors after = measure_errors(plane);
  EXPECT_GT(before.seam_error, 0.05);
  EXPECT_LT(after.seam_error, before.seam_error / 10);
  EXPECT_LT(after.reference_error, before.reference_error + before.seam_error / 2);
}

TEST(Stitch, SamplesMatchAcrossSeamInOneObject) {
  Scene scene = make_split_plane();
  scene.parts[1].object = 0;
  scene.objects.pop_back();
  expect_stitched(scene);
}

TEST(Stitch, SamplesMatchAcrossTwoObjects) { expect_stitched(make_split_plane()); }

TEST(Stitch, DefaultFollowsMapTraitAndNotItsName) {
  const auto count_seams = [](const Map& map) {
    return plan_bake(make_split_plane(), {.maps = {{&map}}}).seams.size();
  };
  EXPECT_EQ(count_seams({.name = "ao"}), 0);
  EXPECT_GT(count_seams({.name = "custom", .stitching = Stitching::kByDefault}), 0);
}

TEST(Stitch, SamplesMatchAcrossTwoImages) {
  EXPECT_EQ(bake_lit_pages(make_split_plane(), {.split = Split::kObject}).pages.size(), 2);
  expect_stitched(make_split_plane(), {.split = Split::kObject});
}

TEST(Stitch, SamplesMatchAcrossUdimTilesAndRepeats) {
  const Scene scene = make_split_plane(
      [](float x, float y) { return Vec2{compute_right_uv(x, y).x + 2, compute_right_uv(x, y).y - 1}; });
  expect_stitched(scene, {.outside = Outside::kUdim});
  expect_stitched(scene, {.outside = Outside::kRepeat});
}

TEST(Stitch, UdimTileBorderIsSeam) {
  Scene scene;
  add_quad(scene, {-1, 0}, {0, 1}, [](float x, float y) { return Vec2{x + 1, y}; });
  add_quad(scene, {0, 0}, {1, 1}, [](float x, float y) { return Vec2{x + 1, y}; });
  const DilatedPages plane = bake_lit_pages(scene, {.outside = Outside::kUdim});
  ASSERT_EQ(plane.pages.size(), 2);
  const auto get_seam_error = [&] {
    return plane.pages[1].image->texel(0, 38).x - plane.pages[0].image->texel(63, 38).x;
  };
  const float before = get_seam_error();
  stitch(plane.seams, plane.pages);
  EXPECT_GT(before, 0.1);
  EXPECT_LT(std::abs(get_seam_error()), before / 100);
}

TEST(Stitch, StitchesCollinearEdgesAtTJunction) {
  Scene scene;
  add_quad(scene, {-1, 0}, {0, 1}, compute_left_uv);
  add_quad(scene, {2e-7F, 0}, {1, 0.3F}, compute_right_uv);
  add_quad(scene, {2e-7F, 0.3F}, {1, 1}, compute_right_uv);
  expect_stitched(scene);
}

TEST(Stitch, HardEdgesMaterialBordersAndGapsAreNotSeams) {
  const auto count_seams = [](const std::function<void(Scene&)>& mutate) {
    Scene scene = make_split_plane();
    mutate(scene);
    return find_seams(scene, plan_atlas(scene, {})).size();
  };
  EXPECT_EQ(count_seams([](Scene&) {}), 1);
  EXPECT_EQ(count_seams([](Scene& scene) { scene.parts[1].material = 1; }), 0);
  EXPECT_EQ(count_seams([](Scene& scene) { std::fill_n(scene.mesh.normals.begin(), 6, Vec3{0.1F, 0, 0.995F}); }), 0);
  EXPECT_EQ(count_seams(
                [](Scene& scene) { std::for_each_n(scene.mesh.positions.begin(), 6, [](Vec3& p) { p.z = 0.001F; }); }),
            0);
  EXPECT_EQ(count_seams([](Scene& scene) { scene = make_split_plane(compute_left_uv); }), 0);
}

TEST(Stitch, ModifiesOnlyTexelsAtSeam) {
  const DilatedPages plane = bake_lit_pages(make_split_plane());
  const std::vector<float> before = plane.get_values();
  stitch(plane.seams, plane.pages);
  const std::vector<float> after = plane.get_values();
  int changed_count = 0;
  for (std::size_t i = 0; i < before.size(); ++i) changed_count += before[i] != after[i] ? 1 : 0;
  EXPECT_GT(changed_count, 0);
  EXPECT_LE(changed_count, 2 * 3 * 21);  // Two sides, each under 21 texels long and at most 3 wide.
}

TEST(Stitch, HardShadowHasNoRingingOrNegativeValues) {
  DilatedPages plane(make_split_plane(), find_map("position"), {.size = {64, 64}});
  plane.transform_texels([](Vec4 position) { return position.y + position.x > 0.5F ? 100.0F : 0.0F; });
  const double before = plane.measure_seam_error();
  stitch(plane.seams, plane.pages);
  EXPECT_LT(plane.measure_seam_error(), before / 3);
  EXPECT_EQ(std::ranges::min(plane.get_values()), 0);
  EXPECT_EQ(std::ranges::max(plane.get_values()), 100);
  for (const float y : {0.0F, 0.1F, 0.2F, 0.3F}) {
    EXPECT_EQ(sample_bilinear(*plane.pages[0].image, compute_left_uv(0, y)), 0);
    EXPECT_EQ(sample_bilinear(*plane.pages[0].image, compute_right_uv(0, 1 - y)), 100);
  }
}

TEST(Stitch, IgnoresUnfilledAndInfiniteTexels) {
  const DilatedPages plane = bake_lit_pages(make_split_plane(), {}, 0);
  plane.pages[0].image->row<Vec4>(10)[23].x = INFINITY;
  stitch(plane.seams, plane.pages);
  const std::vector<float> values = plane.get_values();
  EXPECT_EQ(std::ranges::count_if(values, [](float value) { return !std::isfinite(value); }), 1);
  EXPECT_GT(std::ranges::min(values), 0);
}

TEST(Stitch, SeamErrorMatchesAnalyticValue) {
  const DilatedPages plane = bake_lit_pages(make_split_plane(), {.split = Split::kObject});
  for (int y = 0; y < 64; ++y) {
    std::fill_n(plane.pages[0].image->row<Vec4>(y), 64, Vec4{1, 1, 1, 1});
    std::fill_n(plane.pages[1].image->row<Vec4>(y), 64, Vec4{1, 4, 1, 1});
  }
  EXPECT_NEAR(plane.measure_seam_error(), std::sqrt(3.0), 1e-9);
  EXPECT_EQ(seam_step(plane.seams, std::span(plane.pages).first(1)), 0);
}

TEST(Stitch, OutputIsIndependentOfThreadCount) {
  const auto compute_hash = [](int thread_count) {
    const DilatedPages plane = bake_lit_pages(make_split_plane());
    stitch(plane.seams, plane.pages, {.threads = thread_count});
    return hash_texels(*plane.pages[0].image);
  };
  EXPECT_EQ(compute_hash(1), compute_hash(7));
}

TEST(Stitch, SeamCountIsBoundedForCoincidentEdges) {
  Scene scene;
  for (int k = 0; k < 100; ++k) {
    add_quad(scene, {-1, 0}, {0, 1}, compute_left_uv);
    add_quad(scene, {1e-7F, 0}, {1, 1}, compute_right_uv);
  }
  const std::size_t seam_count = find_seams(scene, plan_atlas(scene, {.uv_set = 0, .split = Split::kNone})).size();
  EXPECT_GT(seam_count, 0);
  EXPECT_LE(seam_count, 16 * 200);  // Out of 10,000 candidate pairs.
}

}  // namespace
}  // namespace texkiln::test
