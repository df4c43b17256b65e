#include "draw_list.h"

#include <algorithm>
#include <cmath>

#include "atlas/occlusion_culling.h"
#include "base/text.h"
#include "rasterizer/tile_binner.h"

namespace texkiln::gl {
namespace {

/// In subpixels, from the image to a vertex. Shaders store vertex differences in 32 bits.
constexpr std::int64_t kMaxExtent = std::int64_t{1} << 29;
/// The cost of wrapping, in fragments; each instance adds kInstanceCost.
constexpr double kMaxWrappedCost = 0x1p35, kInstanceCost = 0x1p12;

void append_triangle(std::vector<DrawCall>& draws, std::uint32_t submesh, std::uint32_t triangle, UvTile uv_tile) {
  if (!draws.empty()) {
    DrawCall& last = draws.back();
    if (last.submesh == submesh && last.first_triangle + last.triangle_count == triangle && last.uv_tile == uv_tile &&
        last.columns == 0) {
      ++last.triangle_count;
      return;
    }
  }
  draws.push_back({submesh, triangle, 1, uv_tile});
}

class DrawListBuilder {
 public:
  /// If `is_culled`, the draws will be replaced, so their cost has no limit.
  DrawListBuilder(const Layout& layout, const UvViewport& viewport, bool is_culled)
      : layout_(layout), viewport_(viewport), is_culled_(is_culled) {}

  void add_triangle(std::uint32_t submesh, std::uint32_t triangle) {
    const std::optional<SnappedTriangle> snapped = snap_triangle(layout_, triangle, viewport_.size);
    if (!snapped) return add_skipped_triangle(submesh, triangle);
    list_.needs_clipping |= !is_inside_viewport(triangle);
    const auto [first, last] = get_uv_tile_range(*snapped, viewport_.size);
    const UvTile viewport_tile = viewport_.square;
    const bool overlaps_viewport = first.u <= viewport_tile.u && viewport_tile.u <= last.u &&
                                   first.v <= viewport_tile.v && viewport_tile.v <= last.v;
    if (overlaps_viewport) append_triangle(unwrapped_draws_, submesh, triangle, viewport_tile);
    if (first == last) {
      if (viewport_.repeat && !overlaps_viewport) append_triangle(list_.draws, submesh, triangle, first);
      return;
    }
    if (!overlaps_viewport && !viewport_.repeat) return;

    const std::int64_t columns = last.u - first.u + 1, rows = last.v - first.v + 1;
    if (std::max(columns * viewport_.size.width, rows * viewport_.size.height) * kSubpixels > kMaxExtent) {
      throw LayoutError(triangle, format_text("spans more than the {} texels that --backend gl can draw. Use a "
                                              "smaller --size, or --backend cpu.",
                                              kMaxExtent / kSubpixels));
    }
    if (!viewport_.repeat || is_culled_) return;
    wrapped_cost_ += std::abs(static_cast<double>(snapped->compute_twice_area())) / (2 * kSubpixels * kSubpixels) +
                     static_cast<double>(columns * rows) * kInstanceCost;
    if (wrapped_cost_ > kMaxWrappedCost) {
      throw LayoutError(triangle,
                        "is among faces whose wrapped overdraw exceeds the limit of --backend gl. Use another --uv, "
                        "a smaller --size, or --outside clip.");
    }
    list_.draws.push_back({submesh, triangle, 1, first, static_cast<int>(columns), static_cast<int>(rows)});
    list_.has_instances = true;
  }

  DrawList release_list() {
    list_.draws.insert(list_.draws.end(), unwrapped_draws_.begin(), unwrapped_draws_.end());
    return std::move(list_);
  }

 private:
  /// Dense meshes have many degenerate triangles. The driver culls them too, so those in the viewport need not split a
  /// draw.
  void add_skipped_triangle(std::uint32_t submesh, std::uint32_t triangle) {
    ++list_.skipped_count;
    if (is_inside_viewport(triangle)) append_triangle(unwrapped_draws_, submesh, triangle, viewport_.square);
  }

  bool is_inside_viewport(std::uint32_t triangle) const {
    return std::ranges::all_of(layout_.corners(triangle), [&](Vec2 uv) {
      const float u = uv.x - static_cast<float>(viewport_.square.u), v = uv.y - static_cast<float>(viewport_.square.v);
      return u >= 0 && u <= 1 && v >= 0 && v <= 1;
    });
  }

  Layout layout_;
  UvViewport viewport_;
  bool is_culled_;
  DrawList list_;  // Only the wrapped draws, until release_list().
  std::vector<DrawCall> unwrapped_draws_;
  double wrapped_cost_ = 0;
};

std::optional<std::vector<TriangleCopy>> cull_layout(const Layout& layout, const UvViewport& viewport,
                                                     const BakeOptions& options, const Compute& compute) {
  if (options.overlap == Overlap::kMean) return std::nullopt;
  // Only at the further samples does a discard expose the layers beneath.
  const bool exposes_layers =
      options.samples > 1 && std::ranges::any_of(options.maps, &Map::has_own_mask, &MapRequest::map);
  return cull_occluded_triangles(
      layout, viewport, {options.coverage, options.samples, exposes_layers ? kDiscardLayerCount : kOpaqueLayerCount},
      compute);
}

}  // namespace

DrawList build_draw_list(const Scene& scene, const TextureSet& set, const UvViewport& viewport,
                         const BakeOptions& options, const Compute& compute) {
  const std::optional<std::vector<TriangleCopy>> copies =
      cull_layout(set.layout(scene.mesh), viewport, options, compute);
  DrawListBuilder builder(set.layout(scene.mesh), viewport, copies.has_value());
  try {
    for (const TriangleRange& range : set.ranges) {
      std::uint32_t submesh = find_submesh_index(scene, range.first);
      for (std::uint32_t triangle = range.first; triangle < range.end; ++triangle) {
        if (triangle == scene.parts[submesh].end_triangle()) ++submesh;
        builder.add_triangle(submesh, triangle);
      }
    }
  } catch (const LayoutError& error) {
    throw InputError("{}: {} {}", scene.name, describe_face(scene, error.triangle), error.what());
  }
  DrawList list = builder.release_list();
  if (!copies) return list;
  list.draws.clear();
  for (const auto& [triangle, uv_tile] : *copies)
    append_triangle(list.draws, find_submesh_index(scene, triangle), triangle, uv_tile);
  return list;
}

}  // namespace texkiln::gl
