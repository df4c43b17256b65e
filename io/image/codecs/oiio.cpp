// The only translation unit that uses OpenImageIO.
#include <OpenImageIO/filesystem.h>
#include <OpenImageIO/imageio.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <mutex>
#include <vector>

#include "codecs.h"
#include "exr_conventions.h"
#include "texkiln/error.h"
#include "tiff.h"

namespace texkiln {
namespace {

using OIIO::ImageSpec;
using OIIO::TypeDesc;

constexpr int kBandRows = 256;

TypeDesc to_oiio_type(Depth depth) {
  constexpr std::array kTypes = {TypeDesc::UINT8, TypeDesc::UINT16, TypeDesc::HALF, TypeDesc::FLOAT};
  return kTypes.at(static_cast<std::size_t>(depth));
}

Depth to_depth(const TypeDesc& type) {
  for (const Depth depth : {Depth::kUint8, Depth::kUint16, Depth::kHalf}) {
    if (type == to_oiio_type(depth)) return depth;
  }
  return Depth::kFloat;
}

/// Limits OpenEXR's global thread pool, which would otherwise use every core regardless of the requested count.
void limit_exr_threads() {
  static std::once_flag once;
  std::call_once(once, [] { OIIO::attribute("exr_threads", get_thread_count() == 1 ? -1 : get_thread_count()); });
}

/// Sets one channel of every texel to the bytes at `source(texel)`.
template <typename Source>
void set_channel(Image& image, int channel, const Source& source) {
  const auto copy_values = [&](auto value_bytes) {
    for (int y = 0; y < image.height(); ++y) {
      std::byte* texel = image.row(y);
      for (const std::byte* end = texel + image.width() * 4 * value_bytes; texel != end; texel += 4 * value_bytes) {
        std::memcpy(texel + channel * value_bytes, source(texel), value_bytes);
      }
    }
  };
  switch (get_bytes_per_channel(image.format().depth)) {
    case 1: return copy_values(std::integral_constant<std::size_t, 1>());
    case 2: return copy_values(std::integral_constant<std::size_t, 2>());
    default: return copy_values(std::integral_constant<std::size_t, 4>());
  }
}

void fill_channel(Image& image, int channel, float value) {
  std::array<std::byte, 4> stored{};
  OIIO::convert_pixel_values(TypeDesc::FLOAT, &value, to_oiio_type(image.format().depth), stored.data());
  set_channel(image, channel, [&stored](const std::byte*) { return stored.data(); });
}

void copy_channel(Image& image, int source_channel, int target_channel) {
  const int offset = source_channel * get_bytes_per_channel(image.format().depth);
  set_channel(image, target_channel, [offset](const std::byte* texel) { return texel + offset; });
}

/// Also checks has_error(), because some readers return success for a truncated file.
void check_read(const OIIO::ImageInput& input, bool succeeded) {
  if (!succeeded || input.has_error()) throw DecodeError(input.geterror());
}

/// Selects channels by position, for formats with a fixed channel order.
ChannelSelection select_leading_channels(const ImageSpec& spec) {
  if (spec.alpha_channel == 1) return {{0}, 1};
  ChannelSelection selection = {{0, 1, 2}, spec.alpha_channel == 3 ? 3 : -1};
  selection.color.resize(std::min(spec.nchannels, 3));
  return selection;
}

/// Leaves the padding channel of RGB images uninitialized.
Image read_texels(OIIO::ImageInput& input, const ImageSpec& spec, const ChannelSelection& selection) {
  const bool is_grey = selection.color.size() == 1;
  const TexelFormat format{selection.alpha >= 0 ? 4 : is_grey ? 1 : 3, to_depth(spec.format)};
  Image image({spec.width, spec.height}, format);
  std::vector<int> channels = selection.color;
  if (selection.alpha >= 0) channels.push_back(selection.alpha);
  const int channel_count = static_cast<int>(channels.size());
  // Each read decodes the whole file, so adjacent channels are read together.
  for (int first = 0, end = 1; first < channel_count; first = end++) {
    while (end < channel_count && channels[end] == channels[end - 1] + 1) ++end;
    check_read(input, input.read_image(0, 0, channels[first], channels[end - 1] + 1, to_oiio_type(format.depth),
                                       image.row(0) + first * get_bytes_per_channel(format.depth), format.bytes(),
                                       image.stride()));
  }
  if (selection.alpha >= 0 && channel_count < 4) copy_channel(image, channel_count - 1, 3);
  if (selection.alpha >= 0 && is_grey) {
    copy_channel(image, 0, 1);
    copy_channel(image, 0, 2);
  }
  if (selection.color.size() == 2) fill_channel(image, 2, 0);
  return image;
}

/// Applies a TIFF `orientation` value in [2, 8].
Image apply_orientation(const Image& stored, int orientation) {
  const bool transposes = orientation >= 5;
  const bool flips_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image image(transposes ? Size{stored.height(), stored.width()} : stored.size(), stored.format());
  const std::size_t bytes = stored.format().bytes();
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const int column = transposes ? y : x;
      const int row = transposes ? x : y;
      std::memcpy(image.row(y) + x * bytes,
                  stored.row(flips_y ? stored.height() - 1 - row : row) +
                      (flips_x ? stored.width() - 1 - column : column) * bytes,
                  bytes);
    }
  }
  return image;
}

