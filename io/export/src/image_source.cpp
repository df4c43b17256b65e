#include "image_source.h"

#include <algorithm>
#include <array>

#include "file/real_path.h"
#include "file/scene_files.h"
#include "image/derived_images.h"
#include "png_conversion.h"
#include "texkiln/error.h"

namespace texkiln::exporter {
namespace {

struct FormatSignature {
  std::size_t offset;
  std::string_view signature;
  ImageFileType kind;
  bool is_core, must_decode;  // Formats without a decoder are identified by signature only.
};

constexpr auto kFormats = std::to_array<FormatSignature>({
    {0, "\x89PNG", {"image/png", "png"}, true, true},
    {0, "\xff\xd8\xff", {"image/jpeg", "jpg"}, true, true},
    {8, "WEBPVP8", {"image/webp", "webp"}, false, true},
    {0, "\xabKTX 20\xbb\r\n\x1a\n", {"image/ktx2", "ktx2"}, false, false},
    {4, "ftypavif", {"image/avif", "avif"}, false, false},
    {0, "DDS |", {"image/vnd-ms.dds", "dds"}, false, false},
});

}  // namespace

bool ImagePolicy::is_copyable(const std::filesystem::path& file) const {
  return copy_outside_ || is_in_model_directory(model_, file);
}

void ImagePolicy::check_copyable(const std::filesystem::path& file) const {
  if (is_copyable(file)) return;
  throw InputError(
      "{} would have to be converted for glTF, but is outside the model's directory. If it belongs to the "
      "model, move it there or use --copy-outside-images.",
      file.string());
}

Image ImagePolicy::decode_copyable(const Scene& scene, std::uint32_t image) const {
  for (const std::filesystem::path& file : list_image_files(scene, image)) check_copyable(file);
  return scene.images[image].decode();
}

ImageFile ImagePolicy::load_image(const ImageSource& source, bool core_only) const {
  const std::string path = source.resolve_path ? source.resolve_path() : "";
  std::string bytes = source.resolve_path ? inputs->read_file(path) : source.generate();
  const auto* const format = std::ranges::find_if(kFormats, [&](const FormatSignature& candidate) {
    return std::string_view(bytes).substr(std::min(candidate.offset, bytes.size())).starts_with(candidate.signature);
  });
  if (format == kFormats.end() || (core_only && !format->is_core)) {
    const Image image =
        decode_image(bytes, source.resolve_path ? path : "an embedded image", kMaxTextureTexels, source.role);
    if (source.resolve_path) check_copyable(path);
    return {kFormats[0].kind, encode_data_png(image)};
  }
  if (!source.resolve_path) return {format->kind, std::move(bytes)};
  if (format->must_decode) {
    const Image image = decode_image(bytes, path);
    if (source.role == ImageRole::kNormal && lacks_normal_z(image)) {
      check_copyable(path);
      return {kFormats[0].kind, encode_data_png(rebuild_normal_z(image))};
    }
  }
  return {format->kind, is_copyable(path) ? std::move(bytes) : ""};
}

}  // namespace texkiln::exporter
