#include "texel_points.h"

namespace texkiln::rays {
namespace {

/// A rank-1 lattice with its mean at the centre, so that a linear gradient is exact.
constexpr SampleOffset get_subsample_offset(int index) {
  return {16 * index - 120, 16 * ((7 * index + 3) % kPacketWidth) - 120};
}

}  // namespace

void repeat_points(Lanes<ShadingPoint>& points, LaneMask lanes) {
  LaneMask sources = 0;
  for_each_bit(static_cast<LaneMask>(~lanes), [&](int lane) {
    if (sources == 0) sources = lanes;
    points[lane] = points[std::countr_zero(sources)];
    sources &= sources - 1;
  });
}

void TexelPoints::load_batch(ShadingBatch& batch) {
  batch.compute_surface_points(centers_);
  dp_dx_ = batch.interpolate_position(Derivative::kX);
  dp_dy_ = batch.interpolate_position(Derivative::kY);
  const BlockList& list = batch.get_blocks();
  std::fill_n(subsample_masks_.begin(), list.get_value_count(), 0);
  for (int k = 0; k < kPacketWidth && batch.can_subsample(); ++k) {
    const BlockMasks covered = batch.compute_subsample_points(get_subsample_offset(k), subsamples_[k]);
    for (int element = 0; element < list.get_value_count(); ++element)
      subsample_masks_[element] |= (covered[list.blocks[element / kBlockTexels]] >> element % kBlockTexels & 1) << k;
  }
}

Vec2 TexelPoints::get_texel_size(int element) const {
  const auto get_length = [element](const Channels& d) {
    return length(Vec3{d[0][element], d[1][element], d[2][element]});
  };
  const auto [shorter, longer] = std::minmax({get_length(dp_dx_), get_length(dp_dy_)});
  return {shorter, longer};
}

bool TexelPoints::set_points(int element, bool is_opposite, SampleSite& site) const {
  const RayTracingScene& scene = lights_.scene;
  std::optional<std::uint32_t> previous_face;
  Corners normals;
  const auto set_point = [&](int lane, const ShadingBatch::SurfacePoints& points) {
    const std::uint32_t face = points.triangles[element];
    if (scene.get_facet(face).normal == Vec3{}) return 0U;
    if (std::exchange(previous_face, face) != face) normals = scene.get_normals(face);
    ShadingPoint& point = site.points[lane];
    point = make_smooth_point(scene, face, normals, points.barycentrics[element],
                              lights_.sides.get_sign(face) * (is_opposite ? -1 : 1));
    if (lights_.sides.get_side(face) == VisibleSide::kThrough) {
      point.thickness = 2 * scene.get_facet(face).normal_offset;
      point.terminator_offset = {};
    }
    return 1U << lane;
  };
  unsigned lanes = 0;
  for_each_bit(subsample_masks_[element], [&](int k) { lanes |= set_point(k, subsamples_[k]); });
  if (lanes == 0) lanes = set_point(0, centers_);
  if (lanes != 0) repeat_points(site.points, lanes);
  return lanes != 0;
}

}  // namespace texkiln::rays
