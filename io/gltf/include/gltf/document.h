#pragma once

#include <filesystem>
#include <vector>

#include "gltf/shared_bytes.h"
#include "gltf/tinygltf.h"
#include "texkiln/image_file.h"
#include "texkiln/input_files.h"
#include "texkiln/scene.h"

namespace texkiln::gltf {

/// A parsed glTF file that has passed check_schema(). External files have not been opened yet.
struct Document {
  tinygltf::Model model;           // Without buffers, images and animations.
  std::vector<LazyBytes> views;    // The contents of model.bufferViews, after meshopt decompression.
  std::vector<SceneImage> images;  // Decoded as ImageRole::kData.
  std::vector<std::function<Image(ImageRole)>> image_decoders;
  std::vector<std::string> buffer_uris;  // External buffers only; no data URIs.
};

Document parse_document(const std::shared_ptr<InputFiles>& inputs, const std::filesystem::path& path,
                        const SharedBytes& file);

}  // namespace texkiln::gltf
