// Block-level coverage, which lets passes skip most of the image.
#pragma once

#include <cstdint>
#include <vector>

#include "workspace.h"

namespace texkiln::gl {

inline constexpr int kBlockSize = 8;  // Texels per side.

inline std::string make_block_size_define() { return "#define BLOCK_SIZE " + std::to_string(kBlockSize) + "\n"; }

/// Whether a block has covered texels, empty texels or both.
enum BlockFlags : std::uint8_t { kCovered = 1, kEmpty = 2 };

/// Returns the BlockFlags of each block, from the workspace's coverage buffer. Changes the framebuffer and the program.
Texture classify_blocks(Workspace& workspace);

/// The blocks around the charts, as rectangles to draw. Ring 0 has the covered texels that dilation can read, and ring
/// d the blocks at distance d from the nearest covered block.
class DilationRings {
 public:
  /// Builds the rings that `pass_count` dilation passes can fill.
  DilationRings(Workspace& workspace, int pass_count, bool wrap);

  /// Returns a program that runs the concatenated `fragment` sources on the texels of the rings.
  static ProgramSource make_program(std::initializer_list<std::string_view> fragment);

  int get_ring_count() const { return static_cast<int>(ring_offsets_.size()) - 1; }
  /// Draws the rings from `first` to `last` inclusive, clamped to those that exist.
  void draw_rings(int first, int last) const;
  /// Returns the last ring in which `pass`, numbered from 1, may fill a texel.
  int get_last_ring(int pass) const { return 1 + (pass - 1) / kBlockSize + extra_ring_count_; }

 private:
  int extra_ring_count_;  // 1 if wrapping crosses partial blocks at the image border.
  VertexArray rectangles_;
  std::vector<std::size_t> ring_offsets_ = {0};  // In triangles.
};

}  // namespace texkiln::gl
