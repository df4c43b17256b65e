// The headers of KTX2 and DDS files that hold one 2D texture.
#pragma once

#include <bit>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decode_error.h"
#include "gpu_format.h"

namespace texkiln {

static_assert(std::endian::native == std::endian::little, "Headers and texels are copied without swapping bytes.");

inline constexpr std::string_view kKtx2Magic = "\xABKTX 20\xBB\r\n\x1A\n";

struct ContainerLayout {
  std::string header;
  std::vector<std::uint64_t> level_offsets;  // In the file. Any gaps are zero.
};

/// `is_color` selects the colour primaries.
ContainerLayout make_ktx2_layout(const GpuFormat& format, Size size, int level_count, bool is_color);
ContainerLayout make_dds_layout(const GpuFormat& format, Size size, int level_count);

/// The first mip level of a file.
struct StoredLevel {
  const GpuFormat* format;
  Size size;
  std::uint64_t offset;
};

/// Throws DecodeError, or UnsupportedImageError for Basis Universal and supercompression.
StoredLevel parse_ktx2_header(std::string_view bytes);
/// Returns nullopt unless the file is a 2D texture that OpenImageIO 2.4 rejects: one with a DX10 header, and an
/// uncompressed or sRGB format of list_gpu_formats().
std::optional<StoredLevel> parse_dds_header(std::string_view bytes);

template <typename Record>
void append_record(const Record& record, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

/// Throws DecodeError if `bytes` is too short.
template <typename Record>
Record read_record(std::string_view bytes, std::size_t offset) {
  if (bytes.size() < offset + sizeof(Record)) throw DecodeError("unexpected end of file");
  Record record;
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

}  // namespace texkiln
