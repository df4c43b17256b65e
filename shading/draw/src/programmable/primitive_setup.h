#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "programmable/fragment_batch.h"
#include "screen_geometry.h"

namespace texkiln {

/// A value that is linear in a triangle's barycentrics: its value at the first corner, and the deltas to the others.
struct AttributePlane {
  float base = 0, delta_u = 0, delta_v = 0;
};

/// The plane equations of one primitive. Perspective correction after Heckbert and Moreton, "Interpolation for Polygon
/// Texture Mapping and Shading" (1991).
struct PrimitiveSetup {
  void set_up_primitive(const FragmentBatch& batch, const RasterPrimitives& primitives, std::uint32_t index);

  /// Returns the change of `plane` per pixel, along x and y.
  Vec2 get_gradient(const AttributePlane& plane) const {
    return {plane.delta_u * u_gradient.x + plane.delta_v * v_gradient.x,
            plane.delta_u * u_gradient.y + plane.delta_v * v_gradient.y};
  }

  RasterPrimitive primitive{};
  Vec2 u_gradient, v_gradient;  // Of the screen-space barycentrics.
  Vec2 shift;                   // DrawPerturbation::shift in pixels.
  float depth_error = 0;

  // In screen-space barycentrics. `u` and `v` are the barycentrics of the source primitive, over w.
  AttributePlane depth, inverse_w, u, v;
  std::array<Vec2, 3> source_gradients;        // Of `u`, `v` and `inverse_w`.
  Vec2 source_w;                               // Of the source primitive's second and third vertex.
  std::vector<AttributePlane> clip_distances;  // Over w.
  /// In the source primitive's barycentrics. Parallel to LinkedProgram::varyings.
  std::vector<AttributePlane> varyings;
};

inline void PrimitiveSetup::set_up_primitive(const FragmentBatch& batch, const RasterPrimitives& primitives,
                                             std::uint32_t index) {
  const auto make_plane = [](float first, float second, float third) {
    return AttributePlane{first, second - first, third - first};
  };
  const PreparedDraw& draw = *batch.draw;
  const LinkedProgram& program = draw.program;
  const Triangle& corners = primitives.triangles[index];
  const RasterVertex &p = primitives.vertices[corners[0]], &q = primitives.vertices[corners[1]],
                     &r = primitives.vertices[corners[2]];
  primitive = primitives.primitives[index];
  const float scale = kSubpixels / static_cast<float>(compute_twice_area(p, q, r));
  u_gradient = {static_cast<float>(r.y - p.y) * scale, static_cast<float>(p.x - r.x) * scale};
  v_gradient = {static_cast<float>(p.y - q.y) * scale, static_cast<float>(q.x - p.x) * scale};
  depth = make_plane(p.depth, q.depth, r.depth);
  inverse_w = make_plane(p.inverse_w, q.inverse_w, r.inverse_w);
  u = {0, q.inverse_w, 0};
  v = {0, 0, r.inverse_w};
  if (primitive.is_generated) {
    u = make_plane(p.barycentrics.x * p.inverse_w, q.barycentrics.x * q.inverse_w, r.barycentrics.x * r.inverse_w);
    v = make_plane(p.barycentrics.y * p.inverse_w, q.barycentrics.y * q.inverse_w, r.barycentrics.y * r.inverse_w);
  }
  source_gradients = {get_gradient(u), get_gradient(v), get_gradient(inverse_w)};

  const RenderState& state = draw.state;
  if ((state.depth_bias_slope != 0 || state.depth_bias_units != 0) && state.topology >= Topology::kTriangles) {
    const Vec2 slope = get_gradient(depth);
    const float unit = std::ldexp(1.0F, std::ilogb(std::max({p.depth, q.depth, r.depth, 0x1p-100F})) - 23);
    depth.base +=
        std::max(std::abs(slope.x), std::abs(slope.y)) * state.depth_bias_slope + unit * state.depth_bias_units;
  }
  const DrawPerturbation& perturbation = *batch.perturbation;
  shift = {};
  depth_error = 0;
  if (perturbation.snap_error != 0) {
    const float distance =
        perturbation.snap_error + (primitive.shape == RasterPrimitive::kLine ? state.line_width / 2 : 0);
    const Vec2 gradient = get_gradient(depth);
    const float slope = std::abs(gradient.x) + std::abs(gradient.y);
    shift = {perturbation.shift.x * distance, perturbation.shift.y * distance};
    if (slope != 0) depth_error = perturbation.depth_sign * (slope * distance + 0x1p-21F);
  }

  const float *const first = draw.get_record(primitive.vertices[0]),
                     *const second = draw.get_record(primitive.vertices[1]),
                     *const third = draw.get_record(primitive.vertices[2]);
  source_w = {second[3], third[3]};
  clip_distances.clear();
  for (const int field : program.clip_fields) {
    const AttributePlane source = make_plane(first[field], second[field], third[field]);
    const auto combine = [&](float AttributePlane::* term) {
      return source.base * inverse_w.*term + source.delta_u * u.*term + source.delta_v * v.*term;
    };
    clip_distances.push_back(
        {combine(&AttributePlane::base), combine(&AttributePlane::delta_u), combine(&AttributePlane::delta_v)});
  }
  AttributePlane* plane = varyings.data();
  for (const LinkedProgram::VaryingGroup& group : program.groups) {
    const bool is_flat = group.interpolation == ShaderInterface::Interpolation::kFlat;
    for (std::size_t k = group.first; k < group.end; ++k, ++plane) {
      const int field = program.varyings[k].fields[primitive.is_back_facing ? 1 : 0];
      *plane = is_flat ? AttributePlane{draw.get_record(primitive.provoking_vertex)[field]}
                       : make_plane(first[field], second[field], third[field]);
    }
  }
}

}  // namespace texkiln
