// The sources of an export's images, and the policy on which files may be copied into it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "texkiln/image_file.h"
#include "texkiln/input_files.h"
#include "texkiln/scene.h"

namespace texkiln::exporter {

/// If neither function is set, the image is already in a bufferView.
struct ImageSource {
  std::string label;                          // Part of the file name, so it must not come from the model.
  std::function<std::string()> resolve_path;  // Returns the path of a file that the model references.
  std::function<std::string()> generate;      // Or returns the encoded bytes, on any thread.
  ImageRole role = ImageRole::kData;
};

struct ImageFileType {
  std::string_view mime_type, extension;
};

struct ImageFile {
  ImageFileType kind;
  std::string bytes;  // Empty if the policy forbids copying.
};

class ImagePolicy {
 public:
  ImagePolicy(std::filesystem::path model, bool copy_outside, std::shared_ptr<InputFiles> job_inputs)
      : inputs(std::move(job_inputs)), model_(std::move(model)), copy_outside_(copy_outside) {}

  /// Throws InputError unless the texels of `file` may be copied into the export.
  void check_copyable(const std::filesystem::path& file) const;

  /// Loads `source`, and throws InputError if it is not an image. Converts it to PNG if glTF does not support its
  /// format, or if `core_only` is set and it is neither PNG nor JPEG.
  ImageFile load_image(const ImageSource& source, bool core_only) const;

  /// Decodes scene.images[`image`] for conversion. Throws InputError unless its texels may be copied into the export.
  Image decode_copyable(const Scene& scene, std::uint32_t image) const;

  const std::shared_ptr<InputFiles> inputs;

 private:
  bool is_copyable(const std::filesystem::path& file) const;

  std::filesystem::path model_;
  bool copy_outside_;
};

}  // namespace texkiln::exporter
