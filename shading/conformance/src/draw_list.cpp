#include "draw_list.h"

#include <bit>
#include <limits>
#include <numeric>

#include "rasterizer/tile_binner.h"
#include "texkiln/error.h"

namespace texkiln::conformance {
namespace {

/// Grid cells grow until the (primitive, cell) pairs are at most this many, or a few for each primitive and block.
constexpr std::size_t kGridEntryBudget = 1 << 24;

[[noreturn]] void throw_primitive_limit_error() {
  throw InputError(
      "the triangles, with their wrapped copies, exceed the limit of 2^24 triangles. Use --outside clip or --only.");
}

/// Returns the first and last grid position that a coordinate in [low, high] can snap to, in grid steps.
std::pair<double, double> get_snapped_range(double low, double high, SnapRule rounding) {
  if (rounding == SnapRule::kNearest) return {std::ceil(low - 0.5), std::floor(high + 0.5)};
  return {std::floor(low), rounding == SnapRule::kDown ? std::floor(high) : std::ceil(high)};
}

Primitive make_triangle_copy(const DrawList& draw_list, std::uint32_t triangle, const std::array<Vec2, 3>& uvs,
                             UvTile uv_tile) {
  const auto [width, height] = draw_list.size;
  const int bits = draw_list.driver.subpixel_bits;
  Primitive primitive = {.triangle = triangle};
  for (int k = 0; k < 3; ++k) {
    Vec2d stored = {static_cast<double>(uvs[k].x) * width, static_cast<double>(uvs[k].y) * height};
    if (draw_list.driver.given_snapped) {
      const SubpixelPoint snapped = snap_uv(uvs[k], draw_list.size);
      stored = Vec2d{static_cast<double>(snapped.x), static_cast<double>(snapped.y)} * (1.0 / kSubpixels);
    }
    const Vec2d exact = stored - Vec2d{static_cast<double>(uv_tile.u) * width, static_cast<double>(uv_tile.v) * height};
    const Vec2d error = {get_viewport_error(stored.x, exact.x, width, bits),
                         get_viewport_error(stored.y, exact.y, height, bits)};
    primitive.vertices[k] = draw_list.make_vertex(exact, error);
    primitive.vertices[k].barycentrics = {k == 1 ? 1.0F : 0.0F, k == 2 ? 1.0F : 0.0F};
  }
  return primitive;
}

/// Returns the first and last integer whose unit interval intersects the range of `values`, expanded by `padding`.
std::pair<int, int> get_uv_tile_range(std::initializer_list<float> values, double padding) {
  return {static_cast<int>(std::floor(std::min(values) - padding)),
          static_cast<int>(std::floor(std::max(values) + padding))};
}

/// Returns the wrapped copies of the triangles that may touch the image, and then the triangles themselves.
std::vector<TriangleCopy> list_triangle_copies(const Layout& layout, const TextureSet& set, const UvViewport& viewport,
                                               const DriverModel& driver, const Compute& compute) {
  const auto for_each_triangle = [&](const auto& visit) {
    for (const TriangleRange range : set.ranges) {
      for (std::uint32_t triangle = range.first; triangle < range.end; ++triangle) {
        const std::array<Vec2, 3> uvs = layout.corners(triangle);
        const auto in_range = [](Vec2 uv) { return std::abs(uv.x) <= kMaxUv && std::abs(uv.y) <= kMaxUv; };
        if (std::ranges::all_of(uvs, in_range)) visit(triangle, uvs);
      }
    }
  };
  // After snapping, a triangle that ends on the image border may extend into the adjacent UV tile.
  const double padding = (std::ldexp(2, -driver.subpixel_bits) + driver.overestimate) /
                         std::min(viewport.size.width, viewport.size.height);
  const auto get_uv_tile_bounds = [&](const std::array<Vec2, 3>& uvs) {
    const auto [left, right] = get_uv_tile_range({uvs[0].x, uvs[1].x, uvs[2].x}, padding);
    const auto [top, bottom] = get_uv_tile_range({uvs[0].y, uvs[1].y, uvs[2].y}, padding);
    return std::array{left, right, top, bottom};
  };

  std::vector<TriangleCopy> copies;
  double copy_count = 0;
  const auto add_wrapped = [&](std::uint32_t triangle, const std::array<Vec2, 3>& uvs) {
    const auto [left, right, top, bottom] = get_uv_tile_bounds(uvs);
    copy_count += (right - left + 1.0) * (bottom - top + 1.0);
    compute.throw_if_cancelled();
    if (copy_count > kMaxPrimitiveCount) throw_primitive_limit_error();
    for (UvTile uv_tile = {left, top}; uv_tile.v <= bottom; ++uv_tile.v) {
      for (uv_tile.u = left; uv_tile.u <= right; ++uv_tile.u) {
        if (uv_tile != viewport.square) copies.push_back({triangle, uv_tile});
      }
    }
  };
  if (viewport.repeat) for_each_triangle(add_wrapped);
  for_each_triangle([&](std::uint32_t triangle, const std::array<Vec2, 3>& uvs) {
    const auto [left, right, top, bottom] = get_uv_tile_bounds(uvs);
    const UvTile page_tile = viewport.square;
    if (left <= page_tile.u && page_tile.u <= right && top <= page_tile.v && page_tile.v <= bottom)
      copies.push_back({triangle, page_tile});
  });
  return copies;
}

}  // namespace

double get_viewport_error(double stored, double position, int side, int subpixel_bits) {
  const double magnitude = std::max({std::abs(stored), std::abs(position), static_cast<double>(side)});
  const double steps = std::ldexp(position, subpixel_bits);
  const bool is_exact = std::has_single_bit(static_cast<unsigned>(side)) && steps == std::floor(steps) &&
                        std::ldexp(magnitude, subpixel_bits) * kFloatRoundoff <= 1;
  return is_exact ? 0 : 4 * kFloatRoundoff * magnitude;
}

ScreenVertex DrawList::make_vertex(Vec2d exact, Vec2d error, double depth) const {
  const double step = std::ldexp(1, -driver.subpixel_bits);
  ScreenVertex vertex = {.exact = exact, .snapped = exact, .depth = depth};
  Vec2d shift;
  if (std::min({exact.x, exact.y, size.width - exact.x, size.height - exact.y}) < inset_ || depth < 0 || depth > 1) {
    // Clipping may create a vertex anywhere on the exact edge and snap it. The other endpoint is snapped too.
    const double max_shift = driver.rounding == SnapRule::kNearest ? step / 2 : step;
    vertex.snap_error = (Vec2d{max_shift, max_shift} + error) * 2;
    shift = Vec2d{max_shift, max_shift} + error * 2;
  } else {
    for (double Vec2d::* axis : {&Vec2d::x, &Vec2d::y}) {
      const auto [low, high] =
          get_snapped_range((exact.*axis - error.*axis) / step, (exact.*axis + error.*axis) / step, driver.rounding);
      vertex.snapped.*axis = (low + high) / 2 * step;
      vertex.snap_error.*axis = (high - low) / 2 * step;
    }
    shift = component_max(vertex.snapped - exact, exact - vertex.snapped) + component_max(vertex.snap_error, error);
  }
  // Drivers interpolate in float, from either the snapped or the unsnapped vertices.
  const double magnitude = std::max({std::abs(exact.x), std::abs(exact.y), 1.0 * size.width, 1.0 * size.height});
  vertex.plane_error = 4 * kFloatRoundoff * magnitude;
  vertex.interpolation_error = std::max(shift.x, shift.y) + vertex.plane_error;
  return vertex;
}

Vec2d Primitive::get_longest_edge() const {
  const auto& [p, q, r] = vertices;
  return std::max({q.exact - p.exact, r.exact - q.exact, p.exact - r.exact},
                  [](Vec2d a, Vec2d b) { return dot(a, a) < dot(b, b); });
}

// A gradient is a quotient of two cross products, whose rounded terms cancel catastrophically in a sliver.
double Primitive::get_barycentric_error() const {
  const Vec2d longest = get_longest_edge();
  return std::min(8 * kFloatRoundoff * dot(longest, longest) / std::abs(compute_area(&ScreenVertex::exact)), 1.0);
}

bool Primitive::may_degenerate() const {
  const Vec2d max_error = get_snap_error();
  double area_error = 12 * max_error.x * max_error.y;
  for (int k = 0; k < 3; ++k) {
    area_error +=
        bound_edge_change(vertices[(k + 2) % 3].snapped - vertices[(k + 1) % 3].snapped, vertices[k].snap_error);
  }
  return std::abs(get_snapped_area()) <= area_error;
}

bool DrawList::is_rasterized(const Primitive& primitive) const {
  const auto& [p, q, r] = primitive.vertices;
  const auto is_same_vertex = [](const ScreenVertex& a, const ScreenVertex& b) {
    return a.exact == b.exact && a.depth == b.depth;
  };
  const bool has_no_area = (primitive.get_snapped_area() == 0 && primitive.get_snap_error() == Vec2d{}) ||
                           is_same_vertex(p, q) || is_same_vertex(q, r) || is_same_vertex(r, p);
  return !has_no_area || driver.touch_covers;
}

void DrawList::add_primitives(std::size_t count, const std::function<Primitive(std::size_t)>& make_primitive) {
  const std::size_t first = primitives_.size();
  if (first + count > kMaxPrimitiveCount) throw_primitive_limit_error();
  primitives_.resize(first + count);
  parallel_for_indices(count, [&](std::size_t index) {
    Primitive& primitive = primitives_[first + index] = make_primitive(index);
    primitive.is_rasterized = is_rasterized(primitive);
  });
}

void DrawList::add_primitive(const Primitive& primitive) {
  if (!is_rasterized(primitive)) return;
  if (primitives_.size() == kMaxPrimitiveCount) throw_primitive_limit_error();
  primitives_.push_back(primitive);
}

void DrawList::enable_discard() {
  for (Primitive& primitive : primitives_) primitive.may_discard = true;
}

/// Calls `visit(first, end)` with the range of cells that the padded primitive overlaps in each grid row.
template <typename Visit>
void DrawList::for_each_row(const Primitive& primitive, const Visit& visit) const {
  // The half texel of padding lets diagnose_faults() test a shifted image.
  const Vec2d padding = primitive.get_snap_error() + Vec2d{1, 1} * (0.51 + driver.overestimate);
  const auto to_cell = [&](double coordinate, int side) {
    return static_cast<int>(std::clamp(coordinate, 0.0, side - 1.0)) >> cell_bits_;
  };
  const auto& [p, q, r] = primitive.vertices;
  const auto [top, bottom] = std::minmax({p.snapped.y, q.snapped.y, r.snapped.y});
  for (int row = to_cell(top - padding.y, size.height); row <= to_cell(bottom + padding.y, size.height); ++row) {
    const double low = (row << cell_bits_) - padding.y, high = ((row + 1) << cell_bits_) + padding.y;
    double left = std::numeric_limits<double>::max(), right = -left;
    for (int k = 0; k < 3; ++k) {
      const Vec2d from = primitive.vertices[k].snapped, to = primitive.vertices[(k + 1) % 3].snapped;
      if (std::max(from.y, to.y) < low || std::min(from.y, to.y) > high) continue;
      for (const Vec2d end : {from, to}) {
        const double y = std::clamp(end.y, low, high);
        const double x = y == end.y ? end.x : from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y);
        left = std::min(left, x), right = std::max(right, x);
      }
    }
    if (right + padding.x < 0 || left - padding.x > size.width) continue;
    const int start = row * get_cell_count(size.width);
    visit(start + to_cell(left - padding.x, size.width), start + to_cell(right + padding.x, size.width) + 1);
  }
}

