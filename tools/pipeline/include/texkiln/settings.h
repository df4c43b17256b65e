// The model-independent options that the commands share.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/backend.h"
#include "texkiln/bake.h"
#include "texkiln/image_file.h"
#include "texkiln/normals.h"
#include "texkiln/shader_files.h"

namespace TEXKILN_API texkiln {

/// Auxiliary input files, which are loaded into the options declared in rays.h.
struct RayFiles {
  std::optional<std::filesystem::path> panorama, high, cage;
  std::vector<std::filesystem::path> occluders;
  std::vector<std::filesystem::path> more_high;  // Appended to `high`.
};

/// An image whose channels are copied from maps.
struct ChannelPack {
  std::string name;
  std::vector<std::string> sources;  // Each is 0, 1, or [1-]MAP[.CHANNELS], such as "1-roughness" or "basecolor.rgb".
};

struct BakeSettings {
  /// Shader outputs take precedence over built-in maps of the same name. If no output is listed, all are added.
  std::vector<std::string> maps = {"basecolor"};
  std::optional<FileFormat> format;  // Unset: EXR for float depths, else PNG.
  std::optional<Depth> depth;        // Unset: float if the map needs the range and the format supports it, else 8 bits.
  NormalOptions normals;
  BakeOptions bake;  // Its `maps` are derived from the fields above.
  Compute compute;
  BackendOptions backend;
  RayFiles ray_files;
  LightEncoding light_encoding = LightEncoding::kLinear;
  ShaderSettings shader;
  std::optional<BlockFormat> compression;  // For KTX2 and DDS. Unset: chosen by map.
  std::vector<ChannelPack> packs;          // For bake_files() only.
};

struct PackedMap;

/// A loaded model, with the settings resolved for it.
struct OpenModel {
  Scene scene;
  BakeOptions options;
  std::vector<FileFormat> formats;                      // One per map.
  std::optional<NormalSource> normals;                  // Unset if no map uses them.
  std::shared_ptr<const ShaderMaps> shader;             // Null if there is none. `options` points into it.
  std::vector<std::filesystem::path> files;             // The shader's source file, includes and textures.
  std::vector<std::shared_ptr<const PackedMap>> packs;  // `options` points into them.
  bool has_shader_layout = false;                       // The vertex shader's positions were added as a UV set.
};

/// Returns `settings`, with the default map if it specifies neither a map nor a shader.
BakeSettings apply_default_map(BakeSettings settings);

/// Returns the requested maps without duplicates. `shader` is the loaded `settings.shader`, or null. Throws InputError.
std::vector<const Map*> resolve_maps(const BakeSettings& settings, const ShaderMaps* shader);

/// Throws InputError if `settings` is invalid for every model.
void check_settings(const BakeSettings& settings);

/// Loads the model at `path`; if that is the shader, a unit square. Reads all files through `inputs`, and declares the
/// textures to it.
OpenModel open_model(const std::filesystem::path& path, const BakeSettings& settings,
                     const std::shared_ptr<InputFiles>& inputs = std::make_shared<InputFiles>());

}  // namespace TEXKILN_API texkiln
