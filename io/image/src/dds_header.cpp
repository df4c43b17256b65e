// DDS with the DX10 extension, which tells sRGB from linear. BC1 and BC3 have the legacy header instead, because
// readers such as OpenImageIO 2.4 know them only by their FourCC.
#include <algorithm>
#include <array>
#include <cstddef>

#include "gpu_containers.h"

namespace texkiln {
namespace {

using FourCc = std::array<char, 4>;

constexpr FourCc kDx10 = {'D', 'X', '1', '0'};
constexpr std::uint32_t kHasFourCc = 4, kTexture2d = 3;

/// The magic number, DDS_HEADER and DDS_HEADER_DXT10.
struct Header {
  FourCc magic;
  std::uint32_t byte_count, flags, height, width, pitch_or_linear_size, depth, level_count;
  std::array<std::uint32_t, 11> reserved;
  std::uint32_t pixel_format_bytes, pixel_format_flags;
  FourCc four_cc;
  std::array<std::uint32_t, 5> bit_count_and_masks, caps;
  std::uint32_t dxgi_format, dimension, misc_flags, array_size, alpha_mode;
};

FourCc choose_four_cc(BlockFormat compression) {
  if (compression == BlockFormat::kBc1) return {'D', 'X', 'T', '1'};
  return compression == BlockFormat::kBc3 ? FourCc{'D', 'X', 'T', '5'} : kDx10;
}

}  // namespace

ContainerLayout make_dds_layout(const GpuFormat& format, Size size, int level_count) {
  constexpr std::uint32_t kRequiredFlags = 0x1007, kHasPitch = 8, kHasLevelCount = 0x20000, kHasLinearSize = 0x80000;
  constexpr std::uint32_t kTextureCaps = 0x1000, kMipmapCaps = 0x400008;
  const bool is_compressed = format.compression != BlockFormat::kNone;
  const Header header = {.magic = {'D', 'D', 'S', ' '},
                         .byte_count = 124,
                         .flags = kRequiredFlags | kHasLevelCount | (is_compressed ? kHasLinearSize : kHasPitch),
                         .height = static_cast<std::uint32_t>(size.height),
                         .width = static_cast<std::uint32_t>(size.width),
                         .pitch_or_linear_size = static_cast<std::uint32_t>(
                             format.compute_level_bytes({size.width, is_compressed ? size.height : 1})),
                         .level_count = static_cast<std::uint32_t>(level_count),
                         .pixel_format_bytes = 32,
                         .pixel_format_flags = kHasFourCc,
                         .four_cc = choose_four_cc(format.compression),
                         .caps = {kTextureCaps | (level_count > 1 ? kMipmapCaps : 0)},
                         .dxgi_format = format.dxgi_format,
                         .dimension = kTexture2d,
                         .array_size = 1};
  ContainerLayout layout;
  append_record(header, layout.header);
  if (header.four_cc != kDx10) layout.header.resize(offsetof(Header, dxgi_format));
  std::uint64_t offset = layout.header.size();
  for (int level = 0; level < level_count; ++level) {
    layout.level_offsets.push_back(offset);
    offset += format.compute_level_bytes(compute_level_size(size, level));
  }
  return layout;
}

std::optional<StoredLevel> parse_dds_header(std::string_view bytes) {
  constexpr std::uint32_t kCubeMap = 4;
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  const auto header = read_record<Header>(bytes, 0);
  if ((header.pixel_format_flags & kHasFourCc) == 0 || header.four_cc != kDx10 || header.dimension != kTexture2d ||
      header.array_size > 1 || (header.misc_flags & kCubeMap) != 0)
    return std::nullopt;
  const std::span<const GpuFormat> formats = list_gpu_formats();
  const auto format = std::ranges::find(formats, header.dxgi_format, &GpuFormat::dxgi_format);
  if (format == formats.end() || format->dxgi_format == 0) return std::nullopt;
  if (format->compression != BlockFormat::kNone && !format->is_srgb) return std::nullopt;
  return StoredLevel{&*format, {static_cast<int>(header.width), static_cast<int>(header.height)}, sizeof header};
}

}  // namespace texkiln
