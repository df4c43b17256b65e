#include "support/lighting_scenes.h"

namespace texkiln::test {

using namespace rays;

Material make_grey_material(float albedo) { return {.base_color = {albedo, albedo, albedo, 1}}; }

Scene make_floor_scene(const Material& material) { return make_scene(make_rectangle({0, 0}, {1, 1}), material); }

void add_patch(Scene& scene, const std::string& name, Size steps, bool is_baked, const Material& material,
               const std::function<PatchVertex(float, float)>& get_vertex) {
  std::vector<UvTriangle> triangles;
  for (int y = 0; y < steps.height; ++y) {
    for (int x = 0; x < steps.width; ++x) {
      const Vec2 low = {static_cast<float>(x), static_cast<float>(y)}, high = {low.x + 1, low.y + 1};
      triangles.push_back({low, Vec2{high.x, low.y}, high}), triangles.push_back({low, high, Vec2{low.x, high.y}});
    }
  }
  Mesh& mesh = scene.mesh;
  const std::size_t first = mesh.positions.size();
  add_object(scene, name, texels_to_uv(steps, triangles), material);
  scene.parts.back().uv_sets = is_baked ? 1 : 0;
  for (std::size_t k = first; k < mesh.positions.size(); ++k) {
    const PatchVertex vertex = get_vertex(mesh.uvs[0][k].x, mesh.uvs[0][k].y);
    mesh.positions[k] = vertex.position, mesh.normals[k] = vertex.normal, mesh.uvs[0][k] = vertex.uv;
  }
  for (std::size_t k = first; k < mesh.positions.size(); ++k) {
    const Vec3* const p = &mesh.positions[k / 3 * 3];
    if (mesh.normals[k] == Vec3{})
      mesh.normals[k] = to_float(normalize(cross(to_double(p[1] - p[0]), to_double(p[2] - p[0]))));
  }
}

void add_quad(Scene& scene, Vec3 corner, Vec3 edge_u, Vec3 edge_v, const Material& material) {
  add_patch(scene, "quad", {1, 1}, false, material,
            [&](float a, float b) { return PatchVertex{corner + edge_u * a + edge_v * b}; });
}

void add_box(Scene& scene, Vec3 low, Vec3 high, const Material& material) {
  const Corners edges = {Vec3{high.x - low.x, 0, 0}, Vec3{0, high.y - low.y, 0}, Vec3{0, 0, high.z - low.z}};
  for (int k = 0; k < 3; ++k) {
    add_quad(scene, low, edges[(k + 2) % 3], edges[(k + 1) % 3], material);
    add_quad(scene, low + edges[k], edges[(k + 1) % 3], edges[(k + 2) % 3], material);
  }
}

void add_room(Scene& scene, Vec3 low, Vec3 high, const Material& material) {
  const Corners edges = {Vec3{high.x - low.x, 0, 0}, Vec3{0, high.y - low.y, 0}, Vec3{0, 0, high.z - low.z}};
  for (int k = 0; k < 3; ++k) {
    if (k < 2) add_quad(scene, low, edges[(k + 1) % 3], edges[(k + 2) % 3], material);
    add_quad(scene, low + edges[k], edges[(k + 2) % 3], edges[(k + 1) % 3], material);
  }
}

void add_sphere(Scene& scene, Vec3 center, float radius, const Material& material) {
  add_patch(scene, "sphere", {64, 32}, false, material, [&](float u, float v) {
    const Vec2 azimuth = sample_unit_circle(u == 1 ? 0 : u), polar = sample_unit_circle(v / 2);
    const float width = v == 0 || v == 1 ? 0 : polar.y;
    const Vec3 normal = {azimuth.x * width, azimuth.y * width, -polar.x};
    return PatchVertex{center + normal * radius, normal};
  });
}

SceneLight make_sun(Vec3 to_light, float lux) { return {SceneLight::Kind::kSun, {lux, lux, lux}, {}, -to_light}; }

SceneLight make_point_light(Vec3 position, float candela) {
  return {SceneLight::Kind::kPoint, {candela, candela, candela}, position};
}

BakeOptions make_ray_test_options() { return {.size = {16, 16}, .rays = {.rays = 256, .distance = kInfinity}}; }

BakedPage bake_first_page(const Scene& scene, std::string_view map, BakeOptions options, Depth depth) {
  options.maps = {{&find_map(map), depth}};
  return std::move(bake(scene, options).at(0));
}

Image bake_map_image(const Scene& scene, std::string_view map, const BakeOptions& options, Depth depth) {
  return std::move(bake_first_page(scene, map, options, depth).maps[0].image);
}

ErrorStatistics measure_errors(const Image& image, const std::function<float(Vec3)>& expected) {
  ErrorStatistics errors;
  const auto count = static_cast<float>(image.width() * image.height());
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const float error = image.texel(x, y).x - expected({(x + 0.5F) / image.width(), -(y + 0.5F) / image.height(), 0});
      errors = {std::isnan(error) ? kInfinity : std::max(errors.maximum, std::abs(error)),
                errors.mean + std::abs(error) / count, errors.bias + error / count};
    }
  }
  errors.bias = std::abs(errors.bias);
  return errors;
}

ErrorStatistics measure_errors(const Image& image, float expected) {
  return measure_errors(image, [=](Vec3 /*point*/) { return expected; });
}

ErrorStatistics measure_errors(const Image& image, const Image& expected) {
  return measure_errors(image, [&](Vec3 p) { return expected.texel(p.x * image.width(), -p.y * image.height()).x; });
}

}  // namespace texkiln::test
