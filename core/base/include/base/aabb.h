#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "base/vec2d.h"
#include "texkiln/linear.h"

namespace texkiln {

/// Member pointers to the components of `Vector`.
template <typename Vector>
inline constexpr std::array kAxes = {&Vector::x, &Vector::y, &Vector::z};
template <>
inline constexpr std::array kAxes<Vec2d> = {&Vec2d::x, &Vec2d::y};

/// An axis-aligned bounding box of Vec2d, Vec3 or Double3 that includes its boundary. Empty by default.
template <typename Vector>
struct Aabb {
  using Scalar = decltype(Vector::x);
  using Axis = Scalar Vector::*;

  static constexpr Vector make_uniform(Scalar value) {
    Vector result;
    for (const Axis axis : kAxes<Vector>) result.*axis = value;
    return result;
  }

  Vector min = make_uniform(std::numeric_limits<Scalar>::infinity());
  Vector max = make_uniform(-std::numeric_limits<Scalar>::infinity());

  void add_point(Vector point) { add_box({point, point}); }
  void add_box(const Aabb& other) {
    for (const Axis axis : kAxes<Vector>) {
      min.*axis = std::min(min.*axis, other.min.*axis);
      max.*axis = std::max(max.*axis, other.max.*axis);
    }
  }

  bool is_empty() const { return min.x > max.x; }
  bool intersects_box(const Aabb& other) const {
    for (const Axis axis : kAxes<Vector>) {
      if (min.*axis > other.max.*axis || other.min.*axis > max.*axis) return false;
    }
    return true;
  }

  Vector get_size() const {
    Vector size;
    for (const Axis axis : kAxes<Vector>) size.*axis = max.*axis - min.*axis;
    return size;
  }
  /// A tie selects the first axis.
  Axis find_longest_axis() const {
    return std::ranges::max(kAxes<Vector>, {}, [this](Axis axis) { return max.*axis - min.*axis; });
  }
};

}  // namespace texkiln
