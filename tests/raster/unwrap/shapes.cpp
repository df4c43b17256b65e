#include "raster/unwrap/shapes.h"

#include <numbers>

#include "texkiln/exact_math.h"

namespace texkiln::test {
namespace {

double sin_turns(double turns) { return exact::sin(2 * std::numbers::pi * turns); }
double cos_turns(double turns) { return exact::cos(2 * std::numbers::pi * turns); }

void append_shape(Shape& target, const Shape& shape) {
  const auto first = static_cast<std::uint32_t>(target.positions.size());
  target.positions.insert(target.positions.end(), shape.positions.begin(), shape.positions.end());
  for (const auto& [a, b, c] : shape.triangles) target.triangles.push_back({first + a, first + b, first + c});
}

Shape make_random_shape(Random& random) {
  const int detail = random.next_int(3, 16);
  const double a = random.next_float(0.01F, 1), b = random.next_float(0.01F, 1);
  switch (random.next_int(0, 6)) {
    case 0: return make_sphere(detail);
    case 1: return make_torus(detail, 0.7 * a);
    case 2: return make_box({1, a, b * b});
    case 3: return make_plate(1, a * a * a);
    case 4: return make_spiral_ramp();
    case 5: return make_triangle_soup(random, 3 * detail);
    default:
      return make_parametric_surface(
          detail, detail, [&](double s, double t) { return Double3{s, t, 0.2 * a * random.next_float(0, 1)}; });
  }
}

}  // namespace

Shape make_parametric_surface(int column_count, int row_count, const std::function<Double3(double, double)>& position) {
  Shape shape;
  for (int y = 0; y <= row_count; ++y) {
    for (int x = 0; x <= column_count; ++x) {
      const std::uint32_t vertex = shape.positions.size(), below = vertex + column_count + 1;
      shape.positions.push_back(to_float(position(1.0 * x / column_count, 1.0 * y / row_count)));
      if (x == column_count || y == row_count) continue;
      shape.triangles.push_back({vertex, vertex + 1, below + 1});
      shape.triangles.push_back({vertex, below + 1, below});
    }
  }
  return shape;
}

Shape make_plate(double width, double height) {
  return make_parametric_surface(1, 1, [&](double s, double t) { return Double3{s * width, t * height, 0}; });
}

Shape make_sphere(int ring_count) {
  return make_parametric_surface(2 * ring_count, ring_count, [](double s, double t) {
    const double radius = t == 1 ? 0 : sin_turns(t / 2);
    return Double3{radius * cos_turns(s), radius * sin_turns(s), -cos_turns(t / 2)};
  });
}

Shape make_torus(int ring_count, double minor_radius) {
  return make_parametric_surface(2 * ring_count, ring_count, [&](double s, double t) {
    const double radius = 1 + minor_radius * cos_turns(t);
    return Double3{radius * cos_turns(s), radius * sin_turns(s), minor_radius * sin_turns(t)};
  });
}

Shape make_spiral_ramp() {
  return make_parametric_surface(2, 48, [](double s, double t) {
    return Double3{(1 + s) * cos_turns(2 * t), (1 + s) * sin_turns(2 * t), 0.1 * t};
  });
}

Shape make_box(Double3 size) {
  Shape shape;
  for (int face = 0; face < 6; ++face) {
    append_shape(shape, make_parametric_surface(1, 1, [&](double s, double t) {
                   const std::array p = face < 3 ? std::array{s, t, 1.0} : std::array{t, s, 0.0};
                   return Double3{size.x * p[face % 3], size.y * p[(face + 1) % 3], size.z * p[(face + 2) % 3]};
                 }));
  }
  return shape;
}

Shape make_triangle_soup(Random& random, int triangle_count) {
  constexpr int kPoints = 9;
  Shape shape = make_plate(1, 1);
  const auto random_coordinate = [&] { return 0.5F * static_cast<float>(random.next_int(0, 2)); };
  const auto random_vertex = [&] { return static_cast<std::uint32_t>(random.next_int(0, kPoints - 1)); };
  while (shape.positions.size() < kPoints)
    shape.positions.push_back({random_coordinate(), random_coordinate(), random_coordinate()});
  for (int k = 0; k < triangle_count; ++k)
    shape.triangles.push_back({random_vertex(), random_vertex(), random_vertex()});
  return shape;
}

void add_shape(Scene& scene, const std::string& name, const Shape& shape, Double3 offset, double scale) {
  scene.parts.push_back({.first_triangle = static_cast<std::uint32_t>(scene.mesh.triangles.size()),
                         .triangle_count = static_cast<std::uint32_t>(shape.triangles.size()),
                         .object = static_cast<std::uint32_t>(scene.objects.size()),
                         .material = static_cast<std::uint32_t>(scene.materials.size())});
  scene.objects.push_back({name});
  scene.materials.push_back({.name = name});
  Shape transformed = shape, merged = {scene.mesh.positions, scene.mesh.triangles};
  for (Vec3& p : transformed.positions) p = to_float(to_double(p) * scale + offset);
  append_shape(merged, transformed);
  scene.mesh.positions = merged.positions, scene.mesh.triangles = merged.triangles;
}

Scene shape_to_scene(const Shape& shape) {
  Scene scene = {.name = "test"};
  add_shape(scene, "shape", shape);
  return scene;
}

Scene make_random_scene(Random& random) {
  Scene scene = {.name = "test"};
  for (int count = random.next_int(1, 4); count > 0; --count) {
    const Shape shape = make_random_shape(random);
    const Double3 offset = {random.next_float(-9, 9), random.next_float(-9, 9), 0};
    add_shape(scene, "", shape, offset, random.is_one_in(4) ? 0.02 : 1);
  }
  return scene;
}

}  // namespace texkiln::test
