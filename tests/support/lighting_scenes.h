// Scenes with analytic solutions. Most use the test unit square as a floor, which lies at (u, -v, 0) and faces +Z.
#pragma once

#include <functional>
#include <string_view>

#include "bvh/ray_math.h"
#include "support/scenes.h"
#include "texkiln/bake.h"

namespace texkiln::test {

using rays::kInfinity;
using rays::kPi;

Material make_grey_material(float albedo);
Scene make_floor_scene(const Material& material = make_grey_material(0.5F));

struct PatchVertex {
  Vec3 position, normal;  // A zero normal selects flat shading.
  Vec2 uv;
};
/// Adds a parametric surface over the unit square, facing along cross(dP/du, dP/dv). Unless `is_baked`, it has no UVs
/// and only occludes.
void add_patch(Scene& scene, const std::string& name, Size steps, bool is_baked, const Material& material,
               const std::function<PatchVertex(float, float)>& get_vertex);
/// These are not baked. A box and a sphere face outwards.
void add_quad(Scene& scene, Vec3 corner, Vec3 edge_u, Vec3 edge_v, const Material& material = make_grey_material(0));
void add_box(Scene& scene, Vec3 low, Vec3 high, const Material& material = make_grey_material(0));
void add_sphere(Scene& scene, Vec3 center, float radius, const Material& material = make_grey_material(0));
/// Adds four walls and a ceiling, all facing inwards.
void add_room(Scene& scene, Vec3 low, Vec3 high, const Material& material);

SceneLight make_sun(Vec3 to_light, float lux = kPi);
SceneLight make_point_light(Vec3 position, float candela = kPi);

/// Returns options for 16x16 texels and 256 rays of unlimited length.
BakeOptions make_ray_test_options();
/// Bakes `map` and returns the first page.
BakedPage bake_first_page(const Scene& scene, std::string_view map, BakeOptions options, Depth depth = Depth::kFloat);
Image bake_map_image(const Scene& scene, std::string_view map, const BakeOptions& options, Depth depth = Depth::kFloat);

/// Errors of the first channel, against a function of the position on the floor.
struct ErrorStatistics {
  float maximum = 0, mean = 0, bias = 0;
};
ErrorStatistics measure_errors(const Image& image, const std::function<float(Vec3)>& expected);
ErrorStatistics measure_errors(const Image& image, float expected);
ErrorStatistics measure_errors(const Image& image, const Image& expected);

}  // namespace texkiln::test
