#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "texkiln/block_format.h"
#include "texkiln/compute.h"
#include "texkiln/image.h"
#include "texkiln/limits.h"

namespace TEXKILN_API texkiln {

class InputFiles;

enum class FileFormat : std::uint8_t { kPng, kExr, kTiff, kTga, kKtx2, kDds, kWebp, kJpeg, kNpy };

inline constexpr std::int64_t kMaxImageTexels = std::int64_t{kMaxSize} * kMaxSize;

/// Parses a lower-case `extension` without the leading dot. Returns nullopt if the format is unsupported.
std::optional<FileFormat> parse_file_format(std::string_view extension);
std::string_view get_extension(FileFormat format);
bool supports_depth(FileFormat format, Depth depth);
bool supports_compression(FileFormat format, BlockFormat compression);

/// How the values of a decoded image are interpreted.
enum class ImageRole : std::uint8_t {
  kData,    // The stored values, unchanged.
  kColor,   // An EXR is un-premultiplied, and converted from its chromaticities to Rec. 709.
  kNormal,  // A tangent-space normal map. If it stores only x and y, z is reconstructed.
};

/// Decodes an image with straight alpha, top row first, and no transfer function applied. Grey with alpha becomes RGBA.
/// The format is detected from `bytes`; `name` is used in error messages. Throws InputError. `max_texels` defaults to
/// the texture limit; the largest baked outputs need kMaxImageTexels.
Image decode_image(std::string_view bytes, const std::string& name, std::int64_t max_texels = kMaxTextureTexels,
                   ImageRole role = ImageRole::kData);
Image read_image(const std::filesystem::path& path, std::int64_t max_texels = kMaxTextureTexels,
                 ImageRole role = ImageRole::kData);
Image read_image(InputFiles& inputs, const std::filesystem::path& path, ImageRole role,
                 std::int64_t max_texels = kMaxTextureTexels);

struct EncodeOptions {
  FileFormat format = FileFormat::kPng;
  bool srgb = false;      // Sets the colour space tag only; values are written unconverted.
  bool is_color = false;  // If set, an EXR stores premultiplied alpha, as OpenEXR specifies.
  BlockFormat compression = BlockFormat::kNone;

  bool is_lossy() const { return format == FileFormat::kJpeg || compression != BlockFormat::kNone; }
};

/// Throws the InputError that encoding an image of this `size` and `format` with `options` would throw.
void check_encodable(Size size, TexelFormat format, const EncodeOptions& options);

/// Returns the encoded file, which contains no timestamp, host name or path.
/// Throws InputError; see check_encodable(). All encoding and decoding functions are thread-safe.
std::string encode_image(const Image& image, const EncodeOptions& options, const Compute& compute = {});

/// Receives encoded `bytes` and their file `offset`, sequentially but on any thread. Only EXR seeks back. May throw.
using ByteSink = std::function<void(std::uint64_t offset, std::string_view bytes)>;

bool supports_row_encoding(FileFormat format);

class BandEncoder;

/// Streaming encoder with the same output as encode_image(). Memory use depends on the width, not the height.
/// Use it within run_in_task_arena(). Throws InputError as check_encodable() does, and unless supports_row_encoding().
class RowEncoder {
 public:
  RowEncoder(Size size, TexelFormat format, const EncodeOptions& options, ByteSink sink, const Compute& compute = {});
  RowEncoder(RowEncoder&& other) noexcept;
  ~RowEncoder();

  /// Appends `row_count` rows of `band`, starting at `first_row`. Keeps no reference to `band`.
  void add_rows(const Image& band, int first_row, int row_count);
  void finish_image();

 private:
  int width_, remaining_rows_;
  TexelFormat format_;
  std::unique_ptr<BandEncoder> encoder_;
};

bool supports_mips(FileFormat format);

/// Encodes a KTX2, a DDS, or a tiled EXR or TIFF with a full mip chain, like encode_image(). All `levels` must share
/// one format, and each dimension must halve per level, rounded down, until both are 1. Throws InputError otherwise.
std::string encode_mips(std::span<const Image* const> levels, const EncodeOptions& options,
                        const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
