// Binned SAH splits, after Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies" (2007).
#pragma once

#include <optional>
#include <span>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "bvh/bvh.h"

namespace texkiln::rays {

/// The compiler's portable 128-bit vectors. The last lane of a point is unused.
using Float4 [[gnu::vector_size(16)]] = float;
using Int4 [[gnu::vector_size(16)]] = std::int32_t;

struct Aabb4 {
  Float4 min = Float4{} + kInfinity, max = Float4{} - kInfinity;

  void add_box(const Aabb4& other) {
#ifdef __SSE__
    // GCC compiles the portable form to four instructions each.
    min = _mm_min_ps(min, other.min);
    max = _mm_max_ps(max, other.max);
#else
    min = min < other.min ? min : other.min;
    max = max > other.max ? max : other.max;
#endif
  }
  void add_point(Float4 point) { add_box({point, point}); }
  /// Returns twice the centre.
  Float4 get_centroid() const { return min + max; }
  float get_half_area() const {
    const Float4 size = max - min;
    return size[0] * (size[1] + size[2]) + size[1] * size[2];
  }
};

/// A triangle's AABB, with its index and the number of triangles that it represents in the unused lanes.
struct SahPrimitive {
  /// Makes the index a normal float, since arithmetic on denormals is slow.
  static constexpr std::uint32_t kIndexTag = 1U << 30;
  Aabb4 box;

  SahPrimitive(const Aabb<Vec3>& bounds, std::uint32_t index, float weight = 1)
      : box{Float4{bounds.min.x, bounds.min.y, bounds.min.z, std::bit_cast<float>(index | kIndexTag)},
            Float4{bounds.max.x, bounds.max.y, bounds.max.z, weight}} {}

  std::uint32_t get_index() const { return std::bit_cast<std::uint32_t>(float{box.min[3]}) & ~kIndexTag; }
  float get_weight() const { return box.max[3]; }
};

struct SplitPlane {
  int axis = 0;
  float position = 0;  // On the scale of Aabb4::get_centroid().

  bool is_left(const SahPrimitive& primitive) const {
    return primitive.box.min[axis] + primitive.box.max[axis] < position;
  }
};

/// Primitives, and the AABB of their centroids.
struct PrimitiveRange {
  std::span<SahPrimitive> primitives;
  Aabb4 centroids;
};

PrimitiveRange make_primitive_range(std::span<SahPrimitive> primitives);

struct SahSplit {
  SplitPlane plane;
  std::array<PrimitiveRange, 2> sides;  // Neither is empty.
};

/// Partitions `range` in place. The cost counts leaves of kPacketWidth triangles. Returns nothing if no plane separates
/// the centroids.
std::optional<SahSplit> split_by_sah(const PrimitiveRange& range);

}  // namespace texkiln::rays
