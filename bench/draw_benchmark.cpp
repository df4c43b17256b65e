// Times the programmable pipeline beside OpenGL, on a skinned, textured, blended scene of 100,000 triangles at 1080p.
// The CPU's time includes writing the final image; OpenGL's ends at glFinish(), without a readback.
#include <benchmark/benchmark.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "base/text.h"
#include "texkiln/command_list.h"
#include "texkiln/stopwatch.h"

namespace texkiln::bench {
namespace {

constexpr int kRingCount = 625, kSideCount = 80, kJointCount = 32;
constexpr double kTurn = 2 * std::numbers::pi;

constexpr std::string_view kVertexShader = R"(#version 330
uniform mat4 joint_matrices[32], clip_from_world;
in vec3 position, normal;
in vec2 uv;
in vec4 joints, weights;
out vec3 world_normal;
out vec2 surface_uv;
void main() {
  mat4 skin = weights.x * joint_matrices[int(joints.x)] + weights.y * joint_matrices[int(joints.y)] +
              weights.z * joint_matrices[int(joints.z)] + weights.w * joint_matrices[int(joints.w)];
  gl_Position = clip_from_world * (skin * vec4(position, 1.0));
  world_normal = mat3(skin) * normal;
  surface_uv = uv;
})";

constexpr std::string_view kFragmentShader = R"(#version 330
uniform sampler2D albedo;
in vec3 world_normal;
in vec2 surface_uv;
out vec4 color;
void main() {
  vec4 texel = texture(albedo, surface_uv);
  color = vec4(texel.rgb * (0.3 + 0.7 * abs(dot(normalize(world_normal), vec3(0.48, 0.6, 0.64)))), 0.7 * texel.a);
})";

Double3 get_knot_point(double t) {
  const double radius = 2 + std::cos(3 * kTurn * t);
  return {1.8 * radius * std::cos(2 * kTurn * t), radius * std::sin(2 * kTurn * t), std::sin(3 * kTurn * t)};
}

/// A torus knot, whose rings each follow four joints.
void add_mesh(DrawCommand& draw) {
  std::array<std::vector<std::uint32_t>, 5> arrays;
  std::vector<std::uint32_t> indices;
  const auto append = [&](int array, std::initializer_list<double> values) {
    for (const double value : values) arrays[array].push_back(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  };
  for (int ring = 0; ring <= kRingCount; ++ring) {
    const double t = 1.0 * ring / kRingCount, joint = std::floor(t * kJointCount), blend = t * kJointCount - joint;
    const Double3 tangent = normalize(get_knot_point(t + 1e-4) - get_knot_point(t));
    const Double3 across = normalize(cross(tangent, {0, 0, 1})), up = cross(across, tangent);
    const auto get_joint = [&](int offset) { return std::fmod(joint + offset, kJointCount); };
    for (int side = 0; side <= kSideCount; ++side) {
      const Double3 normal = across * std::cos(kTurn * side / kSideCount) + up * std::sin(kTurn * side / kSideCount);
      const Double3 point = get_knot_point(t) + normal * 0.55;
      append(0, {point.x, point.y, point.z});
      append(1, {normal.x, normal.y, normal.z});
      append(2, {10 * t, 1.0 * side / kSideCount});
      append(3, {get_joint(0), get_joint(1), get_joint(2), get_joint(3)});
      append(4, {(1 - blend) / 3, 1.0 / 3, 1.0 / 3, blend / 3});
      const std::uint32_t first = ring * (kSideCount + 1) + side, next = first + kSideCount + 1;
      if (ring < kRingCount && side < kSideCount)
        indices.insert(indices.end(), {first, next, first + 1, first + 1, next, next + 1});
    }
  }
  constexpr std::array kNames = {"position", "normal", "uv", "joints", "weights"};
  for (int k = 0; k < 5; ++k)
    draw.attributes.push_back(
        {kNames[k], std::array{3, 3, 2, 4, 4}[k], 0, std::make_shared<std::vector<std::uint32_t>>(arrays[k])});
  draw.count = indices.size();
  draw.indices = std::make_shared<std::vector<std::uint32_t>>(indices);
}

std::shared_ptr<LayeredTexture> make_texture() {
  Image image({1024, 1024}, {});
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x)
      image.row<std::uint32_t>(y)[x] = ((x / 32 * 73 + y / 32 * 151) * 2654435761U ^ x * y % 32) | 0xC0404040;
  }
  const auto texture = std::make_shared<LayeredTexture>();
  texture->levels.emplace_back().push_back(std::move(image));
  run_in_task_arena({}, [&] { texture->generate_mips(); });
  return texture;
}

CommandList make_scene() {
  const auto compile = [](std::string_view text, ShaderStage stage) {
    return Shader({"benchmark", [text](const auto& /*path*/) { return std::string(text); }, {}, stage});
  };
  DrawCommand draw(std::make_shared<ShaderProgram>(compile(kVertexShader, ShaderStage::kVertex),
                                                   compile(kFragmentShader, ShaderStage::kFragment)));
  add_mesh(draw);
  for (int joint = 0; joint < kJointCount; ++joint) {
    const double angle = 0.08 * std::sin(kTurn * joint * 5 / kJointCount), c = std::cos(angle), s = std::sin(angle);
    draw.set_uniform(format_text("joint_matrices[{}]", joint),
                     Matrix{{c, s, 0, 0, -s, c, 0, 0, 0, 0, 1, 0, 0, 0, angle, 1}}.values);
  }
  draw.set_uniform("clip_from_world", Matrix{{1.62, 0, 0, 0, 0, 2.88, 0, 0, 0, 0, -1.2, -1, 0, 0, 9.8, 10}}.values);
  draw.textures.push_back({"albedo", make_texture()});
  draw.state.depth_test = CompareOp::kLess;
  draw.state.depth_write = false;
  constexpr BlendState::Equation kOver = {BlendFactor::kSourceAlpha, BlendFactor::kOneMinusSourceAlpha};
  draw.state.blend = {kOver, {BlendFactor::kOne, kOver.destination}};
  return {.name = "benchmark", .size = {1920, 1080}, .commands = {ClearCommand{Vec4{0.1F, 0.1F, 0.2F, 1}, 1}, draw}};
}

/// Alternates between the back ends, so that both meet the same state of the machine.
void benchmark_frames(benchmark::State& state, Simd simd) {
  const CommandList without_readback = make_scene();
  CommandList with_readback = without_readback;
  with_readback.commands.emplace_back(ReadCommand());
  const std::array renderers = {make_cpu_renderer(with_readback, {.simd = simd}), make_gl_renderer(without_readback)};
  std::array<std::vector<Image>, 2> images;
  std::array best_ms = {HUGE_VAL, HUGE_VAL};
  while (state.KeepRunning()) {
    for (int k = 0; k < 2; ++k) {
      Stopwatch stopwatch;
      renderers[k]->render_frame(images[k]);
      best_ms[k] = std::min(best_ms[k], stopwatch.measure_lap());
    }
  }
  state.counters = {{"cpu_ms", best_ms[0]}, {"opengl_ms", best_ms[1]}, {"ratio", best_ms[1] / best_ms[0]}};
}

}  // namespace
}  // namespace texkiln::bench

int main(int argc, char** argv) {
  for (const texkiln::Simd simd : texkiln::get_supported_simd()) {
    benchmark::RegisterBenchmark(texkiln::format_text("draw/{}", name(simd)).c_str(), texkiln::bench::benchmark_frames,
                                 simd)
        ->Iterations(30)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
