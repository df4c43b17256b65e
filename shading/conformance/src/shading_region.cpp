#include "shading_region.h"

#include <limits>

namespace texkiln::conformance {
namespace {

/// Returns the half axes of a rectangle that bounds the square of half size `radius`, plus the barycentric error.
std::pair<Vec2d, Vec2d> compute_half_axes(const Primitive& primitive, double radius) {
  const Vec2d longest = primitive.get_longest_edge();
  const double length = std::sqrt(dot(longest, longest)), shift = primitive.get_barycentric_error() * length;
  if (shift <= radius) return {{radius + shift, 0}, {0, radius + shift}};
  // For a sliver, align the rectangle with the longest edge, since the gradient is greatest across it.
  const Vec2d tangent = longest * (1 / length), normal = {-tangent.y, tangent.x};
  const double rotated_radius = bound_edge_change(tangent, {radius, radius}),
               width = std::abs(primitive.compute_area(&ScreenVertex::exact)) / length;
  return {tangent * (rotated_radius + shift), normal * (rotated_radius + primitive.get_barycentric_error() * width)};
}

}  // namespace

BarycentricPlane::BarycentricPlane(const Primitive& primitive, bool affine) : origin_(primitive.vertices[0].exact) {
  const double area = primitive.compute_area(&ScreenVertex::exact);
  for (int k = 0; k < 3; ++k) {
    const ScreenVertex& vertex = primitive.vertices[k];
    const Vec2d barycentrics = {vertex.barycentrics.x, vertex.barycentrics.y};
    const double inverse_w = affine ? 1 : vertex.inverse_w;
    if (k == 0) {
      sum_ = barycentrics * inverse_w;
      weight_ = inverse_w;
    }
    if (area == 0) return;
    const auto [from, to] = primitive.get_edge(k, 1);
    const Vec2d gradient = Vec2d{from.exact.y - to.exact.y, to.exact.x - from.exact.x} * (inverse_w / area);
    sum_ddx_ = sum_ddx_ + barycentrics * gradient.x;
    sum_ddy_ = sum_ddy_ + barycentrics * gradient.y;
    weight_gradient_ = weight_gradient_ + gradient;
  }
}

BarycentricSample BarycentricPlane::compute_sample(Vec2d position) const {
  const Vec2d center = evaluate_at(position);
  return {to_vec2(center), to_vec2(evaluate_at(position + Vec2d{1, 0}) - center),
          to_vec2(evaluate_at(position + Vec2d{0, 1}) - center)};
}

ShadingRegion compute_shading_region(const Primitive& primitive, Vec2d position, double radius, bool affine) {
  ShadingRegion region;
  const double area = std::abs(primitive.compute_area(&ScreenVertex::exact));
  if (area == 0 || std::isinf(radius)) {
    for (int k = 0; k < 4; ++k) region.corners[k].barycentrics = primitive.vertices[k % 3].barycentrics;
    region.derivative_error = std::numeric_limits<double>::infinity();
    return region;
  }
  Vec2d slope;  // Gradient of 1 / w, rotated by 90 degrees. Like `inverse_w`, it is scaled by the area.
  double inverse_w = 0, plane_error = 0;
  for (int k = 0; k < 3; ++k) {
    const auto [from, to] = primitive.get_edge(k, 1);
    const ScreenVertex& vertex = primitive.vertices[k];
    region.derivative_error += bound_edge_change(to.exact - from.exact, {1, 1}) * vertex.interpolation_error / area;
    slope = slope + (to.exact - from.exact) * (vertex.inverse_w - primitive.vertices[0].inverse_w);
    inverse_w += cross(from.exact - position, to.exact - position) * vertex.inverse_w;
    plane_error = std::max(plane_error, vertex.plane_error);
  }
  if (slope != Vec2d{}) {
    region.division_error =
        std::min(2 * bound_edge_change(slope, {plane_error, plane_error}) / std::abs(inverse_w), 1.0);
  }
  const BarycentricPlane plane(primitive, affine);
  const auto [first, second] = compute_half_axes(primitive, radius);
  for (int k = 0; k < 4; ++k) {
    const Vec2d signs = {k % 2 == 0 ? -1.0 : 1.0, k < 2 ? -1.0 : 1.0};
    const Vec2d opposite = plane.evaluate_at(position + signs);
    region.corners[k] = {to_vec2(plane.evaluate_at(position + first * signs.x + second * signs.y)),
                         to_vec2((opposite - plane.evaluate_at(position + Vec2d{0, signs.y})) * signs.x),
                         to_vec2((opposite - plane.evaluate_at(position + Vec2d{signs.x, 0})) * signs.y)};
  }
  return region;
}

}  // namespace texkiln::conformance