/// Crops or zero-pads an EXR's data window to its display window.
Image crop_to_display_window(const Image& stored, const ImageSpec& spec) {
  Image image({spec.full_width, spec.full_height}, stored.format());
  std::memset(image.row(0), 0, image.stride() * image.height());
  const OIIO::ROI overlap = OIIO::roi_intersection(spec.roi(), spec.roi_full());
  const std::size_t bytes = stored.format().bytes();
  for (int y = overlap.ybegin; y < overlap.yend && overlap.xbegin < overlap.xend; ++y) {
    std::memcpy(image.row(y - spec.full_y) + (overlap.xbegin - spec.full_x) * bytes,
                stored.row(y - spec.y) + (overlap.xbegin - spec.x) * bytes, overlap.width() * bytes);
  }
  return image;
}

/// Replaces each texel of `image`, which has 3 or 4 channels, by `convert(texel)`.
template <typename Convert>
void convert_texels(Image& image, const Convert& convert) {
  std::vector<Vec4> row(image.width());
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) row[x] = convert(image.texel(x, y));
    OIIO::convert_pixel_values(TypeDesc::FLOAT, row.data(), to_oiio_type(image.format().depth), image.row(y),
                               4 * image.width());
  }
}

void unpremultiply_alpha(Image& image) {
  convert_texels(image, [](Vec4 t) { return t.w > 0 ? Vec4{t.x / t.w, t.y / t.w, t.z / t.w, t.w} : t; });
}

void convert_to_rec709(Image& image, const ImageSpec& spec) {
  std::array<float, 8> chromaticities{};
  if (!spec.getattribute("chromaticities", TypeDesc(TypeDesc::FLOAT, 8), chromaticities.data())) return;
  const Matrix conversion = compute_rec709_conversion(chromaticities);
  if (conversion == Matrix{}) return;
  convert_texels(image, [&](Vec4 texel) {
    // Clamp out-of-gamut colours, which would be negative radiance.
    const Vec3 color = to_float(transform_direction(conversion, {texel.x, texel.y, texel.z}));
    return Vec4{std::max(color.x, 0.0F), std::max(color.y, 0.0F), std::max(color.z, 0.0F), texel.w};
  });
}

bool is_alpha_all_zero(const Image& image) {
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      if (image.texel(x, y).w != 0) return false;
    }
  }
  return true;
}

