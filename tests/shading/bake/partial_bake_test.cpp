// Banded, sharded and incrementally updated bakes must equal a full bake.

#include <map>
#include <set>

#include "base/digest.h"
#include "shading/bake/bake_helpers.h"
#include "support/files.h"
#include "support/random.h"
#include "support/testing.h"
#include "texkiln/retained.h"
#include "texkiln/tile_records.h"

namespace texkiln::test {
namespace {

struct Job {
  Scene scene;
  BakeOptions options;
};

Job make_random_job(int seed) {
  Random random(seed);
  Job job;
  for (int object = 0; object < 3; ++object) {
    std::vector<UvTriangle> triangles(4);
    for (UvTriangle& triangle : triangles) {
      const Vec2 center = {random.next_float(0, 1), random.next_float(0, 1)};
      for (Vec2& uv : triangle)
        uv = {center.x + random.next_float(-0.15F, 0.15F), center.y + random.next_float(-0.15F, 0.15F)};
    }
    add_object(job.scene, "", triangles, make_color_material({random.next_float(0, 1), 0.5, 0.25, 1}),
               0.05F * static_cast<float>(object));
  }
  job.scene.mesh.positions[1].x = seed % 5 == 0 ? 3e38F : job.scene.mesh.positions[1].x;
  job.options = {.size = {random.next_int(1, 200), random.next_int(1, 330)},
                 .atlas = {.split = Split::kNone, .outside = random.is_one_in(3) ? Outside::kClip : Outside::kRepeat},
                 .margin = std::array{0, 1, 16, 17, 70, 200}[seed % 6],
                 .background = {0.5, 0, 1, 1},
                 .samples = random.is_one_in(3) ? 2 : 1,
                 .overlap = random.is_one_in(2) ? Overlap::kMean : Overlap::kLast,
                 .rays = {.rays = 8},
                 .stitch = false};
  job.options.maps = {{&find_map("basecolor"), Depth::kUint8},
                      {&find_map("mask"), Depth::kUint8},
                      {&find_map("position"), Depth::kHalf},
                      {&find_map("triangle-id"), Depth::kUint16}};
  if (seed % 5 == 1) job.options.maps.push_back({&find_map("ao"), Depth::kUint16});
  return job;
}

std::vector<std::uint64_t> compute_map_hashes(const BakedPage& page) {
  std::vector<std::uint64_t> hashes;
  hashes.reserve(page.maps.size());
  for (const BakedMap& map : page.maps) hashes.push_back(hash_texels(map.image));
  return hashes;
}

std::vector<std::int64_t> collect_counts(const BakedPage& page) {
  std::vector<std::int64_t> counts = {page.covered, page.overlapped, page.skipped};
  for (const BakedMap& map : page.maps) {
    counts.insert(counts.end(),
                  {map.unfilled, map.non_finite.infinite, map.non_finite.first.value_or(Texel{-1, -1}).y});
  }
  return counts;
}

TEST(PartialBake, BandsMatchFullBake) {
  std::set<int> band_heights;
  for (int seed = 0; seed < 60; ++seed) {
    auto [scene, options] = make_random_job(seed);
    options.size.width += std::array{0, 600, 900, 2200}[seed / 15];  // Wider images have lower bands.
    const BakePlan plan = plan_bake(scene, options);
    Baker baker(scene, options, {.threads = 1});
    BakedPage expected, statistics;
    baker.bake(plan, plan.pages[0], expected);
    std::vector<Digest> digests(options.maps.size());
    bake_in_bands(
        baker, plan, plan.pages[0],
        [&](std::size_t map, const Image& band, int first, int row_count) {
          digests[map].add_rows(band, first, row_count);
          band_heights.insert(row_count);
        },
        statistics);
    for (std::size_t k = 0; k < digests.size(); ++k)
      EXPECT_EQ(digests[k].get_hash(), compute_map_hashes(expected)[k]) << seed << ", map " << k;
    EXPECT_EQ(collect_counts(statistics), collect_counts(expected)) << seed;
  }
  EXPECT_THAT(band_heights, testing::IsSupersetOf({kTileSide, 2 * kTileSide}));
}

TEST(PartialBake, ShardsAreBalancedAndMatchFullBake) {
  for (int seed = 0; seed < 30; ++seed) {
    auto [scene, options] = make_random_job(seed);
    options.stitch.reset();
    options.rays.denoise = true;
    const BakePlan plan = plan_bake(scene, options);
    std::map<int, std::string> records;
    std::vector<int> shard_sizes(1 + seed % 4);
    for (int index = 0; index < std::ssize(shard_sizes); ++index) {
      Baker baker(scene, options);
      Share shard = {index, static_cast<int>(shard_sizes.size())};
      shade_share(baker, plan, plan.pages[0], shard, [&](int tile, std::string_view record) {
        EXPECT_TRUE(records.emplace(tile, record).second);
        ++shard_sizes[index];
      });
    }
    EXPECT_LE(std::ranges::max(shard_sizes) - std::ranges::min(shard_sizes), 1);

    options.maps[0].depth = Depth::kFloat;  // Records are floats, so the merge may use any depth.
    Baker merger(scene, options);
    replay_records(merger, [&](const Page&, int tile) { return records.contains(tile) ? records.at(tile) : ""; });
    BakedPage merged;
    merger.bake(plan, plan.pages[0], merged);
    const BakedPage expected = std::move(bake(scene, options).at(0));
    EXPECT_EQ(compute_map_hashes(merged), compute_map_hashes(expected)) << seed;
    EXPECT_EQ(collect_counts(merged), collect_counts(expected)) << seed;
  }
}

TEST(PartialBake, RecordWithWrongLengthIsRejected) {
  const Scene scene = make_scene(kUnitSquare);
  const BakeOptions options = {.maps = {{&find_map("mask")}}, .size = {3, 3}};
  const BakePlan plan = plan_bake(scene, options);
  Baker baker(scene, options, {.threads = 1});
  Share single_shard;
  std::string record;
  shade_share(baker, plan, plan.pages[0], single_shard, [&](int, std::string_view bytes) { record = bytes; });
  BakedPage page;
  for (std::size_t size = 0; size <= record.size() + 1; ++size) {
    replay_records(baker, [&](const Page&, int) { return (record + "x").substr(0, size); });
    EXPECT_EQ(get_error_message([&] { baker.bake(plan, plan.pages[0], page); }) == "no error", size == record.size())
        << size;
  }
}

TEST(PartialBake, RetainedUpdateMatchesFullBake) {
  for (int seed = 0; seed < 12; ++seed) {
    auto [scene, options] = make_random_job(5 * seed + 2);
    options.atlas.outside = seed % 2 == 0 ? Outside::kClip : Outside::kRepeat;
    add_object(scene, "", make_rectangle({0.7F, 0.9F}, {1, 1}));
    RetainedBaker cache(scene, options);
    scene.materials.back().base_color = {0, 1, 0, 1};
    const Size size = options.size;
    const std::uint64_t initial_hash = hash_texels(cache.image());
    EXPECT_FALSE(cache.update({{size.width * 7 / 10 - 1, size.height * 9 / 10 - 1}, size}).empty());
    const BakedPage expected = std::move(bake(scene, options).at(0));
    EXPECT_NE(hash_texels(cache.image()), initial_hash);
    for (std::size_t k = 0; k < options.maps.size(); ++k)
      EXPECT_EQ(hash_texels(cache.image(k)), compute_map_hashes(expected)[k]) << seed;
  }
}

TEST(PartialBake, RetainedUpdateShadesOnlyDirtyTiles) {
  Scene scene = make_scene(kUnitSquare, make_color_material({1, 0, 0, 1}));
  RetainedBaker cache(scene, {.maps = {{&find_map("basecolor")}}, .size = {256, 256}});
  scene.materials[0].base_color = {0, 0, 1, 1};
  EXPECT_TRUE(cache.update({{-9, 300}, {5, 5}}).empty());
  EXPECT_EQ(cache.update({{70, 140}, {1, 1}}).size(), 3U);
  for (int k = 0; k < 16; ++k) EXPECT_EQ(cache.image().texel(k % 4 * 64, k / 4 * 64).z, k == 9 ? 1 : 0) << k;
}

}  // namespace
}  // namespace texkiln::test
