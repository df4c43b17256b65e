#include "dilate_texels.h"

#include <cstring>

#include "base/parallel_arrays.h"
#include "base/text.h"
#include "elements.h"
#include "texkiln/dilate.h"

namespace texkiln {
namespace arrays {

void check_margin(int margin) {
  if (margin < 0) throw InputError("--margin is {}, but must be 0 or more, or full.", margin);
}

// Dilation only copies texels, so dilating an image of texel indices finds the source of each.
void dilate_texels(std::span<std::byte> bytes, Size size, const std::function<bool(std::size_t)>& is_filled,
                   const AtlasJob& job) {
  Image sources(size, {1, Depth::kFloat});
  TexelMask mask;
  mask.reshape(size);
  parallel_for_each(mask.grid().count(), [&](std::size_t index) {
    const Tile tile = mask.grid().tile(static_cast<int>(index));
    TexelMask::TileRows rows{};
    for (int y = 0; y < tile.size.height; ++y) {
      for (int x = 0; x < tile.size.width; ++x) {
        const std::uint32_t texel = (tile.origin.y + y) * size.width + tile.origin.x + x;
        sources.row<std::uint32_t>(tile.origin.y + y)[tile.origin.x + x] = texel;
        if (is_filled(texel)) rows[y] |= std::uint64_t{1} << x;
      }
    }
    mask.set_tile(tile.index, rows);
  });
  dilate(std::array{&sources}, mask, job.bake.margin, job.bake.atlas.outside == Outside::kRepeat, job.compute);
  const std::size_t texel_bytes = bytes.size() / size.width / size.height;
  parallel_for_ranges(size.height, 16, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const std::size_t target = y * size.width + x, source = sources.row<std::uint32_t>(y)[x];
        if (source != target) std::memcpy(&bytes[target * texel_bytes], &bytes[source * texel_bytes], texel_bytes);
      }
    }
  });
}

}  // namespace arrays

Array dilate_image(const Array& image, const Array& mask, const AtlasJob& job) {
  using namespace arrays;
  check_margin(job.bake.margin);
  const Size size = get_image_size(image);
  const std::size_t texel_count = static_cast<std::size_t>(size.width) * size.height;
  if (get_image_size(mask) != size || count_elements(mask) != texel_count)
    throw_shape_error(mask, format_text("({}, {}), to match {}", size.height, size.width, image.name));
  const Elements<float> coverage = mask.type == DataType::kBool ? Elements<float>(mask) : read_finite_values(mask);
  const auto is_filled = [values = coverage.get_values()](std::size_t texel) { return values[texel] > 0; };

  const OutputArray<std::byte> output(image.type, image.shape);
  run_in_task_arena(job.compute, [&] {
    copy_elements(image, output.values.data());
    if (is_float(image.type)) {
      const Elements<float> elements(output.array);
      const std::size_t channel_count = count_elements(image) / texel_count;
      parallel_for_indices(elements.get_values().size(), [&](std::size_t index) {
        if (!std::isfinite(elements.get_values()[index]) && is_filled(index / channel_count))
          throw_element_error(image, index, format_text("finite inside {}", mask.name));
      });
    }
    dilate_texels(output.values, size, is_filled, job);
  });
  return output.array;
}

}  // namespace texkiln
