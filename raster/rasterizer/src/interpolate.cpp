#include "rasterizer/interpolate.h"

#include <algorithm>

#include "prefetch.h"
#include "tile_state.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "interpolate.cpp"
#include <hwy/foreach_target.h>

#include "barycentric_plane-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

/// As splat(), but the compiler cannot turn later vector operations into scalar ones and a shuffle.
HWY_INLINE Floats broadcast_load(const float& value) {
  Floats vector = splat(value);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

alignas(64) constexpr auto kLaneBits = [] {
  std::array<std::int32_t, kBlockTexels> bits{};
  for (int lane = 0; lane < kBlockTexels; ++lane) bits[lane] = 1 << lane;
  return bits;
}();

/// The typical number of fragments per triangle. A longer run pays for one more unpredictable branch.
enum class RunLength : std::uint8_t { kShort, kMedium, kLong };

/// `make_evaluator(slot)` returns a function that maps (fragment, block) to Barycentrics.
template <int kComponents, bool kIsDerivative, RunLength kRuns, typename MakeEvaluator>
HWY_INLINE void interpolate_runs(InterpolationJob job, std::span<const Fragment> fragments,
                                 const MakeEvaluator& make_evaluator) {
  for (const Fragment *next = fragments.data(), *end = next + fragments.size(); next != end;) {
    const std::uint32_t slot = next->slot, triangle = job.entries[slot].triangle;
    const Triangle vertices =
        job.triangles != nullptr ? job.triangles[triangle] : Triangle{3 * triangle, 3 * triangle + 1, 3 * triangle + 2};
    // Interpolates differences, so that a constant attribute remains exact.
    Floats base[kComponents], delta1[kComponents], delta2[kComponents];
    HWY_UNROLL(4)
    for (int k = 0; k < kComponents; ++k) {
      base[k] = broadcast_load(job.values[std::size_t{vertices[0]} * kComponents + k]);
      delta1[k] = broadcast_load(job.values[std::size_t{vertices[1]} * kComponents + k]) - base[k];
      delta2[k] = broadcast_load(job.values[std::size_t{vertices[2]} * kComponents + k]) - base[k];
    }
    const auto evaluate = make_evaluator(slot);
    const auto write_fragment = [&](auto is_full) HWY_ATTR {
      const Fragment fragment = *next;
      const std::size_t first = job.output_block_indices[fragment.block] * kBlockTexels;
      const Ints lanes = splat_int(fragment.lanes);
      const Barycentrics weights = evaluate(next++, fragment.block);
      HWY_UNROLL(4)
      for (int k = 0; k < kComponents; ++k) {
        HWY_UNROLL(4)
        for (int v = 0; v < kBlockVectors; ++v) {
          const Floats delta = weights.second[v] * delta1[k] + weights.third[v] * delta2[k];
          const Floats value = kIsDerivative ? delta : base[k] + delta;
          float* const out = job.outputs[k] + first + v * kLanes;
          is_full
              ? store(value, out)
              : store_masked(hn::RebindMask(FloatTag(), hn::TestBit(lanes, load(&kLaneBits[v * kLanes]))), value, out);
        }
      }
    };
    if constexpr (kRuns == RunLength::kShort) {
      write_fragment(std::false_type());
    } else {
      const auto is_in_run = [&] { return next != end && next->slot == slot; };
      // A triangle's full blocks come first.
      while (kRuns == RunLength::kLong && is_in_run() && next->lanes == kAllLanes) write_fragment(std::true_type());
      while (is_in_run()) write_fragment(std::false_type());
    }
  }
}

template <int kComponents, bool kIsDerivative, typename MakeEvaluator>
HWY_NOINLINE void dispatch_run_length(const InterpolationJob& job, std::span<const Fragment> fragments,
                                      MakeEvaluator make_evaluator) {
  if (fragments.empty()) return;
  using enum RunLength;
  const std::size_t slot_count = fragments.back().slot - fragments.front().slot + std::size_t{1};
  if (fragments.size() > 20 * slot_count)
    return interpolate_runs<kComponents, kIsDerivative, kLong>(job, fragments, make_evaluator);
  if (fragments.size() > 2 * slot_count)
    return interpolate_runs<kComponents, kIsDerivative, kMedium>(job, fragments, make_evaluator);
  interpolate_runs<kComponents, kIsDerivative, kShort>(job, fragments, make_evaluator);
}

template <bool kIsDerivative, typename MakeEvaluator>
void dispatch_components(const InterpolationJob& job, std::span<const Fragment> fragments,
                         const MakeEvaluator& make_evaluator) {
  if (job.component_count == 2) return dispatch_run_length<2, kIsDerivative>(job, fragments, make_evaluator);
  if (job.component_count == 3) return dispatch_run_length<3, kIsDerivative>(job, fragments, make_evaluator);
  dispatch_run_length<4, kIsDerivative>(job, fragments, make_evaluator);
}

void interpolate_barycentric(const InterpolationJob& job, std::span<const Fragment> fragments,
                             const BlockBarycentrics* weights) {
  const auto make_evaluator = [first = fragments.data(), weights](std::uint32_t /*slot*/) HWY_ATTR {
    return [first, weights](const Fragment* fragment, std::size_t /*block*/) HWY_ATTR {
      Barycentrics loaded;
      for (int v = 0; v < kBlockVectors; ++v) {
        loaded.second[v] = load(&weights[fragment - first].second[v * kLanes]);
        loaded.third[v] = load(&weights[fragment - first].third[v * kLanes]);
      }
      return loaded;
    };
  };
  if (job.derivative == Derivative::kNone) return dispatch_components<false>(job, fragments, make_evaluator);
  dispatch_components<true>(job, fragments, make_evaluator);
}

void interpolate_centers(const InterpolationJob& job, std::span<const Fragment> fragments,
                         const TriangleGroup* groups) {
  dispatch_components<false>(job, fragments, [groups](std::uint32_t slot) HWY_ATTR {
    return [planes = load_planes<true>(groups, slot, {})](const Fragment* /*fragment*/, std::size_t block)
               HWY_ATTR { return planes.evaluate_block(block); };
  });
}

}  // namespace
}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(interpolate_barycentric);
HWY_EXPORT(interpolate_centers);

void interpolate_attribute(const InterpolationJob& job, std::span<const Fragment> fragments,
                           const BlockBarycentrics* weights, Simd simd) {
  TEXKILN_KERNEL(interpolate_barycentric, simd)(job, fragments, weights);
}

std::size_t TileRasterizer::interpolate_fast_path(const InterpolationJob& job, std::span<const Fragment> fragments,
                                                  SampleOffset sample) const {
  if (job.derivative != Derivative::kNone || sample.x != 0 || sample.y != 0 || state_->has_wide) return 0;
  if (job.triangles != nullptr && fragments.size() > state_->entries.size() / 2) {
    prefetch_vertices(state_->entries, job.triangles, job.values, job.component_count * sizeof(float));
  }
  const auto conservative_begin =
      std::ranges::partition_point(fragments, [](const Fragment& fragment) { return !fragment.is_conservative_only; });
  TEXKILN_KERNEL(interpolate_centers, state_->simd)(job, {fragments.begin(), conservative_begin},
                                                    state_->groups.data());
  return conservative_begin - fragments.begin();
}

}  // namespace texkiln
#endif
