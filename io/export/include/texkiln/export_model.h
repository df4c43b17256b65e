// Exports a baked model as glTF. docs/export.md specifies how each feature of the input is converted.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/scene.h"
#include "texkiln/staged_files.h"

namespace TEXKILN_API texkiln {

/// One baked image.
struct ExportImage {
  /// basecolor, orm, metallic, roughness, ao, emissive, normal, light, light-direction, light-relief and shadow-mask
  /// are bound to materials. Other maps are only reported.
  std::string map;
  /// The output of encode_image(), in any format and depth. Integer basecolor, emissive and light are sRGB.
  std::string_view bytes;
  int uv_set = 0;
  std::vector<std::uint32_t> parts;  // Indices in Scene::parts. A submesh has at most one image per map.
  bool repeat = false;               // See UvViewport::repeat.
  bool green_down = false;           // Normal maps only. Inverts the green channel, since glTF uses +Y up.
  bool keeps_depth = false;          // Writes float emissive as 16-bit PNG, like other float maps, instead of 8-bit.
};

struct ExportOptions {
  /// Multiplies light into KHR_materials_unlit materials. A submesh with a light map then requires basecolor in the
  /// same UV set, and emissive too if it emits.
  bool unlit = false;
  /// If false, textures outside the model's directory are only linked: an untrusted model could reference any image.
  bool copy_outside_images = false;
  bool chooses_exposure = true;    // Scales the light of `unlit` materials if it would clip, or be very dark.
  std::vector<SceneLight> lights;  // As they were baked. Empty: those of the scene.
};

/// Returns the per-corner tangents that the bake used for `uv_set`.
using TangentSource = std::function<std::vector<Vec4>(int uv_set)>;

/// The binding of one baked image to one primitive.
struct ExportedTexture {
  std::size_t source = 0;  // Index in the `images` argument of export_model().
  std::string slot;        // Such as "occlusionTexture" or "lightTexture". Empty if not bound to the material.
  int image = -1;          // Index in the glTF's images; -1 if `slot` is empty.
  std::string uri;         // The URI of `image`, in a .gltf.
  int uv_set = 0;
  float intensity = 1;  // For emissive and unlit colour: the factor applied to the linear texel values.
};

/// The location of a submesh in the glTF.
struct ExportedPart {
  int node = 0, mesh = 0, primitive = 0;
  int material = -1;
  std::string node_name;
  std::vector<ExportedTexture> textures;
  std::optional<AtlasRect> atlas_rect;  // Set if the node has one.
};

struct ExportedFile {
  std::filesystem::path path;
  std::string bytes;
};

struct ExportedModel {
  std::vector<ExportedFile> files;  // The requested output is last. None has been written yet.
  std::vector<ExportedPart> parts;  // Parallel to Scene::parts. `primitive` is -1 if no triangle is finite.
  std::vector<std::string> warnings;
  std::filesystem::path backup;  // If the export overwrites the model: the entry of `files` with the original bytes.
  float exposure = 1;            // The factor that ExportOptions::chooses_exposure applied.
};

/// Throws InputError unless `output` ends in .glb or .gltf (case-insensitive).
void check_export_path(const std::filesystem::path& output);

/// Builds the export in memory. `scene` must have been loaded from `model`, which is read again. Its normals and UV
/// sets may have changed and its vertices been split, but submeshes, triangles and corners must keep their order.
/// Except for `output`, no file takes the path of one of `inputs`, or of a file of this or another asset. Throws
/// InputError.
ExportedModel export_model(const std::filesystem::path& model, const Scene& scene, const TangentSource& tangents,
                           std::span<const ExportImage> images, const std::filesystem::path& output,
                           const ExportOptions& options = {}, const Compute& compute = {},
                           const std::shared_ptr<InputFiles>& inputs = std::make_shared<InputFiles>());

/// Stages the files that differ from those on disk, ordered so that the .gltf always references either the complete
/// previous export or the complete new one.
void stage_export(const ExportedModel& model, StagedFiles& files);

}  // namespace TEXKILN_API texkiln
