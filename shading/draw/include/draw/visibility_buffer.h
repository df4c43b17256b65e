#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "draw/primitive_assembler.h"
#include "runtime/shading_batch.h"

namespace texkiln {

/// Resolves the visible triangle at one sample of each pixel of a tile. One instance per thread, reused across tiles.
class VisibilityBuffer {
 public:
  /// Sets the bits in `passed` of the pixels that pass the alpha test. The fragments do not overlap.
  using AlphaTest = std::function<void(const FragmentSource&, std::span<const Fragment>, BlockMasks& passed)>;

  VisibilityBuffer(const PrimitiveAssembler& assembler, AlphaTest alpha_test, Simd simd);
  VisibilityBuffer(const VisibilityBuffer&) = delete;
  VisibilityBuffer& operator=(const VisibilityBuffer&) = delete;

  /// `binner` must have been filled from the assembler's layout.
  void load_tile(const TileBinner& binner, const Tile& tile);
  /// Resolves visibility at sample `index` of the standard pattern with `count` samples.
  void resolve_sample(int index, int count);
  /// Resolves the next surface behind the visible one, at the same sample of `pixels`, which must be covered.
  void peel_layer(const BlockMasks& pixels);
  /// Returns whether any primitive of the tile needs the alpha test.
  bool has_alpha_test() const { return has_alpha_test_; }

  // Results of the last resolve_sample() or peel_layer().
  std::span<const Fragment> get_fragments() const { return visible_; }
  const BlockMasks& get_coverage() const { return covered_; }
  /// Maps the visible fragments to the scene's triangles, with perspective-correct barycentrics.
  const FragmentSource& get_surface() const { return surface_; }
  /// Returns ScreenVertex::reversed_depth, indexed by block, then lane.
  const std::array<float, kTileTexels>& get_reversed_depth() const { return reversed_depth_; }

  /// A value that is linear in screen space: its value at a primitive's first vertex, and the deltas to the other two.
  struct AttributePlane {
    float base, delta_u, delta_v;
  };
  /// 1 / w, and the source triangle's barycentrics over w, all scaled so that the first vertex has w = 1.
  struct PerspectivePlanes {
    AttributePlane inverse_w, u, v;
  };

 private:
  /// The depth and the slot of the surface in front, by pixel.
  struct PeeledLayer {
    BlockMasks pixels{};
    std::array<float, kTileTexels> reversed_depths{};
    std::array<std::uint32_t, kTileTexels> slots{};
  };

  void resolve_layer(const PeeledLayer* front);
  std::span<const Fragment> select_behind(const PeeledLayer& front, std::span<const Fragment> fragments);
  /// Appends the lanes of `fragments` that pass the depth test to `passed`, and updates depth if `write_depth`.
  void test_depth(std::span<const Fragment> fragments, bool write_depth, std::vector<Fragment>& passed);
  std::span<const Fragment> apply_alpha_test(std::span<const Fragment> fragments);
  void remove_occluded();
  void prepare_perspective_planes(std::span<const Fragment> fragments);
  void compute_barycentrics(std::span<const Fragment> fragments, Derivative derivative, BlockBarycentrics* out) const;

  const PrimitiveAssembler& assembler_;
  AlphaTest alpha_test_;
  Simd simd_;
  TileRasterizer rasterizer_;
  bool has_alpha_test_ = false;

  // By slot.
  std::vector<BinEntry> sources_;
  std::vector<AttributePlane> depth_planes_;
  std::vector<PerspectivePlanes> perspectives_;

  FragmentSource surface_;
  std::vector<Fragment> visible_, candidates_, tested_, behind_;
  BlockMasks covered_{};
  alignas(64) std::array<float, kTileTexels> reversed_depth_{};
};

}  // namespace texkiln
