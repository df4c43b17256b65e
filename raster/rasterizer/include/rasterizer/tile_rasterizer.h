#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "rasterizer/tile_binner.h"
#include "texkiln/tile.h"

namespace texkiln {

/// Offset from the texel centre, in subpixels: -128 to 127.
struct SampleOffset {
  int x = 0, y = 0;
};

/// Returns Vulkan's standard sample locations for a `count` of 1, 2, 4, 8 or 16; empty for any other count.
std::span<const SampleOffset> get_standard_samples(int count);

/// The condition under which a triangle covers a texel.
struct CoverageTest {
  enum class Kind : std::uint8_t {
    kContainsSample,  // Uses the top-left fill rule on edges.
    kOverlapsTexel,   // The intersection has positive area.
    kContainsTexel,   // The triangle contains the entire texel.
  };
  Kind kind = Kind::kContainsSample;
  SampleOffset sample;
};

/// Barycentric weights of a triangle's second and third corner, for each lane of a block.
struct alignas(64) BlockBarycentrics {
  std::array<float, kBlockTexels> second, third;
};

struct InterpolationJob;

/// Rasterizes the triangles of one tile with edge functions. Use one instance per thread, and reuse it across tiles.
class TileRasterizer {
 public:
  explicit TileRasterizer(Simd simd);
  ~TileRasterizer();
  TileRasterizer(TileRasterizer&& other) noexcept;

  /// Runs triangle setup for the bin of `tile`. Slots are in the order of TileBinner::collect_entries().
  void load_tile(const TileBinner& binner, const Tile& tile);
  const Tile& get_tile() const;
  std::span<const BinEntry> get_entries() const;

  /// The number of slots that one generate_fragments() call processes.
  static constexpr std::uint32_t kGroupSize = 128;

  /// Returns the fragments of the group at `first_slot`, a multiple of kGroupSize, in slot order. They may extend
  /// beyond a partial tile. Triangles that miss `texel_mask`, if given, may be culled. Valid until the next call.
  std::span<const Fragment> generate_fragments(std::uint32_t first_slot, const CoverageTest& test,
                                               const BlockMasks* texel_mask = nullptr);

  /// Writes one BlockBarycentrics per fragment to `out`: at `sample`, or for conservative-only fragments at the
  /// triangle's closest point to the texel centre. Those must come last, as in TileCoverage::fragments.
  void compute_barycentrics(std::span<const Fragment> fragments, SampleOffset sample, Derivative derivative,
                            BlockBarycentrics* out) const;

  /// Fused compute_barycentrics() and interpolate_attribute() for the leading `fragments` that need no special case.
  /// Returns the number of fragments processed.
  std::size_t interpolate_fast_path(const InterpolationJob& job, std::span<const Fragment> fragments,
                                    SampleOffset sample) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace texkiln
