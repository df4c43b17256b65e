#include "output_names.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln {

std::string sanitize_file_name(std::string name) {
  constexpr std::size_t kMaxLength = 100;
  if (name.size() > kMaxLength) {
    std::size_t end = kMaxLength;
    while (end > 0 && (name[end] & 0xC0) == 0x80) --end;  // Do not split a UTF-8 sequence.
    name.resize(end);
  }
  for (char& c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte <= ' ' || byte == 0x7F || std::string_view(R"(/\:*?"<>|)").find(c) != std::string_view::npos) c = '_';
  }
  return name;
}

std::optional<FileFormat> infer_output_format(const std::filesystem::path& output) {
  std::error_code ignored;
  if (!output.has_extension() || std::filesystem::is_directory(output, ignored)) return std::nullopt;
  const std::string extension = get_lower_case_extension(output).substr(1);
  constexpr std::array kUnsupported = {"bmp",  "gif",  "hdr", "ktx",  "psd", "avif", "jxl", "ppm",  "obj",
                                       "glb",  "gltf", "npz", "raw",  "bin", "pfm",  "pgm", "heic", "basis",
                                       "astc", "svg",  "pdf", "json", "csv", "txt",  "fbx", "ply",  "stl"};
  const bool is_typo =
      !parse_file_format(extension) &&
      std::ranges::any_of(
          std::to_array<std::string_view>({"png", "exr", "tif", "tiff", "tga", "ktx2", "dds", "webp", "jpg", "jpeg"}),
          [&](std::string_view supported) { return std::ranges::is_permutation(extension, supported); });
  if (is_typo || std::ranges::find(kUnsupported, extension) != kUnsupported.end()) {
    throw InputError(
        "{}: .{} output is not supported. Use .png, .exr, .tif, .tga, .ktx2, .dds, .webp, .jpg, .npy or a directory.",
        output.string(), extension);
  }
  return parse_file_format(extension);
}

std::vector<std::string> make_set_file_names(const std::vector<TextureSet>& sets) {
  std::vector<std::string> names;
  std::map<std::string, int> counts;
  for (const TextureSet& set : sets) {
    std::string name = sanitize_file_name(set.name);
    for (int count = ++counts[to_lower_case(name)]; count > 1; count = ++counts[to_lower_case(name)])
      name += format_text("-{}", count);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace texkiln
