// Benchmarks each bake stage and each map, for triangle areas from 0.25 to 65536 texels.
#include <hwy/highway.h>

#include <cstring>

#include "base/text.h"
#include "benchmarks.h"
#include "texkiln/bake.h"
#include "texkiln/kernel.h"
#include "texkiln/read_file.h"
#include "texkiln/shader_maps.h"

namespace texkiln::bench {
namespace {

constexpr double kDefaultArea = 64;

/// Bakes a full page per iteration and reports only the time of `stage`. `area` is in texels per triangle.
void benchmark_stage(benchmark::State& state, const std::string& stage, double area, BakeOptions options, Simd simd) {
  const Map& map = *options.maps[0].map;
  const Scene scene = make_grid_scene(area);
  options.size = map.needs(Map::kRays) ? Size{256, 256} : kImageSize;
  if (map.needs(Map::kHighMesh)) options.high.scene = std::make_shared<Scene>(make_grid_scene(area / 16));
  if (map.kind == MapKind::kId) options.maps[0].depth = Depth::kFloat;
  const BakePlan plan = plan_bake(scene, options);
  Baker baker(scene, options, {.simd = simd});
  BakedPage page;
  baker.bake(plan, plan.pages[0], page);
  while (state.KeepRunning()) {
    if (stage == "prepare") baker.forget();
    baker.bake(plan, plan.pages[0], page);
    report_stage_time(state, page.times, stage);
  }
  const auto covered_count = static_cast<double>(page.covered);
  report_rate(state, "texels", covered_count);
  report_rate(state, "triangles", static_cast<double>(scene.mesh.triangles.size()));
  if (stage == "shade" && map.needs(Map::kTrials)) report_rate(state, "rays", covered_count * options.rays.rays);
}

/// Writes length(position) as a custom kernel. It is compiled for the baseline SIMD target, regardless of
/// Compute::simd.
void compute_origin_distance(KernelBatch& batch) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<float, 16> tag;
  const Channels position = batch.position();
  for (int i = 0; i < batch.count(); i += static_cast<int>(hn::Lanes(tag))) {
    const auto x = hn::Load(tag, position[0] + i), y = hn::Load(tag, position[1] + i),
               z = hn::Load(tag, position[2] + i);
    hn::Store(hn::Sqrt(x * x + y * y + z * z), tag, batch.output(0) + i);
  }
}

void benchmark_shader(benchmark::State& state, Simd simd) {
  const ShaderMaps shader(
      {TEXKILN_EXAMPLES "/marble.frag", [](const std::filesystem::path& path) { return read_file(path); }}, {});
  benchmark_stage(state, "shade", kDefaultArea, {.maps = {{shader.find("albedo")}}, .margin = 0}, simd);
}

Image make_grey_page(const Page& /*page*/, const Map& /*map*/) {
  Image image(kImageSize, {});
  std::memset(image.row(0), 128, image.stride() * kImageSize.height);
  return image;
}

}  // namespace

void register_bake_benchmarks(Simd simd) {
  const auto add_stage = [simd](const std::string& stage, const std::string& variant, const BakeOptions& options,
                                double area = kDefaultArea) {
    register_benchmark(format_text("{}/{}/area:{}", stage, variant, area), simd,
                       options.maps[0].map->needs(Map::kRays) ? 2 : 10,
                       [=](benchmark::State& state) { benchmark_stage(state, stage, area, options, simd); });
  };
  const auto request_map = [](const char* map, Depth depth = Depth::kUint8) {
    return std::vector<MapRequest>{{&find_map(map), depth}};
  };
  const std::vector<MapRequest> normals = request_map("world-normal"), colors = request_map("basecolor");

  add_stage("prepare", "ray-tree", {.maps = request_map("ao"), .margin = 0, .rays = {.rays = 8}}, 4);
  for (const double area : {0.25, 4.0, 64.0, 1024.0, 65536.0}) {
    add_stage("bin", "repeat", {.maps = normals, .margin = 0}, area);
    add_stage("cover", "center", {.maps = normals, .coverage = Coverage::kCenter, .margin = 0}, area);
    add_stage("cover", "conservative", {.maps = normals, .margin = 0}, area);
    add_stage("cover", "inner", {.maps = normals, .coverage = Coverage::kInner, .margin = 0}, area);
    if (area != kDefaultArea) add_stage("shade", "world-normal", {.maps = normals, .margin = 0}, area);
  }
  for (const Map& map : get_builtin_maps())
    add_stage("shade", map.name, {.maps = {{&map}}, .margin = 0, .rays = {.rays = 64}, .stitch = false});
  add_stage("shade", "basecolor-aa4", {.maps = colors, .margin = 0, .samples = 4});
  static const Map custom_map = kernel_map("own", 1, MapKind::kData, compute_origin_distance);
  add_stage("shade", "own-kernel", {.maps = {{&custom_map}}, .margin = 0});
  register_benchmark("shade/marble.frag/area:64", simd, 5,
                     [simd](benchmark::State& state) { benchmark_shader(state, simd); });
  for (const Depth depth : {Depth::kUint8, Depth::kUint16, Depth::kHalf, Depth::kFloat}) {
    add_stage("store", std::string(name(depth)), {.maps = request_map("world-normal", depth), .margin = 0});
  }
  add_stage("over", "alpha", {.maps = colors, .margin = 0, .over = {make_grey_page}});
  for (const char* map : {"ao", "light"})
    add_stage("refine", format_text("denoise-{}", map),
              {.maps = request_map(map), .rays = {.rays = 8, .denoise = true}});
  add_stage("dilate", "16", {.maps = normals});
  add_stage("dilate", "full", {.maps = normals, .margin = kFullMargin});
  add_stage("stitch", "basecolor", {.maps = colors, .stitch = true});
  add_stage("mips", "basecolor", {.maps = colors, .mips = true});
}

}  // namespace texkiln::bench
