#include "dilation_rings.h"

#include <algorithm>

#include "embedded_shaders.h"

namespace texkiln::gl {
namespace {

/// Blocks, indexed in row-major order.
struct BlockGrid {
  Size size;
  bool wrap;

  /// Visits the 3x3 neighbourhood, including `block` itself.
  template <typename Visit>
  void for_each_neighbour(int block, const Visit& visit) const {
    const auto get_neighbours = [&](int index, int count) {
      return std::array{index > 0 ? index - 1
                        : wrap    ? count - 1
                                  : index,
                        index,
                        index + 1 < count ? index + 1
                        : wrap            ? 0
                                          : index};
    };
    const std::array columns = get_neighbours(block % size.width, size.width);
    for (const int row : get_neighbours(block / size.width, size.height)) {
      for (const int column : columns) visit(row * size.width + column);
    }
  }
};

/// Appends two clip-space triangles for each horizontal run of `blocks`, which must be sorted.
void add_rectangles(const std::vector<int>& blocks, int column_count, Size image_size, std::vector<Vec2>& corners) {
  const auto to_clip_space = [](int block, int texels) {
    return 2 * static_cast<float>(std::min(block * kBlockSize, texels)) / static_cast<float>(texels) - 1;
  };
  for (std::size_t first = 0, end = 1; first < blocks.size(); first = end++) {
    while (end < blocks.size() && blocks[end] == blocks[end - 1] + 1 && blocks[end] % column_count != 0) ++end;
    const int row = blocks[first] / column_count;
    const Vec2 low = {to_clip_space(blocks[first] % column_count, image_size.width),
                      to_clip_space(row, image_size.height)};
    const Vec2 high = {to_clip_space(blocks[end - 1] % column_count + 1, image_size.width),
                       to_clip_space(row + 1, image_size.height)};
    corners.insert(corners.end(), {low, {high.x, low.y}, high, low, high, {low.x, high.y}});
  }
}

}  // namespace

Texture classify_blocks(Workspace& workspace) {
  const auto count_blocks = [](int texels) { return (texels + kBlockSize - 1) / kBlockSize; };
  Texture flags({count_blocks(workspace.get_size().width), count_blocks(workspace.get_size().height)},
                get_uint_format({1, Depth::kUint8}));
  const Framebuffer target({{&flags}});
  workspace.programs.use_program(make_fullscreen_program({make_block_size_define(), source::blocks_frag}))
      .bind_texture("coverage", 0, workspace.get_coverage_buffer().get_handle());
  draw_fullscreen();
  return flags;
}

DilationRings::DilationRings(Workspace& workspace, int pass_count, bool wrap)
    : extra_ring_count_(
          wrap && (workspace.get_size().width % kBlockSize != 0 || workspace.get_size().height % kBlockSize != 0) ? 1
                                                                                                                  : 0) {
  const Texture flag_texture = classify_blocks(workspace);
  const BlockGrid grid = {flag_texture.get_size(), wrap};
  std::vector<std::uint8_t> flags(static_cast<std::size_t>(grid.size.width) * grid.size.height);
  read_texture(flag_texture, flags.data(), grid.size.width);

  std::vector<int> ring, next_ring;
  for (int block = 0; block < static_cast<int>(flags.size()); ++block) {
    if ((flags[block] & kCovered) == 0) continue;
    int neighbour_flags = 0;
    grid.for_each_neighbour(block, [&](int neighbour) { neighbour_flags |= flags[neighbour]; });
    if ((neighbour_flags & kEmpty) != 0) ring.push_back(block);
  }
  std::vector<Vec2> corners;
  for (; !ring.empty() && get_ring_count() <= get_last_ring(pass_count); ring = std::exchange(next_ring, {})) {
    std::ranges::sort(ring);
    add_rectangles(ring, grid.size.width, workspace.get_size(), corners);
    ring_offsets_.push_back(corners.size() / 3);
    for (const int block : ring) {
      grid.for_each_neighbour(block, [&](int neighbour) {
        if (std::exchange(flags[neighbour], kCovered) == kEmpty) next_ring.push_back(neighbour);
      });
    }
  }
  rectangles_.add_attribute<Vec2>(0, corners);
}

ProgramSource DilationRings::make_program(std::initializer_list<std::string_view> fragment) {
  return {assemble_shader({kPassthroughVertexShader}), assemble_shader(fragment)};
}

void DilationRings::draw_rings(int first, int last) const {
  const std::size_t begin = ring_offsets_[std::clamp(first, 0, get_ring_count())],
                    end = ring_offsets_[std::min(last + 1, get_ring_count())];
  rectangles_.draw_triangles(begin, end - begin);
}

}  // namespace texkiln::gl
