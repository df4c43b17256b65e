// Test meshes for unwrapping. They avoid libm, so that layout hashes are platform-independent.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/random.h"
#include "texkiln/scene.h"

namespace texkiln::test {

struct Shape {
  std::vector<Vec3> positions;
  std::vector<Triangle> triangles;
};

/// Tessellates `position` over s and t in [0, 1] into quads. Vertices on closing seams are not shared.
Shape make_parametric_surface(int column_count, int row_count,
                              const std::function<Double3(double s, double t)>& position);

Shape make_plate(double width, double height);
Shape make_sphere(int ring_count);
Shape make_torus(int ring_count, double minor_radius);
/// Returns a helicoid of two turns, which overlaps itself when parameterized as one chart.
Shape make_spiral_ramp();
Shape make_box(Double3 size);
/// Returns random triangles on a few lattice points: non-manifold, intersecting, duplicate and degenerate.
Shape make_triangle_soup(Random& random, int triangle_count);

/// Adds an object and a new material, both called `name`.
void add_shape(Scene& scene, const std::string& name, const Shape& shape, Double3 offset = {}, double scale = 1);
Scene shape_to_scene(const Shape& shape);

/// Returns one to four shapes of random type, scale and position.
Scene make_random_scene(Random& random);

}  // namespace texkiln::test
