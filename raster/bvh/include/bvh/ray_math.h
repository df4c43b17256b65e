// Scalar and packet float arithmetic for ray tracing. For determinism, the only libm function that it calls is sqrt.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "texkiln/linear.h"
#include "texkiln/tile.h"

namespace texkiln::rays {

inline constexpr float kPi = std::numbers::pi_v<float>;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
inline Vec3 operator*(Vec3 v, float scale) { return {v.x * scale, v.y * scale, v.z * scale}; }
inline Vec3 operator/(Vec3 v, float divisor) { return {v.x / divisor, v.y / divisor, v.z / divisor}; }
inline Vec3 operator-(Vec3 v) { return {-v.x, -v.y, -v.z}; }
inline void operator+=(Vec3& a, Vec3 b) { a = a + b; }
inline float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3 to_rgb(Vec4 color) { return {color.x, color.y, color.z}; }
inline float length(Vec3 v) { return std::sqrt(dot(v, v)); }
inline float square(float x) { return x * x; }
inline float compute_luminance(Vec3 color) { return dot(color, {0.2126F, 0.7152F, 0.0722F}); }
inline float max_abs_component(Vec3 v) { return std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)}); }

/// Returns `v` normalized, or `fallback` if its length is near zero or not finite.
inline Vec3 normalize_or(Vec3 v, Vec3 fallback = {}) {
  const float magnitude = length(v);
  return magnitude > 0x1p-60F && magnitude < kInfinity ? v * (1 / magnitude) : fallback;
}

using Corners = std::array<Vec3, 3>;

/// Returns the offset from corner 0 to the point with these `barycentrics`, the weights of corners 1 and 2.
inline Vec3 interpolate_offset(const Corners& corners, Vec2 barycentrics) {
  return (corners[1] - corners[0]) * barycentrics.x + (corners[2] - corners[0]) * barycentrics.y;
}
inline Vec3 interpolate_corners(const Corners& corners, Vec2 barycentrics) {
  return corners[0] + interpolate_offset(corners, barycentrics);
}

/// Returns the cosine and sine of `turns` in [0, 1], within 1e-6, from the Taylor series of the half angle.
inline Vec2 sample_unit_circle(float turns) {
  const float x = (turns - 0.5F) * kPi, xx = x * x;
  float sine = 1, cosine = 1;
  for (int n = 12; n >= 2; n -= 2) {
    sine = 1 - sine * xx * (1.0F / (n * (n + 1))), cosine = 1 - cosine * xx * (1.0F / (n * (n - 1)));
  }
  sine *= x;
  return {sine * sine - cosine * cosine, -2 * sine * cosine};
}

/// Rotates `v` by the angle whose cosine and sine are in `rotation`.
inline Vec2 rotate_vector(Vec2 v, Vec2 rotation) {
  return {v.x * rotation.x - v.y * rotation.y, v.x * rotation.y + v.y * rotation.x};
}

/// Maps `u` in the unit square to the hemisphere around +Z, with the pdf cos(theta) / pi (Malley's method).
inline Vec3 map_to_hemisphere(Vec2 u) {
  const float radius = std::sqrt(u.x);
  const Vec2 azimuth = sample_unit_circle(u.y);
  return {azimuth.x * radius, azimuth.y * radius, std::sqrt(1 - u.x)};
}

/// Maps `u` in the unit square uniformly to the barycentrics of a triangle.
inline Vec2 sample_triangle(Vec2 u) {
  const float root = std::sqrt(u.x);
  return {root * (1 - u.y), root * u.y};
}

/// Transforms `local` from the tangent plane of the unit normal `n` to world space, in the basis of Duff et al.,
/// "Building an Orthonormal Basis, Revisited" (2017).
inline Vec3 tangent_to_world(Vec3 n, Vec2 local) {
  const float sign = n.z < 0 ? -1 : 1, a = -1 / (sign + n.z), b = n.x * n.y * a;
  return Vec3{1 + sign * n.x * n.x * a, sign * b, -sign * n.x} * local.x +
         Vec3{b, sign + n.y * n.y * a, -n.y} * local.y;
}

/// Transforms `local`, whose z is along the unit vector `n`, to world space.
inline Vec3 local_to_world(Vec3 n, Vec3 local) { return tangent_to_world(n, {local.x, local.y}) + n * local.z; }

/// Rays per packet: one for each texel of a block.
inline constexpr int kPacketWidth = kBlockTexels;
template <typename T>
using Lanes = std::array<T, kPacketWidth>;

struct alignas(64) Vec3Lanes {
  Lanes<float> x{}, y{}, z{};

  Vec3 operator[](int lane) const { return {x[lane], y[lane], z[lane]}; }
  void set_lane(int lane, Vec3 v) { x[lane] = v.x, y[lane] = v.y, z[lane] = v.z; }
};

/// Returns the subset of `lanes` for which `predicate(lane)` is true.
template <typename Predicate>
LaneMask filter_lanes(LaneMask lanes, const Predicate& predicate) {
  unsigned mask = 0;
  for_each_bit(lanes, [&](int lane) { mask |= (predicate(lane) ? 1U : 0U) << lane; });
  return mask;
}

}  // namespace texkiln::rays
