#include "benchmarks.h"

#include <cmath>

#include "base/text.h"

namespace texkiln::bench {

Scene make_grid_scene(double texels_per_triangle) {
  const auto seam_row = static_cast<std::uint32_t>(
      std::lround(std::sqrt(kImageSize.width * kImageSize.height / 16.0 / texels_per_triangle)));
  const std::uint32_t cell_count = 2 * seam_row;
  Scene scene = {.objects = {{}}};
  Mesh& mesh = scene.mesh;
  for (std::uint32_t row = 0; row <= cell_count + 1; ++row) {
    const std::uint32_t y = row > seam_row ? row - 1 : row;  // The seam row is duplicated, once per island.
    for (std::uint32_t x = 0; x <= cell_count; ++x) {
      const float s = static_cast<float>(x) / cell_count - 0.5F, t = static_cast<float>(y) / cell_count - 0.5F;
      mesh.uvs[0].push_back({0.5F + 0.7F * s - 0.1F * t, (row > seam_row ? 0.53F : 0.47F) + 0.1F * s + 0.7F * t});
      mesh.positions.push_back({s, -t, 0.05F * std::sin(20 * s) * std::sin(20 * t) - (s * s + t * t) / 2});
      mesh.normals.push_back(
          to_float(normalize({s - std::cos(20 * s) * std::sin(20 * t), std::sin(20 * s) * std::cos(20 * t) - t, 1})));
      if (x == cell_count || row == seam_row || y == cell_count) continue;
      const std::uint32_t top_left = row * (cell_count + 1) + x, bottom_left = top_left + cell_count + 1;
      mesh.triangles.insert(mesh.triangles.end(),
                            {{top_left, bottom_left + 1, top_left + 1}, {top_left, bottom_left, bottom_left + 1}});
    }
  }
  scene.parts = {{.triangle_count = 2 * cell_count * cell_count, .uv_sets = 1, .has_normals = true}};
  scene.images = {{"noise", [] {
                     Image image(kImageSize, {});
                     for (std::uint32_t k = 0; k < 1U << 20; ++k)
                       image.row<std::uint32_t>(k >> 10)[k & 1023] = k * 0x9E3779B1U;
                     return image;
                   }}};
  const TextureRef texture = {.transform = {.u = {1.5, 0, 0}, .v = {0, 1.5, 0}}};  // The LOD is between two mip levels.
  scene.materials = {{.base_color_texture = texture,
                      .metallic_texture = {{texture, 2}},
                      .roughness_texture = {{texture, 1}},
                      .emissive = {1, 1, 1},
                      .emissive_texture = texture,
                      .normal_texture = texture}};
  return scene;
}

void register_benchmark(const std::string& title, Simd simd, int iteration_count,
                        const std::function<void(benchmark::State&)>& body) {
  benchmark::RegisterBenchmark(format_text("{}/{}", title, name(simd)).c_str(), body)
      ->UseManualTime()
      ->Iterations(iteration_count)
      ->Unit(benchmark::kMicrosecond);
}

void report_stage_time(benchmark::State& state, const StageTimes& times, const std::string& stage) {
  for (const auto& [name, milliseconds] : times.stages) {
    if (name == stage) return state.SetIterationTime(milliseconds / 1000);
  }
  state.SkipWithError("the requested stage is missing from StageTimes");
}

void report_rate(benchmark::State& state, const std::string& unit, double count) {
  state.counters[unit] = {count, benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace texkiln::bench

int main(int argc, char** argv) {
  for (const texkiln::Simd simd : texkiln::get_supported_simd()) {
    texkiln::bench::register_bake_benchmarks(simd);
    texkiln::bench::register_view_benchmarks(simd);
  }
  texkiln::bench::register_codec_benchmarks();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
