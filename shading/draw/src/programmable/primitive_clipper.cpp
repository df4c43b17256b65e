// Clip distances are tested per sample in the fragment stage, and the viewport's sides are a scissor.
#include "programmable/primitive_clipper.h"

#include <algorithm>
#include <cmath>

#include "screen_geometry.h"

namespace texkiln {

// ClipVolume maps y = +w to the first row.
PrimitiveClipper::PrimitiveClipper(const PreparedDraw& draw, const CommandList& list, bool is_for_error_analysis)
    : draw_(draw),
      state_(draw.state),
      list_(list),
      is_for_error_analysis_(is_for_error_analysis),
      volume_({}, list.size),
      scale_x_(static_cast<double>(draw.viewport.width) / list.size.width),
      scale_y_((list.conventions.negates_y() ? 1.0 : -1.0) * draw.viewport.height / list.size.height),
      offset_x_((2.0 * draw.viewport.x + draw.viewport.width) / list.size.width - 1),
      offset_y_(1 - (2.0 * draw.viewport.y + draw.viewport.height) / list.size.height) {}

ClipVertex PrimitiveClipper::load_clip_vertex(std::size_t vertex) const {
  const float* const position = draw_.get_record(vertex);
  const double z = position[2], w = position[3];
  // The product with 0 keeps a z that is not finite visible.
  const double far_distance =
      state_.depth_clamp ? w + 0 * z : (w - z) * (list_.conventions.has_zero_to_one_depth ? 2 : 1);
  return {position[0] * scale_x_ + w * offset_x_, position[1] * scale_y_ + w * offset_y_, w, far_distance};
}

RasterVertex PrimitiveClipper::project_clip_vertex(const ClipVertex& vertex, double z) const {
  const ScreenVertex screen = volume_.project_to_screen(vertex);
  const double depth = list_.conventions.has_zero_to_one_depth ? z / vertex.w : (z / vertex.w + 1) / 2;
  const auto [near, far] = state_.depth_range;
  return {screen.x, screen.y, static_cast<float>(near + depth * (far - near)), 1 / screen.w,
          Vec2{static_cast<float>(vertex.u), static_cast<float>(vertex.v)}};
}

std::uint16_t PrimitiveClipper::project_vertex(std::size_t vertex, RasterVertex& projected) const {
  const ClipVertex clip = load_clip_vertex(vertex);
  const std::uint16_t outcode = volume_.compute_outcode(clip);
  if ((outcode & (ClipVolume::kClipPlaneMask | ClipVolume::kNotFinite)) != 0) return outcode;
  const float* const position = draw_.get_record(vertex);
  projected = project_clip_vertex(clip, position[2]);
  if (!is_for_error_analysis_) return outcode;
  const auto is_integer = [](double subpixels) { return std::abs(subpixels - std::nearbyint(subpixels)) < 1e-6; };
  projected.is_on_grid = std::max(std::abs(position[0]), std::abs(position[1])) <= position[3] &&
                         is_integer((clip.x / clip.w + 1) * list_.size.width * (kSubpixels / 2.0)) &&
                         is_integer((clip.y / clip.w + 1) * list_.size.height * (kSubpixels / 2.0));
  return outcode;
}

bool PrimitiveClipper::is_culled_by_distance(const RasterPrimitive& primitive) const {
  return std::ranges::any_of(draw_.program.cull_fields, [&](int field) {
    return std::ranges::all_of(primitive.vertices,
                               [&](std::uint32_t vertex) { return draw_.get_record(vertex)[field] < 0; });
  });
}

bool PrimitiveClipper::apply_face_culling(std::int64_t twice_area, RasterPrimitive& primitive) const {
  const bool is_clockwise = (twice_area > 0) != list_.conventions.is_bottom_up;
  primitive.is_back_facing = is_clockwise != state_.is_front_clockwise;
  return is_for_error_analysis_ || state_.cull != (primitive.is_back_facing ? CullMode::kBack : CullMode::kFront);
}

void PrimitiveClipper::clip_primitive(const RasterPrimitive& primitive, int corner_count) {
  clipped_.clear();
  std::array<double, 3> z{};
  for (int k = 0; k < corner_count; ++k) {
    clipped_.push_back(load_clip_vertex(primitive.vertices[k]));
    clipped_[k].u = k == 1 ? 1 : 0;
    clipped_[k].v = k == 2 ? 1 : 0;
    z[k] = draw_.get_record(primitive.vertices[k])[2];
  }
  volume_.clip_polygon(clipped_);
  polygon_.clear();
  for (const ClipVertex& vertex : clipped_)
    polygon_.push_back(
        project_clip_vertex(vertex, z[0] * (1 - vertex.u - vertex.v) + z[1] * vertex.u + z[2] * vertex.v));
}

void PrimitiveClipper::add_polygon(RasterPrimitive primitive, PrimitiveChunk& chunk) const {
  const std::uint32_t first = chunk.vertices.size();
  chunk.vertices.append_range(polygon_);
  primitive.is_generated = true;
  for (std::uint32_t k = first + 2; k < chunk.vertices.size(); ++k) {
    chunk.triangles.push_back({first, k - 1, k});
    chunk.primitives.push_back(primitive);
  }
}

void PrimitiveClipper::add_point(RasterPrimitive primitive, PrimitiveChunk& chunk) {
  const float* const record = draw_.get_record(primitive.vertices[0]);
  if (!(std::max(std::abs(record[0]), std::abs(record[1])) <= record[3])) return;
  clip_primitive(primitive, 1);
  if (polygon_.empty()) return;
  const float size = draw_.program.point_size_field < 0 ? 1 : record[draw_.program.point_size_field];
  const auto radius =
      static_cast<int>(std::lround((size > 1 ? std::min(size, kMaxPrimitiveWidth) : 1) * kSubpixels / 2));
  polygon_.resize(4, polygon_[0]);
  for (int k = 0; k < 4; ++k) {
    const bool is_right = k == 1 || k == 2, is_later_row = k >= 2;
    polygon_[k].x += is_right ? radius : -radius;
    polygon_[k].y += is_later_row ? radius : -radius;
    polygon_[k].barycentrics = {is_right ? 1.0F : 0.0F, is_later_row != list_.conventions.is_bottom_up ? 1.0F : 0.0F};
  }
  primitive.vertices.fill(primitive.vertices[0]);
  primitive.shape = RasterPrimitive::kPoint;
  add_polygon(primitive, chunk);
}

// A multisampled line is a rectangle. Otherwise it is a parallelogram, which covers the pixels of the diamond-exit rule
// except at its ends.
void PrimitiveClipper::add_line(RasterPrimitive primitive, PrimitiveChunk& chunk) {
  clip_primitive(primitive, 2);
  if (polygon_.empty()) return;
  const auto [start, end] =
      std::ranges::minmax(polygon_, {}, [](const RasterVertex& vertex) { return vertex.barycentrics.x; });
  const double dx = end.x - start.x, dy = end.y - start.y, length = std::sqrt(dx * dx + dy * dy);
  if (length == 0) return;
  const bool is_x_major = std::abs(dx) >= std::abs(dy);
  const double radius =
      (list_.samples > 1 ? state_.line_width : std::max(std::nearbyint(state_.line_width), 1.0F)) * kSubpixels / 2;
  const double normal_x = list_.samples > 1 ? -dy / length : is_x_major ? 0 : 1;
  const double normal_y = list_.samples > 1 ? dx / length : is_x_major ? 1 : 0;
  polygon_ = {start, end, end, start};
  for (int k = 0; k < 4; ++k) {
    polygon_[k].x += static_cast<int>(std::nearbyint(normal_x * (k < 2 ? radius : -radius)));
    polygon_[k].y += static_cast<int>(std::nearbyint(normal_y * (k < 2 ? radius : -radius)));
  }
  primitive.vertices[2] = primitive.vertices[0];
  primitive.shape = RasterPrimitive::kLine;
  add_polygon(primitive, chunk);
}

void PrimitiveClipper::add_general_triangle(RasterPrimitive primitive, std::uint8_t edge_mask, PrimitiveChunk& chunk) {
  clip_primitive(primitive, 3);
  // Snapping can flip the winding of a sliver, so the polygon is culled as a whole.
  std::int64_t area = 0;
  for (std::size_t k = 2; k < polygon_.size(); ++k)
    area += compute_twice_area(polygon_[0], polygon_[k - 1], polygon_[k]);
  if (!apply_face_culling(area, primitive)) return;
  if (state_.polygon_mode == PolygonMode::kFill) return add_polygon(primitive, chunk);
  const std::array<std::uint32_t, 3> corners = primitive.vertices;
  for_each_bit(edge_mask, [&](int k) {
    primitive.vertices = {corners[k], corners[(k + 1) % 3], corners[k]};
    state_.polygon_mode == PolygonMode::kLine ? add_line(primitive, chunk) : add_point(primitive, chunk);
  });
}

void PrimitiveClipper::assemble_primitives(std::size_t first, std::size_t count, const std::uint16_t* outcodes,
                                           const RasterVertex* projected, PrimitiveChunk& chunk) {
  const DrawCommand& command = draw_.command;
  const std::uint32_t* const indices = command.indices ? command.indices->data() + command.first : nullptr;
  const std::uint32_t per_instance = count_primitives(state_.topology, command.count);
  const int corner_count = get_corner_count(state_.topology);
  const bool is_filled = corner_count == 3 && state_.polygon_mode == PolygonMode::kFill;
  const bool has_cull_distances = !draw_.program.cull_fields.empty();
  const auto first_vertex = static_cast<std::uint32_t>(draw_.first_vertex);
  const auto first_index = static_cast<std::uint32_t>(draw_.vertices.first);
  std::uint32_t index = first % per_instance, instance_start = first / per_instance * draw_.vertices.count;
  for (std::size_t k = 0; k < count; ++k, ++index) {
    if (index == per_instance) {
      index = 0;
      instance_start += draw_.vertices.count;
    }
    const auto get_vertex = [&](std::uint32_t element) {
      return instance_start + (indices != nullptr ? indices[element] - first_index : element);
    };
    const PrimitiveElements elements = get_primitive_elements(state_, command.count, index);
    const std::uint32_t p = get_vertex(elements.corners[0]), q = get_vertex(elements.corners[1]),
                        r = get_vertex(elements.corners[2]);
    RasterPrimitive primitive = {{p, q, r}, get_vertex(elements.provoking), elements.id};
    const int combined = outcodes[p] | outcodes[q] | outcodes[r];
    if ((outcodes[p] & outcodes[q] & outcodes[r]) != 0 || (combined & ClipVolume::kNotFinite) != 0 ||
        (has_cull_distances && is_culled_by_distance(primitive)))
      continue;
    if (is_filled && (combined & ClipVolume::kClipPlaneMask) == 0) {
      if (!apply_face_culling(compute_twice_area(projected[p], projected[q], projected[r]), primitive)) continue;
      chunk.triangles.push_back({first_vertex + p, first_vertex + q, first_vertex + r});
      chunk.primitives.push_back(primitive);
    } else if (corner_count == 3) {
      add_general_triangle(primitive, elements.edge_mask, chunk);
    } else {
      corner_count == 2 ? add_line(primitive, chunk) : add_point(primitive, chunk);
    }
  }
}

}  // namespace texkiln