/// Calls `visit(primitive, first, end)` as for_each_row() does, in draw order, until it returns false. Returns false if
/// so.
template <typename Visit>
bool DrawList::for_each_cell_range(const Compute& compute, const Visit& visit) const {
  // A batch bounds the memory of the ranges.
  constexpr std::size_t kBlockSize = 128, kBatchSize = 128 * kBlockSize;
  for (std::size_t batch = 0; batch < primitives_.size(); batch += kBatchSize) {
    compute.throw_if_cancelled();
    const auto list_ranges = [&](ArrayBlock block) {
      std::vector<std::array<int, 3>> ranges;
      for (int k = batch + block.begin; std::cmp_less(k, batch + block.end); ++k) {
        if (primitives_[k].is_rasterized)
          for_each_row(primitives_[k], [&](int first, int end) { ranges.push_back({k, first, end}); });
      }
      return ranges;
    };
    for (const auto& ranges : map_blocks(std::min(kBatchSize, primitives_.size() - batch), list_ranges, kBlockSize)) {
      for (const auto& [primitive, first, end] : ranges) {
        if (!visit(primitive, first, end)) return false;
      }
    }
  }
  return true;
}

std::optional<std::size_t> DrawList::count_entries(const Compute& compute) {
  cell_starts_.assign(get_cell_count(size.width) * get_cell_count(size.height) + 1, 0);
  const std::size_t block_count = static_cast<std::size_t>(size.width) * size.height / kBlockTexels;
  const std::size_t max_count = kGridEntryBudget + 8 * (primitives_.size() + block_count);
  std::size_t entry_count = 0;
  const bool fits = for_each_cell_range(compute, [&](int /*primitive*/, int first, int end) {
    ++cell_starts_[first];
    --cell_starts_[end];
    entry_count += end - first;
    return entry_count <= max_count;
  });
  return fits ? std::optional(entry_count) : std::nullopt;
}

