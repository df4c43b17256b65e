#include "texkiln/image_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/enum_names.h"
#include "codecs.h"
#include "decoder_workarounds.h"
#include "exr_writer.h"
#include "gpu_texture.h"
#include "image/derived_images.h"
#include "image/strict_image_reader.h"
#include "jpeg_file.h"
#include "npy_writer.h"
#include "png_file.h"
#include "texkiln/error.h"
#include "texkiln/input_files.h"
#include "texkiln/memory_file.h"
#include "texkiln/read_file.h"
#include "webp_writer.h"

namespace texkiln {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view magic, label, plugin;
};

// With format auto-detection, OpenImageIO would pass the bytes to every reader, including video and medical ones.
constexpr auto kSignatures = std::to_array<Signature>({
    {"\x89PNG", "PNG", ""},
    {"\xff\xd8\xff", "JPEG", ""},
    {"v/1\x01", "EXR", "openexr"},
    {"II*\0"sv, "TIFF", "tiff"},
    {"MM\0*"sv, "TIFF", "tiff"},
    {"II+\0"sv, "TIFF", "tiff"},
    {"MM\0+"sv, "TIFF", "tiff"},
    {"BM", "BMP", "bmp"},
    {"#?", "HDR", "hdr"},
    {"RIFF", "WebP", ""},
    {"GIF8", "GIF", "gif"},
    {"8BPS", "PSD", "psd"},
    {"DDS ", "DDS", "dds"},
    {kKtx2Magic, "KTX2", ""},
    {"P2", "PNM", "pnm"},
    {"P3", "PNM", "pnm"},
    {"P5", "PNM", "pnm"},
    {"P6", "PNM", "pnm"},
});

/// TGA has no magic number, so this checks the few valid values of its colour map type and image type.
bool has_tga_header(std::string_view bytes) {
  return bytes.size() >= 18 && (bytes[1] == 0 || bytes[1] == 1) &&
         "\1\2\3\11\12\13"sv.find(bytes[2]) != std::string::npos;
}

Signature detect_format(std::string_view bytes, const std::string& name) {
  for (const Signature& signature : kSignatures) {
    if (bytes.starts_with(signature.magic)) return signature;
  }
  if (has_tga_header(bytes)) return {"", "TGA", "targa"};
  if (bytes.empty()) throw InputError("{}: the image is empty. Save or copy it again.", name);
  if (bytes.starts_with("version https://git-lfs")) {
    throw InputError("{}: this is a Git LFS pointer, not the image. Run git lfs pull.", name);
  }
  throw InputError(
      "{}: not a PNG, JPEG, EXR, TIFF, TGA, BMP, HDR, WebP, GIF, PSD, DDS, KTX2 or PNM image. Convert it to one of "
      "those.",
      name);
}

bool is_gpu_container(FileFormat format) { return format == FileFormat::kKtx2 || format == FileFormat::kDds; }

ByteSink make_string_sink(std::string& file) {
  return [&file](std::uint64_t offset, std::string_view bytes) {
    if (offset > file.size()) file.resize(offset);
    file.replace(offset, bytes.size(), bytes);
  };
}

bool is_mip_chain(std::span<const Image* const> levels) {
  if (levels.empty()) return false;
  const Size base_size = levels[0]->size();
  if (std::ssize(levels) != std::bit_width(static_cast<unsigned>(std::max(base_size.width, base_size.height))))
    return false;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const Size size = compute_level_size(base_size, static_cast<int>(k));
    if (levels[k]->size() != size || levels[k]->format() != levels[0]->format()) return false;
  }
  return true;
}

}  // namespace

std::optional<FileFormat> parse_file_format(std::string_view name) {
  using enum FileFormat;
  for (const FileFormat format : {kPng, kExr, kTiff, kTga, kKtx2, kDds, kWebp, kJpeg, kNpy}) {
    if (name == get_extension(format)) return format;
  }
  if (name == "jpeg") return kJpeg;
  return name == "tiff" ? std::optional(kTiff) : std::nullopt;
}

std::string_view get_extension(FileFormat format) {
  using enum FileFormat;
  return find_enum_name(format, {{kPng, "png"},
                                 {kExr, "exr"},
                                 {kTiff, "tif"},
                                 {kTga, "tga"},
                                 {kKtx2, "ktx2"},
                                 {kDds, "dds"},
                                 {kWebp, "webp"},
                                 {kJpeg, "jpg"},
                                 {kNpy, "npy"}});
}

