
#include <cfenv>

#include "shading/bake/bake_helpers.h"
#include "support/random.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

/// Returns large and tiny triangles that overlap and wrap, with every attribute, filter and texture type.
Scene make_stress_scene() {
  Random random(7);
  Scene scene;
  for (int object = 0; object < 6; ++object) {
    std::vector<UvTriangle> triangles(object == 0 ? 3 : 1000);
    for (UvTriangle& triangle : triangles) {
      const Vec2 center = {random.next_float(-0.1F, 0.7F), random.next_float(0.3F, 1.1F)};
      const float radius = object == 0 ? 0.4F : 0.004F * static_cast<float>(object);
      for (Vec2& uv : triangle)
        uv = {center.x + random.next_float(-radius, radius), center.y + random.next_float(-radius, radius)};
    }
    TextureRef ref = add_texture(scene, {37 + 27 * object, 64}, [object](int x, int y) {
      return std::bit_cast<Rgba8>(static_cast<std::uint32_t>(Random(object << 20 | y << 10 | x).next_bits()));
    });
    ref.sampler = {static_cast<Wrap>(object % 3), static_cast<Wrap>(object / 2), static_cast<Filter>(object % 2),
                   static_cast<Filter>(object != 3), static_cast<MipFilter>((object + 2) % 3)};
    ref.uv_set = object % 2;
    ref.transform.u = {random.next_float(0, 9), 0.3F, -2};
    const Material material = {.base_color = {0.9F, 0.8F, 0.7F, 0.6F},
                               .base_color_texture = ref,
                               .alpha_mode = AlphaMode::kBlend,
                               .metallic_texture = {{ref, 2}},
                               .roughness_texture = {{ref, 1}},
                               .occlusion_texture = {{ref, 0}},
                               .emissive = {3, 1e-6F, 1e-39F},
                               .emissive_texture = ref,
                               .normal_texture = ref};
    add_object(scene, "", triangles, material, static_cast<float>(object), 2);
  }
  for (Vec3& normal : scene.mesh.normals)
    normal = to_float(normalize({random.next_float(-1, 1), random.next_float(-1, 1), 1}));
  for (Vec2& uv : scene.mesh.uvs[1]) uv = {uv.y * 2 + random.next_float(0, 0.01F), uv.x};
  scene.mesh.colors.resize(scene.mesh.positions.size());
  for (Vec4& color : scene.mesh.colors)
    color = {random.next_float(0, 1), random.next_float(0, 1), random.next_float(0, 1), random.next_float(0, 1)};
  return scene;
}

/// Returns the combined hash of the material and geometry maps at every depth, with and without averaging.
std::uint64_t compute_bake_hash(const Scene& scene, const Compute& compute) {
  BakeOptions options = {.size = {150, 131}, .atlas = {.uv_set = 0, .split = Split::kNone}, .margin = 20};
  for (const char* name : {"basecolor", "metallic", "roughness", "emissive", "orm", "normal", "world-normal",
                           "position", "uv", "vertex-color", "mask", "material-id", "object-id", "triangle-id"}) {
    for (const Depth depth : {Depth::kUint8, Depth::kUint16, Depth::kHalf, Depth::kFloat}) {
      if (can_store_ids(find_map(name), scene, depth)) options.maps.push_back({&find_map(name), depth});
    }
  }
  std::uint64_t hash = 0;
  for (const auto& [overlap, samples] : {std::pair{Overlap::kLast, 1}, {Overlap::kMean, 2}}) {
    options.overlap = overlap, options.samples = samples;
    const std::vector<BakedPage> pages = bake(scene, options, compute);
    for (const BakedMap& map : pages.at(0).maps) hash = hash * 31 + hash_texels(map.image);
  }
  return hash;
}

// A change to this hash changes users' output, and must be noted in the changelog.
constexpr std::uint64_t kGoldenHash = 2597207410253390057U;

TEST(Determinism, HashIsIndependentOfThreadCountAndSimdTarget) {
  const Scene scene = make_stress_scene();
  for (const Simd simd : get_supported_simd()) {
    for (const int threads : {1, 2, 7}) {
      EXPECT_EQ(compute_bake_hash(scene, {threads, simd}), kGoldenHash) << name(simd) << ", " << threads << " threads";
    }
  }
}

TEST(Determinism, HashIsIndependentOfCallerRoundingMode) {
  const Scene scene = make_stress_scene();
  std::fesetround(FE_UPWARD);
  const std::uint64_t hash = compute_bake_hash(scene, {});
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(hash, kGoldenHash);
}

}  // namespace
}  // namespace texkiln::test
