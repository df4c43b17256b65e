// Depth is resolved before shading. Slots run from the last triangle in the file to the first, so with a strict depth
// test the last wins a tie. Perspective correction after Heckbert and Moreton, "Interpolation for Polygon Texture
// Mapping and Shading" (1991).
#include "draw/visibility_buffer.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "visibility_buffer.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

using Plane = VisibilityBuffer::AttributePlane;

HWY_INLINE Floats evaluate_delta(const Plane& plane, Floats u, Floats v) {
  return u * splat(plane.delta_u) + v * splat(plane.delta_v);
}

HWY_INLINE Floats evaluate_plane(const Plane& plane, Floats u, Floats v) {
  return splat(plane.base) + evaluate_delta(plane, u, v);
}

Fragment* depth_test_fragments(std::span<const Fragment> fragments, const BlockBarycentrics* barycentrics,
                               const Plane* planes, bool write_depth, float* depth, Fragment* out) {
  for (Fragment fragment : fragments) {
    float* const block = depth + fragment.block * kBlockTexels;
    std::uint32_t lanes = 0;
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      const Floats value =
          evaluate_plane(planes[fragment.slot], load(&barycentrics->second[lane]), load(&barycentrics->third[lane]));
      const Floats stored = load(block + lane);
      const auto nearer = hn::And(bits_to_mask(FloatTag(), fragment.lanes >> lane), value > stored);
      if (write_depth) store(hn::IfThenElse(nearer, value, stored), block + lane);
      lanes |= mask_to_bits(FloatTag(), nearer) << lane;
    }
    fragment.lanes = lanes;
    *out = fragment;
    out += lanes != 0;
    ++barycentrics;
  }
  return out;
}

