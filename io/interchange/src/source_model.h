// The output of a format's reader: polygon meshes in object space, with unresolved texture names.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scene/rig.h"

namespace texkiln::interchange {

enum class Format : std::uint8_t { kFbx, kCollada, kStl, kPly };
/// Indexed by Format.
inline constexpr std::array<std::string_view, 4> kExtensions = {".fbx", ".dae", ".stl", ".ply"};

/// Animations take time to parse, and only an export needs them.
enum class Content : std::uint8_t {
  kScene,
  kRig,  // Adds the rig, the bindings and the weights. If nothing moves, the whole model may be empty.
};
/// The second argument of the helper program, indexed by Content.
inline constexpr std::array<std::string_view, 2> kContentNames = {"scene", "rig"};

struct SourceMesh {
  std::vector<Vec3> positions, normals;           // Vertex arrays are empty or sized like `positions`.
  std::vector<Vec4> colors;                       // sRGB.
  std::array<std::vector<Vec2>, kMaxUvSets> uvs;  // Origin at the top left.
  std::vector<std::uint32_t> corner_counts;       // Per face.
  std::vector<std::uint32_t> indices;             // Per corner.
  std::optional<std::uint32_t> material;
  std::vector<JointWeights> weights;  // Per vertex, if its object is skinned.
};

struct SourceObject {
  std::string name;
  Matrix world_from_object;
  std::vector<std::uint32_t> meshes;
  RigBinding binding;
};

enum Slot : std::uint8_t { kBaseColor, kOpacity, kEmissive, kMetallic, kRoughness, kNormal, kBump, kSlotCount };

struct SourceTexture {
  std::string name;  // Empty if the slot has no texture.
  std::optional<std::uint32_t> embedded_image;
  std::string unsupported_feature;  // Nonempty if TextureRef cannot represent the texture.
  TextureRef mapping;               // Its `image` is unset.
};

struct SourceMaterial {
  std::string name;
  Vec4 base_color = {1, 1, 1, 1};
  Vec3 emissive;
  float metallic = 0, roughness = 1, normal_scale = 1;
  bool double_sided = false;
  std::array<SourceTexture, kSlotCount> textures;
};

struct SourceModel {
  std::vector<SourceMesh> meshes;
  std::vector<SourceObject> objects;
  std::vector<SourceMaterial> materials;
  std::vector<std::string> embedded_images;  // Encoded image files.
  std::vector<std::string> warnings;
  Rig rig;  // Without its bindings, triangles and weights.
};

}  // namespace texkiln::interchange
