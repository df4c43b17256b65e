#pragma once

#include <tiny_obj_loader.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "texkiln/input_files.h"
#include "texkiln/scene.h"

namespace texkiln::obj {

enum class TextureRole : std::uint8_t { kColor, kScalar, kOpacity, kNormal, kBump };

/// A texture statement of an MTL file.
struct TextureStatement {
  const std::filesystem::path& mtl_file;
  const std::string& name;  // Empty if the material has no such statement.
  const tinyobj::texture_option_t& options;
};

/// Adds the images of texture statements to a scene, deduplicated.
class TextureTable {
 public:
  TextureTable(std::shared_ptr<InputFiles> inputs, Scene& scene) : inputs_(std::move(inputs)), scene_(scene) {}

  std::optional<TextureRef> add_texture(const TextureStatement& statement, TextureRole role);
  std::optional<ChannelRef> add_channel(const TextureStatement& statement);
  /// Adds a texture that scales the specular `exponent`. The returned channel contains roughness.
  std::optional<ChannelRef> add_exponent_channel(const TextureStatement& statement, float exponent);

 private:
  /// A per-texel conversion of a source image.
  struct Conversion {
    bool is_srgb = false;
    char channel = 0;  // An -imfchan letter; 0 keeps all channels.
    std::optional<float> exponent;
    auto operator<=>(const Conversion&) const = default;
  };

  std::uint32_t add_file_image(const TextureStatement& statement, TextureRole role);
  std::uint32_t add_converted_image(std::uint32_t source, const Conversion& conversion);

  std::shared_ptr<InputFiles> inputs_;
  Scene& scene_;
  std::map<std::tuple<std::filesystem::path, std::string, TextureRole, std::string_view>, std::uint32_t> file_images_;
  std::map<std::pair<std::uint32_t, Conversion>, std::uint32_t> converted_images_;
};

}  // namespace texkiln::obj
