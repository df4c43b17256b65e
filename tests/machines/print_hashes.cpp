// Prints one hash per feature, for comparing builds. Fails if the supported SIMD targets give different hashes.

#include <bit>
#include <exception>
#include <numbers>
#include <print>

#include "base/digest.h"
#include "base/text.h"
#include "compression/block_codec.h"
#include "support/random.h"
#include "support/scenes.h"
#include "texkiln/bake.h"
#include "texkiln/bake_probes.h"
#include "texkiln/exact_math.h"
#include "texkiln/normals.h"
#include "texkiln/shader_maps.h"
#include "texkiln/unwrap.h"
#include "texkiln/view.h"

namespace texkiln::test {
namespace {

/// Returns the point at `uv` on a wavy torus, which is self-occluding and has a seam in both u and v.
Vec3 compute_torus_point(Vec2 uv) {
  const double major_angle = 2 * std::numbers::pi * uv.x, minor_angle = 2 * std::numbers::pi * uv.y;
  const double tube_radius = 0.4 + 0.05 * exact::sin(5 * major_angle),
               axis_distance = 1 + tube_radius * exact::cos(minor_angle);
  return to_float({axis_distance * exact::cos(major_angle), -tube_radius * exact::sin(minor_angle),
                   axis_distance * exact::sin(major_angle)});
}

Material make_noise_material(Scene& scene, int variant) {
  TextureRef ref = add_texture(scene, {37 + 27 * variant, 64}, [variant](int x, int y) {
    return std::bit_cast<Rgba8>(static_cast<std::uint32_t>(Random(variant << 20 | y << 10 | x).next_bits()));
  });
  ref.sampler = {static_cast<Wrap>(variant % 3), static_cast<Wrap>(variant / 2), static_cast<Filter>(variant % 2),
                 static_cast<Filter>(variant != 2), static_cast<MipFilter>((variant + 2) % 3)};
  ref.transform.u = {0.7F + 2.1F * static_cast<float>(variant), 0.3F, -2};
  return {.base_color = {0.9F, 0.8F, 0.7F, 0.9F},
          .base_color_texture = ref,
          .alpha_mode = static_cast<AlphaMode>(variant % 3),
          .metallic_texture = {{ref, 2}},
          .roughness_texture = {{ref, 1}},
          .occlusion_texture = {{ref, 0}},
          .emissive = variant == 0 ? Vec3{3, 1e-6F, 1e-39F} : Vec3{},
          .emissive_texture = ref,
          .normal_texture = ref};
}

/// Returns a torus of four objects. UV set 0 is slightly rotated, so that edges are not axis-aligned; set 1 wraps and
/// overlaps itself.
Scene make_torus(int segment_count) {
  Scene scene;
  const auto grid_uv = [&](int i, int j) {
    return Vec2{static_cast<float>(i) / segment_count, static_cast<float>(j) / segment_count};
  };
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    std::vector<UvTriangle> triangles;
    for (int i = quadrant * segment_count / 4; i < (quadrant + 1) * segment_count / 4; ++i) {
      for (int j = 0; j < segment_count; ++j) {
        for (const UvTriangle& triangle : make_rectangle(grid_uv(i, j), grid_uv(i + 1, j + 1)))
          triangles.push_back(triangle);
      }
    }
    const Material material = make_noise_material(scene, quadrant);
    add_object(scene, "", triangles, material, 0, 2);
  }
  Random random(1);
  for (std::size_t k = 0; k < scene.mesh.positions.size(); ++k) {
    Vec2& uv = scene.mesh.uvs[0][k];
    scene.mesh.positions[k] = compute_torus_point({uv.x < 1 ? uv.x : 0, uv.y < 1 ? uv.y : 0});
    uv = {0.15F + 0.8F * uv.x - 0.1F * uv.y, 0.05F + 0.1F * uv.x + 0.8F * uv.y};
    scene.mesh.uvs[1][k] = {1.9F * uv.x, uv.y};
    scene.mesh.colors.push_back({random.next_float(0, 1), random.next_float(0, 1), random.next_float(0, 1), 1});
  }
  set_normals(scene, {NormalOptions::Mode::kSmooth});
  return scene;
}

using HashFunction = std::function<std::uint64_t(const Compute&)>;

void print_hash(std::string_view feature, const HashFunction& hash) {
  const std::uint64_t expected = hash({});
  for (const Simd simd : get_supported_simd()) {
    if (hash({1, simd}) != expected) throw std::runtime_error(format_text("{} differs on {}", feature, name(simd)));
  }
  std::print("{:016x} {}\n", expected, feature);
}

/// Prints the hash of `maps` at every depth (ray-traced maps: float only). `configure` enables `feature` in the
/// baseline options.
void print_bake_hash(std::string_view feature, const Scene& scene, const std::vector<std::string>& maps,
                     const std::function<void(BakeOptions&)>& configure) {
  BakeOptions options = {.size = {70, 41}, .margin = 5, .overlap = Overlap::kLast, .stitch = false};
  options.atlas = {.uv_set = 0, .split = Split::kNone};
  options.rays.rays = 8;
  for (const std::string& name : maps) {
    const Map& map = find_map(name);
    for (const Depth depth : {Depth::kUint8, Depth::kUint16, Depth::kHalf, Depth::kFloat}) {
      if (map.needs(Map::kRays) && depth != Depth::kFloat) continue;
      if (can_store_ids(map, scene, depth)) options.maps.push_back({&map, depth});
    }
  }
  configure(options);
  print_hash(feature, [&](const Compute& compute) {
    Digest digest;
    for (const BakedPage& page : bake(scene, options, compute)) {
      for (const BakedMap& map : page.maps) {
        digest.add_number(hash_texels(map.image));
        for (const Image& level : map.mips) digest.add_number(hash_texels(level));
      }
    }
    return digest.get_hash();
  });
}

void print_map_hashes(const Scene& scene, const std::shared_ptr<const Scene>& high) {
  for (const Map& map : get_builtin_maps()) {
    print_bake_hash(map.name, scene, {map.name}, [&](BakeOptions& options) {
      if (map.needs(Map::kHighMesh)) options.high.scene = high;
      options.light.lights = {{.kind = SceneLight::Kind::kSun, .direction = {0.6F, -0.8F, 0}}};
    });
  }
}

void print_stage_hashes(const Scene& scene) {
  print_bake_hash("adaptive light", scene, {"light", "shadow", "light-direction"}, [](BakeOptions& options) {
    options.size = {20, 17};
    options.rays.rays = 0;
    options.light = {.sky = Sky{}, .light_radius = 0.1F};
    for (int k = 0; k < 9; ++k) options.light.lights.push_back({.position = {0.25F * k - 1, 1.5F, 1}});
  });
  const auto print_stage = [&](std::string_view feature, const std::function<void(BakeOptions&)>& configure) {
    print_bake_hash(feature, scene, {"basecolor", "normal", "position"}, configure);
  };
  print_stage("center coverage", [](BakeOptions& options) { options.coverage = Coverage::kCenter; });
  print_stage("inner coverage", [](BakeOptions& options) { options.coverage = Coverage::kInner; });
  print_stage("antialiasing", [](BakeOptions& options) { options.samples = 4; });
  print_stage("mean of overlaps",
              [](BakeOptions& options) { options.overlap = Overlap::kMean, options.atlas.uv_set = 1; });
  print_stage("full margin", [](BakeOptions& options) { options.margin = kFullMargin; });
  print_stage("stitching", [](BakeOptions& options) { options.stitch = true; });
  print_stage("mips", [](BakeOptions& options) { options.mips = true; });
  print_stage("blending", [](BakeOptions& options) {
    options.maps.resize(4);
    options.over.earlier = [size = options.size](const Page& /*page*/, const Map& /*map*/) {
      return make_image(size, [](int x, int y) { return std::bit_cast<Rgba8>(x * 0x30507U + y * 0x3010D0BU); });
    };
  });
}

void print_ray_hashes(const Scene& scene, const std::shared_ptr<const Scene>& high) {
  print_bake_hash("denoising", scene, {"ao", "light"}, [](BakeOptions& options) { options.rays.denoise = true; });
  print_bake_hash("projection", scene, {"normal", "basecolor"},
                  [&](BakeOptions& options) { options.high.scene = high; });
  print_bake_hash("sky and soft lights", scene, {"light", "shadow"}, [](BakeOptions& options) {
    options.rays.ground = true;
    options.light.sky = {.panorama = std::make_shared<Image>(make_image(
                             {16, 8}, [](int x, int y) { return std::bit_cast<Rgba8>(x * 0x0F0B07U + y * 0x1D03U); }))};
    options.light.lights = {
        {.kind = SceneLight::Kind::kSun, .direction = {0, -0.6F, 0.8F}},
        {.kind = SceneLight::Kind::kPoint, .position = {0, 0.2F, 0}, .range = 3},
        {.kind = SceneLight::Kind::kSpot, .position = {0, 0.5F, 3}, .inner_cone = 0.2, .outer_cone = 0.5}};
    options.light.sun_degrees = 5, options.light.light_radius = 0.1F, options.light.exposure = 0.3F;
  });
}

void print_shader_hashes(const Scene& scene) {
  const std::pair<const char*, const char*> shaders[] = {
      {"shader functions", R"(in vec3 position; out vec4 a, b, c;
        void main() {
          vec3 p = position * 7.3;
          a = vec4(sin(p.x), tan(p.y), atan(p.x, p.z), asin(clamp(position.y, -1.0, 1.0))) + sin(1.3) * exp(0.7);
          b = vec4(pow(abs(p.x), p.y), log(abs(p.z)), inversesqrt(abs(p.y)), fma(p.x, p.y, p.z) + p.x * p.y);
          c = vec4(round(p.x), mod(p.y, 0.37), min(sqrt(p.z), 1.0), 1e-39 * p.x);
        })"},
      {"shader control flow", R"(in vec3 position; out vec3 a;
        void main() {
          uint h = floatBitsToUint(position.x);
          for (int i = 0; i < int(9.0 * abs(position.z)); ++i) h = bitfieldReverse(h * 2654435761u) >> (h % 5u);
          if (h % 11u == 0u) discard;
          a = vec3(float(h), float(findMSB(h) / int(h % 3u)), float(int(position.y * 1e12)));
        })"},
      {"shader textures", R"(in vec2 uv; in vec3 normal; uniform sampler2D base_color_texture; out vec4 a, b;
        void main() {
          a = texture(base_color_texture, uv * 3.1) + textureLod(base_color_texture, uv, normal.x * 4.0);
          b = vec4(dFdx(normalize(normal)), fwidth(uv.x * uv.y));
        })"}};
  for (const auto& [feature, source] : shaders) {
    const ShaderMaps shader({feature, [&](const std::filesystem::path&) { return source; }}, {});
    print_bake_hash(feature, scene, {}, [&](BakeOptions& options) {
      for (const Map& map : shader.maps()) options.maps.push_back({&map, Depth::kFloat});
    });
  }
}

std::uint64_t compute_unwrap_hash(Scene scene, const Compute& compute) {
  const std::vector<Vec2>& uvs = scene.mesh.uvs[unwrap(scene, {.size = {256, 256}}, compute).uv_set];
  return Digest().add_bytes({reinterpret_cast<const char*>(uvs.data()), uvs.size() * sizeof(Vec2)}).get_hash();
}

std::uint64_t compute_probe_hash(Scene scene, const Compute& compute) {
  const BakeOptions options = {.rays = {.rays = 16}, .light = {.sky = Sky{}, .lights = {{.position = {0, 1, 0}}}}};
  ProbeSet set = plan_probes(scene, {.grid_counts = {{3, 1, 2}}});
  const ProbeBaker baker(scene, options, compute);
  baker.bake_probes(set, std::array{0, 1, 2, 3, 4, 5});
  const SphericalHarmonics sh = interpolate_probes(set, {0.3, 0, 0.2});
  Digest digest;
  digest.add_bytes({reinterpret_cast<const char*>(&sh), sizeof sh});
  for (const Image& level : prefilter_cube_map(baker.bake_cube_map({}, 4), compute))
    digest.add_number(hash_texels(level));
  bake_vertex_light(scene, std::array{0U}, options, compute);
  for (const Vec3 light : scene.mesh.vertex_light) {
    for (const LightEncoding encoding : {LightEncoding::kRgbe, LightEncoding::kUnity, LightEncoding::kPlayCanvas}) {
      const Vec4 stored = encode_light(light, encoding);
      digest.add_bytes({reinterpret_cast<const char*>(&stored), sizeof stored});
    }
  }
  return digest.get_hash();
}

std::uint64_t compute_pbr_hash(Scene scene, const Compute& compute) {
  scene.lights = {{.position = {0, 1, 1}}};
  for (Material& material : scene.materials) {
    material.probe = {{{1, 2, 3}, {0.5F, 0, 0}}};
    material.metallic = material.roughness = 0.3F;
    material.transmission = material.base_color.w = 0.6F;
    material.alpha_mode = AlphaMode::kBlend;
    material.double_sided = true;
  }
  const ViewOptions options = {
      .size = {90, 71}, .look = {.shading = Shading::kPbr}, .depth = Depth::kFloat, .blends = true};
  return hash_texels(view(scene, options, compute).color);
}

std::uint64_t compute_view_hash(const Scene& scene, const Compute& compute) {
  ViewOptions options = {.size = {90, 71}, .depth = Depth::kFloat, .samples = 4, .triangle_ids = true};
  options.camera.orbit = Orbit{.distance = 1.5};
  options.look = {.headlight = true, .exposure = 0.3, .tone_map = ToneMap::kAces};
  const View rendered = view(scene, options, compute);
  return Digest().add_number(hash_texels(rendered.color)).add_number(hash_texels(rendered.triangle_ids)).get_hash();
}

/// Omits ASTC, because Debian compiles astcenc with FMA contraction on aarch64.
void print_compression_hashes(const Scene& scene) {
  using enum BlockFormat;
  for (const BlockFormat format : {kBc3, kBc6h, kBc7}) {
    const Depth depth = format == kBc6h ? Depth::kFloat : Depth::kUint8;
    const BakeOptions options = {.maps = {{&find_map("basecolor"), depth}, {&find_map("world-normal"), depth}},
                                 .size = {70, 41},
                                 .atlas = {.uv_set = 0, .split = Split::kNone}};
    const std::vector<BakedPage> pages = bake(scene, options);
    print_hash(name(format), [&](const Compute& compute) {
      Digest digest;
      run_in_task_arena(compute, [&] {
        for (const BakedMap& map : pages[0].maps)
          digest.add_bytes(BlockEncoder(format, false).compress_image(map.image));
      });
      return digest.get_hash();
    });
  }
}

}  // namespace
}  // namespace texkiln::test

int main() try {
  using namespace texkiln;
  using namespace texkiln::test;
  const Scene scene = make_torus(16);
  const auto high = std::make_shared<const Scene>(make_torus(40));
  print_map_hashes(scene, high);
  print_stage_hashes(scene);
  print_ray_hashes(scene, high);
  print_shader_hashes(scene);
  print_compression_hashes(scene);
  print_hash("unwrapping", [&](const Compute& compute) { return compute_unwrap_hash(*high, compute); });
  print_hash("probes and vertex light", [&](const Compute& compute) { return compute_probe_hash(scene, compute); });
  print_hash("metallic-roughness view", [&](const Compute& compute) { return compute_pbr_hash(scene, compute); });
  print_hash("view", [&](const Compute& compute) { return compute_view_hash(scene, compute); });
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