bool supports_depth(FileFormat format, Depth depth) {
  switch (format) {
    case FileFormat::kPng: return is_integer(depth);
    case FileFormat::kExr: return !is_integer(depth);
    case FileFormat::kTga:
    case FileFormat::kWebp:
    case FileFormat::kJpeg: return depth == Depth::kUint8;
    default: return true;
  }
}

bool supports_compression(FileFormat format, BlockFormat compression) {
  return compression == BlockFormat::kNone || format == FileFormat::kKtx2 ||
         (format == FileFormat::kDds && !is_astc(compression));
}

void check_encodable(Size size, TexelFormat format, const EncodeOptions& options) {
  const std::string_view extension = get_extension(options.format);
  // OpenImageIO would convert an unsupported depth silently.
  if (!supports_depth(options.format, format.depth))
    throw InputError("a .{} file cannot hold values of this depth. Use another --depth, or --format tiff.", extension);
  if (!supports_compression(options.format, options.compression))
    throw InputError("a .{} file cannot hold {} blocks. Use --format ktx2.", extension, name(options.compression));
  if (!supports_depth(options.compression, format.depth)) {
    throw InputError("{} cannot compress depth {}. Use another --depth, or --compress auto.", name(options.compression),
                     name(format.depth));
  }
  if (is_gpu_container(options.format) && find_gpu_format(format, options) == nullptr)
    throw InputError("a .{} file cannot hold colour at depth 16: GPUs have no such sRGB format. Use --depth 8 or half.",
                     extension);
  const int max_size = options.format == FileFormat::kWebp ? kMaxWebpSize : kMaxSize;
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > max_size)
    throw InputError("a .{} image must have from 1 to {} texels per side.", extension, max_size);
}

namespace {

Image decode_any_format(std::string_view bytes, const std::string& name, std::int64_t max_texels, ImageRole role,
                        bool& has_extra_data) {
  const Signature format = detect_format(bytes, name);
  const auto check_size = [&](Size size) {
    if (size.width < 1 || size.height < 1) throw DecodeError("the width or height is 0");
    if (std::max(size.width, size.height) > kMaxSize || std::int64_t{size.width} * size.height > max_texels) {
      throw InputError("{}: size {}x{} exceeds the maximum of {} texels per side or {} in total. Downscale it.", name,
                       size.width, size.height, kMaxSize, max_texels);
    }
  };
  try {
    if (format.label == "WebP") return decode_webp(bytes, check_size);
    if (format.label == "PNG") return decode_png(bytes, check_size);
    if (format.label == "JPEG") return decode_jpeg(bytes, check_size);
    if (format.label == "KTX2") return decode_gpu_texture(bytes, parse_ktx2_header(bytes), check_size);
    // OpenImageIO reads the other DDS files.
    if (const auto level = format.label == "DDS" ? parse_dds_header(bytes) : std::nullopt)
      return decode_gpu_texture(bytes, *level, check_size);
    if (format.label == "TIFF") check_tiff(bytes);
    return get_codecs().decode(bytes, std::string(format.plugin), check_size, role, has_extra_data);
  } catch (const UnsupportedImageError& error) {
    throw InputError("{}: {}", name, error.what());
  } catch (const DecodeError& error) {
    const std::string_view cause = error.what();
    throw InputError("{}: this {} image is corrupt, truncated or unsupported ({}). Save or copy it again.", name,
                     format.label, cause.empty() ? "no cause given" : cause.substr(0, cause.find('\n')));
  }
}

}  // namespace

Image decode_image(std::string_view bytes, const std::string& name, std::int64_t max_texels, ImageRole role) {
  bool has_extra_data = false;
  Image image = decode_any_format(bytes, name, max_texels, role, has_extra_data);
  return role == ImageRole::kNormal && lacks_normal_z(image) ? rebuild_normal_z(image) : std::move(image);
}

