#include "gpu_texture.h"

#include <algorithm>
#include <utility>

#include "codecs.h"
#include "compression/block_codec.h"

namespace texkiln {
namespace {

/// Collects rows into strips of whole blocks, and writes each strip at its offset.
class GpuTextureEncoder : public BandEncoder {
 public:
  GpuTextureEncoder(EncodeJob job, int level_count)
      : job_(std::move(job)),
        format_(*find_gpu_format(job_.format, job_.options)),
        layout_(job_.options.format == FileFormat::kKtx2
                    ? make_ktx2_layout(format_, job_.size, level_count, job_.options.is_color)
                    : make_dds_layout(format_, job_.size, level_count)) {
    if (format_.compression != BlockFormat::kNone) block_encoder_.emplace(format_.compression, format_.is_srgb);
    job_.sink(0, layout_.header);
    start_level(0);
  }

  void start_level(int level) {
    const Size size = compute_level_size(job_.size, level);
    offset_ = layout_.level_offsets[level];
    width_ = size.width;
    remaining_rows_ = size.height;
  }

  void add_rows(const Image& band, int first_row, int row_count) override {
    constexpr int kBlockRowsPerStrip = 16;
    const int max_strip_height = kBlockRowsPerStrip * get_block_layout(format_.compression).size.height;
    for (int y = first_row; y < first_row + row_count; ++y) {
      if (strip_row_count_ == 0) strip_.reshape({width_, std::min(max_strip_height, remaining_rows_)}, job_.format);
      std::memcpy(strip_.row(strip_row_count_++), band.row(y), std::size_t{1} * width_ * job_.format.bytes());
      if (strip_row_count_ == strip_.height()) write_strip();
    }
  }

  void finish_image() override {}

 private:
  void write_strip() {
    job_.compute.throw_if_cancelled();
    const std::string bytes = block_encoder_ ? block_encoder_->compress_image(strip_) : pack_strip();
    job_.sink(offset_, bytes);
    offset_ += bytes.size();
    remaining_rows_ -= std::exchange(strip_row_count_, 0);
  }

  std::string pack_strip() const {
    const bool expands_grey = format_.texel_format.channels > job_.format.stored_channels();
    std::string bytes;
    for (int y = 0; y < strip_.height(); ++y) {
      const std::string_view row(strip_.row<char>(y), std::size_t{1} * width_ * job_.format.bytes());
      if (expands_grey) {
        for (const char grey : row) bytes += {grey, grey, grey, '\xFF'};
      } else {
        bytes += row;
      }
    }
    return bytes;
  }

  EncodeJob job_;
  const GpuFormat& format_;
  ContainerLayout layout_;
  std::optional<BlockEncoder> block_encoder_;
  Image strip_;
  std::uint64_t offset_ = 0;
  int width_ = 0, remaining_rows_ = 0, strip_row_count_ = 0;
};

}  // namespace

std::unique_ptr<BandEncoder> make_gpu_texture_encoder(EncodeJob job) {
  return std::make_unique<GpuTextureEncoder>(std::move(job), 1);
}

void encode_gpu_texture_mips(std::span<const Image* const> levels, EncodeJob job) {
  const int level_count = static_cast<int>(levels.size());
  GpuTextureEncoder encoder(std::move(job), level_count);
  for (int level = 0; level < level_count; ++level) {
    encoder.start_level(level);
    encoder.add_rows(*levels[level], 0, levels[level]->height());
  }
}

Image decode_gpu_texture(std::string_view bytes, const StoredLevel& level, const SizeCheck& check_size) {
  const auto& [format, size, offset] = level;
  check_size(size);
  const std::size_t byte_count = format->compute_level_bytes(size);
  if (offset > bytes.size() || byte_count > bytes.size() - offset) throw DecodeError("unexpected end of file");
  const std::string_view texels = bytes.substr(offset, byte_count);
  if (is_astc(format->compression)) return decompress_astc(texels, format->compression, size, format->is_srgb);
  if (format->compression != BlockFormat::kNone) {
    // OpenImageIO decodes these blocks, but only from a DDS file without the sRGB tag.
    const GpuFormat& linear_format = *find_gpu_format({}, {.compression = format->compression});
    bool has_extra_data = false;
    return get_codecs().decode(make_dds_layout(linear_format, size, 1).header.append(texels), "dds", check_size,
                               ImageRole::kData, has_extra_data);
  }
  Image image(size, format->texel_format);
  const std::size_t row_bytes = byte_count / size.height;
  for (int y = 0; y < size.height; ++y) std::memcpy(image.row(y), &texels[y * row_bytes], row_bytes);
  return image;
}

}  // namespace texkiln