void DrawList::build_grid(const Compute& compute) {
  std::optional<std::size_t> entry_count = count_entries(compute);
  while (!entry_count) {
    ++cell_bits_;
    entry_count = count_entries(compute);
  }
  for (int pass = 0; pass < 2; ++pass) std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
  entries_.resize(*entry_count);
  for_each_cell_range(compute, [&](int primitive, int first, int end) {
    for (int cell = first; cell < end; ++cell) entries_[--cell_starts_[cell]] = primitive;
    return true;
  });
}

std::span<const std::uint32_t> DrawList::get_nearby_primitives(Texel texel) const {
  const int cell = (texel.y >> cell_bits_) * get_cell_count(size.width) + (texel.x >> cell_bits_);
  return {entries_.data() + cell_starts_[cell], entries_.data() + cell_starts_[cell + 1]};
}

DrawList build_atlas_draw_list(const Scene& scene, const TextureSet& set, const UvViewport& viewport,
                               const BakeOptions& options, const DriverModel& driver, std::optional<int> layer_count,
                               const Compute& compute) {
  DrawList draw_list(viewport.size, false, options.samples, driver);
  const Layout layout = set.layout(scene.mesh);
  // Pre-snapping moves a vertex on our own grid, which may be the coarser one.
  const OcclusionCullingOptions culling = {options.coverage, options.samples, layer_count.value_or(0),
                                           std::min(driver.subpixel_bits, kSubpixelBits) - 1, driver.overestimate};
  auto culled_copies = layer_count ? cull_occluded_triangles(layout, viewport, culling, compute) : std::nullopt;
  if (culled_copies) draw_list.layer_count = layer_count;
  const auto copies =
      culled_copies ? std::move(*culled_copies) : list_triangle_copies(layout, set, viewport, driver, compute);
  draw_list.add_primitives(copies.size(), [&](std::size_t index) {
    const auto& [triangle, uv_tile] = copies[index];
    return make_triangle_copy(draw_list, triangle, layout.corners(triangle), uv_tile);
  });
  return draw_list;
}

}  // namespace texkiln::conformance