Image read_image_strictly(InputFiles& inputs, const std::filesystem::path& path, ImageRole role) {
  if (std::optional<Image> in_memory = read_memory_image(path)) return std::move(*in_memory);
  bool has_extra_data = false;
  Image image = decode_any_format(inputs.read_file(path), path.string(), kMaxImageTexels, role, has_extra_data);
  if (!has_extra_data) return image;
  throw InputError(path.string() +
                   ": it has more than one part, or channels beyond colour and alpha, which would not be compared. "
                   "Save each as a separate image.");
}

Image read_image(const std::filesystem::path& path, std::int64_t max_texels, ImageRole role) {
  return decode_image(read_file(path), path.string(), max_texels, role);
}

Image read_image(InputFiles& inputs, const std::filesystem::path& path, ImageRole role, std::int64_t max_texels) {
  if (std::optional<Image> in_memory = read_memory_image(path)) return std::move(*in_memory);
  return decode_image(inputs.read_file(path), path.string(), max_texels, role);
}

std::string encode_image(const Image& image, const EncodeOptions& options, const Compute& compute) {
  check_encodable(image.size(), image.format(), options);
  if (options.format == FileFormat::kWebp) return encode_webp(image);
  if (options.format == FileFormat::kTiff) return get_codecs().encode_tiff(std::array{&image}, compute);
  std::string file;
  run_in_task_arena(compute, [&] {
    RowEncoder encoder(image.size(), image.format(), options, make_string_sink(file), compute);
    encoder.add_rows(image, 0, image.height());
    encoder.finish_image();
  });
  return file;
}

bool supports_row_encoding(FileFormat format) { return format != FileFormat::kTiff && format != FileFormat::kWebp; }

RowEncoder::RowEncoder(Size size, TexelFormat format, const EncodeOptions& options, ByteSink sink,
                       const Compute& compute)
    : width_(size.width), remaining_rows_(size.height), format_(format) {
  check_encodable(size, format, options);
  if (!supports_row_encoding(options.format))
    throw InputError("a .{} file cannot be written in bands. Use --format exr or png.", get_extension(options.format));
  const auto make_encoder = options.format == FileFormat::kPng    ? make_png_encoder
                            : options.format == FileFormat::kExr  ? make_exr_encoder
                            : options.format == FileFormat::kJpeg ? make_jpeg_encoder
                            : options.format == FileFormat::kNpy  ? make_npy_encoder
                            : is_gpu_container(options.format)    ? make_gpu_texture_encoder
                                                                  : get_codecs().make_tga_encoder;
  encoder_ = make_encoder({size, format, options, std::move(sink), compute});
}

RowEncoder::RowEncoder(RowEncoder&&) noexcept = default;
RowEncoder::~RowEncoder() = default;

void RowEncoder::add_rows(const Image& band, int first_row, int row_count) {
  if (band.width() != width_ || band.format() != format_ || first_row < 0 || row_count < 0 ||
      row_count > std::min(remaining_rows_, band.height() - first_row)) {
    throw InputError("the band's width, format or row range does not match the image being encoded.");
  }
  remaining_rows_ -= row_count;
  if (row_count > 0) encoder_->add_rows(band, first_row, row_count);
}

void RowEncoder::finish_image() {
  if (remaining_rows_ != 0 || !encoder_)
    throw InputError("finish_image() must be called exactly once, after the last row.");
  std::exchange(encoder_, nullptr)->finish_image();
}

bool supports_mips(FileFormat format) {
  return format == FileFormat::kExr || format == FileFormat::kTiff || is_gpu_container(format);
}

std::string encode_mips(std::span<const Image* const> levels, const EncodeOptions& options, const Compute& compute) {
  if (!supports_mips(options.format)) {
    throw InputError("a .{} file cannot hold mips. Use --format exr, tiff, ktx2 or dds.",
                     get_extension(options.format));
  }
  if (!is_mip_chain(levels)) throw InputError("mip levels must have one format, and halve in size down to 1x1.");
  check_encodable(levels[0]->size(), levels[0]->format(), options);
  if (options.format == FileFormat::kTiff) return get_codecs().encode_tiff(levels, compute);
  std::string file;
  run_in_task_arena(compute, [&] {
    const auto encode_levels = is_gpu_container(options.format) ? encode_gpu_texture_mips : encode_exr_mips;
    encode_levels(levels, {levels[0]->size(), levels[0]->format(), options, make_string_sink(file), compute});
  });
  return file;
}

}  // namespace texkiln
