// KTX 2.0, with the data format descriptor of the Khronos Data Format Specification.
#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.h"
#include "gpu_containers.h"

namespace texkiln {
namespace {

/// Follows the magic number.
struct Header {
  std::uint32_t vk_format, type_size, width, height, depth, layer_count, face_count, level_count, supercompression;
  std::uint32_t descriptor_offset, descriptor_bytes, key_value_offset, key_value_bytes;
  std::array<std::uint32_t, 4> supercompression_data;
};

struct LevelEntry {
  std::uint64_t offset, byte_count, uncompressed_byte_count;
};

struct DescriptorBlock {
  std::uint32_t vendor_and_type;
  std::uint16_t version, byte_count;
  std::uint8_t color_model, primaries, transfer_function, flags;
  std::array<std::uint8_t, 4> block_size_minus_1;
  std::array<std::uint8_t, 8> plane_bytes;
};

struct Sample {
  std::uint16_t bit_offset;
  std::uint8_t bit_count_minus_1, channel;
  std::uint32_t position, lower, upper;
};

constexpr std::size_t kLevelIndexOffset = kKtx2Magic.size() + sizeof(Header);
constexpr int kAlphaChannel = 15;

struct ColorModel {
  std::uint8_t number;
  std::vector<int> channels;  // They divide the block's bits evenly.
};

ColorModel get_color_model(const GpuFormat& format) {
  switch (format.compression) {
    case BlockFormat::kNone:
      return {1, format.texel_format.channels == 1 ? std::vector{0} : std::vector{0, 1, 2, kAlphaChannel}};
    case BlockFormat::kBc1: return {128, {0}};
    case BlockFormat::kBc3: return {130, {kAlphaChannel, 0}};
    case BlockFormat::kBc4: return {131, {0}};
    case BlockFormat::kBc5: return {132, {0, 1}};
    case BlockFormat::kBc6h: return {133, {0}};
    case BlockFormat::kBc7: return {134, {0}};
    default: return {162, {0}};
  }
}

Sample describe_sample(const GpuFormat& format, int channel, int bit_offset, int bit_count) {
  constexpr int kLinear = 0x10, kSigned = 0x40, kFloat = 0x80;
  Sample sample = {static_cast<std::uint16_t>(bit_offset),
                   static_cast<std::uint8_t>(bit_count - 1),
                   static_cast<std::uint8_t>(channel),
                   0,
                   0,
                   ~0U >> std::max(32 - bit_count, 0)};
  if (format.is_srgb && channel == kAlphaChannel) sample.channel |= kLinear;
  const bool is_signed = format.compression == BlockFormat::kNone && !is_integer(format.texel_format.depth);
  if (is_signed || format.compression == BlockFormat::kBc6h) {
    sample.channel |= is_signed ? kFloat | kSigned : kFloat;
    sample.lower = std::bit_cast<std::uint32_t>(is_signed ? -1.0F : 0.0F);
    sample.upper = std::bit_cast<std::uint32_t>(1.0F);
  }
  return sample;
}

std::string make_descriptor(const GpuFormat& format, bool is_color) {
  constexpr std::uint8_t kUnspecifiedPrimaries = 0, kBt709Primaries = 1, kLinearTransfer = 1, kSrgbTransfer = 2;
  const ColorModel model = get_color_model(format);
  const Size block_size = get_block_layout(format.compression).size;
  const DescriptorBlock block = {
      .version = 2,
      .byte_count = static_cast<std::uint16_t>(sizeof(DescriptorBlock) + model.channels.size() * sizeof(Sample)),
      .color_model = model.number,
      .primaries = is_color || format.is_srgb ? kBt709Primaries : kUnspecifiedPrimaries,
      .transfer_function = format.is_srgb ? kSrgbTransfer : kLinearTransfer,
      .block_size_minus_1 = {static_cast<std::uint8_t>(block_size.width - 1),
                             static_cast<std::uint8_t>(block_size.height - 1)},
      .plane_bytes = {static_cast<std::uint8_t>(format.get_block_bytes())}};
  std::string bytes;
  append_record(std::uint32_t{4} + block.byte_count, bytes);
  append_record(block, bytes);
  const int sample_count = static_cast<int>(model.channels.size());
  const int bit_count = 8 * format.get_block_bytes() / sample_count;
  for (int k = 0; k < sample_count; ++k)
    append_record(describe_sample(format, model.channels[k], k * bit_count, bit_count), bytes);
  return bytes;
}

std::uint64_t round_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

void append_key_value(const std::string& key, const std::string& value, std::string& bytes) {
  const std::string entry = key + '\0' + value + '\0';
  append_record(static_cast<std::uint32_t>(entry.size()), bytes);
  bytes += entry;
  bytes.resize(round_up(bytes.size(), 4));
}

}  // namespace

ContainerLayout make_ktx2_layout(const GpuFormat& format, Size size, int level_count, bool is_color) {
  const bool is_compressed = format.compression != BlockFormat::kNone;
  const std::string descriptor = make_descriptor(format, is_color);
  std::string key_values;  // Sorted by key.
  if (is_compressed ? format.compression == BlockFormat::kBc4 : format.texel_format.channels == 1)
    append_key_value("KTXswizzle", "rrr1", key_values);
  append_key_value("KTXwriter", "texkiln", key_values);

  Header header = {};
  header.vk_format = format.vk_format;
  header.type_size = is_compressed ? 1 : get_bytes_per_channel(format.texel_format.depth);
  header.width = size.width;
  header.height = size.height;
  header.face_count = 1;
  header.level_count = level_count;
  header.descriptor_offset = kLevelIndexOffset + level_count * sizeof(LevelEntry);
  header.descriptor_bytes = descriptor.size();
  header.key_value_offset = header.descriptor_offset + header.descriptor_bytes;
  header.key_value_bytes = key_values.size();

  // The smallest level comes first in the file, but last in the index.
  std::vector<LevelEntry> levels(level_count);
  std::uint64_t end = header.key_value_offset + header.key_value_bytes;
  for (int level = level_count - 1; level >= 0; --level) {
    const std::uint64_t byte_count = format.compute_level_bytes(compute_level_size(size, level));
    levels[level] = {round_up(end, std::lcm(format.get_block_bytes(), 4)), byte_count, byte_count};
    end = levels[level].offset + byte_count;
  }
  ContainerLayout layout = {std::string(kKtx2Magic)};
  append_record(header, layout.header);
  for (const LevelEntry& level : levels) {
    append_record(level, layout.header);
    layout.level_offsets.push_back(level.offset);
  }
  layout.header += descriptor + key_values;
  layout.header.resize(levels.back().offset);
  return layout;
}

StoredLevel parse_ktx2_header(std::string_view bytes) {
  const auto header = read_record<Header>(bytes, kKtx2Magic.size());
  if (header.vk_format == 0) {
    throw UnsupportedImageError(
        "this KTX2 image is Basis Universal (ETC1S or UASTC), which texkiln cannot decode. Use its source image, or "
        "transcode it to PNG.");
  }
  if (header.supercompression != 0) {
    throw UnsupportedImageError(
        format_text("this KTX2 image has supercompression scheme {}, which texkiln cannot decode. Save it without "
                    "Zstandard or zlib.",
                    header.supercompression));
  }
  if (header.depth != 0 || header.layer_count > 1 || header.face_count != 1)
    throw DecodeError("3D textures, arrays and cube maps are unsupported");
  const std::span<const GpuFormat> formats = list_gpu_formats();
  const auto format = std::ranges::find(formats, header.vk_format, &GpuFormat::vk_format);
  if (format == formats.end()) throw DecodeError(format_text("vkFormat {} is unsupported", header.vk_format));
  const Size size = {static_cast<int>(header.width), static_cast<int>(header.height)};
  const auto level = read_record<LevelEntry>(bytes, kLevelIndexOffset);
  // The caller rejects other sizes.
  const bool is_size_valid =
      std::min(header.width, header.height) > 0 && std::max(header.width, header.height) <= kMaxSize;
  if (is_size_valid && level.byte_count != format->compute_level_bytes(size))
    throw DecodeError("the byteLength of level 0 does not match its size");
  return {&*format, size, level.offset};
}

}  // namespace texkiln
