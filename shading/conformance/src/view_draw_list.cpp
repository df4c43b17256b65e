// Projects in double precision, and propagates a bound on the float error. Clipping only keeps coordinates finite: it
// uses a guard band, and the driver's clip volume is then tested per sample.
#include "view_draw_list.h"

namespace texkiln::conformance {
namespace {

constexpr double kGuardBand = 1.5;

struct ClipVertex {
  std::array<double, 4> position{}, error{};  // x, y, z and w.
  Vec2d barycentrics;

  double get_plane_distance(int plane) const {
    return kGuardBand * position[3] + (plane % 2 == 0 ? position[plane / 2] : -position[plane / 2]);
  }
};

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5;
}

/// Returns whether `row` only copies a coordinate, or scales it by a power of two.
bool is_exact_row(const Matrix& matrix, int row) {
  const std::array entries = {matrix(row, 0), matrix(row, 1), matrix(row, 2), matrix(row, 3)};
  return std::ranges::count(entries, 0.0) == 3 && std::ranges::any_of(entries, is_power_of_two);
}

/// The error of 8 roundings allows for a matrix rounded to float, and for a product of several matrices.
ClipVertex transform_vertex(const Matrix& matrix, Vec3 position, Vec2d barycentrics) {
  ClipVertex vertex = {.barycentrics = barycentrics};
  const std::array<double, 4> point = {position.x, position.y, position.z, 1};
  for (int row = 0; row < 4; ++row) {
    for (int k = 0; k < 4; ++k) {
      vertex.position[row] += matrix(row, k) * point[k];
      vertex.error[row] += 8 * kFloatRoundoff * std::abs(matrix(row, k) * point[k]);
    }
    if (is_exact_row(matrix, row)) vertex.error[row] = 0;
  }
  return vertex;
}

/// Interpolates from `inner`, so that triangles that share the edge get the same vertex.
ClipVertex intersect_plane(const ClipVertex& inner, const ClipVertex& outer, int plane) {
  const double t =
      inner.get_plane_distance(plane) / (inner.get_plane_distance(plane) - outer.get_plane_distance(plane));
  ClipVertex vertex = {.barycentrics = inner.barycentrics + (outer.barycentrics - inner.barycentrics) * t};
  for (int k = 0; k < 4; ++k) {
    vertex.position[k] = std::lerp(inner.position[k], outer.position[k], t);
    // A driver may interpolate from either endpoint.
    vertex.error[k] = std::lerp(inner.error[k], outer.error[k], t) +
                      2 * kFloatRoundoff * std::max(std::abs(inner.position[k]), std::abs(outer.position[k]));
  }
  return vertex;
}

void clip_polygon(std::vector<ClipVertex>& polygon) {
  for (int plane = 0; plane < 6; ++plane) {
    const auto is_inside = [&](const ClipVertex& vertex) { return vertex.get_plane_distance(plane) >= 0; };
    if (std::ranges::all_of(polygon, is_inside)) continue;
    const std::vector<ClipVertex> input = std::exchange(polygon, {});
    for (std::size_t k = 0; k < input.size(); ++k) {
      const ClipVertex &from = input[k], &to = input[(k + 1) % input.size()];
      if (is_inside(from)) polygon.push_back(from);
      if (is_inside(from) != is_inside(to))
        polygon.push_back(is_inside(from) ? intersect_plane(from, to, plane) : intersect_plane(to, from, plane));
    }
  }
  std::erase_if(polygon, [](const ClipVertex& vertex) { return !(vertex.position[3] > 0); });
}

ScreenVertex project_vertex(const DrawList& draw_list, const ClipVertex& clipped) {
  const double w = clipped.position[3];
  // From 0 to 1 across the clip volume.
  const auto to_window = [&](int k) { return (clipped.position[k] / w + 1) / 2; };
  const auto error = [&](int k) {
    return (clipped.error[k] + std::abs(clipped.position[k] / w) * clipped.error[3]) / w / 2 + 4 * kFloatRoundoff;
  };
  const Size size = draw_list.size;
  const auto get_texel_error = [&](int k, double position, int side) {
    const bool is_exact = clipped.error[k] == 0 && clipped.error[3] == 0 && is_power_of_two(w);
    return is_exact ? get_viewport_error(position, position, side, draw_list.driver.subpixel_bits) : error(k) * side;
  };
  const Vec2d exact = {to_window(0) * size.width, (1 - to_window(1)) * size.height};
  ScreenVertex vertex = draw_list.make_vertex(
      exact, {get_texel_error(0, exact.x, size.width), get_texel_error(1, exact.y, size.height)}, to_window(2));
  vertex.depth_error = error(2) + kDepthBufferStep;
  vertex.inverse_w = 1 / w;
  vertex.barycentrics = {static_cast<float>(clipped.barycentrics.x), static_cast<float>(clipped.barycentrics.y)};
  return vertex;
}

}  // namespace

DrawList build_view_draw_list(const Scene& scene, const ViewOptions& options, const ViewPlan& plan,
                              const DriverModel& driver) {
  DrawList draw_list(options.size, true, options.samples, driver);
  std::vector<ClipVertex> polygon;
  for (const std::uint32_t index : plan.parts) {
    const Submesh& submesh = scene.parts[index];
    const Material& material = scene.materials[submesh.material];
    const bool culls = options.cull && !material.double_sided;
    for (std::uint32_t triangle = submesh.first_triangle; triangle < submesh.end_triangle(); ++triangle) {
      polygon.clear();
      for (int k = 0; k < 3; ++k) {
        const Vec3 position = scene.mesh.positions[scene.mesh.triangles[triangle][k]];
        if (is_finite(position))
          polygon.push_back(transform_vertex(plan.camera.clip_from_world, position, {1.0 * (k == 1), 1.0 * (k == 2)}));
      }
      if (polygon.size() == 3) clip_polygon(polygon);
      for (std::size_t k = 2; k < polygon.size(); ++k) {
        Primitive primitive = {{project_vertex(draw_list, polygon[0]), project_vertex(draw_list, polygon[k - 1]),
                                project_vertex(draw_list, polygon[k])},
                               triangle};
        // With y down, a back face has a positive area.
        primitive.may_be_culled = culls && primitive.get_snapped_area() >= 0;
        primitive.may_discard = alpha_cutoff(material, options).has_value();
        if (!primitive.may_be_culled || primitive.may_degenerate()) draw_list.add_primitive(primitive);
      }
    }
  }
  return draw_list;
}

}  // namespace texkiln::conformance
