#include "texkiln/block_format.h"

#include <array>
#include <utility>

namespace texkiln {
namespace {

struct FormatEntry {
  std::string_view name;
  BlockLayout layout;
};

/// Indexed by BlockFormat.
constexpr auto kFormats = std::to_array<FormatEntry>({
    {"none", {{1, 1}, 0, 4}},         {"bc1", {{4, 4}, 8, 3}},          {"bc3", {{4, 4}, 16, 4}},
    {"bc4", {{4, 4}, 8, 1}},          {"bc5", {{4, 4}, 16, 2}},         {"bc6h", {{4, 4}, 16, 3}},
    {"bc7", {{4, 4}, 16, 4}},         {"astc4x4", {{4, 4}, 16, 4}},     {"astc5x4", {{5, 4}, 16, 4}},
    {"astc5x5", {{5, 5}, 16, 4}},     {"astc6x5", {{6, 5}, 16, 4}},     {"astc6x6", {{6, 6}, 16, 4}},
    {"astc8x5", {{8, 5}, 16, 4}},     {"astc8x6", {{8, 6}, 16, 4}},     {"astc8x8", {{8, 8}, 16, 4}},
    {"astc10x5", {{10, 5}, 16, 4}},   {"astc10x6", {{10, 6}, 16, 4}},   {"astc10x8", {{10, 8}, 16, 4}},
    {"astc10x10", {{10, 10}, 16, 4}}, {"astc12x10", {{12, 10}, 16, 4}}, {"astc12x12", {{12, 12}, 16, 4}},
});
static_assert(kFormats.size() == std::to_underlying(BlockFormat::kAstc12x12) + 1);

}  // namespace

std::vector<BlockFormat> list_block_formats() {
  std::vector<BlockFormat> formats(kFormats.size());
  for (std::size_t index = 0; index < formats.size(); ++index) formats[index] = static_cast<BlockFormat>(index);
  return formats;
}

std::string_view name(BlockFormat format) { return kFormats.at(std::to_underlying(format)).name; }

BlockLayout get_block_layout(BlockFormat format) { return kFormats.at(std::to_underlying(format)).layout; }

}  // namespace texkiln