/// Converts screen-space `barycentrics` to those of the source triangles or, if `derivatives` is given, to theirs.
void apply_perspective_correction(std::span<const Fragment> fragments,
                                  const VisibilityBuffer::PerspectivePlanes* perspectives,
                                  const BlockBarycentrics* derivatives, BlockBarycentrics* barycentrics) {
  for (std::size_t k = 0; k < fragments.size(); ++k) {
    const VisibilityBuffer::PerspectivePlanes planes = perspectives[fragments[k].slot];
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      const Floats p = load(&barycentrics[k].second[lane]), q = load(&barycentrics[k].third[lane]);
      const Floats w = splat(1) / evaluate_plane(planes.inverse_w, p, q);
      Floats u = evaluate_plane(planes.u, p, q) * w, v = evaluate_plane(planes.v, p, q) * w;
      if (derivatives != nullptr) {
        const Floats dp = load(&derivatives[k].second[lane]), dq = load(&derivatives[k].third[lane]);
        const Floats d_inverse_w = evaluate_delta(planes.inverse_w, dp, dq);
        u = (evaluate_delta(planes.u, dp, dq) - u * d_inverse_w) * w;
        v = (evaluate_delta(planes.v, dp, dq) - v * d_inverse_w) * w;
      }
      store(u, &barycentrics[k].second[lane]), store(v, &barycentrics[k].third[lane]);
    }
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {
namespace {

HWY_EXPORT(depth_test_fragments);
HWY_EXPORT(apply_perspective_correction);

/// Calls `visit(first, chunk, scratch)` for chunks of `fragments` whose barycentrics fit in the L1 cache.
template <typename Visit>
void for_each_chunk(std::span<const Fragment> fragments, const Visit& visit) {
  std::array<BlockBarycentrics, 64> scratch;
  for (std::size_t first = 0; first < fragments.size(); first += scratch.size()) {
    visit(first, fragments.subspan(first, std::min(scratch.size(), fragments.size() - first)), scratch.data());
  }
}

VisibilityBuffer::AttributePlane make_plane(float first, float second, float third) {
  return {first, second - first, third - first};
}

}  // namespace

VisibilityBuffer::VisibilityBuffer(const PrimitiveAssembler& assembler, AlphaTest alpha_test, Simd simd)
    : assembler_(assembler), alpha_test_(std::move(alpha_test)), simd_(simd), rasterizer_(simd) {
  surface_.compute_barycentrics = [this](std::span<const Fragment> fragments, Derivative derivative,
                                         BlockBarycentrics* out) { compute_barycentrics(fragments, derivative, out); };
}

void VisibilityBuffer::load_tile(const TileBinner& binner, const Tile& tile) {
  rasterizer_.load_tile(binner, tile);
  const std::span<const BinEntry> entries = rasterizer_.get_entries();
  sources_.resize(entries.size());
  depth_planes_.resize(std::max(depth_planes_.size(), entries.size()));
  perspectives_.resize(depth_planes_.size());
  surface_.bin_entries = sources_;
  has_alpha_test_ = false;
  for (std::size_t slot = 0; slot < entries.size(); ++slot) {
    const std::uint32_t index = entries[slot].triangle;
    sources_[slot].triangle = assembler_.get_primitive(index).triangle;
    has_alpha_test_ |= assembler_.get_primitive(index).needs_alpha_test != 0;
    depth_planes_[slot] =
        make_plane(assembler_.get_vertex(index, 0).reversed_depth, assembler_.get_vertex(index, 1).reversed_depth,
                   assembler_.get_vertex(index, 2).reversed_depth);
  }
}

void VisibilityBuffer::test_depth(std::span<const Fragment> fragments, bool write_depth,
                                  std::vector<Fragment>& passed) {
  const auto kernel = TEXKILN_KERNEL(depth_test_fragments, simd_);
  const std::size_t old_size = passed.size();
  passed.insert(passed.end(), fragments.begin(), fragments.end());
  Fragment* out = passed.data() + old_size;
  for_each_chunk(fragments, [&](std::size_t, std::span<const Fragment> chunk, BlockBarycentrics* barycentrics) {
    rasterizer_.compute_barycentrics(chunk, surface_.location.offset, Derivative::kNone, barycentrics);
    out = kernel(chunk, barycentrics, depth_planes_.data(), write_depth, reversed_depth_.data(), out);
  });
  passed.resize(out - passed.data());
}

std::span<const Fragment> VisibilityBuffer::apply_alpha_test(std::span<const Fragment> fragments) {
  candidates_.clear();
  test_depth(fragments, false, candidates_);
  const std::span<const BinEntry> entries = rasterizer_.get_entries();
  const auto is_tested = [&](const Fragment& fragment) {
    return assembler_.get_primitive(entries[fragment.slot].triangle).needs_alpha_test != 0;
  };
  tested_.clear();
  std::ranges::copy_if(candidates_, std::back_inserter(tested_), is_tested);
  prepare_perspective_planes(tested_);
  auto next = candidates_.begin();
  for_each_layer(tested_, [&](std::span<const Fragment> layer) {
    BlockMasks passed{};
    alpha_test_(surface_, layer, passed);
    for (std::size_t k = 0; k < layer.size(); ++k, ++next) {
      next = std::find_if(next, candidates_.end(), is_tested);
      next->lanes &= passed[next->block];
    }
  });
  return candidates_;
}

// Each fragment passed the depth test against all earlier ones, so the last to cover a pixel is the visible one.
void VisibilityBuffer::remove_occluded() {
  BlockMasks uncovered = make_tile_mask(rasterizer_.get_tile().size);
  const BlockMasks tile_mask = uncovered;
  std::size_t first_kept = visible_.size();
  for (std::size_t k = visible_.size(); k-- > 0;) {
    Fragment fragment = visible_[k];
    fragment.lanes &= uncovered[fragment.block];
    uncovered[fragment.block] ^= fragment.lanes;
    visible_[first_kept - 1] = fragment;
    first_kept -= fragment.lanes != 0 ? 1 : 0;
  }
  visible_.erase(visible_.begin(), visible_.begin() + static_cast<std::ptrdiff_t>(first_kept));
  for (int block = 0; block < kTileBlocks; ++block) covered_[block] = tile_mask[block] ^ uncovered[block];
}

void VisibilityBuffer::resolve_sample(int index, int count) {
  const SampleOffset sample = get_standard_samples(count)[index];
  surface_.location = {rasterizer_.get_tile(), sample, index, count};
  resolve_layer(nullptr);
}

void VisibilityBuffer::peel_layer(const BlockMasks& pixels) {
  PeeledLayer front = {pixels, reversed_depth_};
  for (const Fragment& fragment : visible_)
    for_each_bit(fragment.lanes, [&](int lane) { front.slots[fragment.block * kBlockTexels + lane] = fragment.slot; });
  resolve_layer(&front);
}

// The slot orders coplanar surfaces, such as a decal and its wall.
std::span<const Fragment> VisibilityBuffer::select_behind(const PeeledLayer& front,
                                                          std::span<const Fragment> fragments) {
  behind_.clear();
  for (Fragment fragment : fragments) {
    fragment.lanes &= front.pixels[fragment.block];
    if (fragment.lanes == 0) continue;
    BlockBarycentrics weights;
    rasterizer_.compute_barycentrics({&fragment, 1}, surface_.location.offset, Derivative::kNone, &weights);
    const AttributePlane& plane = depth_planes_[fragment.slot];
    for (int lane = 0; lane < kBlockTexels; ++lane) {
      const int pixel = fragment.block * kBlockTexels + lane;
      const float depth = plane.base + (weights.second[lane] * plane.delta_u + weights.third[lane] * plane.delta_v);
      const float limit = front.reversed_depths[pixel];
      if (depth > limit || (depth == limit && fragment.slot <= front.slots[pixel])) fragment.lanes &= ~(1U << lane);
    }
    if (fragment.lanes != 0) behind_.push_back(fragment);
  }
  return behind_;
}

void VisibilityBuffer::resolve_layer(const PeeledLayer* front) {
  visible_.clear();
  if (!sources_.empty()) reversed_depth_.fill(-1);
  for (std::uint32_t first = 0; first < sources_.size(); first += TileRasterizer::kGroupSize) {
    std::span<const Fragment> fragments =
        rasterizer_.generate_fragments(first, {CoverageTest::Kind::kContainsSample, surface_.location.offset});
    if (front != nullptr) fragments = select_behind(*front, fragments);
    test_depth(has_alpha_test_ ? apply_alpha_test(fragments) : fragments, true, visible_);
    if (visible_.size() > std::size_t{4} * kTileTexels) remove_occluded();  // Bounds memory at any depth complexity.
  }
  remove_occluded();
  prepare_perspective_planes(visible_);
}

void VisibilityBuffer::prepare_perspective_planes(std::span<const Fragment> fragments) {
  const std::span<const BinEntry> entries = rasterizer_.get_entries();
  std::uint32_t slot = ~0U;
  for (const Fragment& fragment : fragments) {
    if (std::exchange(slot, fragment.slot) == fragment.slot) continue;
    const std::uint32_t index = entries[slot].triangle;
    const float w = assembler_.get_vertex(index, 0).w;
    const float second = w / assembler_.get_vertex(index, 1).w, third = w / assembler_.get_vertex(index, 2).w;
    const Vec2 p = assembler_.get_source_barycentrics(index, 0), q = assembler_.get_source_barycentrics(index, 1),
               r = assembler_.get_source_barycentrics(index, 2);
    perspectives_[slot] = {make_plane(1, second, third), make_plane(p.x, q.x * second, r.x * third),
                           make_plane(p.y, q.y * second, r.y * third)};
  }
}

void VisibilityBuffer::compute_barycentrics(std::span<const Fragment> fragments, Derivative derivative,
                                            BlockBarycentrics* out) const {
  const auto kernel = TEXKILN_KERNEL(apply_perspective_correction, simd_);
  for_each_chunk(fragments, [&](std::size_t first, std::span<const Fragment> chunk, BlockBarycentrics* derivatives) {
    rasterizer_.compute_barycentrics(chunk, surface_.location.offset, Derivative::kNone, out + first);
    if (derivative != Derivative::kNone)
      rasterizer_.compute_barycentrics(chunk, surface_.location.offset, derivative, derivatives);
    kernel(chunk, perspectives_.data(), derivative != Derivative::kNone ? derivatives : nullptr, out + first);
  });
}

}  // namespace texkiln
#endif