Image decode_with_oiio(std::string_view bytes, const std::string& plugin, const SizeCheck& check_size, ImageRole role,
                       bool& has_extra_data) {
  limit_exr_threads();
  OIIO::Filesystem::IOMemReader reader(bytes.data(), bytes.size());
  OIIO::Filesystem::IOProxy* proxy = &reader;
  ImageSpec config, spec;
  config.attribute("oiio:ioproxy", TypeDesc::PTR, &proxy);
  config.attribute("oiio:UnassociatedAlpha", 1);  // Disables premultiplication.

  const auto input = OIIO::ImageInput::create(plugin);
  if (!input) throw DecodeError(OIIO::geterror());
  input->threads(1);
  input->set_ioproxy(proxy);
  check_read(*input, input->open("", spec, config));
  if (spec.deep || spec.depth != 1 || spec.nchannels < 1)
    throw DecodeError("deep, volumetric or channel-less images are unsupported");
  check_size({spec.width, spec.height});
  if (plugin == "openexr") check_size({spec.full_width, spec.full_height});
  if (plugin == "targa" && spec.nchannels == 2) spec.alpha_channel = 1;

  const bool is_exr = plugin == "openexr";
  const ChannelSelection selection = is_exr ? select_exr_channels(spec.channelnames) : select_leading_channels(spec);
  Image image = read_texels(*input, spec, selection);
  const bool has_more_parts = input->seek_subimage(1, 0);
  input->geterror();  // Clear the error from seeking to a missing second part.
  if (is_exr && has_more_parts) {
    throw UnsupportedImageError("this EXR has more than one part. Save the one to read as a separate image.");
  }
  has_extra_data = has_more_parts || spec.nchannels > std::ssize(selection.color) + (selection.alpha >= 0 ? 1 : 0);
  if (is_exr && spec.roi() != spec.roi_full()) image = crop_to_display_window(image, spec);
  const int orientation = plugin == "tiff" ? spec.get_int_attribute("Orientation", 1) : 1;
  if (orientation >= 2 && orientation <= 8) image = apply_orientation(image, orientation);
  if (image.format().channels == 3) fill_channel(image, 3, 1);
  if (is_exr && role == ImageRole::kColor && image.format().channels > 1) convert_to_rec709(image, spec);
  if (image.format().channels != 4) return image;

  if (is_exr && role == ImageRole::kColor) unpremultiply_alpha(image);
  if (plugin == "tiff" && spec.get_int_attribute("oiio:UnassociatedAlpha") == 0) unpremultiply_alpha(image);
  // Many programs pad these texels to 32 bits with zero. The low 4 bits of TGA header byte 17 are the alpha depth.
  const bool may_be_padding = plugin == "bmp" || (plugin == "targa" && (bytes[17] & 15) == 0);
  if (may_be_padding && is_alpha_all_zero(image)) fill_channel(image, 3, 1);
  return image;
}

/// Redirects output to a ByteSink, because OpenImageIO's file writers report success on a full disk.
class SinkProxy : public OIIO::Filesystem::IOProxy {
 public:
  explicit SinkProxy(ByteSink destination) : IOProxy("", Write), sink(std::move(destination)) {}

  const char* proxytype() const override { return "sink"; }
  std::size_t size() const override { return size_; }
  std::size_t write(const void* data, std::size_t size) override {
    try {
      if (sink && !sink_exception) sink(m_pos, {static_cast<const char*>(data), size});
    } catch (...) {
      sink_exception = std::current_exception();
    }
    m_pos += static_cast<std::int64_t>(size);
    size_ = std::max<std::size_t>(size_, m_pos);
    return size;
  }

  ByteSink sink;
  std::exception_ptr sink_exception;  // Rethrown by the encoder.

 private:
  std::size_t size_ = 0;
};

class TgaEncoder : public BandEncoder {
 public:
  explicit TgaEncoder(EncodeJob job) : job_(std::move(job)), file_(job_.sink) {
    output_ = OIIO::ImageOutput::create("tga");
    check_write(output_ && output_->set_ioproxy(&file_));
    output_->threads(1);
    ImageSpec spec(job_.size.width, job_.size.height, job_.format.channels, to_oiio_type(job_.format.depth));
    spec.attribute("oiio:UnassociatedAlpha", 1);  // Disables un-premultiplication.
    spec.attribute("DateTime", "");
    spec.attribute("compression", "rle");
    if (job_.options.srgb) spec.attribute("oiio:ColorSpace", "sRGB");
    check_write(output_->open("", spec));
  }
  ~TgaEncoder() override { file_.sink = nullptr; }  // An unfinished ImageOutput still writes in its destructor.

  void add_rows(const Image& band, int first_row, int row_count) override {
    for (int rows_written = 0; rows_written < row_count; rows_written += kBandRows) {
      job_.compute.throw_if_cancelled();
      const int top = std::exchange(next_row_, next_row_ + std::min(kBandRows, row_count - rows_written));
      check_write(output_->write_scanlines(top, next_row_, 0, to_oiio_type(job_.format.depth),
                                           band.row(first_row + rows_written), job_.format.bytes(), band.stride()));
    }
  }

  void finish_image() override { check_write(output_->close()); }

 private:
  void check_write(bool succeeded) const {
    if (file_.sink_exception) std::rethrow_exception(file_.sink_exception);
    if (succeeded) return;
    throw MachineError("cannot encode a .tga file: " + (output_ ? output_->geterror() : OIIO::geterror()));
  }

  EncodeJob job_;
  SinkProxy file_;
  std::unique_ptr<OIIO::ImageOutput> output_;
  int next_row_ = 0;
};

std::unique_ptr<BandEncoder> make_tga_encoder(EncodeJob job) { return std::make_unique<TgaEncoder>(std::move(job)); }

}  // namespace

extern "C" TEXKILN_API const Codecs texkiln_codecs = {TEXKILN_VERSION, decode_with_oiio, make_tga_encoder, encode_tiff};

}  // namespace texkiln
