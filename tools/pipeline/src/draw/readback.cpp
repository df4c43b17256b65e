#include "draw/readback.h"

#include "base/text.h"
#include "pipeline/output_format.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

Image convert_integers(const Image& image, const TargetFormat& format, const std::filesystem::path& path) {
  Image converted(image.size(), image.format());
  const int channel_count = image.format().channels;
  for (int y = 0; y < image.height(); ++y) {
    for (int k = 0; k < image.width() * channel_count; ++k) {
      const double value = format.load_pixel(image, k / channel_count, y)[k % channel_count];
      converted.row<float>(y)[k] = static_cast<float>(value);
      if (converted.row<float>(y)[k] == value) continue;
      throw InputError("{}: an image stores integers as floats, which would round {}. Use the extension .bin.",
                       path.string(), value);
    }
  }
  return converted;
}

}  // namespace

std::string get_attachment_name(const ReadCommand& read) {
  if (read.attachment == ReadCommand::Attachment::kColor)
    return read.target == 0 ? "color" : format_text("color {}", read.target);
  return read.attachment == ReadCommand::Attachment::kDepth ? "depth" : "stencil";
}

void stage_attachment(const Image& image, const TargetFormat& format, const std::filesystem::path& path,
                      StagedFiles& files) {
  if (const std::string extension = get_lower_case_extension(path); extension == ".bin" || extension == ".raw") {
    std::string bytes;
    for (int y = 0; y < image.height(); ++y)
      bytes.append(image.row<char>(y), std::size_t{1} * image.width() * image.format().bytes());
    return files.add(path, bytes);
  }
  const std::optional<FileFormat> file_format = infer_output_format(path);
  const Depth depth = image.format().depth;
  if (!file_format || !supports_depth(*file_format, depth)) {
    if (format.is_integer())
      throw InputError(
          "{}: the attachment holds 32-bit integers. Use the extension .bin, or .exr for values up to 2^24.",
          path.string());
    throw InputError("{}: the attachment has depth {}. Use the extension {}, .tif or .bin.", path.string(), name(depth),
                     is_integer(depth) ? ".png" : ".exr");
  }
  const Image converted = format.is_integer() ? convert_integers(image, format, path) : Image();
  files.add(path, encode_image(format.is_integer() ? converted : image, {*file_format, format.srgb}));
}

}  // namespace texkiln
