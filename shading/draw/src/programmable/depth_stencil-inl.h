// The stencil and depth tests. Highway includes this once per target.
#if defined(TEXKILN_DEPTH_STENCIL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_DEPTH_STENCIL_INL_H
#undef TEXKILN_DEPTH_STENCIL_INL_H
#else
#define TEXKILN_DEPTH_STENCIL_INL_H
#endif

#include "base/simd/math-inl.h"
#include "programmable/tile_framebuffer.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

using Mask = hn::Mask<FloatTag>;

/// Returns the mask of the vector that starts at `lane` of a block.
HWY_INLINE Mask get_lane_mask(std::uint32_t lanes, int lane) { return bits_to_mask(FloatTag(), lanes >> lane); }

HWY_INLINE bool has_lanes_in_vector(std::uint32_t lanes, int lane) {
  return (lanes >> lane & ((1U << kLanes) - 1)) != 0;
}

HWY_INLINE Mask compare_values(CompareOp op, Floats a, Floats b) {
  switch (op) {
    case CompareOp::kNever: return hn::FirstN(FloatTag(), 0);
    case CompareOp::kLess: return a < b;
    case CompareOp::kEqual: return a == b;
    case CompareOp::kLessOrEqual: return a <= b;
    case CompareOp::kGreater: return a > b;
    case CompareOp::kNotEqual: return hn::Not(a == b);
    case CompareOp::kGreaterOrEqual: return a >= b;
    case CompareOp::kAlways: break;
  }
  return hn::FirstN(FloatTag(), kLanes);
}

HWY_INLINE Ints apply_stencil_op(StencilOp op, Ints value, int reference) {
  switch (op) {
    case StencilOp::kZero: return splat_int(0);
    case StencilOp::kReplace: return splat_int(reference);
    case StencilOp::kIncrement: return hn::Min(value + splat_int(1), splat_int(255));
    case StencilOp::kDecrement: return hn::Max(value - splat_int(1), splat_int(0));
    case StencilOp::kInvert: return hn::Not(value);
    case StencilOp::kIncrementWrap: return value + splat_int(1);
    case StencilOp::kDecrementWrap: return value - splat_int(1);
    case StencilOp::kKeep: break;
  }
  return value;
}

/// Updates the stencil values of the `covered` lanes, and returns those that pass the stencil test.
inline Mask test_stencil(const StencilState& state, Mask covered, Mask passes_depth, std::int32_t* stencil) {
  const Ints stored = load(stencil), write_mask = splat_int(state.write_mask);
  const Mask passes = compare_values(state.compare, splat(state.reference & state.compare_mask),
                                     to_floats(stored & splat_int(state.compare_mask)));
  const auto select = [](Mask mask, Ints yes, Ints no)
                          HWY_ATTR { return hn::IfThenElse(hn::RebindMask(IntTag(), mask), yes, no); };
  const auto apply = [&](StencilOp op) HWY_ATTR { return apply_stencil_op(op, stored, state.reference); };
  const Ints updated =
      select(passes, select(passes_depth, apply(state.pass), apply(state.depth_fail)), apply(state.fail));
  store(select(covered, (updated & write_mask) | hn::AndNot(write_mask, stored), stored), stencil);
  return hn::And(covered, passes);
}

/// The depth of a fragment. The two differ only under DrawPerturbation::depth_sign.
struct FragmentDepth {
  Floats tested, stored;
};

/// Tests and updates one vector of a sample's planes, from `index` on. Returns the `covered` lanes that pass.
HWY_INLINE Mask test_depth_stencil(const RenderState& state, bool is_back_facing, const FragmentDepth& depth,
                                   Mask covered, TileFramebuffer& framebuffer, int sample, int index) {
  float* const buffer = framebuffer.get_depth(sample) + index;
  const Mask passes_depth = state.depth_test ? compare_values(*state.depth_test, depth.tested, load(buffer)) : covered;
  if (state.stencil) {
    covered = test_stencil((*state.stencil)[is_back_facing ? 1 : 0], covered, passes_depth,
                           framebuffer.get_stencil(sample) + index);
  }
  covered = hn::And(covered, passes_depth);
  if (state.depth_test && state.depth_write) store_masked(covered, depth.stored, buffer);
  return covered;
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
